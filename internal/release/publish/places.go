package publish

import (
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// AnswerTime is how long a destination is given to answer a question that a command can do without.
const AnswerTime = 15 * time.Second

// Place is a configured destination of a command.
type Place struct {
	answers
	Settings config.Destination
	// Outcomes and Err are what the last Local.Publish came to. Err is at first why the destination cannot be opened.
	Outcomes []destination.Outcome
	Err      error
	// HubErr is why its file for Artifact Hub could not be published.
	HubErr error

	// unread is set once it has failed to answer, and is not waited for again.
	unread   bool
	archives []*chart.Archive
}

// Target returns nil if the destination could not be opened.
func (p *Place) Target() target.Target { return p.target }

// Places is the destinations as a command reaches them, with the rights of the person who runs it. It implements source.Destinations.
type Places struct {
	All []*Place
	// Warn, if set, is told of one that cannot be read, and is passed over.
	Warn func(format string, args ...any)

	repo *source.Repository
}

// OpenPlaces has a branch's plans count from what its destinations have.
func OpenPlaces(ctx context.Context, repo *source.Repository, all []config.Destination, deps target.Deps) *Places {
	places := &Places{repo: repo}
	for _, d := range all {
		place := &Place{answers: newAnswers(), Settings: d}
		if t, err := target.Open(ctx, d, deps); err != nil {
			place.Err, place.unread = err, true
		} else {
			place.target = t
		}
		places.All = append(places.All, place)
	}
	repo.Destinations = places
	return places
}

// briefly puts a question within AnswerTime. Any failure is one that the command can do without.
func (p *Place) briefly(ctx context.Context, question func(context.Context) error) error {
	if p.slow || p.unread {
		return fault.Fixable("%s cannot be read", p.Settings)
	}
	limited, cancel := context.WithTimeout(ctx, AnswerTime)
	defer cancel()
	switch err := question(limited); {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fault.Fixable("it did not answer within %s", wire.Duration(AnswerTime))
	default:
		return fault.Fixable("%v", err)
	}
}

func (all *Places) listed(ctx context.Context, p *Place, chart string) (listed destination.Listed, read bool) {
	if p.slow {
		return listed, false
	}
	if listed, read = p.lists[chart]; read || p.unread {
		return listed, read
	}
	err := p.briefly(ctx, func(ctx context.Context) (err error) {
		listed, err = p.list(ctx, chart, all.repo.Names)
		return err
	})
	if p.unread = err != nil; p.unread && all.Warn != nil {
		all.Warn("not checked whether %s has other versions of %s than the history: %v", p.Settings, chart, err)
	}
	return listed, err == nil
}

// Published implements source.Destinations.
func (all *Places) Published(ctx context.Context, chart string) (published history.Published, err error) {
	for _, p := range all.All {
		listed, read := all.listed(ctx, p, chart)
		addList(&published, p.Settings.String(), listed, read)
	}
	return published, ctx.Err()
}

// PublishedAt names a destination that has a version already or has yanked it, or returns "".
func (all *Places) PublishedAt(ctx context.Context, v destination.Version) (string, error) {
	for _, p := range all.All {
		if listed, _ := all.listed(ctx, p, v.Chart); slices.Contains(listed.Versions, v.Version) || slices.Contains(listed.Yanked, v.Version) {
			return p.Settings.String(), nil
		}
	}
	return "", ctx.Err()
}

func (all *Places) named(name string) *Place {
	return all.All[slices.IndexFunc(all.All, func(p *Place) bool { return p.Settings.String() == name })]
}

// Digest implements source.Destinations.
func (all *Places) Digest(ctx context.Context, name, chart, version string) (string, error) {
	p, v := all.named(name), destination.Version{Chart: chart, Version: version}
	if err := p.briefly(ctx, func(ctx context.Context) error { return p.ask(ctx, v) }); err != nil {
		return "", err
	}
	return p.known[v].Digest, nil
}

// Archive implements source.Destinations.
func (all *Places) Archive(ctx context.Context, name, chartName, version string) (archive *chart.Archive, err error) {
	p := all.named(name)
	err = p.briefly(ctx, func(ctx context.Context) (err error) {
		archive, err = p.target.Archive(ctx, destination.Version{Chart: chartName, Version: version})
		return err
	})
	return archive, err
}

// Fate implements source.Destinations. The next publish sends whatever the branch has.
func (*Places) Fate(string, bump.Version) history.Fate { return history.OnItsWay }
