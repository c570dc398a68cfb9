package propose

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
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
		for _, pull := range pulls {
			if proposal.Overruled(pull, place.Open) {
				continue
			}
			entry, err := p.entryIn(ctx, c, pull)
			if err != nil {
				return plan.Declined{}, err
			}
			past = append(past, proposal.Closed{Pull: pull, Entry: entry})
		}
	}
	return proposal.Declined(past, base, place.Open != nil), nil
}

// entryIn returns what a proposal proposed for a chart: from its commits, if it was declined and its description replaced.
func (p *Proposer) entryIn(ctx context.Context, c *source.Chart, pull github.Pull) (e proposal.Entry, err error) {
	own := pull.HeadRef == p.branches.Chart(c.Name)
	if marker := proposal.ReadMarker(pull.Body); !marker.IsLost() || pull.Merged() {
		return marker.Of(c.Name, own), nil
	}
	if err := p.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return e, err
	}
	fork, err := p.Repo.Git.MergeBase(ctx, p.Repo.Tip.Commit, pull.Head)
	if fork == "" || err != nil {
		return e, err
	}
	if same, err := c.Same(ctx, fork, pull.Head); same && !own || err != nil {
		return e, err
	}
	identity, err := c.IdentityAt(ctx, pull.Head)
	if err != nil && !fault.IsFixable(err) {
		return e, err
	}
	e.App, _ = bump.ParseVersion(identity.AppVersion)
	e.Base, err = c.Fingerprint(ctx, fork)
	return e, err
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
