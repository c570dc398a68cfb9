package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/github"
)

func (p *Publisher) announce(ctx context.Context, s *inTransit) error {
	s.retry = s.retry || p.Retry
	install, err := s.served(ctx)
	if err != nil {
		return err
	}
	s.install = &install
	// A link or a tag that cannot be made is reported, but keeps no one from hearing of the release.
	if err := p.link(ctx, s, install); fault.IsFixable(err) {
		p.out.Fail(s.notifier.Warn(ctx, "link "+s.chart.Name, notes.Problem("The app's release got no link to this chart:", err)))
	} else if err != nil {
		return err
	}
	if err := p.tag(ctx, s); fault.IsFixable(err) {
		p.out.Fail(s.notifier.Warn(ctx, "tag "+s.chart.Name, notes.Problem("This version got no tag:", err)))
	} else if err != nil {
		return err
	}
	if err := s.notifier.Announce(ctx, s.subject(), install.Body(s.to.name())); err != nil {
		return err
	}
	s.announced = true
	return p.remember(ctx, s, shipment.Announced)
}

func (p *Publisher) tag(ctx context.Context, s *inTransit) error {
	if !s.chart.Tag {
		return nil
	}
	tag := s.chart.Name + "-" + s.due.Version.String()
	for _, c := range p.Repo.Charts {
		for _, upstream := range c.Upstreams() {
			if upstream.Repo.Is(p.Repo.Home) && upstream.Track().Reads(tag) {
				return fault.Fixable("chart %s would take the tag %s for a release of its app; in %s, rule that out with a pattern, or remove tag", c.Name, tag, config.Path)
			}
		}
	}
	return p.Repo.GitHub.CreateTag(ctx, tag, s.release.Commit)
}

// withhold says that a version is never published: once, and not on the branch's check, since nothing is left to put right.
func (p *Publisher) withhold(ctx context.Context, s *inTransit, step shipment.Step) error {
	v := s.version()
	s.withheld = withheld(v, s.state, step)
	if err := s.notifier.Warn(ctx, s.subject(), notes.Withheld(v.Chart, v.Version, s.to.name(), s.withheld)); err != nil {
		return err
	}
	return p.remember(ctx, s, step.Stage)
}

func withheld(v destination.Version, state shipment.State, step shipment.Step) error {
	if step.Why == "" {
		return v.YankedError(state.Presence.Record)
	}
	return fault.Fixable("%s is not published, because %s", v, step.Why)
}

// caution passes on what did not stop a version. It stands apart from the
// announcement, which may come in a later look, and which takes problems back.
func (p *Publisher) caution(ctx context.Context, s *inTransit, warnings []string) error {
	if len(warnings) == 0 {
		return nil
	}
	text := notes.Caution(s.to.name(), warnings)
	if thread := s.notifier.Thread; thread != nil {
		return thread.Say(ctx, github.Topic("warning "+s.subject()), text)
	}
	report := github.Report{Conclusion: github.Neutral, Title: "The destination needs attention", Summary: text}
	return p.Repo.GitHub.SetReport(ctx, s.cause().Commit, "chartwright/warning "+s.subject(), report)
}

// showLint gives the findings for a version that was pushed, which no proposal and no check has shown.
func (p *Publisher) showLint(ctx context.Context, s *inTransit) error {
	if s.own == nil || len(s.own.lint.Shown) == 0 || s.notifier.Thread != nil {
		return nil
	}
	report := github.Report{Conclusion: github.Neutral, Title: "The chart may not install", Summary: notes.Block("text", strings.Join(s.own.lint.Shown, "\n"))}
	return p.Repo.GitHub.SetReport(ctx, s.cause().Commit, "chartwright/lint "+s.version().String(), report)
}

// report notes what stopped a shipment, and tells its pull request of a fixable error.
// The branch's check shows that too, unless a later version has taken this one's place.
func (p *Publisher) report(ctx context.Context, s *inTransit, err error) {
	if err == nil {
		return
	}
	if waiting := hold.Of(err); !waiting.IsZero() && !fault.IsFixable(err) {
		s.hold = waiting
		return
	}
	s.err = err
	// A warning would take the place of an announcement that is a check, and so lead to a second one.
	announced := s.state.Origin != nil && s.state.Origin.Announced
	if fault.IsFixable(err) && s.notifier != nil && (!announced || s.notifier.Thread != nil) {
		p.out.Fail(s.notifier.Warn(ctx, s.subject(), p.Repo.Commands().NotPublished(s.chart.Name, s.due.Version.String(), s.to.name(), err)))
		if !s.latest && fault.IsLasting(err) {
			return
		}
	}
	// What the whole destination or chart is refused for is said once, and not for each version.
	if refusal := s.to.accepts(s.chart.Name); refusal != nil && refusal.Error() == err.Error() {
		p.out.Fail(err)
		return
	}
	p.out.Fail(fmt.Errorf("%s to %s: %w", s.version(), s.to.name(), err))
}
