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
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

// decide answers the commands, and merges the proposal if it is approved and nothing stands in the way.
func (d *draft) decide(ctx context.Context, obstacle string) error {
	h, head := d.hearing, string(d.pull.Head)
	if len(h.orders)+len(h.input.Reviews) == 0 && !d.wantsAutomatic() {
		return h.Unsay(ctx, topicStatus)
	}
	pushes, err := d.Repo.GitHub.Pushes(ctx, d.branch)
	if err != nil {
		return err
	}
	h.input.Heads, err = approval.Heads(head, d.pull.Created, pushes, func(push approval.Push) (bool, error) { return d.harmless(ctx, push) })
	if err != nil {
		return err
	}
	if h.input.BaseReplaced, err = d.baseReplaced(ctx); err != nil {
		return err
	}
	var notAutomatic string
	if d.wantsAutomatic() && !approval.Decide(h.input).Approved() {
		h.input.Automatic, notAutomatic = d.automatic(pushes)
	}
	decision, leaders := approval.Decide(h.input), d.leaders()
	if _, err := h.answer(ctx, situation{decision: decision, head: head, floor: leaders[0].plan.Floor, several: len(leaders) > 1}); err != nil {
		return err
	}
	var status string
	switch {
	case !decision.Approved():
		status = d.Repo.Commands().Unapproved(decision, h.voided(decision), head)
		if h.input.Automatic {
			notAutomatic = "someone has objected, or cancelled"
		}
		if status == "" && notAutomatic != "" {
			status = d.Repo.Commands().NotAutomatic(notAutomatic)
		}
		if decision.Has(approval.Unproven) {
			d.Repo.Fail(fault.Passing(errActivity, 5*time.Second))
		}
	case obstacle != "":
		status = notes.Held(obstacle)
		if slices.ContainsFunc(d.members, func(m *member) bool { return len(m.images.missing) > 0 }) {
			d.Repo.Fail(fault.Passing(errors.New("waiting for an image"), imagePoll))
		}
	case d.pull.Draft:
		status = notes.Held("it is a draft")
	default:
		if status, err = d.merge(ctx, decision); err != nil {
			return err
		}
	}
	if status == "" {
		return h.Unsay(ctx, topicStatus)
	}
	return h.Say(ctx, topicStatus, status)
}

func (d *draft) baseReplaced(ctx context.Context) (time.Time, error) {
	events, err := d.Repo.GitHub.Events(ctx, d.pull.Number)
	if err != nil {
		return time.Time{}, err
	}
	pushes, err := d.Repo.GitHub.Pushes(ctx, d.Repo.Branch)
	if i := slices.IndexFunc(pushes, func(push approval.Push) bool { return push.Forced }); i >= 0 && pushes[i].At.After(events.Retargeted) {
		return pushes[i].At, nil
	}
	return events.Retargeted, err
}

// harmless reports whether a push of the App's only brought in the base, and left the chart as it was.
func (d *draft) harmless(ctx context.Context, push approval.Push) (bool, error) {
	repo, before, after := d.Repo.Git, git.OID(push.Before), git.OID(push.After)
	commit, err := repo.ReadCommit(ctx, after)
	if err != nil || len(commit.Parents) != 2 || commit.Parents[0] != before {
		return false, err
	}
	if onBase, err := repo.Contains(ctx, d.Repo.Tip.Commit, commit.Parents[1]); !onBase || err != nil {
		return false, err
	}
	return d.sameCharts(ctx, before, after)
}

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
