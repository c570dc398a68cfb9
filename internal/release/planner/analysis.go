package planner

import (
	"context"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
)

// analyse renders the drafted chart beside its last version. together holds the charts that are released with it.
func (s *Set) analyse(ctx context.Context, c *Chart, together map[string]*Chart, a Amendments) (analysis plan.Analysis, err error) {
	if analysis.Embedded, err = s.embedded(ctx, c, func(name string) bool { return together[name] != nil }); err != nil {
		return analysis, err
	}
	next, err := s.next(ctx, c, together, a)
	if a.Optional != nil && a.Optional(c) {
		if err == nil {
			err = s.Inspector.Packs(ctx, next)
		}
		if err != nil {
			return analysis, err
		}
	}
	if err == nil {
		err = s.examineImages(ctx, c, next, &analysis)
	}
	if err == nil && c.hasHistory() {
		var last git.OID
		if last, err = c.Source.LastCommit(ctx); err == nil {
			err = s.compare(ctx, c, last, next, &analysis)
		}
	}
	return analysis, s.unlessGap(ctx, err, &analysis)
}

// compare adds the upgrade from the chart at a commit.
func (s *Set) compare(ctx context.Context, c *Chart, from git.OID, next inspect.Revision, analysis *plan.Analysis) error {
	old, err := inspect.At(ctx, c.Source, from)
	if err != nil {
		return err
	}
	report, err := s.Inspector.Upgrade(ctx, old, next)
	if err == nil {
		analysis.Reports = append(analysis.Reports, report)
	}
	return err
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
	var dependencies plan.Batch
	for _, name := range s.Repo.Graph.Below(c.Name(), depgraph.AnyEdge) {
		if other := together[name]; other != nil {
			dependencies = append(dependencies, other.Plan)
		}
	}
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
