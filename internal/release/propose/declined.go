package propose

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/github"
)

// declined reads what people closed from a chart's proposals.
func (p *Proposer) declined(ctx context.Context, c *source.Chart) (plan.Declined, error) {
	base, err := c.Fingerprint(ctx, p.Repo.Tip.Commit)
	if err != nil {
		return plan.Declined{}, err
	}
	var past []proposal.Closed
	place := p.places[c.Name]
	for _, branch := range place.Branches {
		pulls, err := p.pastProposals(ctx, branch)
		if err != nil {
			return plan.Declined{}, err
		}
		more, err := p.past.Read(ctx, c, pulls, place.Open, c.History.Last().Time)
		if err != nil {
			return plan.Declined{}, err
		}
		past = append(past, more...)
	}
	return proposal.Declined(past, base, place.Open != nil), nil
}

// readAbandoned notes the branch's last proposal, if a bot has closed it and it can be reopened.
func (t *turn) readAbandoned(ctx context.Context) error {
	past, err := t.pastProposals(ctx, t.state.Group.Branch)
	if len(past) == 0 || err != nil {
		return err
	}
	last := past[0]
	closing := t.past.Closing(last.Number)
	if closing.Bot == "" || last.BaseRef != t.Repo.Branch {
		return nil
	}
	tip, err := t.Repo.GitHub.BranchTip(ctx, last.HeadRef)
	if tip != last.Head || err != nil {
		return err
	}
	t.abandoned, t.state.Abandoned = last.Number, &closing
	t.thread, err = t.Repo.GitHub.Thread(ctx, last.Number)
	return err
}

// reopen says why first, since nothing would bring a later look back to that.
func (t *turn) reopen(ctx context.Context, a proposal.Reopen) error {
	if err := t.thread.Say(ctx, proposal.TopicReopened, a.Text); err != nil {
		return err
	}
	t.out.Again = true
	return t.Repo.GitHub.ReopenPull(ctx, t.abandoned)
}

// pastProposals returns a branch's closed proposals, newest first.
func (p *Proposer) pastProposals(ctx context.Context, branch string) ([]github.Pull, error) {
	if past, known := p.closed[branch]; known {
		return past, nil
	}
	pulls, err := p.Repo.GitHub.PullsFrom(ctx, branch)
	if err != nil {
		return nil, err
	}
	past := slices.DeleteFunc(pulls, func(pull github.Pull) bool {
		return !pull.Ours || p.open[pull.Number] != nil || p.Repo.Past && (pull.Open || pull.Closed.After(p.Repo.Now()))
	})
	for _, pull := range past {
		if err := p.mustBeSettled(ctx, pull); err != nil {
			return nil, err
		}
	}
	p.closed[branch] = past
	return past, nil
}

// mustBeSettled guards against proposing again what was opened or merged since this look began.
func (p *Proposer) mustBeSettled(ctx context.Context, pull github.Pull) error {
	if pull.Open {
		return changed.Stop()
	}
	if !pull.Merged() || p.Repo.Past {
		return nil
	}
	if landed, err := p.Repo.Git.Has(ctx, pull.MergeCommit); landed || err != nil {
		return err
	}
	return p.mustBeCurrent(ctx)
}

var changed = hold.Hold{Reason: hold.Unsettled, Detail: "the repository changed during the look", Retry: hold.Soon}

// lookAgain gives up on what this look has read, and asks for the next one at once.
func (p *Proposer) lookAgain() error {
	p.out.Again = true
	return changed.Stop()
}

// mustBeCurrent fails if the release branch is no longer where this look read it.
func (p *Proposer) mustBeCurrent(ctx context.Context) error {
	tip, err := p.Repo.GitHub.BranchTip(ctx, p.Repo.Branch)
	if err == nil && tip != p.Repo.Tip.Commit {
		return p.lookAgain()
	}
	return err
}
