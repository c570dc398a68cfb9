package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// push is a look's one write to a destination.
type push struct {
	to *Destination
	// held holds the shipments that are to be announced, and sent those of the archives.
	held, sent []*inTransit
	archives   []*chart.Archive
	// lacks is set if some version is still on its way there.
	lacks    bool
	outcomes []destination.Outcome
	err      error
}

func (w *push) sendsAdopted() bool {
	return slices.ContainsFunc(w.sent, func(s *inTransit) bool { return s.state.Adopted })
}

// round publishes to destinations that have answered, and announces what each holds as soon as its own write has ended.
func (p *Publisher) round(ctx context.Context, answered []*Destination) {
	var pushes []*push
	for _, d := range answered {
		if d.unanswered == nil {
			// Artifact Hub notices a new file only with the next version.
			if !takesPulls(d.settings) {
				p.out.Fail(d.tellHub(ctx))
			}
			pushes = append(pushes, p.prepare(ctx, d))
			continue
		}
		p.out.Fail(fmt.Errorf("publish to %s: %w", d.name(), d.unanswered))
		for _, s := range p.due[d] {
			s.err = d.unanswered
		}
	}
	if p.Repo.GitHub.IsRehearsal() {
		for _, w := range pushes {
			p.out.Fail(w.rehearse(ctx))
		}
		return
	}
	// Only its record tells a version from before the configuration from one that another tool has published, and announced.
	if ledger, isBuffered := p.Ledger.(Buffered); isBuffered && slices.ContainsFunc(pushes, (*push).sendsAdopted) {
		ledger.Flush(ctx)
	}
	atOnce(pushes, func(w *push) {
		if len(w.sent) > 0 {
			w.outcomes, w.err = w.to.publish(ctx, w.archives)
		}
	}, func(w *push) { p.finish(ctx, w) })
}

func (p *Publisher) prepare(ctx context.Context, d *Destination) *push {
	w := &push{to: d}
	var lacking []*inTransit
	for _, s := range p.due[d] {
		s.state.Presence, s.state.Refusal = d.presence(s.version()), d.accepts(s.chart.Name)
		step, err := p.advance(ctx, s, shipment.ReadOrder)
		switch {
		case err != nil:
			p.report(ctx, s, err)
		case step.Kind == shipment.Announce:
			w.held = append(w.held, s)
		case step.Kind == shipment.ReadOrder:
			lacking, w.lacks = append(lacking, s), true
		}
	}
	if d.site != nil {
		if pull, err := d.site.offered(ctx, lacking); pull != "" || err != nil {
			p.out.Fail(err)
			for _, s := range lacking {
				s.hold = hold.Hold{Reason: hold.Offered, URL: pull}
			}
			return w
		}
	}
	for _, s := range lacking {
		archive, err := p.archive(ctx, s)
		p.report(ctx, s, err)
		if archive != nil && err == nil {
			w.sent, w.archives = append(w.sent, s), append(w.archives, archive)
			d.commits[s.version()] = cmp.Or(d.commits[s.version()], history.Moment{Commit: s.release.Commit, Time: s.due.Time})
		}
	}
	return w
}

func (p *Publisher) finish(ctx context.Context, w *push) {
	for i, s := range w.sent {
		isHeld, err := false, w.err
		if err == nil {
			isHeld, err = p.settle(ctx, s, w.outcomes[i])
		}
		p.report(ctx, s, err)
		if isHeld {
			w.held = append(w.held, s)
		}
	}
	site := w.to.site
	if site != nil && w.to.opened {
		p.out.Fail(site.syncSources(ctx))
	}
	for _, s := range w.held {
		p.report(ctx, s, p.announce(ctx, s))
	}
	if site != nil && w.to.opened && w.to.unusable == nil {
		// A pull request for the catalogue would take the place of one for a version.
		if !w.lacks || !takesPulls(site.settings) {
			p.out.Fail(site.refresh(ctx))
		}
		if !w.lacks && takesPulls(site.settings) {
			p.out.Fail(site.tellHub(ctx))
		}
		p.watchSite(ctx, site, len(w.held) > 0)
	}
}

// watchSite reports a site that no longer serves what was published. An announcement that is due says so itself.
func (p *Publisher) watchSite(ctx context.Context, site *site, announces bool) {
	served := slices.DeleteFunc(slices.Clone(p.due[site.Destination]), func(s *inTransit) bool {
		return s.state.Record.Stage != shipment.Announced || !site.presence(s.version()).Held
	})
	if len(served) == 0 {
		return
	}
	address, err := site.location(ctx)
	if !announces || !fault.IsFixable(err) {
		p.out.Fail(err)
	}
	for _, s := range served {
		if fault.IsFixable(err) {
			s.err = err
		} else if err == nil {
			s.install = &destination.Install{Address: address, Version: s.version(), Library: p.Repo.Graph.Chart(s.chart.Name).Library}
		}
	}
}

// archive returns what is to be sent for a shipment, or nil if it waits.
func (p *Publisher) archive(ctx context.Context, s *inTransit) (*chart.Archive, error) {
	step, err := p.advance(ctx, s, shipment.Push)
	if err != nil || step.Kind != shipment.Push && step.Kind != shipment.Copy {
		return nil, err
	}
	var from target.Target
	for _, d := range p.Destinations {
		if step.From != nil && d.settings.Key() == step.From.Record.Destination {
			from = d.target
		}
	}
	archive, err := p.packer.content(ctx, step, s.version(), s.own, from)
	if err != nil {
		return nil, err
	}
	// Written first, so that a crash right after the push still leads to an announcement.
	return archive, p.remember(ctx, s, shipment.Packaged)
}

// settle records what a destination made of a version, and reports whether that is now to be announced.
func (p *Publisher) settle(ctx context.Context, s *inTransit, outcome destination.Outcome) (held bool, err error) {
	if outcome.Err != nil {
		return false, outcome.Err
	}
	if s.due.Repeated && outcome.Status == destination.Unchanged {
		return false, p.remember(ctx, s, shipment.Passed) // a revert to what is published already
	}
	d := s.to
	p.Repo.Log.WithField("chart", s.chart.Name).WithField("destination", d.name()).WithField("digest", outcome.Digest).Infof("%s %s", outcome.Status, s.due.Version)
	p.out.Fail(p.caution(ctx, s, outcome.Warnings))
	p.out.Fail(p.showLint(ctx, s))
	if outcome.Status == destination.Proposed {
		s.hold = hold.Hold{Reason: hold.Offered, URL: outcome.PullRequest}
		if err := s.notifier.Warn(ctx, s.subject(), notes.Offered(s.chart.Name, s.due.Version.String(), d.name(), outcome.PullRequest)); err != nil {
			return false, err
		}
		d.Cache.offered.Add(d.site.offerKey(s), outcome.PullRequest)
		return false, nil
	}
	s.state.Record.Digest = outcome.Digest
	return true, p.remember(ctx, s, shipment.Pushed)
}
