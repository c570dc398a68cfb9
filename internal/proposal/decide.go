package proposal

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/approval"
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
	d.trail.decision, d.trail.starting = &decision, d.wantsAutomatic() && !h.input.Automatic && notAutomatic == ""
	retry, err := h.answer(ctx, situation{decision: decision, head: head, floor: leaders[0].plan.Floor, several: len(leaders) > 1})
	if err == nil && retry {
		err = h.Unsay(ctx, d.topicQueued())
	}
	if err != nil {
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
	case h.Said(d.topicQueued()):
		// A head is queued once: one that drops out has failed there, and would again.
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

func (d *draft) topicQueued() github.Topic { return github.Topic("queued " + d.pull.Head) }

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
