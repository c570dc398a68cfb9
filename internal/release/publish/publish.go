// Package publish gets versions to their destinations. It reads the facts that package shipment asks
// for, and takes the steps that it returns: Publisher for a look, and Local for the command line.
package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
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
	// Retry is set if someone has asked for one, otherwise than by a comment.
	Retry bool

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
	var (
		listed Destinations
		open   = map[*Destination][]destination.Version{}
	)
	for _, d := range p.Destinations {
		versions, err := p.list(ctx, d)
		if open[d] = versions; err != nil {
			p.out.Fail(fmt.Errorf("publish to %s: %w", d.name(), err))
		} else {
			listed = append(listed, d)
		}
	}
	inRounds(ctx, listed, func(d *Destination) { d.unanswered = d.learn(ctx, open[d]...) }, func(answered []*Destination) { p.round(ctx, answered) })
	for _, d := range p.Destinations {
		p.out.Again = p.out.Again || d.site != nil && d.site.pages.Rebuilds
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

// list finds the versions that a destination should have, and returns those that may need work.
func (p *Publisher) list(ctx context.Context, d *Destination) (open []destination.Version, err error) {
	records, err := p.Ledger.Releases(ctx, p.Repo.GitHub.ID, d.settings.Key())
	if err != nil {
		return nil, err
	}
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
	return open, nil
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
