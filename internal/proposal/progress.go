package proposal

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/progress"
	"github.com/chartwright/chartwright/internal/source"
)

// trail is what befell a draft during the look, for the status pages.
type trail struct {
	err      error
	obstacle string
	// decision is nil if nobody has spoken, or the head has just moved.
	decision *approval.Decision
	// starting is set while auto-approve gives the checks time to start.
	starting bool
	// checks holds those that run or have failed.
	checks []string
}

// sightMerge notes who merged a proposal, which no list of pull requests tells.
func sightMerge(c *source.Chart, release source.Release, pull github.Pull) {
	if !pull.Merged() {
		return
	}
	merged := &progress.Merged{At: progress.Time(pull.Closed), By: progress.ByButton, Pull: new(progress.NewPull(pull.Number, pull.Title, pull.URL))}
	if pull.MergedByApp {
		merged.By = progress.ByApp
	}
	c.Sighting().Release(release.Version.String()).Merged = merged
}

func sightUncleared(c *source.Chart, release source.Release) {
	c.Sighting().Publishing = progress.Waiting{For: progress.Approval, Detail: "the merged " + release.Version.String() + " differs from what was approved"}
}

// Report adds what Look found to the outcome's progress. It asks GitHub nothing.
func (p *Proposer) Report(ctx context.Context) {
	for _, c := range p.Repo.Charts {
		sighting := c.Sighting()
		if m := p.members[c.Name]; m != nil {
			m.report(ctx, sighting)
		}
	}
}

func (m *member) report(ctx context.Context, s *progress.Sighting) {
	if s.Surveyed = m.plan != nil || m.err == nil; m.plan != nil && m.plan.App.Upstream != nil {
		s.App = m.lag()
	}
	d, err := m.draft, m.err
	if d != nil {
		err = cmp.Or(err, d.trail.err)
	}
	if wait, _ := fault.RetryAfter(err); err != nil {
		if s.Proposing = progress.Blocked(err); fault.IsFixable(err) && wait == imagePoll {
			s.Proposing.For = progress.Image
		}
		return
	}
	if s.Decided = true; d == nil || d.pull == nil || !slices.Contains(d.members, m) {
		s.Proposing = m.resting(ctx)
		return
	}
	title, _ := d.title() // it has been rendered once already
	pull := progress.NewPull(d.pull.Number, title, d.pull.URL)
	proposed := &progress.Proposed{At: progress.Time(d.pull.Created), Pull: pull, Level: m.plan.Level, Evidence: progress.Evidence(m.plan.Evidence)}
	approved := d.trail.decision != nil && d.trail.decision.Approved()
	if approved {
		proposed.Approvers, proposed.Automatic = d.trail.decision.Approvers, d.trail.decision.Automatic
	}
	s.Next, s.Proposing = &progress.Next{Version: m.plan.Version.To, Pull: pull}, d.waiting(approved)
	s.Release(s.Next.Version).Proposed = proposed
}

func (d *draft) waiting(approved bool) progress.Waiting {
	for _, m := range d.members {
		if len(m.images.missing) > 0 {
			return progress.Waiting{For: progress.Image, Detail: progress.Text(m.images.missing[0])}
		}
	}
	switch t := d.trail; {
	case t.obstacle != "":
		return progress.Waiting{For: progress.Fix, Detail: progress.Text(strings.ReplaceAll(t.obstacle, "the description", "the proposal"))}
	case len(t.checks) > 0, t.starting && !approved:
		return progress.Waiting{For: progress.Checks, Detail: progress.Text(strings.Join(t.checks, ", "))}
	case approved:
		return progress.Waiting{For: progress.Merging}
	}
	return progress.Waiting{For: progress.Approval}
}

// resting returns what a chart with no proposal waits for.
func (m *member) resting(ctx context.Context) progress.Waiting {
	if m.plan == nil {
		return progress.Waiting{For: progress.Nothing}
	}
	for _, feed := range m.plan.Feeds() {
		if !feed.Ripens.IsZero() && m.Upstreams.Opened(feed.Repo).Quotable {
			return progress.Waiting{For: progress.MinimumAge, Until: progress.Time(feed.Ripens)}
		}
	}
	if m.plan.App.Upstream != nil && m.chart.Request(m.Repo.GitHub.Name).WaitForApp {
		if untouched, err := m.chart.Untouched(ctx); !untouched && err == nil {
			return progress.Waiting{For: progress.AppRelease}
		}
	}
	return progress.Waiting{For: progress.Nothing}
}

// lag tells no more of an app that may not be quoted than a proposal would: the version to move to.
func (m *member) lag() *progress.Lag {
	app := &m.plan.App
	lag := &progress.Lag{Current: progress.Text(m.plan.AppVersion.From), Newest: progress.Text(m.plan.AppVersion.From)}
	if !m.Upstreams.Opened(app.Repo).Quotable {
		if target, moves := app.Target(); moves {
			lag.Newest = target.Version.StyledLike(app.Current).String()
		}
		return lag
	}
	ahead := app.Ahead()
	lag.Behind = new(len(ahead))
	for _, release := range ahead {
		lag.Newest, lag.URL = release.Version.StyledLike(app.Current).String(), progress.Link(release.URL)
		if at := progress.Time(release.Published); !at.IsZero() && (lag.Since.IsZero() || at.Before(lag.Since)) {
			lag.Since = at
		}
	}
	return lag
}
