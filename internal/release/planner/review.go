package planner

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Review plans the release that a change to a chart needs, from the changed files and no newer releases. fork is
// the commit that the change started from, and next its chart. Dependencies that the change touches are reviewed first.
//
// The plan is left a draft, which the caller decides with the analysis that is returned.
func (s *Set) Review(ctx context.Context, c *Chart, fork git.OID, next inspect.Revision) (analysis plan.Analysis, err error) {
	dependencies, err := s.takenUp(ctx, c, next.Source)
	if err != nil {
		return analysis, err
	}
	// A pin that cannot be read keeps no change from landing: the next proposal reports it.
	if err := c.readFiles(ctx, dependencies); err != nil && c.facts.Chart.Name == "" {
		return analysis, err
	}
	if err := c.readChanges(ctx); err != nil {
		return analysis, err
	}
	selection := plan.Select(c.facts)
	if c.inputs.Floor, err = c.readFloor(ctx); err != nil {
		return analysis, err
	}
	// The lock tells where a dependency stood before the change.
	if c.inputs.Lock, err = c.readLock(s.Repo.Tip, selection); err != nil && !fault.IsFixable(err) {
		return analysis, err
	}
	c.Plan = plan.Draft(selection, c.inputs)
	bumped := func(name string) bool { return s.charts[name] != nil && s.charts[name].isBumped() }
	if analysis.Embedded, err = s.embedded(ctx, c, bumped); err != nil {
		return analysis, err
	}
	return analysis, s.reviewUpgrade(ctx, c, fork, next, &analysis)
}

// isBumped reports whether the chart was reviewed, and the change raises its version.
func (c *Chart) isBumped() bool { return c.Plan.Selection.Chart.Version.Above(c.Source.Version) }

// takenUp returns the dependencies that have moved on since the chart's last version, as far as the changed chart takes them.
func (s *Set) takenUp(ctx context.Context, c *Chart, next *chart.Source) (dependencies []plan.Dependency, err error) {
	for _, edge := range c.Source.Follows() {
		other := s.Chart(s.Repo.Chart(edge.Name))
		now, err := source.ReadIdentity(c.Files, other.Source.Dir)
		if fault.IsFixable(err) || other.Source.Broken != nil {
			continue
		} else if err != nil {
			return nil, err
		}
		had, err := c.Source.VersionOf(ctx, other.Source)
		if err != nil {
			return nil, err
		}
		dependency, moved := plan.NewDependency(s.Repo.Graph, c.Name(), edge, had, now.Version)
		admits := func(need chart.Requirement) bool {
			return need.Name == edge.Name && source.Admits(need, now.Version.String())
		}
		if !moved || !edge.Local && !slices.ContainsFunc(next.Requirements(), admits) {
			continue
		}
		if other.isBumped() {
			dependency.Level, c.After = max(dependency.Level, other.Plan.Level), append(c.After, other)
		}
		dependencies = append(dependencies, dependency)
	}
	return dependencies, nil
}

// reviewUpgrade counts from the chart's last version, so that what landed without a bump is not forgotten.
func (s *Set) reviewUpgrade(ctx context.Context, c *Chart, fork git.OID, next inspect.Revision, analysis *plan.Analysis) error {
	tip := s.Repo.Tip.Commit
	last, err := c.Source.LastCommit(ctx)
	if err != nil {
		return err
	}
	current, err := c.Source.Same(ctx, fork, tip)
	if err != nil {
		return err
	}
	if current {
		return s.unlessGap(ctx, s.compare(ctx, c, last, next, analysis), analysis)
	}
	// The change lacks what the branch has gained since, which must not look like a removal.
	if err := s.unlessGap(ctx, s.compare(ctx, c, fork, next, analysis), analysis); err != nil {
		return err
	}
	if same, err := c.Source.Same(ctx, last, tip); same || err != nil {
		return err
	}
	landed, err := inspect.At(ctx, c.Source, tip)
	if err == nil {
		err = s.compare(ctx, c, last, landed, analysis)
	}
	return s.unlessGap(ctx, err, analysis)
}
