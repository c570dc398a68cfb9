package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

// merge tries the merge, and returns why it has to wait, if it does.
func (d *draft) merge(ctx context.Context, decision approval.Decision) (status string, err error) {
	if d.pull.Behind || d.pull.Conflicts {
		if moved, err := d.updateBranch(ctx, true); moved || err != nil {
			return "", err
		}
	}
	// Until the checks pass, no review can lead to a merge.
	d.Repo.GitHub.Unwatch(ctx, reviewsOf(*d.pull))
	checks, err := d.Repo.GitHub.Checks(d.Repo.GitHub.Watch(ctx, "checks"), d.pull.Head)
	if err != nil {
		return "", err
	}
	if len(checks.Running)+len(checks.Failing) > 0 {
		d.trail.checks = slices.Concat(checks.Failing, checks.Running)
		return notes.WaitingForChecks(checks.Running, checks.Failing), nil
	}
	methods, err := d.methods(ctx)
	if err != nil {
		return "", err
	}
	refusal := &github.Refusal{Message: "The repository and its rules leave no merge method allowed."}
	for i, method := range methods {
		if err := d.mustBeUnchanged(ctx); err != nil {
			return "", err
		}
		var refused *github.Refusal
		switch err := d.mergeBy(ctx, method, decision); {
		case err == nil:
			d.log("merged", logrus.Fields{"approvers": decision.Approvers})
			d.Repo.Outcome.Again = true
			d.deleteBranch(ctx)
			return "", nil
		case errors.Is(err, github.ErrQueued):
			d.log("queued", logrus.Fields{"approvers": decision.Approvers})
			return "", d.hearing.Say(ctx, d.topicQueued(), d.Repo.Commands().Queued())
		case errors.Is(err, github.ErrHeadMoved), errors.As(err, &refused) && strings.Contains(refused.Message, "was modified"):
			return "", d.lookAgain()
		case refused == nil:
			return "", err
		}
		if i == 0 || !blamesMethod(refused) {
			refusal = refused
		}
		if !blamesMethod(refused) {
			break
		}
	}
	d.Repo.Outcome.WakeBy(d.Repo.Now()) // a rule can be met or lifted in ways that no pulse shows
	if strings.Contains(refusal.Message, "not mergeable") || strings.Contains(refusal.Message, "expected") {
		// GitHub may not have worked out yet that the branch is behind or in conflict.
		d.Repo.Fail(fault.Passing(refusal, 30*time.Second))
	}
	return d.Repo.Commands().MergeRefused(refusal.Message), nil
}

// blamesMethod reports whether another merge method could succeed.
func blamesMethod(refusal *github.Refusal) bool {
	message := strings.ToLower(refusal.Message)
	return slices.ContainsFunc([]string{"merge commits", "merges are not allowed", "rebased", "merge method", "linear"}, func(s string) bool { return strings.Contains(message, s) })
}

// methods returns the allowed merge methods, the configured one first.
func (d *draft) methods(ctx context.Context) ([]config.MergeMethod, error) {
	methods, err := d.Repo.GitHub.MergeMethods(ctx, d.Repo.Branch)
	if i := slices.Index(methods, d.Repo.Config.Merge); i > 0 {
		methods = slices.Insert(slices.Delete(methods, i, i+1), 0, d.Repo.Config.Merge)
	}
	return methods, err
}

// mustBeUnchanged narrows the window in which the base can change, or an approval
// be taken back, since a merge pins only the head.
func (d *draft) mustBeUnchanged(ctx context.Context) error {
	pull, err := d.Repo.GitHub.Pull(ctx, d.pull.Number)
	if err != nil {
		return err
	}
	now, err := d.hear(ctx, pull)
	if err != nil {
		return err
	}
	now.input.Heads, now.input.BaseReplaced = d.hearing.input.Heads, d.hearing.input.BaseReplaced
	now.input.Automatic = d.hearing.input.Automatic
	if !pull.Open || pull.BaseRef != d.Repo.Branch || !approval.Decide(now.input).Approved() {
		return d.lookAgain()
	}
	return d.mustBeCurrent(ctx)
}

func (d *draft) mergeBy(ctx context.Context, method config.MergeMethod, decision approval.Decision) error {
	title, err := d.title()
	if err != nil {
		return err
	}
	message := "Approved by " + strings.Join(decision.Approvers, ", ") + "."
	if decision.Automatic {
		message = "Approved by auto-approve in " + config.Path + "."
	}
	if d.Repo.Config.Proposal.SignOff {
		message += "\n\n" + d.Repo.GitHub.Bot.SignOff()
	}
	return d.Repo.GitHub.Merge(ctx, d.pull.Number, d.pull.Head, method, fmt.Sprintf("%s (#%d)", title, d.pull.Number), message)
}

// deleteBranch is only tidying: the next proposal replaces a branch that is left.
func (d *draft) deleteBranch(ctx context.Context) {
	if err := d.Repo.GitHub.DeleteBranch(ctx, d.branch); err != nil {
		d.Repo.Log.WithError(err).Debug("left the merged branch")
	}
}
