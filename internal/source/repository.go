// Package source is a chart's repository as one look sees it: its
// configuration, its release branch, and the history of each chart.
package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/progress"
)

// Repository is a repository at the start of a look. It is not safe for concurrent use.
type Repository struct {
	// GitHub is nil for a local clone, where nothing is known of pull requests.
	GitHub *github.Repo
	Git    *git.Repo
	Config *config.File
	// Unconfigured is set if the configuration is invalid, and Config is empty in its place.
	Unconfigured bool
	// Branch is the release branch, and Tip its last commit.
	Branch string
	Tip    *git.Snapshot
	// Main is the default branch, if Branch is a maintenance branch.
	Main *Repository
	// Charts has each chart after those that it depends on.
	Charts []*Chart
	Graph  *depgraph.Graph
	// Addresses asks where the charts are served, which the configuration may not tell. It may be nil.
	Addresses func(context.Context) ([]string, error)
	// Complete is unset if a configured chart could not be found or named.
	Complete bool
	Log      logrus.FieldLogger
	Now      func() time.Time
	Outcome  Outcome
	// Memory may be nil.
	Memory *Memory

	configs    []configRevision
	configured git.OID
	pulls      map[git.OID]*github.Pull
	named      map[string]*Chart
	snapshots  map[git.OID]*git.Snapshot
	addresses  []string
}

// Outcome is what a look leaves to be done or said.
type Outcome struct {
	// Errors holds every failure that did not stop the rest of the look.
	Errors []error
	// Skipped holds the app's tags whose skipping a maintainer may not expect.
	Skipped []bump.Skip
	// Again is set if the look changed the repository, or saw it change.
	Again bool
	// Wake is when something falls due that no event will announce.
	Wake time.Time
	// Progress is what the status pages are to show.
	Progress progress.Report
	// PassedOver is set if a resync found no reason to look, so that nothing is known anew.
	PassedOver bool
}

// WakeBy makes the first resync after a time look at the repository, even if nothing has changed.
func (o *Outcome) WakeBy(t time.Time) {
	if !t.IsZero() && (o.Wake.IsZero() || t.Before(o.Wake)) {
		o.Wake = t
	}
}

// Fail records an error, if there is one, so that the look can go on with other work.
func (r *Repository) Fail(err error) {
	if err != nil && !slices.ContainsFunc(r.Outcome.Errors, func(e error) bool { return e.Error() == err.Error() }) {
		r.Outcome.Errors = append(r.Outcome.Errors, err)
	}
}

// MirrorKey names a repository's mirror. Tidying reads the id from it.
func MirrorKey(repo *github.Repo) string { return fmt.Sprint("source-", repo.ID) }

// Commands returns the way that commands are written here.
func (r *Repository) Commands() notes.Commands {
	return notes.Commands{RequirePrefix: r.Config.Approval.RequirePrefix}
}

// ConfigRevision returns the last commit that changed the configuration.
func (r *Repository) ConfigRevision() git.OID { return r.configured }

// Load reads the release branch at tip, with its charts and their histories.
func (r *Repository) Load(ctx context.Context, tip git.OID) error {
	if r.Memory == nil {
		r.Memory = NewMemory()
	}
	has, err := r.Git.Has(ctx, tip)
	if err == nil && !has {
		tip, err = r.Git.Fetch(ctx, r.Branch)
	}
	if err != nil {
		return err
	}
	if r.Tip, err = r.Git.Snapshot(ctx, tip); err != nil {
		return err
	}
	matches, unmatched, err := r.Locate(r.Tip)
	if err != nil {
		return err
	}
	r.Outcome.Errors, r.Complete = append(r.Outcome.Errors, unmatched...), len(unmatched) == 0
	var files []string
	for _, match := range matches {
		files = append(files, path.Join(match.Dir, "Chart.yaml"))
	}
	configs, lineages, err := r.lineages(ctx, files)
	if err != nil {
		return err
	}
	if len(configs) > 0 && r.Main == nil {
		r.readConfigs(configs)
		r.configured = configs[0].commit
	}
	r.named = map[string]*Chart{}
	for i, match := range matches {
		r.add(newChart(r, match, lineages[i]))
	}
	return r.relate(ctx)
}

func (r *Repository) snapshot(ctx context.Context, commit git.OID) (*git.Snapshot, error) {
	if known := r.snapshots[commit]; known != nil {
		return known, nil
	}
	snapshot, err := r.Git.Snapshot(ctx, commit)
	if r.snapshots == nil {
		r.snapshots = map[git.OID]*git.Snapshot{}
	}
	if err == nil {
		r.snapshots[commit] = snapshot
	}
	return snapshot, err
}

func (r *Repository) add(c *Chart) {
	if twin := r.named[c.Name]; twin != nil {
		r.Fail(fault.Fixable("%s and %s both hold a chart named %q, so only the first is released; rename one, or leave it out of %s",
			twin.Dir, c.Dir, c.Name, config.Path))
		return
	}
	r.Complete = r.Complete && c.Broken == nil
	if r.Charts = append(r.Charts, c); c.Name != "" {
		r.named[c.Name] = c
	}
}

// settling is how long GitHub is given to tie a new commit to the pull request that brought it.
const settling = 15 * time.Second

// PullFor returns the merged pull request that brought a commit to the release
// branch, or nil if it came without one. made is the commit's date.
func (r *Repository) PullFor(ctx context.Context, commit git.OID, made time.Time) (*github.Pull, error) {
	if pull, known := r.pulls[commit]; known || r.GitHub == nil {
		return pull, nil
	}
	pulls, err := r.GitHub.PullsWith(ctx, commit)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, err
	}
	var found *github.Pull
	for _, pull := range pulls {
		if !pull.Merged() || found != nil && found.Closed.Before(pull.Closed) {
			continue
		}
		// The base is not compared by name: it may have been renamed since.
		brought, err := r.brought(ctx, pull, commit)
		if err != nil {
			return nil, err
		}
		if brought {
			found = &pull
		}
	}
	if age := r.Now().Sub(made); found == nil && age.Abs() < settling {
		return nil, fault.Passing(fmt.Errorf("commit %s is too new to be sure that no pull request brought it", commit.Short()), settling-age)
	}
	if r.pulls == nil {
		r.pulls = map[git.OID]*github.Pull{}
	}
	r.pulls[commit] = found
	return found, nil
}

func (r *Repository) brought(ctx context.Context, pull github.Pull, commit git.OID) (bool, error) {
	if pull.MergeCommit == commit {
		return true, nil
	}
	if onBranch, err := r.Git.Contains(ctx, r.Tip.Commit, pull.MergeCommit); !onBranch || err != nil {
		return false, err
	}
	return r.Git.Contains(ctx, pull.MergeCommit, commit)
}
