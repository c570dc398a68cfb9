package planner

import (
	"context"
	"fmt"
	"path"
	"slices"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// readBaselines reads the floor, what users upgrade from, and what has happened since. That may add to the
// releases that are known, so it returns the selection anew.
func (c *Chart) readBaselines(ctx context.Context, s plan.Selection) (_ plan.Selection, err error) {
	in := &c.inputs
	in.Baselines, in.Floor = nil, c.Floor
	if c.Source != nil {
		if err := c.findBaselines(ctx, s); err != nil {
			return s, err
		}
	}
	for _, found := range c.baselines {
		b, err := c.readBaseline(ctx, s, found)
		if err != nil {
			return s, err
		}
		in.Baselines = append(in.Baselines, b)
	}
	if len(in.Baselines) == 0 {
		in.Baselines = []plan.Baseline{s.Implicit()}
	}
	for i := range in.Baselines {
		if s, err = c.readSpans(ctx, s, &in.Baselines[i]); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (c *Chart) findBaselines(ctx context.Context, s plan.Selection) error {
	in, past := &c.inputs, c.Source.History
	published, err := c.Source.Published(ctx)
	// A version that has landed goes to the destinations that answer.
	if err != nil && c.landed == "" {
		return err
	}
	floor, err := c.Source.Floor(ctx, published)
	if err != nil {
		return err
	}
	if floor.Above(in.Floor) {
		in.Floor = floor
	}
	next := history.Next{Stable: s.IsStable(in.Floor)}
	if !c.judged.IsZero() {
		next.Stable = !c.judged.IsCandidate()
	}
	if c.landed != "" {
		next.Below = c.judged
	}
	in.Unread = published.Unread
	if c.baselines, in.NoBaseline, err = c.Source.Baselines(ctx, published, next); err != nil {
		return err
	}
	var from bump.Version
	if len(c.baselines) > 0 {
		from = c.baselines[0].Version
	}
	in.Held, in.Yanked = past.Skipped(published, from, next, c.Source.Fate)
	return nil
}

func (c *Chart) readBaseline(ctx context.Context, s plan.Selection, found source.Baseline) (b plan.Baseline, err error) {
	b = plan.Baseline{Version: found.Version, Published: found.Destination != ""}
	if b.Chart, err = c.readPublished(ctx, found); err != nil {
		return b, err
	}
	if found.Commit == "" && c.landed != "" {
		// Its commits are not known, so those since the branch's version before have to do.
		if found, err = c.Source.Fallback(ctx, history.Published{}, history.Next{Below: c.judged}); err != nil {
			return b, err
		}
	}
	if found.Commit == "" || c.landed == "" && found.Set.Commit == c.Source.History.Last().Commit {
		b.Changes = c.facts.Changes
		return b, nil
	}
	if b.Changes, err = c.Source.ChangesBetween(ctx, found.Commit, c.landed); err != nil {
		return b, err
	}
	b.Dependencies, err = c.dependenciesSince(ctx, s, found)
	return b, err
}

// readPublished reads a baseline's Chart.yaml and pins. A pin may have been added since, and files that cannot be read tell nothing.
func (c *Chart) readPublished(ctx context.Context, b source.Baseline) (files plan.Chart, err error) {
	if b.Commit != "" {
		snapshot, dir, err := c.Source.At(ctx, b.Commit)
		if err == nil {
			files, err = source.ReadChart(snapshot, dir, c.Request.Pins)
		}
		return files, unlessFixable(err)
	}
	archive, err := c.Source.Archive(ctx, b, "")
	if err != nil {
		return files, unlessFixable(err)
	}
	contents, err := archive.Files()
	unpacked := fstest.MapFS{}
	for name, data := range contents {
		unpacked[path.Join(c.Request.Dir, name)] = &fstest.MapFile{Data: data}
	}
	if err == nil {
		files, err = source.ReadChart(unpacked, c.Request.Dir, c.Request.Pins)
	}
	return files, unlessFixable(err)
}

func unlessFixable(err error) error {
	if fault.IsFixable(err) {
		return nil
	}
	return err
}

// dependenciesSince returns where the charts that this one follows have moved to since a baseline.
func (c *Chart) dependenciesSince(ctx context.Context, s plan.Selection, b source.Baseline) (moved []plan.Dependency, err error) {
	repo := c.Source.Repo
	for _, edge := range c.Source.Follows() {
		other := repo.Chart(edge.Name)
		had, err := other.IdentityAt(ctx, b.Commit)
		var now plan.Identity
		if err == nil {
			now, err = source.ReadIdentity(c.Files, other.Dir)
		}
		if fault.IsFixable(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(s.Dependencies, func(d plan.Dependency) bool { return d.Name == edge.Name }); i >= 0 {
			now.Version = s.Dependencies[i].To
		}
		d, ok := plan.NewDependency(repo.Graph, c.Name(), edge, had.Version, now.Version)
		if ok && (edge.Local || c.changed == nil || takes(c.changed, d)) {
			moved = append(moved, d)
		}
	}
	return moved, nil
}

// takes reports whether a chart's constraint or lock gives it a dependency's new version.
func takes(next *chart.Source, d plan.Dependency) bool {
	return slices.ContainsFunc(next.Requirements(), func(need chart.Requirement) bool {
		return need.Name == d.Name && source.Admits(need, d.To.String())
	})
}

// readSpans reads the releases and the pull requests that the followed projects have gained since a baseline.
func (c *Chart) readSpans(ctx context.Context, s plan.Selection, b *plan.Baseline) (_ plan.Selection, err error) {
	for _, span := range s.Spans(b.Chart) {
		if c.Background == nil || span.Upstream == nil || !span.Rises() && !span.Falls() {
			continue
		}
		read, err := c.Background.Releases(ctx, span.Feed)
		if fault.IsLasting(err) {
			b.Gaps = append(b.Gaps, fmt.Sprintf("the releases of %s were not read", span.Repo))
			continue
		} else if err != nil {
			return s, err
		}
		read.Releases, read.Background = c.facts.Listings[span.ID].Releases, read.Releases
		c.facts.Listings[span.ID] = read
	}
	s = plan.Select(c.facts)
	app := s.Spans(b.Chart)[0]
	if app.Upstream == nil || !app.Rises() {
		return s, nil
	}
	key := [2]string{app.From.String(), app.To.Version.String()}
	if _, known := c.appChanges[key]; !known {
		read, err := c.readAppChanges(ctx, app)
		if err != nil {
			return s, err
		}
		c.appChanges[key] = read
	}
	b.AppChanges, b.Gaps = c.appChanges[key].changes, append(b.Gaps, c.appChanges[key].gaps...)
	return s, nil
}

type appChanges struct {
	changes []bump.Change
	gaps    []string
}

func (c *Chart) readAppChanges(ctx context.Context, app plan.Span) (read appChanges, err error) {
	sources := []Upstreams{c.Upstreams}
	if len(app.Background) > 0 {
		sources = append(sources, c.Background)
	}
	for i, from := range sources {
		if from == nil {
			continue
		}
		changes, gap, err := from.AppChanges(ctx, app)
		if i > 0 && fault.IsLasting(err) {
			gap = "the app's pull requests were not read"
		} else if err != nil {
			return read, err
		}
		read.changes = append(read.changes, changes...)
		if gap != "" {
			read.gaps = append(read.gaps, gap)
		}
	}
	return read, nil
}
