package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// answerTime is how long a destination or GitHub is given to answer, by a command that can do without.
const answerTime = 15 * time.Second

// published asks the configured destinations what they have. One that cannot be read is passed over with a warning.
type published struct {
	console *console
	repo    *source.Repository
	places  []*asked
}

// asked is one destination with its answers. Its target is nil once it has failed.
type asked struct {
	name   string
	target target.Target
	lists  map[string]destination.Listed
}

// askDestinations has a branch's plans count from what is published. If offline is set, it returns one that knows nothing.
func (p *project) askDestinations(ctx context.Context, repo *source.Repository, deps target.Deps, offline bool) *published {
	all := &published{console: p.console, repo: repo}
	if offline {
		return all
	}
	for _, d := range p.config.Publish {
		t, err := target.Open(ctx, d, deps)
		if err != nil {
			p.console.warn("not checked what %s has: %v", d, err)
			t = nil
		}
		all.places = append(all.places, &asked{d.String(), t, map[string]destination.Listed{}})
	}
	repo.Destinations = all
	return all
}

// list reads an index once for all charts, and a registry for each.
func (p *published) list(ctx context.Context, place *asked, chart string) {
	if _, known := place.lists[chart]; known || place.target == nil {
		return
	}
	names := []string{chart}
	if _, indexed := place.target.(target.Indexed); indexed {
		for _, c := range p.repo.Charts {
			names = append(names, c.Name)
		}
	}
	limited, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	lists, err := place.target.Versions(limited, names)
	if err != nil {
		if limited.Err() != nil {
			err = fmt.Errorf("it did not answer within %v", answerTime)
		}
		p.console.warn("not checked whether %s has other versions of %s than the history: %v", place.name, chart, err)
		place.target = nil
		return
	}
	for _, name := range names {
		place.lists[name] = lists[name]
	}
}

// Published implements source.Destinations.
func (p *published) Published(ctx context.Context, chart string) (all history.Published, err error) {
	for _, place := range p.places {
		p.list(ctx, place, chart)
		if listed, known := place.lists[chart]; known {
			all.Lists = append(all.Lists, publish.NewList(place.name, listed))
		} else {
			all.Unread = append(all.Unread, place.name)
		}
	}
	return all, ctx.Err()
}

// at names a destination that has a version already or has yanked it, or returns "".
func (p *published) at(ctx context.Context, v destination.Version) (where string, err error) {
	for _, place := range p.places {
		p.list(ctx, place, v.Chart)
		if listed := place.lists[v.Chart]; slices.Contains(listed.Versions, v.Version) || slices.Contains(listed.Yanked, v.Version) {
			return place.name, nil
		}
	}
	return "", ctx.Err()
}

// ask gives a destination its time. Any failure is one that a command can do without.
func (p *published) ask(ctx context.Context, name string, question func(context.Context, target.Target) error) error {
	t := p.places[slices.IndexFunc(p.places, func(place *asked) bool { return place.name == name })].target
	if t == nil {
		return fault.Fixable("%s cannot be read", name)
	}
	limited, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if err := question(limited, t); err != nil && ctx.Err() == nil {
		return fault.Fixable("%v", err)
	}
	return ctx.Err()
}

// Digest implements source.Destinations.
func (p *published) Digest(ctx context.Context, name, chart, version string) (digest string, err error) {
	err = p.ask(ctx, name, func(ctx context.Context, t target.Target) error {
		presences, err := t.Holds(ctx, []destination.Version{{Chart: chart, Version: version}})
		if err == nil {
			digest = presences[0].Digest
		}
		return err
	})
	return digest, err
}

// Archive implements source.Destinations.
func (p *published) Archive(ctx context.Context, name, chartName, version string) (archive *chart.Archive, err error) {
	err = p.ask(ctx, name, func(ctx context.Context, t target.Target) (err error) {
		archive, err = t.Archive(ctx, destination.Version{Chart: chartName, Version: version})
		return err
	})
	return archive, err
}

// Fate implements source.Destinations. The next publish sends whatever the branch has.
func (*published) Fate(string, bump.Version) history.Fate { return history.OnItsWay }
