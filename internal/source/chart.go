package source

import (
	"context"
	"path"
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

// Holds reports whether a path lies in the chart's directory.
func (c *Chart) Holds(file string) bool { return Within(c.Dir, file) }

// Within reports whether a path lies in a directory.
func Within(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }
