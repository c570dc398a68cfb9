package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/github"
)

// inTransit is one version on its way to one destination during a look.
type inTransit struct {
	to    *Destination
	chart *source.Chart
	due   history.Due
	state shipment.State
	// latest is unset for a version that a later one has followed, and asked for one that the destination was not asked about.
	latest, asked bool

	// These are set as the state's facts are read. retry is set if someone has just asked for one.
	release  source.Release
	notifier *Notifier
	merged   *progress.Merged
	retry    bool
	own      *packaged

	// These are what befell it.
	pushed    time.Time
	announced bool
	// install is how users get it, if that is known.
	install *destination.Install
	hold    hold.Hold
	// withheld says why it is never published.
	err, withheld error
}

func versionOf(c *source.Chart, due history.Due) destination.Version {
	return destination.Version{Chart: c.Name, Version: due.Version.String()}
}

func (s *inTransit) version() destination.Version { return versionOf(s.chart, s.due) }

func (s *inTransit) subject() string { return fmt.Sprintf("%s %s", s.version(), s.to.name()) }

// cause is the commit that made the version due.
func (s *inTransit) cause() history.Moment { return *cmp.Or(s.due.Adopted, &s.due.Moment) }

// isStalled reports whether the version got no further for a reason that may pass.
func (s *inTransit) isStalled() bool {
	return s.err != nil && !fault.IsLasting(s.err) || s.hold.Retry > 0
}

func (s *inTransit) result() result.Shipment {
	r := result.Shipment{
		Chart: progress.Key{Branch: string(s.chart.Repo.Line()), Name: s.chart.Name}, Destination: s.to.name(),
		Record: s.state.Record, Pushed: s.pushed, Announced: s.announced, Merged: s.merged, Latest: s.latest, Hold: s.hold, Err: s.err, Withheld: s.withheld,
	}
	if s.install != nil {
		_, r.Install = s.install.Lines()
		r.Address = s.install.URL
	}
	if s.asked {
		r.Presence = new(s.to.presence(s.version()))
	}
	return r
}

// advance reads facts and takes the steps that need no write to the destination. It returns the step that it ended on, or that is of the kind until.
func (p *Publisher) advance(ctx context.Context, s *inTransit, until shipment.Kind) (shipment.Step, error) {
	for {
		var err error
		step := shipment.Next(s.state)
		switch step.Kind {
		case until, shipment.Push, shipment.Copy, shipment.Announce:
			return step, nil
		case shipment.Skip:
			if step.Stage == shipment.Announced {
				s.state.Record.Digest = s.state.Presence.Digest
			}
			return step, p.remember(ctx, s, step.Stage)
		case shipment.Withhold:
			return step, p.withhold(ctx, s, step)
		case shipment.Refuse:
			return step, s.state.Refusal
		case shipment.Wait:
			return step, p.wait(s, step.Hold)
		case shipment.ReadOrigin:
			err = p.readOrigin(ctx, s)
		case shipment.ReadApproval:
			s.state.Approval, err = p.readApproval(ctx, s)
		case shipment.ReadOrder:
			s.state.Order, err = p.readOrder(ctx, s)
		case shipment.ReadElsewhere:
			s.state.Elsewhere = p.readElsewhere(ctx, s)
		case shipment.ReadPackage:
			s.own = p.packer.pack(ctx, s.chart, s.release.Commit, func() (inspect.Revision, error) {
				revision, err := inspect.At(ctx, s.chart, s.release.Commit)
				revision.StandIns = nil // what is published holds only what is
				return revision, err
			})
			s.state.Package, err = &s.own.Package, s.own.err
		case shipment.ReadLint:
			s.state.Lint, err = p.packer.admit(ctx, s.chart, s.own)
		}
		if err != nil {
			return step, err
		}
	}
}

// wait notes a hold, and returns it as an error if a maintainer has to end it.
func (p *Publisher) wait(s *inTransit, h hold.Hold) error {
	switch {
	case h.Reason == hold.WrongLine:
		// It is the same at every destination, so it is said without naming one.
		s.err = wrongLine(s.chart, h)
		p.out.Fail(s.err)
	case h.Reason.Wait() == progress.Fix:
		return h.Problem()
	default:
		s.hold = h
	}
	return nil
}

func wrongLine(c *source.Chart, h hold.Hold) error {
	return fault.Fixable("%s: %w, so it is not published; set another, or correct lines in %s", c.File(), h.Problem(), config.Path)
}

func (p *Publisher) readOrigin(ctx context.Context, s *inTransit) (err error) {
	if s.release, err = s.chart.Release(ctx, s.due.VersionChange); err != nil {
		return err
	}
	origin := &shipment.Origin{Superseded: s.release.Superseded}
	if !origin.Superseded {
		if s.merged = merged(s.release.Pull, s.due.Time); s.release.Pull == nil {
			s.merged.Actor = p.Repo.Pusher(ctx, s.due.Commit)
		}
		notifier, err := newNotifier(ctx, p.Repo, s.cause())
		if err != nil {
			return err
		}
		s.notifier = notifier
		if origin.Announced, origin.Hearsay, err = notifier.Announced(ctx, s.subject()); err != nil {
			return err
		}
		if origin.Reverts, err = s.chart.Reverts(ctx, s.due.VersionChange, s.release); err != nil {
			return err
		}
		for _, first := range p.earlier(s) {
			if first.state.Approval != nil {
				origin.First = cmp.Or(origin.First, *first.state.Approval)
			}
		}
		if s.due.Initial {
			published, _ := s.chart.Published(ctx) // a destination that fails is reported by its own shipments
			origin.Unfit = s.chart.History.Unfit(published, s.due)
		}
	}
	s.state.Origin = origin
	return nil
}

// merged leaves open who merged a proposal, which no list of pull requests tells.
func merged(pull *github.Pull, committed time.Time) *progress.Merged {
	if pull == nil {
		return &progress.Merged{At: progress.Time(committed), By: progress.ByPush}
	}
	merged := &progress.Merged{At: progress.Time(pull.Closed), Pull: new(progress.NewPull(pull.Number, pull.Title, pull.URL))}
	if !pull.Ours {
		merged.By = progress.ByButton
	}
	return merged
}

// readElsewhere asks the other destinations about the version. One that cannot be asked is reported by its own shipments.
func (p *Publisher) readElsewhere(ctx context.Context, s *inTransit) *[]shipment.Other {
	var others []shipment.Other
	v := s.version()
	for _, d := range p.Destinations {
		if d == s.to {
			continue
		}
		unreadable := d.slow || d.learn(ctx, v) != nil || d.accepts(v.Chart) != nil
		other := shipment.Other{Destination: d.name(), Unreadable: unreadable}
		if !unreadable {
			other.Presence = d.presence(v)
		}
		for _, twin := range p.byVersion[v] {
			if twin.to == d && twin.due.Commit == s.due.Commit {
				other.Record = twin.state.Record
			}
		}
		other.Record.Destination = d.settings.Key()
		others = append(others, other)
	}
	return &others
}
