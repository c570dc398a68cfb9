package propose

import (
	"context"
	"errors"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/world/github"
)

// merge tries each merge method that the repository allows, for as long as the method is what GitHub refuses.
func (t *turn) merge(ctx context.Context, a proposal.Merge) (outcome proposal.MergeOutcome, err error) {
	hub, pull := t.Repo.GitHub, t.state.Pull
	methods, err := t.methods(ctx)
	if err != nil {
		return outcome, err
	}
	outcome.Refusal = &forge.MergeRefusal{Message: "The repository and its rules leave no merge method allowed."}
	for i, method := range methods {
		if err := t.mustBeUnchanged(ctx); err != nil {
			return outcome, err
		}
		err := hub.Merge(ctx, *pull, method, a.Title, t.signed(a.Message))
		refusal, refused := github.MergeRefusal(err)
		switch {
		case err == nil:
			t.log("merged", logrus.Fields{"approvers": a.Decision.Approvers})
			t.out.Again = true
			t.deleteBranch(ctx)
			return proposal.MergeOutcome{}, nil
		case errors.Is(err, github.ErrQueued):
			t.log("queued", logrus.Fields{"approvers": a.Decision.Approvers})
			return proposal.MergeOutcome{Queued: true}, nil
		case errors.Is(err, github.ErrHeadMoved):
			return outcome, t.lookAgain()
		case !refused:
			return outcome, err
		case refusal.Cause != forge.ByMethod:
			return proposal.MergeOutcome{Refusal: &refusal}, nil
		case i == 0:
			outcome.Refusal = &refusal
		}
	}
	return outcome, nil
}

// methods returns the allowed merge methods, the configured one first.
func (t *turn) methods(ctx context.Context) ([]config.MergeMethod, error) {
	methods, err := t.Repo.GitHub.MergeMethods(ctx, t.Repo.Branch)
	if i := slices.Index(methods, t.Repo.Config.Merge); i > 0 {
		methods = slices.Insert(slices.Delete(methods, i, i+1), 0, t.Repo.Config.Merge)
	}
	return methods, err
}

// mustBeUnchanged narrows the window in which the base can change, or an approval
// be taken back, since a merge pins only the head.
func (t *turn) mustBeUnchanged(ctx context.Context) error {
	pull, err := t.Repo.GitHub.Pull(ctx, t.pull.Number)
	if err != nil {
		return err
	}
	_, discussion, err := t.readDiscussion(ctx, pull.Number)
	if err != nil {
		return err
	}
	if !t.state.StillApproved(pull, discussion) {
		return t.lookAgain()
	}
	return t.mustBeCurrent(ctx)
}

// deleteBranch is only tidying: the next proposal replaces a branch that is left.
func (t *turn) deleteBranch(ctx context.Context) {
	if err := t.Repo.GitHub.DeleteBranch(ctx, t.state.Group.Branch); err != nil {
		t.Repo.Log.WithError(err).Debug("left the merged branch")
	}
}
