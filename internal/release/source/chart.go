package source

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Chart is a configured chart with its history on the release branch.
type Chart struct {
	config.Match
	Repo *Repository
	// Name is empty if no revision of Chart.yaml could be read. Version is the one that the repository's files name.
	Name    string
	Version bump.Version
	// Broken says why the present Chart.yaml cannot be read, and BrokenBy is the commit that made it so.
	Broken   error
	BrokenBy history.Moment
	History  history.Chart
	// Reverted holds each app version that the chart has left, with the time that it did.
	// One that is above the present app version was taken back by a person.
	Reverted []bump.Refusal

	sources map[git.OID]*chart.Source
	// tree is the chart's directory at the tip.
	tree    git.OID
	outline outline
}

func newChart(r *Repository, match config.Match) *Chart {
	past := history.Chart{Dirs: []string{match.Dir}, Numbering: match.Numbering(r.Line()), Line: r.Line(), Lines: match.Lines}
	return &Chart{Match: match, Repo: r, History: past, sources: map[git.OID]*chart.Source{}}
}

// setHistory reads a chart's revisions, without those in which it had another name.
func (c *Chart) setHistory(l lineage) {
	past := &c.History
	past.Versions, past.Dirs, past.Configurations, c.Reverted = nil, nil, c.Repo.configurations, nil
	for _, file := range l.files {
		past.Dirs = append(past.Dirs, path.Dir(file))
	}
	var later *revision
	for i, rev := range l.revisions {
		if rev.broken != nil {
			if i == 0 && c.Broken != nil {
				c.BrokenBy = rev.Moment
			}
			continue
		}
		c.Name = cmp.Or(c.Name, rev.identity.Name)
		if rev.identity.Name != c.Name {
			continue
		}
		change := history.VersionChange{Moment: rev.Moment, Version: rev.identity.Version}
		change.App = c.AppVersion(rev.identity.AppVersion)
		if last := len(past.Versions) - 1; last >= 0 && past.Versions[last].Version.String() == change.Version.String() {
			past.Versions[last] = change
		} else {
			past.Versions = append(past.Versions, change)
		}
		if !change.App.IsZero() && later != nil {
			c.Reverted = append(c.Reverted, bump.Refusal{UpTo: change.App, At: later.Time, Left: true})
		}
		later = &l.revisions[i]
	}
	if main := c.Repo.Main; main != nil && main.Chart(c.Name) != nil {
		past.Main = &main.Chart(c.Name).History
	}
}

// Before returns the chart with only the versions that it had before one of its own.
func (c *Chart) Before(next history.VersionChange) *Chart {
	then := *c
	then.History.Versions = slices.DeleteFunc(slices.Clone(c.History.Versions), func(change history.VersionChange) bool { return change.Age <= next.Age })
	// A branch that a pattern finds today took no versions then.
	then.Lines = slices.DeleteFunc(slices.Clone(c.Lines), func(line config.Line) bool { return line.Found != nil && line.Found.Branch != c.Repo.Line() })
	then.History.Numbering = then.Numbering(c.Repo.Line())
	then.Version, then.sources = then.History.Last().Version, map[git.OID]*chart.Source{}
	return &then
}

// IsNew reports whether no commit has the chart, which can be so only in a work tree.
func (c *Chart) IsNew() bool { return len(c.History.Versions) == 0 }

// Request returns the settings that the chart is planned from.
func (c *Chart) Request() plan.Request {
	request := plan.NewRequest(c.Repo.Config, c.Match, c.Repo.Home, c.Repo.Line(), c.Repo.Now())
	request.Past, request.History = c.Repo.Past, c.History.Versions
	return request
}

// File returns the path of Chart.yaml.
func (c *Chart) File() string { return path.Join(c.Dir, "Chart.yaml") }

// At returns a commit that was fetched, with the directory that the chart was in then.
func (c *Chart) At(ctx context.Context, commit git.OID) (*git.Snapshot, string, error) {
	snapshot, err := c.Repo.Snapshot(ctx, commit)
	for i := 0; i < len(c.History.Dirs) && err == nil; i++ {
		var object git.Object
		object, err = snapshot.Object(path.Join(c.History.Dirs[i], "Chart.yaml"))
		if object.ID != "" {
			return snapshot, c.History.Dirs[i], nil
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

// IdentityAt reads Chart.yaml at a commit that was fetched.
func (c *Chart) IdentityAt(ctx context.Context, commit git.OID) (plan.Identity, error) {
	snapshot, dir, err := c.At(ctx, commit)
	if err != nil {
		return plan.Identity{}, err
	}
	object, err := snapshot.Object(path.Join(dir, "Chart.yaml"))
	if err != nil {
		return plan.Identity{}, err
	}
	return c.Repo.identity(ctx, c.File(), object)
}

// Has reports whether a path lies in the chart's directory.
func (c *Chart) Has(file string) bool { return Within(c.Dir, file) }

// Within reports whether a path lies in a directory.
func Within(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }
