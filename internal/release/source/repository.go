// Package source reads a release branch: its charts, how they depend on each other, and the history of each. It writes nothing.
package source

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Repository is one release branch of a repository. It is not safe for concurrent use.
type Repository struct {
	// GitHub is nil for a local clone, where nothing is known of pull requests. Git is nil outside of git.
	GitHub *github.Repo
	Git    *git.Repo
	// Home is the repository's name, which a clone may not know.
	Home   config.RepoName
	Config *config.File
	// Branch is the release branch. Main is the default branch, if Branch is a maintenance branch.
	Branch string
	Main   *Repository
	// Tips holds every branch's last commit as the look began, if it has had to list them. It is nil on a maintenance branch, whose turn comes later.
	Tips map[string]git.OID
	// Work, if it is set, is a work tree whose files take the place of the last commit's.
	Work fs.FS
	// Addresses asks where the charts are served, which the configuration may not tell. It may be nil.
	Addresses func(context.Context) ([]string, error)
	// Destinations is nil if they are not asked, so that the history stands in for what is published.
	Destinations Destinations
	Log          logrus.FieldLogger
	Now          func() time.Time
	// Past is set if Now is a time gone by, at which the branch is read.
	Past bool
	// Cache may be nil.
	Cache *Cache

	// The fields below are set by Load.

	// Tip is the last commit. It is nil for a work tree that has none.
	Tip *git.Snapshot
	// Charts has each chart after those that it depends on.
	Charts []*Chart
	Graph  *depgraph.Graph
	// Problems says which configured charts could not be found or told apart.
	Problems []error
	// Complete is unset if a configured chart could not be found or named.
	Complete bool

	configurations []history.Configuration
	configured     git.OID
	pulls          map[git.OID]*github.Pull
	// pushes is the branch's activity log, or nil until it is read.
	pushes    *[]approval.Push
	named     map[string]*Chart
	snapshots map[git.OID]*git.Snapshot
	addresses []string
}

// MirrorKey names a repository's mirror. Tidying reads the id from it.
func MirrorKey(repo *github.Repo) string { return fmt.Sprint("source-", repo.ID) }

// OnLine returns a maintenance branch of the repository, which is still to be loaded.
func (r *Repository) OnLine(branch config.Branch) *Repository {
	line := &Repository{
		GitHub: r.GitHub, Git: r.Git, Home: r.Home, Config: r.Config.ForLines(), Branch: string(branch), Main: r,
		Now: r.Now, Past: r.Past, Cache: r.Cache, configurations: r.configurations, configured: r.configured,
	}
	if r.Log != nil {
		line.Log = r.Log.WithField("branch", branch)
	}
	return line
}

// Line returns the maintenance branch that this is, or "" for the default branch.
func (r *Repository) Line() config.Branch {
	if r.Main == nil {
		return ""
	}
	return config.Branch(r.Branch)
}

// Files returns the files that the charts are read from.
func (r *Repository) Files() fs.FS {
	if r.Work != nil {
		return r.Work
	}
	return r.Tip
}

// Chart returns the chart of a name, or nil.
func (r *Repository) Chart(name string) *Chart { return r.named[name] }

// Names returns those of the charts, in no order.
func (r *Repository) Names() []string { return slices.Collect(maps.Keys(r.named)) }

// Commands returns the way that commands are written here.
func (r *Repository) Commands() notes.Commands {
	return notes.Commands{RequirePrefix: r.Config.Approval.RequirePrefix}
}

// ConfigRevision returns the last commit that changed the configuration.
func (r *Repository) ConfigRevision() git.OID { return r.configured }

// Load reads the release branch at tip, with its charts and their histories.
func (r *Repository) Load(ctx context.Context, tip git.OID) error {
	if err := r.LoadCharts(ctx, tip); err != nil {
		return err
	}
	return r.LoadHistories(ctx, r.Charts)
}

// LoadCharts is the first half of Load, for a caller that needs the histories of only some charts.
func (r *Repository) LoadCharts(ctx context.Context, tip git.OID) error {
	r.needCache()
	r.named, r.pulls, r.snapshots = map[string]*Chart{}, map[git.OID]*github.Pull{}, map[git.OID]*git.Snapshot{}
	if err := r.loadTip(ctx, tip); err != nil {
		return err
	}
	matches, unmatched, err := r.Config.LocateOn(r.Files(), r.Line())
	if err != nil {
		return err
	}
	r.Problems, r.Complete = unmatched, len(unmatched) == 0
	charts := make([]*Chart, len(matches))
	for i, match := range matches {
		charts[i] = newChart(r, match)
	}
	if err := r.readOutlines(ctx, charts); err != nil {
		return err
	}
	// A chart whose Chart.yaml cannot be read keeps the name that it last had.
	if broken := slices.DeleteFunc(slices.Clone(charts), func(c *Chart) bool { return c.Broken == nil }); len(broken) > 0 {
		if err := r.readHistories(ctx, broken); err != nil {
			return err
		}
	}
	for _, c := range charts {
		r.add(c)
	}
	return r.relate(ctx)
}

// LoadHistories reads the past of some charts, and of all that they depend on. The
// ages of two commits can be compared only if the same call gave them.
func (r *Repository) LoadHistories(ctx context.Context, charts []*Chart) error {
	wanted := map[*Chart]bool{}
	for _, c := range charts {
		wanted[c] = true
		for _, name := range r.Graph.Below(c.Name, depgraph.AnyEdge) {
			wanted[r.Chart(name)] = true
		}
	}
	return r.readHistories(ctx, slices.DeleteFunc(slices.Clone(r.Charts), func(c *Chart) bool { return !wanted[c] }))
}

func (r *Repository) loadTip(ctx context.Context, tip git.OID) error {
	if tip == "" && r.Work != nil {
		return nil
	}
	has, err := r.Git.Has(ctx, tip)
	if err == nil && !has {
		tip, err = r.Git.Fetch(ctx, r.Branch)
	}
	if err == nil {
		r.Tip, err = r.Snapshot(ctx, tip)
	}
	return err
}

// Snapshot returns the files of a commit that was fetched.
func (r *Repository) Snapshot(ctx context.Context, commit git.OID) (*git.Snapshot, error) {
	if known := r.snapshots[commit]; known != nil {
		return known, nil
	}
	snapshot, err := r.Git.Snapshot(ctx, commit)
	if err == nil {
		r.snapshots[commit] = snapshot
	}
	return snapshot, err
}

func (r *Repository) add(c *Chart) {
	if twin := r.named[c.Name]; twin != nil {
		r.Problems = append(r.Problems, fault.Fixable("%s and %s both hold a chart named %q, so only the first is released; rename one, or leave it out of %s",
			twin.Dir, c.Dir, c.Name, config.Path))
		return
	}
	r.Charts, r.Complete = append(r.Charts, c), r.Complete && c.Broken == nil
	if c.Name != "" {
		r.named[c.Name] = c
	}
}

// OwnWork reports whether the commits of a branch that tip lacks are all the App's, so that replacing them loses nobody's work. opener is as in Bot.Wrote.
func OwnWork(ctx context.Context, hub *github.Repo, mirror *git.Repo, tip, head git.OID, opener string) (commits []git.Revision, own bool, err error) {
	if err := mirror.FetchCommit(ctx, head); err != nil {
		return nil, false, err
	}
	commits, err = mirror.Log(ctx, tip, head)
	return commits, !slices.ContainsFunc(commits, func(r git.Revision) bool { return !hub.Bot.Made(r, opener) }), err
}
