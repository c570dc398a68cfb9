// Package publish decides which versions go to which destinations, in which
// order, and tells their pull requests how it went.
package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// Gate is the proposal's part in publishing.
type Gate interface {
	// Link points the app's release at a version that is served.
	Link(ctx context.Context, c *source.Chart, release source.Release, announcement notes.Announcement) error
	// Clear holds back a merged version that still needs an approval.
	Clear(ctx context.Context, c *source.Chart, release source.Release, thread *github.Thread) (cleared, retry bool, err error)
}

// Means is what publishing uses across looks.
type Means struct {
	GitHub    *github.App
	Mirrors   *git.Cache
	Store     *store.Store
	Inspector *inspect.Inspector
	// HTTP reaches published sites and archives.
	HTTP     *http.Client
	Listings *Listings
}

// Publisher does the publishing for one look at one repository.
type Publisher struct {
	Means
	Repo *source.Repository
	Gate Gate

	targets []*target
}

// Look publishes what each destination lacks. A failure is recorded, and holds
// up neither another version nor another destination.
func (p *Publisher) Look(ctx context.Context) {
	for _, c := range p.Repo.Charts {
		if c.Broken != nil {
			p.Repo.Fail(c.Broken)
			p.Repo.Fail(p.tellBroken(ctx, c))
		}
	}
	for _, t := range p.allTargets() {
		if err := p.publishTo(ctx, t); err != nil {
			p.Repo.Fail(fmt.Errorf("publish to %s: %w", t.name(), err))
		}
	}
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

// shipment is one version on its way to one destination.
type shipment struct {
	chart    *source.Chart
	due      source.Due
	release  source.Release
	record   store.Release
	audience *source.Audience
	// archive is nil if the destination is known to hold this version's content.
	archive *chart.Archive
	// retry is set if someone has just asked for one.
	retry bool
	// latest is unset for a version that a later one has followed.
	latest bool
}

func (s *shipment) subject(t *target) string {
	return fmt.Sprintf("%s %s %s", s.chart.Name, s.due.Version, t.name())
}

func (p *Publisher) publishTo(ctx context.Context, t *target) error {
	if err := t.open(ctx); err != nil {
		return err
	}
	records, err := p.Store.Releases(ctx, p.Repo.GitHub.ID, t.settings.Key())
	if err != nil {
		return err
	}
	var shipments []*shipment
	for _, c := range p.Repo.Charts {
		due := c.Due(t.settings)
		for i, version := range due {
			key := store.ReleaseKey{Repository: p.Repo.GitHub.ID, Destination: t.settings.Key(), Chart: c.Name, Commit: version.Commit}
			s := &shipment{chart: c, due: version, latest: i == len(due)-1}
			s.record = store.Release{ReleaseKey: key, Version: version.Version.String(), State: records[key].State, Digest: records[key].Digest}
			if wanted, err := p.prepare(ctx, t, s); err != nil {
				p.report(ctx, t, s, err)
			} else if wanted {
				shipments = append(shipments, s)
			}
		}
	}
	shipments = p.push(ctx, t, shipments)
	p.Repo.Fail(t.syncSources(ctx))
	for _, s := range shipments {
		p.report(ctx, t, s, p.announce(ctx, t, s))
	}
	return nil
}

// prepare reports whether there is anything to do for a version, and packages it if need be.
func (p *Publisher) prepare(ctx context.Context, t *target, s *shipment) (wanted bool, err error) {
	listed, present := destination.Find(t.listing, s.chart.Name, s.due.Version.String())
	switch state := s.record.State; {
	case state == store.Passed, present && state == store.Announced:
		return false, nil
	case present && state == "" && s.due.Adopted != nil:
		return false, nil // published before Chartwright came
	case t.obstacle != nil && state == store.Announced:
		return false, t.obstacle
	}
	release, ok, err := s.chart.Release(ctx, s.due.Setting)
	if err != nil {
		return false, err
	}
	if !ok {
		return false, p.remember(ctx, s, store.Passed)
	}
	s.release = release
	at := s.due.Moment
	if s.due.Adopted != nil {
		at = *s.due.Adopted
	}
	if s.audience, err = p.Repo.Audience(ctx, at); err != nil {
		return false, err
	}
	announced, err := s.audience.Announced(ctx, s.subject(t))
	if err != nil {
		return false, err
	}
	if announced && present {
		s.record.Digest = listed.Digest
		return false, p.remember(ctx, s, store.Announced)
	}
	if cleared, err := p.clear(ctx, s, release, announced); !cleared || err != nil {
		return false, err
	}
	if err := t.accepts(s.chart.Name); err != nil {
		return false, err
	}
	if present && s.record.State == store.Pushed && s.record.Digest == listed.Digest {
		return true, nil
	}
	s.archive, err = p.Inspector.Release(ctx, s.chart, release.Commit)
	return err == nil, err
}

func (p *Publisher) clear(ctx context.Context, s *shipment, release source.Release, announced bool) (cleared bool, err error) {
	if release.Pull == nil || announced {
		return true, nil
	}
	thread := s.audience.Thread
	if s.due.Adopted != nil {
		if thread, err = p.Repo.GitHub.Thread(ctx, release.Pull.Number); err != nil {
			return false, err
		}
	}
	cleared, s.retry, err = p.Gate.Clear(ctx, s.chart, release, thread)
	return cleared, err
}

// push makes the look's one write to a destination, and returns the shipments that it holds afterwards.
func (p *Publisher) push(ctx context.Context, t *target, shipments []*shipment) []*shipment {
	var (
		held, packaged []*shipment
		archives       []*chart.Archive
	)
	for _, s := range shipments {
		if s.archive == nil {
			held = append(held, s)
			continue
		}
		// Written first, so that a crash right after the push still leads to an announcement.
		if err := p.remember(ctx, s, store.Packaged); err != nil {
			p.report(ctx, t, s, err)
			continue
		}
		packaged, archives = append(packaged, s), append(archives, s.archive)
	}
	if len(packaged) == 0 {
		return held
	}
	outcomes, pushErr := t.publish(ctx, archives)
	for i, s := range packaged {
		err := pushErr
		if err == nil {
			err = outcomes[i].Err
		}
		switch {
		case err != nil:
		case s.due.Repeated && outcomes[i].Status == destination.Unchanged:
			err = p.remember(ctx, s, store.Passed) // a revert to what is published already
		default:
			p.Repo.Log.WithField("chart", s.chart.Name).WithField("destination", t.name()).WithField("digest", outcomes[i].Digest).Infof("%s %s", outcomes[i].Status, s.due.Version)
			s.record.Digest, held = outcomes[i].Digest, append(held, s)
			err = p.remember(ctx, s, store.Pushed)
		}
		p.report(ctx, t, s, err)
	}
	return held
}

func (p *Publisher) announce(ctx context.Context, t *target, s *shipment) error {
	announcement, err := t.served(ctx, s)
	if err != nil {
		return err
	}
	// A link that cannot be made is reported, but keeps no one from hearing of the release.
	if err := p.Gate.Link(ctx, s.chart, s.release, announcement); fault.IsFixable(err) {
		p.Repo.Fail(s.audience.Warn(ctx, "link "+s.chart.Name, notes.Problem("The app's release got no link to this chart:", err)))
	} else if err != nil {
		return err
	}
	if err := s.audience.Announce(ctx, s.subject(t), announcement.Body()); err != nil {
		return err
	}
	return p.remember(ctx, s, store.Announced)
}

func (p *Publisher) remember(ctx context.Context, s *shipment, state store.ReleaseState) error {
	if s.record.State == state {
		return nil
	}
	s.record.State, s.record.Updated = state, p.Repo.Now()
	return p.Store.SetRelease(ctx, s.record)
}

// report tells a version's pull request of a fixable error. The branch's check
// shows it too, unless a later version has taken this one's place.
func (p *Publisher) report(ctx context.Context, t *target, s *shipment, err error) {
	if err == nil {
		return
	}
	_, passing := fault.RetryAfter(err)
	if fault.IsFixable(err) && s.audience != nil {
		text := p.Repo.Commands().NotPublished(s.chart.Name, s.due.Version.String(), t.name(), err)
		p.Repo.Fail(s.audience.Warn(ctx, s.subject(t), text))
		if !s.latest && !passing {
			return
		}
	}
	if errors.Is(err, t.obstacle) {
		p.Repo.Fail(err)
		return
	}
	p.Repo.Fail(fmt.Errorf("%s %s to %s: %w", s.chart.Name, s.due.Version, t.name(), err))
}

// Preview says whether each destination would take a new version of a chart.
func (p *Publisher) Preview(ctx context.Context, c *source.Chart, version string) ([]notes.Destination, error) {
	var previews []notes.Destination
	for _, t := range p.allTargets() {
		preview, err := t.preview(ctx, c.Name, version)
		if err != nil {
			return nil, err
		}
		previews = append(previews, preview)
	}
	return previews, nil
}

// Holder names a destination that has a version already, or returns "".
func (p *Publisher) Holder(ctx context.Context, chart, version string) (string, error) {
	for _, t := range p.allTargets() {
		if err := t.open(ctx); err != nil {
			return "", err
		}
		if _, held := destination.Find(t.listing, chart, version); held {
			return t.name(), nil
		}
	}
	return "", nil
}

func (p *Publisher) allTargets() []*target {
	if p.targets == nil {
		for _, settings := range p.Repo.Config.Publish {
			if settings.Pages != nil {
				p.targets = append(p.targets, &target{Means: p.Means, from: p.Repo, settings: settings, pages: settings.Pages})
			}
		}
	}
	return p.targets
}
