package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/plan"
)

// Chart is a configured chart with its history on the release branch.
type Chart struct {
	config.Match
	Repo *Repository
	// Name is empty if no revision of Chart.yaml could be read.
	Name string
	// Broken says why the present Chart.yaml cannot be read, and BrokenBy is the commit that made it so.
	Broken   error
	BrokenBy Moment

	// Settings holds each commit that set the version, newest first.
	Settings []Setting

	// dirs holds every directory that the chart has been in, the present one first.
	dirs []string
	// appVersions holds each app version that the chart has left, with the time that it did.
	appVersions []bump.Refusal
	sources     map[git.OID]*chart.Source
	// tree is the chart's directory at the tip.
	tree    git.OID
	outline outline
}

// Moment is a commit of the release branch.
type Moment struct {
	Commit git.OID
	Time   time.Time
}

// Setting is a commit that changed a chart's version.
type Setting struct {
	Moment
	Version bump.Version
	age     int
}

// newChart reads a chart's history back to where it got its present name.
func newChart(r *Repository, match config.Match, l lineage) *Chart {
	c := &Chart{Match: match, Repo: r, sources: map[git.OID]*chart.Source{}}
	for _, file := range l.files {
		c.dirs = append(c.dirs, path.Dir(file))
	}
	var later *revision
	for i, rev := range l.revisions {
		identity := rev.identity
		if rev.broken != nil {
			if i == 0 {
				c.Broken, c.BrokenBy = rev.broken, Moment{rev.commit, rev.time}
			}
			continue
		}
		if c.Name != "" && identity.Name != c.Name {
			break
		}
		c.Name = identity.Name
		setting := Setting{Moment{rev.commit, rev.time}, identity.Version, rev.age}
		if last := len(c.Settings) - 1; last >= 0 && c.Settings[last].Version.String() == identity.Version.String() {
			c.Settings[last] = setting
		} else {
			c.Settings = append(c.Settings, setting)
		}
		if app, err := bump.ParseVersion(identity.AppVersion); err == nil && later != nil {
			c.appVersions = append(c.appVersions, bump.Refusal{UpTo: app, At: later.time})
		}
		later = &l.revisions[i]
	}
	if c.Name == "" && c.Broken == nil {
		c.Broken = fault.Fixable("%s is reached through a link; configure the chart's real directory", c.File())
	}
	return c
}

// Request returns what the chart is planned from, in the repository home.
func (c *Chart) Request(home config.RepoName) plan.Request {
	request := plan.NewRequest(c.Repo.Config, c.Match, home, config.Branch(c.Repo.Branch), c.Repo.Now())
	request.LockedAt = c.Settings[0].Time
	return request
}

// Survey is plan.Survey at the tip.
func (c *Chart) Survey(ctx context.Context, home config.RepoName, releaser plan.Releaser) (*plan.Plan, error) {
	return plan.Survey(ctx, c.Repo.Tip, c.Request(home), releaser)
}

// File returns the path of Chart.yaml.
func (c *Chart) File() string { return path.Join(c.Dir, "Chart.yaml") }

// At returns a commit that was fetched, with the directory that the chart was in then.
func (c *Chart) At(ctx context.Context, commit git.OID) (*git.Snapshot, string, error) {
	snapshot, err := c.Repo.snapshot(ctx, commit)
	for i := 0; i < len(c.dirs) && err == nil; i++ {
		var object git.Object
		if object, err = snapshot.Object(path.Join(c.dirs[i], "Chart.yaml")); object.ID != "" {
			return snapshot, c.dirs[i], nil
		}
	}
	return snapshot, c.Dir, err
}

// Read returns the chart's packaged files at a commit that was fetched.
func (c *Chart) Read(ctx context.Context, commit git.OID) (*chart.Source, error) {
	if src := c.sources[commit]; src != nil {
		return src, nil
	}
	snapshot, dir, err := c.At(ctx, commit)
	if err == nil {
		err = snapshot.Prefetch(dir)
	}
	if err != nil {
		return nil, err
	}
	c.sources[commit], err = chart.Read(snapshot, dir)
	return c.sources[commit], err
}

// Fingerprint identifies what would be packaged at a commit. For a chart that
// cannot be read, it identifies the chart's directory.
func (c *Chart) Fingerprint(ctx context.Context, commit git.OID) (string, error) {
	src, err := c.Read(ctx, commit)
	if err == nil {
		return src.Fingerprint(), nil
	}
	if !fault.IsFixable(err) {
		return "", err
	}
	snapshot, dir, err := c.At(ctx, commit)
	if err != nil {
		return "", err
	}
	tree, err := snapshot.Object(dir)
	return "tree-" + string(tree.ID), err
}

// Same reports whether two commits would package the same files.
func (c *Chart) Same(ctx context.Context, a, b git.OID) (bool, error) {
	if a == b {
		return true, nil
	}
	first, err := c.Fingerprint(ctx, a)
	if err != nil {
		return false, err
	}
	second, err := c.Fingerprint(ctx, b)
	return first == second, err
}

// Reverted returns the app versions that the chart once had, as refusals: one
// that is above the present app version was taken back by a person.
func (c *Chart) Reverted() []bump.Refusal { return c.appVersions }

// Changes returns the pull requests and lone commits that changed the packaged
// files since the chart's last version, oldest first.
func (c *Chart) Changes(ctx context.Context) ([]bump.Change, error) {
	return c.changes(ctx, func(string) bool { return false })
}

func (c *Chart) changes(ctx context.Context, ignores func(file string) bool) ([]bump.Change, error) {
	r := c.Repo
	if same, err := c.Same(ctx, c.Settings[0].Commit, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	last, _, err := c.Release(ctx, c.Settings[0])
	if err != nil {
		return nil, err
	}
	if same, err := c.Same(ctx, last.Commit, r.Tip.Commit); same || err != nil {
		return nil, err
	}
	log, err := c.log(ctx, last.Commit, ignores)
	if err != nil {
		return nil, err
	}
	var changes []bump.Change
	for _, entry := range slices.Backward(log) {
		change := bump.Change{Name: entry.Commit.Short(), Title: entry.Subject}
		if r.GitHub != nil {
			change.URL = r.GitHub.CommitURL(entry.Commit)
		}
		pull, err := r.PullFor(ctx, entry.Commit, entry.Time)
		if err != nil {
			return nil, err
		}
		if pull != nil {
			change = pull.Change(fmt.Sprintf("#%d", pull.Number))
		}
		if !slices.ContainsFunc(changes, func(c bump.Change) bool { return c.Name == change.Name }) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// log returns the commits after since that touch a file which is packaged then or now, and is not exempt.
func (c *Chart) log(ctx context.Context, since git.OID, ignores func(string) bool) ([]git.Revision, error) {
	rootsThen, then, err := c.Inputs(ctx, since)
	if err != nil {
		return nil, err
	}
	rootsNow, now, err := c.Inputs(ctx, c.Repo.Tip.Commit)
	if err != nil {
		return nil, err
	}
	log, err := c.Repo.Git.Log(ctx, since, c.Repo.Tip.Commit, append(rootsThen, rootsNow...)...)
	return slices.DeleteFunc(log, func(entry git.Revision) bool {
		return !slices.ContainsFunc(entry.Changes, func(change git.Change) bool {
			return (then(change.Path) || now(change.Path)) && !c.Exempts(change.Path) && !ignores(change.Path)
		})
	}), err
}

// Inputs returns the directories that packaging reads at a commit, and a test
// for the files that decide the archive. Of a chart that cannot be read, every file does.
func (c *Chart) Inputs(ctx context.Context, commit git.OID) (roots []string, decides func(file string) bool, err error) {
	roots = []string{c.Dir}
	src, err := c.Read(ctx, commit)
	if fault.IsFixable(err) {
		return roots, c.Holds, nil
	}
	if err != nil {
		return roots, c.Holds, err
	}
	files := src.Paths()
	roots = []string{src.Dir}
	for _, file := range files {
		if !slices.ContainsFunc(roots, func(root string) bool { return Within(root, file) }) {
			roots = append(roots, path.Dir(file))
		}
	}
	return roots, func(file string) bool {
		_, packaged := slices.BinarySearch(files, file)
		return packaged || file == path.Join(src.Dir, ".helmignore")
	}, nil
}

// Holds reports whether a path lies in the chart's directory.
func (c *Chart) Holds(file string) bool { return Within(c.Dir, file) }

// Within reports whether a path lies in a directory.
func Within(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }
