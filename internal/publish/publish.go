// Package publish decides which versions go to which destinations, in which
// order, and tells their pull requests how it went.
package publish

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// Gate is the proposal's part in publishing.
type Gate interface {
	// Link points the app's release at a version that is served.
	Link(ctx context.Context, c *source.Chart, release source.Release, install destination.Install) error
	// Clear holds back a merged version that still needs an approval.
	Clear(ctx context.Context, c *source.Chart, release source.Release, thread *github.Thread) (cleared, retry bool, err error)
}

// Means is what publishing uses across looks.
type Means struct {
	GitHub    *github.App
	Mirrors   *git.Cache
	Store     *store.Store
	Inspector *inspect.Inspector
	Sandbox   render.Sandbox
	// HTTP reaches sites, registries and buckets. A repository chooses the addresses, so it must be guarded.
	HTTP        *http.Client
	Credentials credentials.Set
	Memory      *Memory
}

// Publisher does the publishing for one look at one repository.
type Publisher struct {
	Means
	Repo *source.Repository
	Gate Gate

	outlets []*outlet
	// awaited holds the versions that others wait for.
	awaited []*shipment
}

// Look publishes what each destination lacks. A failure is recorded, and holds
// up neither another version nor another destination.
func (p *Publisher) Look(ctx context.Context) {
	for _, c := range p.Repo.Charts {
		if c.Broken != nil {
			p.Repo.Fail(c.Broken)
			p.Repo.Fail(p.tellBroken(ctx, c))
		}
		p.Repo.Fail(c.Trespass())
	}
	for _, o := range p.allOutlets() {
		var err error
		if o.due, err = p.shipments(ctx, o); err != nil {
			o.due = nil
			p.Repo.Fail(fmt.Errorf("publish to %s: %w", o.name(), err))
		}
	}
	for _, o := range p.allOutlets() {
		p.publishTo(ctx, o)
	}
	// What waited for a dependency that is now served goes out in the next look's push.
	p.Repo.Outcome.Again = p.Repo.Outcome.Again || slices.ContainsFunc(p.awaited, (*shipment).isOut)
}

func (p *Publisher) tellBroken(ctx context.Context, c *source.Chart) error {
	if c.BrokenBy.Commit == "" {
		return nil
	}
	audience, err := p.Repo.Audience(ctx, c.BrokenBy)
	if err != nil {
		return err
	}
	return audience.Warn(ctx, c.Dir, notes.Problem("Helm cannot load this chart, so it is not published:", c.Broken))
}

// Preview says whether each destination would take a new version of a chart.
func (p *Publisher) Preview(ctx context.Context, c *source.Chart, version string) ([]notes.Destination, error) {
	var previews []notes.Destination
	for _, o := range p.allOutlets() {
		preview, err := o.preview(ctx, destination.Version{Chart: c.Name, Version: version})
		if err != nil {
			return nil, err
		}
		previews = append(previews, preview)
	}
	return previews, nil
}

// Holder names a destination that has a version already or has yanked it, or returns "".
func (p *Publisher) Holder(ctx context.Context, chart, version string) (string, error) {
	v := destination.Version{Chart: chart, Version: version}
	for _, o := range p.allOutlets() {
		if err := o.learn(ctx, v); err != nil {
			return "", err
		}
		if holding := o.holding(v); holding.Held || holding.Yanked {
			return o.name(), nil
		}
	}
	return "", nil
}

func (p *Publisher) allOutlets() []*outlet {
	if p.outlets == nil {
		for _, settings := range p.Repo.Config.Publish {
			p.outlets = append(p.outlets, newOutlet(p.Means, p.Repo, settings))
		}
	}
	return p.outlets
}
