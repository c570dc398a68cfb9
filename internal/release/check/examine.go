package check

import (
	"context"
	"errors"
	"io/fs"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// changed is one chart under a change.
type changed struct {
	Checker
	change Change
	match  config.Match
	// position is its place among the configured charts.
	position int
	// base is nil for a chart that the release branch does not have.
	base *source.Chart

	facts verdict.Change
	// draft has no evidence for a chart that is new or proposed, and is zero for one that cannot be read.
	draft    plan.Plan
	analysis plan.Analysis
	// follows is set if the change also bumps a chart that this one depends on.
	follows bool
}

// needed returns the release that the change needs.
func (c *changed) needed(chosen Choices) plan.Plan {
	if !c.draft.Selection.Due {
		return c.draft
	}
	weight := plan.Decide(c.draft, c.analysis, nil, chosen.Dismissals...).Weight
	return plan.Decide(c.draft, c.analysis, verdict.Overrides(chosen.Override, weight, c.follows), chosen.Dismissals...)
}

// examine reports whether the change touches the chart's packaged files, and gathers the evidence if so.
func (c *changed) examine(ctx context.Context, set *planner.Set) (touched bool, err error) {
	near := c.change.reaches(c.match.Dir)
	if c.base != nil {
		near, err = c.change.IsNear(ctx, c.base)
	}
	if !near || err != nil {
		return false, err
	}
	if err := source.Prefetch(c.change.Head, c.match.Dir); err != nil {
		return true, err
	}
	files, err := source.ReadChart(c.change.Head, c.match.Dir, nil)
	if err != nil {
		return true, err
	}
	c.facts.Chart = files.Identity
	next, err := inspect.Read(ctx, c.Base, c.change.Head, c.match.Dir)
	if err != nil {
		return true, err
	}
	c.base = c.predecessor()
	if c.base != nil {
		if touched, err = c.base.ChangedBy(ctx, c.change.Fork, next.Source, c.change.Paths); !touched || err != nil {
			return false, err
		}
	}
	floor, err := c.readVersions(ctx)
	if err != nil {
		return true, err
	}
	request := plan.NewRequest(c.Base.Config, c.match, c.Base.Home, c.Base.Line(), c.Base.Now())
	c.draft = plan.Draft(plan.Select(plan.Facts{Request: request, Chart: files}), plan.Inputs{Floor: floor})
	if !c.facts.Bumped {
		next.Stamp.Version = floor.Next(bump.Patch).String()
	}
	if c.facts.Lint, err = c.Inspector.Lint(ctx, next, shipment.PolicyFor(c.Base.Config, c.match.Chart)); err != nil {
		return true, err
	}
	if _, err := c.Inspector.Packs(ctx, next); err != nil || c.facts.New || c.facts.Proposed {
		return true, err
	}
	request.Asked, request.RestIfDeprecated, request.History = true, false, c.base.History.Versions
	planned := set.Chart(c.base)
	planned.Background, c.facts.Proposal = c.Background(c.base), c.change.Proposals[c.base.Name]
	planned.Request, planned.Files, planned.Pending, planned.Floor = request, c.change.Head, &c.change.Pull, floor
	if c.analysis, err = set.Review(ctx, planned, c.change.Fork, next); err != nil {
		return true, err
	}
	c.draft, c.follows = planned.Plan, len(planned.After) > 0
	planned.Plan = c.needed(Choices{}) // its dependants count with its whole level
	return true, nil
}

// predecessor returns the chart of the release branch that this one continues, or nil. A chart
// is known by its name: it keeps its history when it moves, and starts anew when it is renamed.
func (c *changed) predecessor() *source.Chart {
	base := c.Base.Chart(c.facts.Chart.Name)
	if base == nil || base == c.base {
		return base
	}
	if _, err := fs.Lstat(c.change.Head, base.File()); errors.Is(err, fs.ErrNotExist) {
		return base
	}
	return nil
}

// readVersions returns the version that the changed one must be above, which is zero for a new chart.
func (c *changed) readVersions(ctx context.Context) (floor bump.Version, err error) {
	facts := &c.facts
	facts.Bumped, facts.New = true, c.base == nil
	if c.base != nil {
		before, err := c.base.IdentityAt(ctx, c.change.Fork)
		if err != nil && !fault.IsFixable(err) {
			return floor, err
		}
		facts.Bumped = before.Version.String() != facts.Chart.Version.String()
		published, err := c.base.Published(ctx)
		if err != nil {
			return floor, err
		}
		if floor, err = c.base.Floor(ctx, published); err != nil {
			return floor, err
		}
		// In a merge queue, the change stands on others that have not landed yet.
		if before.Version.Above(floor) {
			floor = before.Version
		}
	}
	facts.Proposed = c.change.Proposed && facts.Bumped
	if facts.Bumped {
		facts.PublishedAt, err = c.PublishedAt(ctx, destination.Version{Chart: facts.Chart.Name, Version: facts.Chart.Version.String()})
	}
	return floor, err
}
