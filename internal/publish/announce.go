package publish

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/store"
)

func (p *Publisher) announce(ctx context.Context, o *outlet, s *shipment) error {
	install, err := o.served(ctx, s)
	if err != nil {
		return err
	}
	// A link that cannot be made is reported, but keeps no one from hearing of the release.
	if err := p.Gate.Link(ctx, s.chart, s.release, install); fault.IsFixable(err) {
		p.Repo.Fail(s.audience.Warn(ctx, "link "+s.chart.Name, notes.Problem("The app's release got no link to this chart:", err)))
	} else if err != nil {
		return err
	}
	if err := p.tag(ctx, s); fault.IsFixable(err) {
		p.Repo.Fail(s.audience.Warn(ctx, "tag "+s.chart.Name, notes.Problem("This version got no tag:", err)))
	} else if err != nil {
		return err
	}
	if err := s.audience.Announce(ctx, s.subject(o), install.Body()); err != nil {
		return err
	}
	return p.remember(ctx, s, store.Announced)
}

func (p *Publisher) tag(ctx context.Context, s *shipment) error {
	if !s.chart.Tag {
		return nil
	}
	tag := s.chart.Name + "-" + s.record.Version
	for _, c := range p.Repo.Charts {
		for _, upstream := range c.Upstreams() {
			if upstream.Repo.Is(p.Repo.GitHub.Name) && upstream.Track().Reads(tag) {
				return fault.Fixable("chart %s would take the tag %s for a release of its app; in %s, rule that out with a pattern, or remove tag", c.Name, tag, config.Path)
			}
		}
	}
	return p.Repo.GitHub.CreateTag(ctx, tag, s.release.Commit)
}

// caution passes on what did not stop a version. It stands apart from the
// announcement, which may come in a later look, and which takes problems back.
func (p *Publisher) caution(ctx context.Context, o *outlet, s *shipment, warnings []string) error {
	if len(warnings) == 0 {
		return nil
	}
	text := notes.Caution(o.name(), warnings)
	if thread := s.audience.Thread; thread != nil {
		return thread.Say(ctx, github.Topic("warning "+s.subject(o)), text)
	}
	report := github.Report{Conclusion: github.Neutral, Title: "The destination needs attention", Summary: text}
	return p.Repo.GitHub.SetReport(ctx, s.cause().Commit, "chartwright/warning "+s.subject(o), report)
}

// report tells a version's pull request of a fixable error. The branch's check
// shows it too, unless a later version has taken this one's place.
func (p *Publisher) report(ctx context.Context, o *outlet, s *shipment, err error) {
	if err == nil {
		return
	}
	s.trail.err = err
	_, passing := fault.RetryAfter(err)
	// A warning would take the place of an announcement that is a check, and so lead to a second one.
	if s.stalled = !fault.IsLasting(err); fault.IsFixable(err) && s.audience != nil && (!s.announced || s.audience.Thread != nil) {
		text := p.Repo.Commands().NotPublished(s.chart.Name, s.record.Version, o.name(), err)
		p.Repo.Fail(s.audience.Warn(ctx, s.subject(o), text))
		if !s.latest && !passing {
			return
		}
	}
	// What the whole destination or chart is refused for is said once, and not for each version.
	if refusal := o.accepts(s.chart.Name); refusal != nil && refusal.Error() == err.Error() {
		p.Repo.Fail(err)
		return
	}
	p.Repo.Fail(fmt.Errorf("%s to %s: %w", s.version(), o.name(), err))
}
