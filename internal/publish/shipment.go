package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// shipment is one version on its way to one destination.
type shipment struct {
	chart    *source.Chart
	due      source.Due
	release  source.Release
	record   store.Release
	audience *source.Audience
	// held is set if the destination is known to hold this version's content.
	held bool
	// retry is set if someone has just asked for one.
	retry bool
	// latest is unset for a version that a later one has followed.
	latest bool
	// announced is set if people were told of it before, and stalled if it failed in a way that may pass.
	announced, stalled bool
	trail              trail
}

func versionOf(c *source.Chart, due source.Due) destination.Version {
	return destination.Version{Chart: c.Name, Version: due.Version.String()}
}

func (s *shipment) version() destination.Version { return versionOf(s.chart, s.due) }

func (s *shipment) subject(o *outlet) string { return fmt.Sprintf("%s %s", s.version(), o.name()) }

// cause is the commit that made the version due.
func (s *shipment) cause() source.Moment {
	if s.due.Adopted != nil {
		return *s.due.Adopted
	}
	return s.due.Moment
}

func (p *Publisher) publishTo(ctx context.Context, o *outlet) {
	var held, lacking []*shipment
	for _, s := range o.due {
		switch wanted, err := p.prepare(ctx, o, s); {
		case err != nil:
			p.report(ctx, o, s, err)
		case wanted && s.held:
			held = append(held, s)
		case wanted:
			lacking = append(lacking, s)
		}
	}
	held = append(held, p.push(ctx, o, lacking)...)
	if o.site != nil && o.opened {
		p.Repo.Fail(o.site.syncSources(ctx))
	}
	for _, s := range held {
		p.report(ctx, o, s, p.announce(ctx, o, s))
	}
}

// shipments returns the versions that may need work, having learnt what the destination has of them.
func (p *Publisher) shipments(ctx context.Context, o *outlet) ([]*shipment, error) {
	records, err := p.Store.Releases(ctx, p.Repo.GitHub.ID, o.settings.Key())
	if err != nil {
		return nil, err
	}
	var (
		shipments []*shipment
		versions  []destination.Version
	)
	for _, c := range p.Repo.Charts {
		due := c.Due(o.settings)
		for i, version := range due {
			key := store.ReleaseKey{Repository: p.Repo.GitHub.ID, Destination: o.settings.Key(), Chart: c.Name, Commit: version.Commit}
			s := &shipment{chart: c, due: version, record: records[key], latest: i == len(due)-1}
			s.record.ReleaseKey, s.record.Version = key, version.Version.String()
			if state := s.record.State; state != store.Passed && (state != store.Announced || o.restores()) {
				shipments, versions = append(shipments, s), append(versions, s.version())
			}
		}
	}
	return shipments, o.learn(ctx, versions...)
}

// restores reports whether an announced version that goes missing is put back. An
// index loses entries by accident, but deleting a tag is the only way to yank from a registry.
func (o *outlet) restores() bool { return o.settings.OCI == nil }

// prepare reports whether there is anything to do for a version.
func (p *Publisher) prepare(ctx context.Context, o *outlet, s *shipment) (wanted bool, err error) {
	holding := o.holding(s.version())
	settled := holding.Held || holding.Yanked
	switch state := s.record.State; {
	case settled && state == store.Announced:
		return false, nil
	case settled && state == "" && s.due.Adopted != nil:
		return false, p.remember(ctx, s, store.Announced) // published before Chartwright came
	case state == store.Announced && o.accepts(s.chart.Name) != nil:
		return false, o.accepts(s.chart.Name)
	}
	release, ok, err := s.chart.Release(ctx, s.due.Setting)
	if err != nil {
		return false, err
	}
	if !ok {
		return false, p.remember(ctx, s, store.Passed)
	}
	s.release = release
	if s.audience, err = p.Repo.Audience(ctx, s.cause()); err != nil {
		return false, err
	}
	announced, err := s.audience.Announced(ctx, s.subject(o))
	switch s.announced = announced; {
	case err != nil:
		return false, err
	case announced && (settled || !o.restores()):
		s.record.Digest = holding.Digest
		return false, p.remember(ctx, s, store.Announced)
	case holding.Yanked:
		// Said once, and not on the branch's check: nothing is left to put right.
		text := notes.Withheld(s.chart.Name, s.record.Version, o.name(), s.version().YankedError(holding.Record))
		if err := s.audience.Warn(ctx, s.subject(o), text); err != nil {
			return false, err
		}
		return false, p.remember(ctx, s, store.Passed)
	}
	if cleared, err := p.clear(ctx, s, announced); !cleared || err != nil {
		return false, err
	}
	s.held = holding.Held && s.record.State == store.Pushed && s.record.Digest == holding.Digest
	return true, o.accepts(s.chart.Name)
}

func (p *Publisher) clear(ctx context.Context, s *shipment, announced bool) (cleared bool, err error) {
	if s.release.Pull == nil || announced {
		return true, nil
	}
	thread := s.audience.Thread
	if s.due.Adopted != nil {
		if thread, err = p.Repo.GitHub.Thread(ctx, s.release.Pull.Number); err != nil {
			return false, err
		}
	}
	cleared, s.retry, err = p.Gate.Clear(ctx, s.chart, s.release, thread)
	return cleared, err
}

// push makes the look's one write to a destination, and returns the shipments that it holds afterwards.
func (p *Publisher) push(ctx context.Context, o *outlet, shipments []*shipment) (held []*shipment) {
	if o.site != nil {
		if waiting, err := o.site.offered(ctx, shipments); waiting || err != nil {
			p.Repo.Fail(err)
			return nil
		}
	}
	var (
		packaged []*shipment
		archives []*chart.Archive
	)
	for _, s := range shipments {
		archive, err := p.pack(ctx, o, s)
		if p.report(ctx, o, s, err); err == nil {
			packaged, archives = append(packaged, s), append(archives, archive)
			o.commits[s.version()] = cmp.Or(o.commits[s.version()], s.release.Commit)
		}
	}
	if len(packaged) == 0 {
		return nil
	}
	outcomes, pushErr := o.publish(ctx, archives)
	for i, s := range packaged {
		err := pushErr
		if err == nil {
			err = p.settle(ctx, o, s, outcomes[i])
		}
		if p.report(ctx, o, s, err); s.held {
			held = append(held, s)
		}
	}
	return held
}

func (p *Publisher) pack(ctx context.Context, o *outlet, s *shipment) (*chart.Archive, error) {
	if slices.ContainsFunc(o.due[:slices.Index(o.due, s)], func(first *shipment) bool { return first.stalled && first.version() == s.version() }) {
		return nil, fault.Passing(errors.New("waiting for the commit that set this version first"), 0)
	}
	if err := p.awaitDependencies(ctx, s); err != nil {
		return nil, err
	}
	archive, err := p.Inspector.Release(ctx, s.chart, s.release.Commit)
	if err != nil {
		return nil, err
	}
	// Consent was given for a name, and the archive's own is what gets published.
	if archive.Metadata.Name != s.chart.Name {
		return nil, fault.Fixable("at commit %s, Helm reads another name than %s from %s; correct it, and raise the version", s.release.Commit.Short(), s.chart.Name, s.chart.File())
	}
	// Written first, so that a crash right after the push still leads to an announcement.
	return archive, p.remember(ctx, s, store.Packaged)
}

// settle records what a destination made of a version.
func (p *Publisher) settle(ctx context.Context, o *outlet, s *shipment, outcome destination.Outcome) error {
	if outcome.Err != nil {
		return outcome.Err
	}
	if s.due.Repeated && outcome.Status == destination.Unchanged {
		return p.remember(ctx, s, store.Passed) // a revert to what is published already
	}
	p.Repo.Log.WithField("chart", s.chart.Name).WithField("destination", o.name()).WithField("digest", outcome.Digest).Infof("%s %s", outcome.Status, s.due.Version)
	p.Repo.Fail(p.caution(ctx, o, s, outcome.Warnings))
	if outcome.Status == destination.Proposed {
		if err := s.audience.Warn(ctx, s.subject(o), notes.Offered(s.chart.Name, s.record.Version, o.name(), outcome.PullRequest)); err != nil {
			return err
		}
		o.Memory.offered.Add(o.site.offerKey(s), outcome.PullRequest)
		return nil
	}
	s.record.Digest, s.held = outcome.Digest, true
	return p.remember(ctx, s, store.Pushed)
}

func (p *Publisher) remember(ctx context.Context, s *shipment, state store.ReleaseState) error {
	if s.record.State == state {
		return nil
	}
	s.record.State, s.record.Updated = state, p.Repo.Now()
	s.trail.reached(s.record)
	return p.Store.SetRelease(ctx, s.record)
}
