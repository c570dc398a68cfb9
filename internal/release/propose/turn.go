package propose

import (
	"context"
	"fmt"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/github"
)

// turn is one proposal during one look.
type turn struct {
	*Proposer
	state proposal.State
	// pull is nil unless the proposal was open when the look began.
	pull *openProposal
	// abandoned is the number of the one that a bot has closed, if state has that. thread is its, or else the open one's.
	abandoned int
	thread    *github.Thread
	// charts holds those of state.Charts.
	charts []*source.Chart
	// update is the commit that an outdated branch lacks.
	update update
	// regenerated holds the files of which that takes the base's in the place of a bot's.
	regenerated []string
	// outdated holds those that the head has otherwise.
	outdated []string

	done  []proposal.Action
	holds []hold.Hold
	err   error
}

// run reads, decides and acts. An action that moves the head ends the turn, once the new head is described.
func (t *turn) run(ctx context.Context) error {
	if t.pull != nil {
		if err := t.readOpen(ctx); err != nil {
			return err
		}
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	if t.pull == nil && len(t.charts) > 0 {
		if err := t.readAbandoned(ctx); err != nil {
			return err
		}
	}
	if err := t.step(ctx); err != nil || !t.state.Moved {
		return err
	}
	return t.step(ctx)
}

func (t *turn) step(ctx context.Context) error {
	for fact := proposal.Needs(t.state); fact != proposal.NoFact; fact = proposal.Needs(t.state) {
		if err := t.read(ctx, fact); err != nil {
			return err
		}
	}
	actions, holds, err := proposal.Next(t.state)
	if err != nil {
		return err
	}
	t.holds = holds
	return t.act(ctx, actions)
}

// settle gives each chart its final version. One that a maintainer has to fix is left out, so that it does not hold up the others.
func (t *turn) settle(ctx context.Context) (err error) {
	var planned, leftOut []*planner.Chart
	for _, name := range t.state.Group.Charts {
		planned = append(planned, t.plans.Chart(t.Repo.Chart(name)))
	}
	if t.state.Several, err = t.plans.Settle(ctx, planned, t.amendments()); err != nil {
		return err
	}
	for _, c := range planned {
		if c.Err != nil {
			leftOut, t.state.LeftOut = append(leftOut, c), append(t.state.LeftOut, fmt.Sprintf("%s: %v", c.Name(), c.Err))
		}
		if !c.Moves() {
			if waiting := missingImage(c); !waiting.IsZero() {
				t.state.LeftOut = append(t.state.LeftOut, fmt.Sprintf("%s: %s", c.Name(), waiting.Detail))
			}
			continue
		}
		chart := proposal.Chart{Plan: c.Plan, AutoApprove: c.Source.AutoApprove}
		for _, other := range c.After {
			if other.Moves() {
				chart.After = append(chart.After, other.Name())
			}
		}
		if chart.Base, err = c.Source.Fingerprint(ctx, t.Repo.Tip.Commit); err != nil {
			return err
		}
		if t.pull != nil {
			if chart.WrittenApp, err = t.committedApp(ctx, c.Source); err != nil {
				return err
			}
		}
		t.charts, t.state.Charts = append(t.charts, c.Source), append(t.state.Charts, chart)
	}
	// With no chart left, the first failure is the proposal's own.
	if len(t.charts) == 0 && len(leftOut) > 0 {
		err, leftOut = leftOut[0].Err, leftOut[1:]
	}
	for _, c := range leftOut {
		t.out.Fail(fmt.Errorf("chart %s: %w", c.Name(), c.Err))
	}
	return err
}

func (t *turn) act(ctx context.Context, actions []proposal.Action) (err error) {
	for _, action := range actions {
		if t.Repo.GitHub.IsRehearsal() && !proposal.IsComment(action) {
			t.done = append(t.done, action)
			continue
		}
		var follow []proposal.Action
		switch a := action.(type) {
		case proposal.Open:
			err = t.openPull(ctx, a)
		case proposal.Reopen:
			err = t.reopen(ctx, a)
		case proposal.Commit:
			err = t.commit(ctx, a)
		case proposal.Describe:
			err = t.describe(ctx, a)
		case proposal.Merge:
			var outcome proposal.MergeOutcome
			if outcome, err = t.merge(ctx, a); err == nil {
				follow, t.holds = proposal.AfterMerge(t.state, outcome)
			}
		case proposal.Dequeue:
			err = t.Repo.GitHub.Dequeue(ctx, *t.state.Pull)
			t.out.Again = t.out.Again || err == nil
		case proposal.Close:
			err = t.close(ctx, *t.state.Pull, a)
		default:
			err = discuss.Write(ctx, t.thread, a)
		}
		if err != nil {
			return err
		}
		t.done = append(t.done, action)
		if err := t.act(ctx, follow); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) describe(ctx context.Context, a proposal.Describe) error {
	text, pull := a.Text, t.state.Pull
	if a.Introduce {
		// A reviewer who cannot be asked is reported, but holds up no release.
		err := t.introduce(ctx)
		t.out.Fail(err)
		text.Marker.Introduced = err == nil
	}
	if text.Describes(*pull) {
		return nil
	}
	pull.Title, pull.Body = text.Title, text.Body()
	return t.Repo.GitHub.EditPull(ctx, pull.Number, pull.Title, pull.Body)
}

func (t *turn) introduce(ctx context.Context) error {
	settings, number := t.Repo.Config.Proposal, t.state.Pull.Number
	if len(settings.Labels) > 0 {
		if err := t.Repo.GitHub.AddLabels(ctx, number, settings.Labels); err != nil {
			return fmt.Errorf("%s: proposal.labels: %w", config.Path, err)
		}
	}
	var users, teams []string
	for _, user := range settings.Reviewers {
		users = append(users, string(user))
	}
	for _, team := range settings.Teams {
		teams = append(teams, team.Slug())
	}
	if len(users)+len(teams) == 0 {
		return nil
	}
	if err := t.Repo.GitHub.RequestReviews(ctx, number, users, teams); err != nil {
		return fmt.Errorf("%s: proposal.reviewers and proposal.teams: %w", config.Path, err)
	}
	return nil
}

// finish adds the turn to the look's result. It puts a fixable error on the open proposal, and takes it off once it is gone.
func (t *turn) finish(ctx context.Context, err error) {
	t.err = err
	switch {
	case t.pull == nil || t.pull.thread == nil:
	case err == nil:
		t.out.Fail(t.pull.thread.Unsay(ctx, proposal.TopicProblem))
	case fault.IsFixable(err):
		t.out.Fail(t.pull.thread.Say(ctx, proposal.TopicProblem, notes.Problem("This proposal is on hold:", err)))
	}
	if err != nil {
		t.out.Fail(fmt.Errorf("%s: %w", t.state.Group, err))
	}
	p := result.Proposal{Line: string(t.Repo.Line()), Pull: t.state.Pull, Decision: t.state.Decision(), Actions: t.done, Holds: t.holds}
	for _, c := range t.charts {
		p.Charts = append(p.Charts, c.Name)
	}
	if len(p.Charts) > 0 || p.Pull != nil {
		t.out.Proposals = append(t.out.Proposals, p)
	}
}

func (t *turn) log(event string, fields logrus.Fields) {
	for _, c := range t.state.Charts {
		t.Repo.Log.WithFields(fields).WithField("chart", c.Plan.Chart).WithField("pull", t.state.Pull.Number).Info(event, " ", c.Plan.Version.To)
	}
}
