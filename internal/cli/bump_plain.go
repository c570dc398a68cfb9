package cli

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// plainPlan plans a chart from the flags alone.
func (o bumpOptions) plainPlan(ctx context.Context, tree *workspace.Workspace) (plan.Plan, error) {
	settings := config.Settings{Scheme: o.scheme, Channel: o.channel}
	c := &planner.Chart{Files: tree.FS, Request: plan.Request{Dir: tree.Dir, App: &config.Upstream{Prefix: o.prefix, Suffixes: o.suffixes}, Numbering: settings.Numbering("")}}
	o.tell(c, o.flagFacts)
	if err := c.Draft(ctx); err != nil || !c.Plan.Selection.Due {
		return o.explained(c.Plan), err
	}
	return plan.Decide(c.Plan, plan.Analysis{}, o.overrides()), nil
}

// plainBump returns the plan from the flags alone, and warns of what that leaves aside or brings about.
func (c *console) plainBump(ctx context.Context, tree *workspace.Workspace, o bumpOptions) (plan.Batch, error) {
	policy := shipment.Policy{Flag: true}
	for _, configured := range configuredCharts(ctx, tree.Root) {
		if configured.Dir != tree.Dir {
			continue
		}
		policy = shipment.PolicyFor(configured.Repo.Config, configured.Chart)
		if passed := o.passesOver(configured); len(passed) > 0 {
			c.warn("this passes over what %s says of %s: %s. Use --configured to apply it", config.Path, tree.Dir, strings.Join(passed, ", "))
		}
	}
	p, err := o.plainPlan(ctx, tree)
	if err != nil || !p.Moves() || len(p.Holds) > 0 {
		return plan.Batch{p}, err
	}
	after, err := source.Planned(tree.FS, plan.Batch{p})
	if err != nil {
		return nil, err
	}
	for _, warning := range p.StaleAnnotations() {
		c.warn("%s: %s", p.Chart, notes.Line(warning))
	}
	read := func(files fs.FS) (inspect.Revision, error) { return inspect.Alone(files, tree.Dir) }
	bumpCheck{c, inspect.New(chart.Builder{Offline: true}, render.Sandbox{}), policy, read}.warnOf(ctx, p.Chart, tree.FS, after)
	return plan.Batch{p}, nil
}

// configuredCharts is for the commands that need no configuration, so one that cannot be read gives none.
func configuredCharts(ctx context.Context, dir string) []*source.Chart {
	quiet := &console{stderr: io.Discard}
	p, err := quiet.openProject(ctx, dir)
	if err != nil {
		return nil
	}
	defer p.Close()
	repo := &source.Repository{Config: p.config, Work: p.FS}
	if repo.LoadCharts(ctx, "") != nil {
		return nil
	}
	return repo.Charts
}

// passesOver returns the settings that would change a bump, and that no flag repeats.
func (o bumpOptions) passesOver(c *source.Chart) (passed []string) {
	app := cmp.Or(c.App, &config.App{}).Upstream
	unpinned := slices.ContainsFunc(c.Pins, func(pin config.Pin) bool {
		return !slices.ContainsFunc(o.pins, func(given config.Pin) bool { return given.String() == pin.String() })
	})
	for _, setting := range []struct {
		name    string
		applies bool
	}{
		{"app.prefix", app.Prefix != "" && app.Prefix != o.prefix},
		{"app.pattern", app.Pattern != nil},
		{"app.range", app.Range != nil},
		{"app.prereleases", app.Prereleases},
		{"app.calendar", app.Calendar},
		{"app.suffixes", app.Suffixes != "" && app.Suffixes != o.suffixes},
		{"app.steps", len(app.Steps.Levels()) > 0},
		{"app.notes", app.Notes != nil},
		{"features", c.Features == config.FeaturesAsPatches},
		{"pins", unpinned},
		{"copy", len(c.Copy) > 0},
		{"generate", len(c.Generate) > 0},
		{"scheme", c.Scheme.Kind != "" && c.Scheme != o.scheme},
		{"channel", c.Channel != "" && c.Channel != o.channel},
		{"lines", len(c.Lines) > 0},
		{"changelog", c.Changelog},
		{"artifacthub", c.ArtifactHub},
		{"labels", len(c.Repo.Config.Labels) > 0 && len(o.labels) > 0},
		{"the charts that depend on it", c.Repo.Graph.Needed(c.Name)},
	} {
		if setting.applies {
			passed = append(passed, setting.name)
		}
	}
	return passed
}
