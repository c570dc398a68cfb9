package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// plainPlan plans a chart from the flags alone.
func (o bumpOptions) plainPlan(ctx context.Context, tree *workspace.Workspace) (plan.Plan, error) {
	settings := config.Settings{Scheme: o.scheme, Channel: o.channel}
	c := &planner.Chart{Files: tree.FS, Request: plan.Request{Dir: tree.Dir, App: &config.Upstream{Prefix: o.prefix}, Numbering: settings.Numbering("")}}
	o.tell(c, o.flagFacts)
	if err := c.Draft(ctx); err != nil || !c.Plan.Selection.Due {
		return o.explained(c.Plan), err
	}
	return plan.Decide(c.Plan, plan.Analysis{}, o.overrides()), nil
}

// warnOfSettings names what the configuration says of a chart and a plain bump passes over. A plain
// bump needs no configuration, so one that cannot be read is passed over too.
func (c *console) warnOfSettings(ctx context.Context, tree *workspace.Workspace, o bumpOptions) {
	quiet := &console{stderr: io.Discard}
	p, err := quiet.openProject(ctx, tree.Root)
	if err != nil {
		return
	}
	defer p.Close()
	repo := &source.Repository{Config: p.config, Work: p.FS}
	if repo.LoadCharts(ctx, "") != nil {
		return
	}
	for _, chart := range repo.Charts {
		if passed := o.passesOver(chart); chart.Dir == tree.Dir && len(passed) > 0 {
			c.warn("this passes over what %s says of %s: %s. Use --configured to apply it", config.Path, chart.Dir, strings.Join(passed, ", "))
		}
	}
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
		{"app.steps", len(app.Steps.Levels()) > 0},
		{"app.notes", app.Notes != nil},
		{"features", c.Features == config.FeaturesAsPatches},
		{"pins", unpinned},
		{"copy", len(c.Copy) > 0},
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
