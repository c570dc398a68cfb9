package planner

import (
	"context"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/generate"
)

// Set plans the charts of one release branch, whose releases may depend on each other.
type Set struct {
	Repo      *source.Repository
	Inspector *inspect.Inspector
	// Registries is nil if no image is waited for.
	Registries *Registries
	// Generator is nil if no command is run.
	Generator *generate.Runner
	// BestEffort makes an analysis that fails for a passing reason a gap in the plan. Otherwise the plan waits for it.
	BestEffort bool

	charts map[string]*Chart
}

// Chart returns a chart of the branch as it is planned here. At first it has no upstreams.
func (s *Set) Chart(c *source.Chart) *Chart {
	if s.charts == nil {
		s.charts = map[string]*Chart{}
	}
	if s.charts[c.Name] == nil {
		s.charts[c.Name] = &Chart{Source: c, Request: c.Request(), Files: s.Repo.Files()}
	}
	return s.charts[c.Name]
}

// Draft drafts a chart's release, after those of its dependencies. A failure is left in Err.
func (s *Set) Draft(ctx context.Context, c *Chart) {
	c.Plan, c.After = plan.Plan{}, nil
	c.Err = s.draft(ctx, c)
}

func (s *Set) draft(ctx context.Context, c *Chart) error {
	if err := s.Repo.Graph.Circle(c.Name()); err != nil {
		return err
	}
	if c.Source.Fate(c.Source.Version) == history.Unknown {
		return hold.Hold{Reason: hold.Unsettled, Detail: "it is not known yet whether its last version is published", Retry: hold.Soon}.Stop()
	}
	dependencies, err := s.Dependencies(ctx, c)
	if err != nil {
		return err
	}
	// A chart that is as it was and follows nothing is not even read.
	untouched, err := c.Source.Untouched(ctx)
	if err != nil || untouched && len(c.Source.Upstreams())+len(dependencies) == 0 && s.Repo.Work == nil && !c.isUnderstated() {
		return err
	}
	return c.draft(ctx, dependencies)
}

// Dependencies returns where the charts that one follows have moved to since its last version, or are about to.
func (s *Set) Dependencies(ctx context.Context, c *Chart) (dependencies []plan.Dependency, err error) {
	for _, edge := range c.Source.Follows() {
		// A broken chart is reported by itself, and moves nothing.
		if s.Repo.Chart(edge.Name).Broken != nil {
			continue
		}
		other, apart := s.Chart(s.Repo.Chart(edge.Name)), false
		if c.Apart != nil {
			if apart, err = c.Apart(ctx, edge.Name); err != nil {
				return nil, err
			}
		}
		dependency, moved, err := s.dependency(ctx, c, other, edge, apart)
		if moved && !apart {
			c.After = append(c.After, other)
		}
		if err != nil {
			return nil, err
		}
		if moved {
			dependencies = append(dependencies, dependency)
		}
	}
	return dependencies, nil
}

func (s *Set) dependency(ctx context.Context, c, other *Chart, edge depgraph.Edge, apart bool) (d plan.Dependency, moved bool, err error) {
	if other.IsUndecided() {
		return d, true, other.Err
	}
	had, err := c.Source.VersionOf(ctx, other.Source)
	if err != nil {
		return d, false, err
	}
	if other.Source.IsNew() {
		had = other.Source.Version
	}
	if other.Moves() && !apart {
		d, moved = other.Plan.AsDependency(s.Repo.Graph, c.Name(), edge, had)
	} else {
		d, moved = plan.NewDependency(s.Repo.Graph, c.Name(), edge, had, other.Source.Version)
	}
	return d, moved, nil
}

// Amendments is what people have added to a release. The zero value is nothing.
type Amendments struct {
	// Revision returns the files that the plans are set in, if those are not the charts' own.
	Revision func(ctx context.Context, c *Chart, plans plan.Batch) (fs.FS, error)
	// ByHand reports whether a person has edited a file in them.
	ByHand func(file string) bool
	// ByOthers is set if they hold anyone else's commits.
	ByOthers bool
	// Overrides returns those that speak of a chart. several is set if more than one chart leads.
	Overrides func(ctx context.Context, c *Chart, several bool) ([]bump.Override, error)
	// Dismissals speak of every chart that has their evidence.
	Dismissals []bump.Dismissal
	// Optional reports whether a chart is left out if it cannot be packaged, so that it does not hold up the others.
	Optional func(c *Chart) bool
}

// Settle gives drafted charts that are released together their final versions, each of which decides those of
// its dependants. It reports whether several of them lead. A failure that a maintainer can fix is left in Err.
func (s *Set) Settle(ctx context.Context, charts []*Chart, a Amendments) (several bool, err error) {
	several = severalLead(charts)
	if err := s.settle(ctx, charts, a, several); err != nil || severalLead(charts) == several {
		return several, err
	}
	// A chart was left out, which changes what an override speaks of.
	return !several, s.settle(ctx, charts, a, !several)
}

func severalLead(charts []*Chart) bool {
	return len(slices.DeleteFunc(slices.Clone(charts), func(c *Chart) bool { return !c.Moves() || !c.Leads() })) > 1
}

func (s *Set) settle(ctx context.Context, charts []*Chart, a Amendments, several bool) error {
	together := map[string]*Chart{}
	for _, c := range charts {
		if c.Err == nil && len(c.After) > 0 {
			s.Draft(ctx, c)
		}
		if c.Moves() || c.Err == nil && c.Plan.Selection.Due && c.Request.Asked {
			c.Err = s.decide(ctx, c, together, a, several)
		}
		if c.IsUndecided() {
			return c.Err
		}
		if c.Moves() {
			together[c.Name()] = c
		}
	}
	return nil
}

func (s *Set) decide(ctx context.Context, c *Chart, together map[string]*Chart, a Amendments, several bool) (err error) {
	c.inputs.Generated = plan.Generated{}
	if c.inputs.Generated, err = s.generated(ctx, c, c.redraft(), together, a); err != nil {
		return err
	}
	analysis, err := s.analyse(ctx, c, together, a)
	if err != nil {
		return err
	}
	var overrides []bump.Override
	if a.Overrides != nil {
		if overrides, err = a.Overrides(ctx, c, several); err != nil {
			return err
		}
	}
	c.inputs.KeepChangelog = a.ByHand != nil && a.ByHand(c.inputs.Changelog.Path)
	// The analysis may have changed the version, which a generated file may name.
	c.inputs.Generated = plan.Generated{}
	c.Plan = plan.Decide(c.redraft(), analysis, overrides, a.Dismissals...)
	if len(c.Source.Generate) == 0 {
		return nil
	}
	if c.inputs.Generated, err = s.generated(ctx, c, c.Plan, together, a); err == nil {
		c.Plan = plan.Decide(c.redraft(), analysis, overrides, a.Dismissals...)
	}
	return err
}

// redraft returns the draft for the inputs as they are now.
func (c *Chart) redraft() plan.Plan { return plan.Draft(c.Plan.Selection, c.inputs) }
