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
)

// NewList returns what a destination lists as the rules take it. What is no version is left out.
func NewList(name string, listed destination.Listed) history.List {
	versions := func(texts []string) (versions []bump.Version) {
		for _, text := range texts {
			if version, err := bump.ParseVersion(text); err == nil {
				versions = append(versions, version)
			}
		}
		return versions
	}
	return history.List{Destination: name, Versions: versions(listed.Versions), Yanked: versions(listed.Yanked)}
}

// Published implements source.Destinations.
func (all Destinations) Published(ctx context.Context, chart string) (published history.Published, failed error) {
	for _, d := range all {
		listed, read, err := d.listed(ctx, chart)
		failed = cmp.Or(failed, err)
		if read {
			published.Lists = append(published.Lists, NewList(d.name(), listed))
		} else {
			published.Unread = append(published.Unread, d.name())
		}
	}
	return published, failed
}

// isDown reports whether it has failed to list its versions in this look.
func (d *Destination) isDown() bool { return d.unlisted != nil }

// listed returns the chart's versions, if the destination accepts it and answers.
func (d *Destination) listed(ctx context.Context, chart string) (listed destination.Listed, read bool, err error) {
	if err := d.open(ctx); err != nil || d.accepts(chart) != nil || d.from.Chart(chart) == nil {
		return listed, false, err
	}
	if d.site != nil {
		return destination.ListedIn(d.site.listing, chart), true, nil
	}
	if listed, read = d.lists[chart]; read || d.isDown() {
		return listed, read, nil
	}
	names := []string{chart}
	if _, indexed := d.target.(target.Indexed); indexed {
		names = d.acceptedNames()
	}
	lists, err := d.target.Versions(ctx, names)
	err = d.shown(ctx, err)
	if fault.IsFixable(err) {
		d.unlisted = err
		return listed, false, nil
	} else if err != nil {
		return listed, false, err
	}
	for _, name := range names {
		d.lists[name] = lists[name]
	}
	return d.lists[chart], true, nil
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
		return outcome, fault.Fixable("a registry has no index to take it out of; delete its tag there, and the App leaves it so")
	}
	err = indexed.Use(ctx, func(r destination.Repository) error {
		outcome, err = r.Yank(ctx, v, reason)
		return err
	})
	delete(d.known, v)
	delete(d.lists, v.Chart)
	if err == nil && d.site != nil {
		err = d.site.list(ctx)
	}
	return outcome, d.shown(ctx, err)
}
