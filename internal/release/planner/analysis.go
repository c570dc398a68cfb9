package planner

import (
	"context"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
)

// analyse renders the drafted chart beside what its users have. together holds the charts that are released with it.
func (s *Set) analyse(ctx context.Context, c *Chart, together map[string]*Chart, a Amendments) (analysis plan.Analysis, err error) {
	if analysis.Embedded, err = s.embedded(ctx, c, func(name string) bool { return together[name] != nil }); err != nil {
		return analysis, err
	}
	next, err := s.next(ctx, c, together, a)
	if a.Optional != nil && a.Optional(c) {
		if err == nil {
			_, err = s.Inspector.Packs(ctx, next)
		}
		if err != nil {
			return analysis, err
		}
	}
	if err == nil {
		err = s.examineImages(ctx, c, next, &analysis)
	}
	if err != nil {
		return analysis, s.unlessGap(ctx, err, &analysis)
	}
	return analysis, s.compareBaselines(ctx, c, next, &analysis)
}

// compareBaselines adds the upgrade from each version that users have.
func (s *Set) compareBaselines(ctx context.Context, c *Chart, next inspect.Revision, analysis *plan.Analysis) error {
	for i, b := range c.baselines {
		old, err := s.Inspector.Baseline(ctx, c.Source, b)
		if err == nil {
			err = s.compare(ctx, old, next, i, analysis)
		}
		if err := s.unlessGap(ctx, err, analysis); err != nil {
			return err
		}
	}
	return nil
}

// compare adds one upgrade to those of the baseline at a position.
func (s *Set) compare(ctx context.Context, old, next inspect.Revision, baseline int, analysis *plan.Analysis) error {
	report, err := s.Inspector.Upgrade(ctx, old, next)
	if err != nil {
		return err
	}
	if analysis.Reports == nil {
		analysis.Reports = map[int][]compat.Report{}
	}
	analysis.Reports[baseline] = append(analysis.Reports[baseline], report)
	return nil
}

// unlessGap takes a failure that no retry would cure for a gap in the analysis, and returns any other.
func (s *Set) unlessGap(ctx context.Context, err error, analysis *plan.Analysis) error {
	if fault.IsLasting(err) || err != nil && s.BestEffort && ctx.Err() == nil {
		analysis.Unanalysed = append(analysis.Unanalysed, err)
		return nil
	}
	return err
}

// embedded returns the changes to each followed chart that is not released, but is packaged from its directory all the same.
func (s *Set) embedded(ctx context.Context, c *Chart, released func(name string) bool) (embedded []plan.Embedded, err error) {
	if len(c.Source.Follows()) == 0 {
		return nil, nil
	}
	for _, name := range s.Repo.Graph.Below(c.Name(), depgraph.LocalEdge) {
		chart := s.Repo.Chart(name)
		// In a work tree, an earlier bump may have given those changes their version.
		if chart.Broken != nil || released(name) || chart.Version.Above(chart.History.Last().Version) {
			continue
		}
		other := s.Chart(chart)
		if err := other.readChanges(ctx); err != nil {
			return nil, err
		}
		if changes := other.facts.Changes; len(changes) > 0 {
			embedded = append(embedded, plan.Embedded{Chart: name, Changes: changes})
		}
	}
	return embedded, nil
}

// next returns the chart to come, under its provisional version, with its dependencies as they are to be.
func (s *Set) next(ctx context.Context, c *Chart, together map[string]*Chart, a Amendments) (_ inspect.Revision, err error) {
	dependencies := s.dependencyPlans(c, together)
	files := c.Files
	if a.Revision != nil {
		if files, err = a.Revision(ctx, c, append(slices.Clip(dependencies), c.redraft())); err != nil {
			return inspect.Revision{}, err
		}
	}
	if err := source.Prefetch(files, c.Request.Dir); err != nil {
		return inspect.Revision{}, err
	}
	// The lock must fit the dependencies as those files declare them.
	if lock := &c.inputs.Lock; lock.File.Path != "" {
		if declared, err := fs.ReadFile(files, lock.Declaring.Path); err == nil {
			lock.Declared = declared
		}
	}
	planned, err := source.Planned(files, append(dependencies, c.redraft()))
	if err != nil {
		return inspect.Revision{}, err
	}
	return inspect.Read(ctx, s.Repo, planned, c.Request.Dir)
}

// dependencyPlans returns those of the chart's dependencies that are released with it.
func (s *Set) dependencyPlans(c *Chart, together map[string]*Chart) (plans plan.Batch) {
	for _, name := range s.Repo.Graph.Below(c.Name(), depgraph.AnyEdge) {
		if other := together[name]; other != nil {
			plans = append(plans, other.Plan)
		}
	}
	return plans
}
