package source

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/plan"
)

// outline is what a look needs of every chart, changed or not.
type outline struct {
	depgraph.Declaration
	// linked is set if the directory holds a link, which may lead anywhere.
	linked bool
}

// relate puts the charts in the order of their dependencies.
func (r *Repository) relate(ctx context.Context) error {
	if err := r.readOutlines(ctx); err != nil {
		return err
	}
	var charts []depgraph.Chart
	for _, c := range r.Charts {
		if c.Name != "" {
			charts = append(charts, depgraph.Chart{Name: c.Name, Dir: c.Dir, Declaration: c.outline.Declaration})
		}
	}
	r.addresses = r.Config.Addresses()
	if r.Graph = depgraph.New(charts, r.addresses); r.Graph.HasStrangers() && r.Addresses != nil {
		served, err := r.Addresses(ctx)
		if err != nil {
			return err
		}
		r.addresses = append(r.addresses, served...)
		r.Graph = depgraph.New(charts, r.addresses)
	}
	rank := map[string]int{}
	for i, name := range r.Graph.Order() {
		rank[name] = i
	}
	slices.SortStableFunc(r.Charts, func(a, b *Chart) int { return rank[a.Name] - rank[b.Name] })
	return nil
}

func (r *Repository) readOutlines(ctx context.Context) error {
	var (
		unread []*Chart
		blobs  []git.OID
	)
	for _, c := range r.Charts {
		tree, err := r.Tip.Object(c.Dir)
		if err != nil {
			return err
		}
		var known bool
		c.tree = tree.ID
		if c.outline, known = r.Memory.outlines.Get(c.tree); known {
			continue
		}
		names := slices.Clone(depgraph.Files)
		for _, pin := range c.Pins {
			names = append(names, string(pin.File))
		}
		for _, name := range names {
			object, err := r.Tip.Object(path.Join(c.Dir, name))
			if err != nil {
				return err
			}
			if object.IsFile() {
				blobs = append(blobs, object.ID)
			}
		}
		unread = append(unread, c)
	}
	if err := r.Git.FetchBlobs(ctx, blobs); err != nil {
		return err
	}
	for _, c := range unread {
		err := fs.WalkDir(r.Tip, c.Dir, func(_ string, entry fs.DirEntry, err error) error {
			c.outline.linked = c.outline.linked || err == nil && entry.Type()&fs.ModeSymlink != 0
			return err
		})
		if err == nil {
			c.outline.Declaration, err = depgraph.Read(r.Tip, c.Dir)
		}
		if err != nil {
			return err
		}
		if !c.outline.linked {
			r.Memory.outlines.Add(c.tree, c.outline)
		}
	}
	return nil
}

// Chart returns the chart of a name, or nil.
func (r *Repository) Chart(name string) *Chart { return r.named[name] }

// Follows returns the other charts that this one moves on with.
func (c *Chart) Follows() []depgraph.Edge {
	if c.Dependencies == config.KeepDependencies {
		return nil
	}
	return c.Repo.Graph.Edges(c.Name)
}

func isLocal(edge depgraph.Edge) bool { return edge.Local }

// contained reports whether the chart packages nothing but its own directory and other configured charts.
func (c *Chart) contained() bool {
	edges := c.Repo.Graph.Edges(c.Name)
	for i, need := range c.outline.Needs {
		dir, local := need.Dir(c.Dir)
		if local && !c.Holds(dir) && !slices.ContainsFunc(edges, func(e depgraph.Edge) bool { return e.Index == i }) {
			return false
		}
	}
	return c.Name != "" && !c.outline.linked
}

// Roots returns the directories that packaging reads at the tip. It reads the chart only if it must.
func (c *Chart) Roots(ctx context.Context) ([]string, error) {
	var roots []string
	for _, name := range append(c.Repo.Graph.Below(c.Name, isLocal), c.Name) {
		other := c.Repo.Chart(name)
		if other == nil || !other.contained() {
			roots, _, err := c.Inputs(ctx, c.Repo.Tip.Commit)
			return roots, err
		}
		roots = append(roots, other.Dir)
	}
	return roots, nil
}

// Overtaken returns a dependency that got its present version after the chart's last one.
func (c *Chart) Overtaken(ctx context.Context, edge depgraph.Edge) (d plan.Dependency, ok bool, err error) {
	other := c.Repo.Chart(edge.Name)
	if other.Broken != nil || other.Settings[0].age >= c.Settings[0].age {
		return d, false, nil //nolint:nilerr // a broken chart is reported by itself, and moves nothing
	}
	last, _, err := c.Release(ctx, c.Settings[0])
	if err != nil {
		return d, false, err
	}
	had, err := other.IdentityAt(ctx, last.Commit)
	if err != nil && !fault.IsFixable(err) {
		return d, false, err
	}
	now := other.Settings[0].Version
	d, ok = plan.NewDependency(c.Repo.Graph, c.Name, edge, had.Version, now)
	return d, ok && now.Above(had.Version), nil
}

// Unreleased returns the charts that one downloads, at any depth, and that a revision of
// the repository takes above their version on the release branch. No address serves those yet.
func (r *Repository) Unreleased(revision fs.FS, name string) (map[string]*chart.Source, error) {
	sources := map[string]*chart.Source{}
	for _, dependant := range append(r.Graph.Below(name, func(depgraph.Edge) bool { return true }), name) {
		for _, edge := range r.Graph.Edges(dependant) {
			other := r.Chart(edge.Name)
			if edge.Local || other.Broken != nil || sources[edge.Name] != nil {
				continue
			}
			src, err := chart.Read(revision, other.Dir)
			if fault.IsFixable(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			if version, _ := bump.ParseVersion(src.Metadata.Version); version.Above(other.Settings[0].Version) {
				sources[edge.Name] = src
			}
		}
	}
	return sources, nil
}

// IsOwn reports whether a dependency is downloaded from where this repository publishes it.
func (r *Repository) IsOwn(need depgraph.Need) bool {
	return r.Chart(need.Name) != nil && slices.ContainsFunc(r.addresses, need.IsAt)
}

// Admits reports whether a version meets a dependency, as it is locked or else as it is declared.
func Admits(need chart.Requirement, version string) bool {
	wanted, err := semver.NewConstraint(cmp.Or(need.Locked, need.Version, "*"))
	offered, badVersion := semver.NewVersion(version)
	return err == nil && badVersion == nil && wanted.Check(offered)
}
