// Package publish gets versions to their destinations. It reads the facts that package shipment asks
// for, and takes the steps that it returns: Publisher for a look, and Local for the command line.
package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// Publisher does the publishing for one look at one release branch, and tells each version's pull request how it went.
type Publisher struct {
	Repo         *source.Repository
	Destinations Destinations
	Ledger       Ledger
	Inspector    *inspect.Inspector
	People       *discuss.People
	Projects     *upstream.Set

	packer  *packer
	cleared map[packageKey]clearance
	// due holds each destination's shipments, every chart's oldest first, and byVersion all that carry one version.
	due       map[*Destination][]*inTransit
	byVersion map[destination.Version][]*inTransit
	// awaited holds the shipments that others wait for.
	awaited []*inTransit
	out     result.Result
}

// Run publishes what each destination lacks. A failure is recorded, and holds up neither another version nor another destination.
func (p *Publisher) Run(ctx context.Context) result.Result {
	p.packer, p.due, p.byVersion = newPacker(p.Inspector), map[*Destination][]*inTransit{}, map[destination.Version][]*inTransit{}
	p.cleared = map[packageKey]clearance{}
	for _, c := range p.Repo.Charts {
		if c.Broken != nil {
			p.out.Fail(c.Broken)
			p.out.Fail(p.tellBroken(ctx, c))
		}
	}
	var ready Destinations
	for _, d := range p.Destinations {
		if err := p.list(ctx, d); err != nil {
			p.out.Fail(fmt.Errorf("publish to %s: %w", d.name(), err))
		} else {
			ready = append(ready, d)
		}
	}
	for _, d := range ready {
		p.publishTo(ctx, d)
	}
	for _, d := range p.Destinations {
		p.out.Again = p.out.Again || d.site != nil && d.site.rebuilds
		for _, s := range p.due[d] {
			p.out.Shipments = append(p.out.Shipments, s.result())
		}
	}
	p.settleFates()
	// What waited for a dependency that is now served goes out in the next look's push.
	p.out.Again = p.out.Again || slices.ContainsFunc(p.awaited, func(s *inTransit) bool { return s.state.Record.Stage.IsFinal() })
	return p.out
}

// settleFates notes the versions that are done with, and those of which the look could not even learn whether they may go out.
func (p *Publisher) settleFates() {
	for v, shipments := range p.byVersion {
		fates := shipments[0].to.fates
		switch {
		case !slices.ContainsFunc(shipments, func(s *inTransit) bool { return !s.state.Record.Stage.IsFinal() }):
			fates[v] = history.Dropped
		case !slices.ContainsFunc(shipments, func(s *inTransit) bool {
			return s.state.Approval != nil || s.state.Presence.IsTaken() || !s.isStalled()
		}):
			fates[v] = history.Unknown
		}
	}
}

func (p *Publisher) tellBroken(ctx context.Context, c *source.Chart) error {
	if c.BrokenBy.Commit == "" {
		return nil
	}
	notifier, err := newNotifier(ctx, p.Repo, c.BrokenBy)
	if err != nil {
		return err
	}
	return notifier.Warn(ctx, c.Dir, notes.Problem("Helm cannot load this chart, so it is not published:", c.Broken))
}

// list finds the versions that a destination should have, and learns what it has of those that may need work.
func (p *Publisher) list(ctx context.Context, d *Destination) error {
	records, err := p.Ledger.Releases(ctx, p.Repo.GitHub.ID, d.settings.Key())
	if err != nil {
		return err
	}
	var open []destination.Version
	add := func(c *source.Chart, due history.Due, latest bool) {
		key := shipment.Key{Repository: p.Repo.GitHub.ID, Destination: d.settings.Key(), Chart: c.Name, Commit: due.Commit}
		record := records[key]
		record.Key, record.Version = key, due.Version.String()
		// An index loses entries by accident, but deleting a tag is the only way to yank from a registry.
		state := shipment.State{Record: record, Adopted: due.Adopted != nil, Restores: d.settings.OCI == nil, WrongLine: c.History.WrongLine(due.VersionChange)}
		state.Frozen = shipment.Frozen(p.Repo.Config)
		s := &inTransit{to: d, chart: c, due: due, latest: latest, state: state}
		// A version that needs nothing even if the destination lacks it is not asked about.
		s.asked = shipment.Next(state).Kind != shipment.Skip
		if s.asked {
			open = append(open, s.version())
		}
		p.due[d], p.byVersion[s.version()] = append(p.due[d], s), append(p.byVersion[s.version()], s)
	}
	for _, c := range p.Repo.Charts {
		due := c.History.Due(d.settings)
		for i, version := range due {
			add(c, version, i == len(due)-1)
		}
		if last := c.History.Last(); !c.IsNew() && !c.History.WrongLine(last).IsZero() {
			add(c, history.Due{VersionChange: last}, true)
		}
	}
	err = d.learn(ctx, open...)
	for _, s := range p.due[d] {
		s.err = err
	}
	return err
}

// publishTo makes the look's one write to a destination, and then announces what it holds.
func (p *Publisher) publishTo(ctx context.Context, d *Destination) {
	var held, lacking []*inTransit
	for _, s := range p.due[d] {
		s.state.Presence, s.state.Refusal = d.presence(s.version()), d.accepts(s.chart.Name)
		step, err := p.advance(ctx, s, shipment.ReadOrder)
		switch {
		case err != nil:
			p.report(ctx, s, err)
		case step.Kind == shipment.Announce:
			held = append(held, s)
		case step.Kind == shipment.ReadOrder:
			lacking = append(lacking, s)
		}
	}
	held = append(held, p.push(ctx, d, lacking)...)
	if d.site != nil && d.opened {
		p.out.Fail(d.site.syncSources(ctx))
	}
	for _, s := range held {
		p.report(ctx, s, p.announce(ctx, s))
	}
}

// push returns the shipments that the destination holds afterwards.
func (p *Publisher) push(ctx context.Context, d *Destination, lacking []*inTransit) (held []*inTransit) {
	if d.site != nil {
		if waiting, err := d.site.offered(ctx, lacking); waiting || err != nil {
			p.out.Fail(err)
			for _, s := range lacking {
				s.hold = hold.Hold{Reason: hold.Offered}
			}
			return nil
		}
	}
	var (
		sent     []*inTransit
		archives []*chart.Archive
	)
	for _, s := range lacking {
		archive, err := p.archive(ctx, s)
		p.report(ctx, s, err)
		if archive != nil && err == nil {
			sent, archives = append(sent, s), append(archives, archive)
			d.commits[s.version()] = cmp.Or(d.commits[s.version()], s.release.Commit)
		}
	}
	if len(sent) == 0 {
		return nil
	}
	outcomes, pushErr := d.publish(ctx, archives)
	for i, s := range sent {
		isHeld, err := false, pushErr
		if err == nil {
			isHeld, err = p.settle(ctx, s, outcomes[i])
		}
		p.report(ctx, s, err)
		if isHeld {
			held = append(held, s)
		}
	}
	return held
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
	if outcome.Status == destination.Proposed {
		s.hold = hold.Hold{Reason: hold.Offered}
		if err := s.notifier.Warn(ctx, s.subject(), notes.Offered(s.chart.Name, s.due.Version.String(), d.name(), outcome.PullRequest)); err != nil {
			return false, err
		}
		d.Cache.offered.Add(d.site.offerKey(s), outcome.PullRequest)
		return false, nil
	}
	s.state.Record.Digest = outcome.Digest
	return true, p.remember(ctx, s, shipment.Pushed)
}

func (p *Publisher) remember(ctx context.Context, s *inTransit, stage shipment.Stage) error {
	record := &s.state.Record
	if stage == "" || record.Stage == stage {
		return nil
	}
	record.Stage, record.Updated = stage, p.Repo.Now()
	if stage == shipment.Pushed {
		s.pushed = record.Updated
	}
	return p.Ledger.SetRelease(ctx, *record)
}
