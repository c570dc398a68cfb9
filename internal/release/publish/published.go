package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Published implements source.Destinations.
func (all Destinations) Published(ctx context.Context, chart string) (published history.Published, failed error) {
	for _, d := range all {
		listed, read, err := d.listed(ctx, chart)
		failed = cmp.Or(failed, err)
		addList(&published, d.name(), listed, read)
	}
	return published, failed
}

// isDown reports whether it has failed to list its versions in this look.
func (d *Destination) isDown() bool { return d.unlisted != nil }

// listed returns the chart's versions, if the destination accepts it and answers.
func (d *Destination) listed(ctx context.Context, chart string) (listed destination.Listed, read bool, err error) {
	if d.slow {
		return listed, false, nil
	}
	if err := d.open(ctx); err != nil || d.accepts(chart) != nil || d.from.Chart(chart) == nil {
		return listed, false, err
	}
	if d.site != nil {
		return destination.ListedIn(d.site.listing, chart), true, nil
	}
	if listed, read = d.lists[chart]; read || d.isDown() {
		return listed, read, nil
	}
	listed, err = d.list(ctx, chart, d.acceptedNames)
	if err = d.shown(ctx, err); fault.IsFixable(err) {
		d.unlisted = err
		return listed, false, nil
	}
	return listed, err == nil, err
}

func (all Destinations) named(name string) *Destination {
	return all[slices.IndexFunc(all, func(d *Destination) bool { return d.name() == name })]
}

// Digest implements source.Destinations.
func (all Destinations) Digest(ctx context.Context, name, chart, version string) (string, error) {
	d, v := all.named(name), destination.Version{Chart: chart, Version: version}
	err := d.learn(ctx, v)
	return d.presence(v).Digest, cmp.Or(err, d.accepts(chart))
}

// Archive implements source.Destinations.
func (all Destinations) Archive(ctx context.Context, name, chart, version string) (*chart.Archive, error) {
	d := all.named(name)
	archive, err := d.target.Archive(ctx, destination.Version{Chart: chart, Version: version})
	if errors.Is(err, destination.ErrNotServed) {
		return nil, fault.Fixable("%w", err)
	}
	return archive, d.shown(ctx, err)
}

// Fate implements source.Destinations. It is known once the look has published.
func (all Destinations) Fate(chart string, version bump.Version) history.Fate {
	if len(all) == 0 {
		return history.OnItsWay
	}
	return all[0].fates[destination.Version{Chart: chart, Version: version.String()}]
}

// Yank takes a version out of each destination whose consent covers the chart. After an error it is safe to call again.
func (all Destinations) Yank(ctx context.Context, v destination.Version, reason string) (yanks []notes.Yank, err error) {
	for _, d := range all {
		outcome, err := d.yank(ctx, v, reason)
		yank := notes.Yank{Chart: v.Chart, Version: v.Version, Destination: d.name(), Pull: outcome.PullRequest}
		switch {
		case errors.Is(err, index.ErrNotListed):
			yank.Problem = "it does not list that version"
		case fault.IsLasting(err):
			yank.Problem = err.Error()
		case err != nil:
			return nil, fmt.Errorf("yank %s from %s: %w", v, d.name(), err)
		}
		yanks = append(yanks, yank)
	}
	return yanks, nil
}

func (d *Destination) yank(ctx context.Context, v destination.Version, reason string) (outcome destination.Outcome, err error) {
	if err := d.open(ctx); err != nil {
		return outcome, err
	}
	if err := d.accepts(v.Chart); err != nil {
		return outcome, err
	}
	indexed, hasIndex := d.target.(target.Indexed)
	if !hasIndex {
		return outcome, fault.Fixable("a registry has no index to take it out of; delete its tag there, and Chartwright leaves it so")
	}
	hub, deed := d.from.GitHub, github.Deedf("yank %s from %s", v, d.name())
	if hub.IsRehearsal() {
		hub.Tell(deed)
		return outcome, nil
	}
	err = indexed.Use(ctx, func(r destination.Repository) error {
		outcome, err = r.Yank(ctx, v, reason)
		return err
	})
	if err == nil && outcome.Status == destination.Yanked {
		hub.Tell(deed)
	}
	d.forget(v)
	if err == nil && d.site != nil {
		err = d.site.list(ctx)
	}
	return outcome, d.shown(ctx, err)
}
