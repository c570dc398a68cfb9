package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// configuredBump is one `bump --configured`. It plans as a proposal does, with the work tree in the place of the release branch.
type configuredBump struct {
	bumpOptions
	*project
	repo      *source.Repository
	inspector *inspect.Inspector
	// charts holds the one that was named, and then all that could follow it.
	charts []*source.Chart
	// uncommitted holds the paths at which the work tree differs from the last commit.
	uncommitted []string
	background  func(*source.Chart) planner.Upstreams
}

// configuredPlans returns the plan of the chart in the tree's directory, and then those of its dependants.
func (c *console) configuredPlans(ctx context.Context, tree *workspace.Workspace, o bumpOptions) (plan.Batch, error) {
	builder, err := o.builder()
	if err != nil {
		return nil, err
	}
	p, err := c.openProject(ctx, tree.Root)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	b := &configuredBump{bumpOptions: o, project: p, inspector: inspect.New(builder, render.Sandbox{}), background: p.backgrounds(&o.hub, o.offline)}
	if err := b.load(ctx, tree.Dir); err != nil {
		return nil, err
	}
	published := p.askDestinations(ctx, b.repo, p.deps(&o.hub, builder), o.offline)
	for _, chart := range b.charts {
		if !chart.IsNew() && chart.Version.Above(chart.History.Last().Version) {
			if where, err := published.PublishedAt(ctx, destination.Version{Chart: chart.Name, Version: chart.Version.String()}); err != nil {
				return nil, err
			} else if where != "" {
				chart.History.Versions = nil // it was published from the work tree, so the next version counts from there
			}
		}
	}
	batch, err := b.plan(ctx)
	if err != nil {
		return nil, err
	}
	return batch, b.caution(ctx, batch)
}

func (b *configuredBump) load(ctx context.Context, dir string) (err error) {
	if b.repo, err = b.workTree(ctx, b.bumpOptions.line); err != nil {
		return err
	}
	i := slices.IndexFunc(b.repo.Charts, func(c *source.Chart) bool { return c.Dir == dir })
	switch {
	case i < 0 && b.repo.Line() != "":
		return fmt.Errorf("%s gives %s no line on branch %s; add one under its lines", config.Path, dir, b.repo.Line())
	case i < 0:
		return errors.Join(append(b.repo.Problems, fmt.Errorf("%s does not cover %s; add it under charts", config.Path, dir))...)
	case b.repo.Charts[i].Broken != nil:
		return b.repo.Charts[i].Broken
	case b.repo.Charts[i].App == nil && b.tag != "":
		return fmt.Errorf("%s gives %s no app to follow; add one, or leave out --app-version", config.Path, dir)
	}
	b.charts = []*source.Chart{b.repo.Charts[i]}
	reached := map[string]bool{b.charts[0].Name: true}
	for _, c := range b.repo.Charts[i+1:] {
		if c.Broken == nil && slices.ContainsFunc(c.Follows(), func(edge depgraph.Edge) bool { return reached[edge.Name] }) {
			b.charts, reached[c.Name] = append(b.charts, c), true
		}
	}
	if err := b.repo.LoadHistories(ctx, b.charts); err != nil || b.repo.Tip == nil {
		return err
	}
	if first := b.charts[0]; !first.IsNew() && b.clone.IsCut(ctx, first.History.Last().Commit) {
		b.console.warn("the clone is too shallow to show what changed since %s got version %s; %s", first.Dir, first.History.Last().Version, git.Deepen)
	}
	b.uncommitted, err = b.clone.Changed(ctx, b.repo.Tip.Commit)
	return err
}

func (b *configuredBump) plan(ctx context.Context) (batch plan.Batch, err error) {
	set := &planner.Set{Repo: b.repo, Inspector: b.inspector, BestEffort: true}
	if set.Generator, err = b.generator(ctx); err != nil {
		return nil, err
	}
	first, err := b.planned(ctx, set, b.charts[0])
	if err != nil {
		return nil, err
	}
	facts := b.flagFacts
	facts.copied = func(ctx context.Context, app plan.Feed, next map[string]int64) ([]string, error) {
		return b.console.copiedFrom(ctx, first.Source, b.appDir, app, next)
	}
	b.tell(first, facts)
	first.Request.Named = b.tag != ""
	if b.overridden && first.Source.Version.Above(first.Floor) {
		first.Floor = first.Source.Version // a level that is asked for is a step from the files as they are
	}
	set.Draft(ctx, first)
	if first.Err != nil || !first.Plan.Selection.Due {
		return plan.Batch{b.explained(first.Plan)}, first.Err
	}
	amendments := planner.Amendments{Overrides: func(_ context.Context, c *planner.Chart, _ bool) ([]bump.Override, error) {
		if c != first {
			return nil, nil
		}
		return b.overrides(), nil
	}}
	// Only its final level tells whether the first chart moves, and so whether any follows.
	together := []*planner.Chart{first}
	if _, err := set.Settle(ctx, together, amendments); err != nil || !first.Moves() {
		return plan.Batch{first.Plan}, cmp.Or(err, first.Err)
	}
	for _, c := range b.charts[1:] {
		dependant, err := b.planned(ctx, set, c)
		if err != nil {
			return nil, err
		}
		set.Draft(ctx, dependant)
		if dependant.Err == nil && dependant.Leads() {
			dependant.Plan = plan.Plan{} // what else it has waiting is not this release's
		}
		together = append(together, dependant)
	}
	together = slices.DeleteFunc(together, func(c *planner.Chart) bool { return c.Err == nil && !c.Moves() })
	if _, err := set.Settle(ctx, together, amendments); err != nil {
		return nil, err
	}
	for _, c := range together {
		if c.Err != nil {
			return nil, fmt.Errorf("dependant %s: %w", c.Name(), c.Err)
		}
		if c.Moves() {
			batch = append(batch, c.Plan)
		}
	}
	return batch, nil
}

// planned returns a chart with its uncommitted edits as a change. A person asks for this release, so it waits for nothing.
func (b *configuredBump) planned(ctx context.Context, set *planner.Set, c *source.Chart) (*planner.Chart, error) {
	planned := set.Chart(c)
	planned.Request.WaitForApp, planned.Background = false, b.background(c)
	if c.IsNew() {
		return planned, nil
	}
	work, err := chart.Read(b.FS, c.Dir)
	if fault.IsFixable(err) {
		return planned, nil // the analysis says what is wrong with it
	} else if err != nil {
		return nil, err
	}
	edited, err := c.ChangedBy(ctx, b.repo.Tip.Commit, work, b.uncommitted)
	if edited {
		planned.Pending = &bump.Change{Name: workTreeChange}
	}
	return planned, err
}

// caution passes on what a proposal would warn of, and what would stop the release later.
func (b *configuredBump) caution(ctx context.Context, batch plan.Batch) error {
	files, err := source.Planned(b.FS, batch)
	if err != nil {
		return err
	}
	for _, p := range batch {
		for _, warning := range slices.Concat(p.Analysis.NotChecked(), p.Warnings()) {
			b.console.warn("%s: %s", p.Chart, notes.Line(warning))
		}
		for _, pin := range p.StalePins() {
			b.console.warn("%s: pin %s is behind the app's version; to mend it, give that version's tag as --app-version", p.Chart, pin)
		}
		if !p.Moves() {
			continue
		}
		read := func(files fs.FS) (inspect.Revision, error) { return inspect.Read(ctx, b.repo, files, p.Selection.Dir) }
		bumpCheck{b.console, b.inspector, shipment.PolicyFor(b.config, b.repo.Chart(p.Chart).Chart), read}.warnOf(ctx, p.Chart, b.FS, files)
	}
	return nil
}
