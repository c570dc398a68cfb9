package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/closed"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/world/github"
)

// clearance is whether a version may be published, which is the same for every destination.
type clearance struct {
	proposal.Clearance
	// by, actor and approvers are as in progress.Merged.
	by        progress.Route
	actor     string
	approvers []string
}

// readApproval returns the hold on a version that still needs a person's word, and answers the commands given since its merge.
func (p *Publisher) readApproval(ctx context.Context, s *inTransit) (*hold.Hold, error) {
	key := packageKey{s.chart.Name, s.due.Commit}
	c, known := p.cleared[key]
	if !known {
		var err error
		if c, err = p.clear(ctx, s); err != nil {
			return nil, err
		}
		p.cleared[key] = c
	}
	s.retry, s.to.breaks[s.version()] = c.Retry, c.Breaks
	if c.by != "" {
		s.merged.By, s.merged.Actor, s.merged.Approvers = c.by, c.actor, c.approvers
	}
	switch c.Hold.Reason {
	case 0:
	case hold.Understated:
		s.to.fates[s.version()] = history.Understated
	case hold.Replaced:
		s.to.fates[s.version()] = history.Dropped
	default:
		s.to.fates[s.version()] = history.Unapproved
	}
	if c.Text != "" {
		return &c.Hold, s.notifier.Warn(ctx, s.subject(), c.Text)
	}
	return &c.Hold, nil
}

func (p *Publisher) clear(ctx context.Context, s *inTransit) (c clearance, err error) {
	published, _ := s.chart.Published(ctx) // a destination that fails is reported by its own shipments
	m := proposal.Merged{
		Chart: s.chart.Name, Version: s.due.Version, Commit: s.release.Commit, Out: s.state.Presence.Held || published.Has(s.due.Version),
		Later: s.chart.History.Above(published, s.due.Version).Version, Branches: proposal.NewBranches(p.Repo.Config, p.Repo.Line()), Now: p.Repo.Now(),
	}
	m.Discussion.Policy = p.Repo.Config.Approval
	thread := s.notifier.Thread
	if s.release.Pull != nil {
		if thread, err = p.readMerge(ctx, s, &m); err != nil {
			return c, err
		}
		p.readRoute(ctx, m, &c)
	}
	if !m.Out && !m.IsWeighed() {
		if err := p.judge(ctx, s, &m); err != nil {
			return c, cmp.Or(p.tellDiffers(ctx, thread, m), err)
		}
	}
	if m.Pull != nil {
		if m.Discussion.Reacted, err = discuss.Reactions(ctx, thread, m.Open()); err != nil {
			return c, err
		}
	}
	c.Clearance = proposal.Clear(m)
	for _, action := range c.Actions {
		if err := discuss.Write(ctx, thread, action); err != nil {
			return c, err
		}
	}
	return c, nil
}

// readRoute takes the approvers from the merge's own commit, which outlasts a lost reply and a crash.
func (p *Publisher) readRoute(ctx context.Context, m proposal.Merged, c *clearance) {
	if !m.ByApp() {
		c.by, c.actor = progress.ByButton, m.Pull.MergedBy
		return
	}
	commit, _ := p.Repo.Git.ReadCommit(ctx, m.Pull.MergeCommit) // no release rests on it
	var automatic bool
	switch c.approvers, automatic = proposal.ApprovalIn(commit.Message); {
	case automatic:
		c.by = progress.ByAutoApprove
	case len(c.approvers) > 0:
		c.by = progress.ByApproval
	default:
		c.by = progress.ByApp
	}
}

// tellDiffers says at once what needs no weighing, when that cannot be done yet.
func (p *Publisher) tellDiffers(ctx context.Context, thread *github.Thread, m proposal.Merged) error {
	if say, differs := m.DiffersNotice(); differs {
		return discuss.Write(ctx, thread, say)
	}
	return nil
}

// readMerge reads the pull request that brought a version: who merged it, what was said, and whether a proposal's chart is the one that landed.
func (p *Publisher) readMerge(ctx context.Context, s *inTransit, m *proposal.Merged) (thread *github.Thread, err error) {
	hub, thread := p.Repo.GitHub, s.notifier.Thread
	pull, err := hub.Pull(ctx, s.release.Pull.Number)
	if err == nil && s.due.Adopted != nil {
		thread, err = hub.Thread(ctx, pull.Number)
	}
	if err != nil {
		return nil, err
	}
	m.Pull = &pull
	if m.Discussion, err = p.People.Discussion(ctx, thread, nil); err != nil || !pull.Ours {
		return thread, err
	}
	if err := p.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return nil, err
	}
	same, err := s.chart.Same(ctx, pull.Head, s.release.Commit)
	m.Differs = !same
	return thread, err
}

// judge weighs a version as it has landed, and reads what its pull request's check showed.
func (p *Publisher) judge(ctx context.Context, s *inTransit, m *proposal.Merged) (err error) {
	landed := planner.Landed{
		Source: s.chart, Version: s.due.Version, Commit: s.release.Commit,
		Background: planner.OnGitHub{Projects: p.Projects, Chart: s.chart}, Dismissals: m.Discussion.Dismissals(),
	}
	if landed.Files, _, err = s.chart.At(ctx, s.release.Commit); err != nil {
		return err
	}
	if landed.Revision, err = inspect.At(ctx, s.chart, s.release.Commit); fault.IsFixable(err) {
		return nil // packaging says what is wrong with it
	} else if err != nil {
		return err
	}
	if m.Pull != nil && m.Pull.MergedByBot && !m.Pull.Ours {
		if landed.Declined, err = p.declined(ctx, s, m.Branches); err != nil {
			return err
		}
	}
	set := &planner.Set{Repo: p.Repo, Inspector: p.Inspector}
	if m.Plan, err = set.Judge(ctx, landed); err != nil {
		return fmt.Errorf("weigh it: %w", err)
	}
	if m.Pull == nil || m.Pull.Ours || len(m.Hidden()) == 0 {
		return nil
	}
	last, err := p.Repo.GitHub.LastReport(ctx, m.Pull.Head, check.Name)
	if !last.Finished.After(m.Pull.Closed) {
		m.Checked = proposal.Checked{Failed: last.Conclusion == github.Failure, Summary: last.Summary}
	}
	return err
}

// declined returns what was closed of a chart's proposals before a bot merged a version of it.
func (p *Publisher) declined(ctx context.Context, s *inTransit, branches proposal.Branches) (plan.Declined, error) {
	var past []proposal.Closed
	reader := closed.NewReader(p.Repo, p.People)
	for _, branch := range proposal.Places(branches, p.Repo.Members(), nil)[s.chart.Name].Branches {
		pulls, err := p.Repo.GitHub.PullsFrom(ctx, branch)
		if err != nil {
			return plan.Declined{}, err
		}
		// A proposal that someone holds is still open when the bot's version takes its content.
		pulls = slices.DeleteFunc(pulls, func(pull github.Pull) bool {
			return !pull.Ours || pull.Merged() || !pull.Open && pull.Closed.After(s.release.Pull.Closed)
		})
		var open *github.Pull
		if i := slices.IndexFunc(pulls, func(pull github.Pull) bool { return pull.Open }); i >= 0 {
			open = &pulls[i]
		}
		more, err := reader.Read(ctx, s.chart, pulls, open, time.Time{})
		if err != nil {
			return plan.Declined{}, err
		}
		past = append(past, more...)
	}
	return proposal.Declined(past, "", true), nil
}
