package source

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// relate puts the charts in the order of their dependencies.
func (r *Repository) relate(ctx context.Context) error {
	var charts []depgraph.Chart
	for _, c := range r.Charts {
		if c.Name != "" {
			charts = append(charts, depgraph.Chart{Name: c.Name, Dir: c.Dir, Declaration: c.outline.Declaration})
		}
	}
	r.addresses = r.Config.Addresses()
	r.Graph = depgraph.New(charts, r.addresses)
	if r.Graph.HasStrangers() && r.Addresses != nil {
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

// Follows returns the other charts that this one moves on with.
func (c *Chart) Follows() []depgraph.Edge {
	if c.Dependencies == config.KeepDependencies {
		return nil
	}
	return c.Repo.Graph.Edges(c.Name)
}

// contained reports whether the chart packages nothing but its own directory and other configured charts.
func (c *Chart) contained() bool {
	edges := c.Repo.Graph.Edges(c.Name)
	for i, need := range c.outline.Needs {
		dir, local := need.Dir(c.Dir)
		if local && !c.Has(dir) && !slices.ContainsFunc(edges, func(e depgraph.Edge) bool { return e.Index == i }) {
			return false
		}
	}
	return c.Name != "" && !c.outline.linked
}

// Roots returns the directories that packaging reads at the tip. It reads the chart only if it must.
func (c *Chart) Roots(ctx context.Context) ([]string, error) {
	var roots []string
	for _, name := range append(c.Repo.Graph.Below(c.Name, depgraph.LocalEdge), c.Name) {
		other := c.Repo.Chart(name)
		if other == nil || !other.contained() {
			roots, _, err := c.Inputs(ctx, c.Repo.Tip.Commit)
			return roots, err
		}
		roots = append(roots, other.Dir)
	}
	return roots, nil
}

// VersionOf returns the version that a dependency had when the chart got its last one, which may be zero.
func (c *Chart) VersionOf(ctx context.Context, other *Chart) (bump.Version, error) {
	if c.IsNew() || other.IsNew() || other.History.Last().Age >= c.History.Last().Age {
		return other.History.Last().Version, nil
	}
	last, err := c.LastCommit(ctx)
	if err != nil {
		return bump.Version{}, err
	}
	had, err := other.IdentityAt(ctx, last)
	if fault.IsFixable(err) {
		err = nil
	}
	return had.Version, err
}

// Unreleased returns the charts that one downloads, at any depth, and that a revision of
// the repository takes above their version on the release branch. No address serves those yet.
func (r *Repository) Unreleased(revision fs.FS, name string) (sources []*chart.Source, err error) {
	seen := map[string]bool{}
	for _, dependant := range append(r.Graph.Below(name, depgraph.AnyEdge), name) {
		for _, edge := range r.Graph.Edges(dependant) {
			other := r.Chart(edge.Name)
			if edge.Local || other.Broken != nil || seen[edge.Name] {
				continue
			}
			seen[edge.Name] = true
			src, err := chart.Read(revision, other.Dir)
			if fault.IsFixable(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			if version, _ := bump.ParseVersion(src.Metadata.Version); version.Above(other.History.Last().Version) {
				sources = append(sources, src)
			}
		}
	}
	return sources, nil
}

// Released returns a dependency as the commit has it that set the highest version which meets it, or nil.
func (r *Repository) Released(ctx context.Context, need chart.Requirement) (*chart.Source, error) {
	if !r.IsOwn(need) {
		return nil, nil
	}
	var best history.VersionChange
	other := r.Chart(need.Name)
	for _, change := range other.History.Versions {
		if Admits(need, change.Version.String()) && !best.Version.Above(change.Version) {
			best = change
		}
	}
	if best.Commit == "" {
		return nil, nil
	}
	return other.Read(ctx, best.Commit)
}

// IsOwn reports whether a dependency is downloaded from where this repository publishes it.
func (r *Repository) IsOwn(need chart.Requirement) bool {
	return r.Chart(need.Name) != nil && slices.ContainsFunc(r.addresses, depgraph.Need{Repository: need.Repository}.IsAt)
}

// Admits reports whether a version meets a dependency, as it is locked or else as it is declared.
func Admits(need chart.Requirement, version string) bool {
	wanted, err := semver.NewConstraint(cmp.Or(need.Locked, need.Version, "*"))
	offered, badVersion := semver.NewVersion(version)
	return err == nil && badVersion == nil && wanted.Check(offered)
}
