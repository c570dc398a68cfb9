package proposal

import (
	"cmp"
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/source"
)

// Clear reports whether a version that came by pull request may be published,
// and whether someone has just asked for a retry.
//
// Nothing pins the base during a merge. So if the App merged a chart that is
// not the approved one, publishing waits for an approval of the merged commit.
func (p *Proposer) Clear(ctx context.Context, c *source.Chart, release source.Release, thread *github.Thread) (cleared, retry bool, err error) {
	h, err := p.newHearing(ctx, thread, nil)
	if err != nil {
		return false, false, err
	}
	asApproved, err := p.mergedAsApproved(ctx, c, release)
	if err != nil {
		return false, false, err
	}
	merged, commit := release.Pull.Closed, string(release.Commit)
	// What was said before the merge has had its answer, and on others' pull requests only /retry is ours.
	h.orders = slices.DeleteFunc(h.orders, func(o order) bool {
		return o.Created.Before(merged) || asApproved && slices.ContainsFunc(o.commands, func(c approval.Command) bool { return c.Verb != approval.Retry })
	})
	h.input.Heads = []approval.Head{{SHA: commit, Arrived: merged, Update: true}}
	decision := approval.Decide(h.input)
	if retry, err = h.answer(ctx, situation{decision: decision, head: commit, merged: true}); err != nil {
		return false, false, err
	}
	// Each chart of a proposal has its own say, since only some may differ.
	topic := topicStatus
	if release.Pull.Ours && release.Pull.HeadRef != p.chartBranch(c.Name) {
		topic += github.Topic(" " + c.Name)
		if readMarker(release.Pull.Body).Base == "" {
			err = h.Unsay(ctx, topicStatus)
		}
	}
	if asApproved || decision.Approved() {
		return true, retry, cmp.Or(err, h.Unsay(ctx, topic))
	}
	sightUncleared(c, release)
	p.Repo.Outcome.WakeBy(p.Repo.Now()) // no pulse shows the comments of a merged pull request
	return false, retry, h.Say(ctx, topic, p.Repo.Commands().MergedDiffers(commit))
}

// mergedAsApproved is also true of whatever a person merged: that was their own act.
func (p *Proposer) mergedAsApproved(ctx context.Context, c *source.Chart, release source.Release) (bool, error) {
	if !release.Pull.Ours {
		return true, nil
	}
	pull, err := p.Repo.GitHub.Pull(ctx, release.Pull.Number)
	sightMerge(c, release, pull)
	if err != nil || !pull.MergedByApp {
		return true, err
	}
	if err := p.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return false, err
	}
	return c.Same(ctx, pull.Head, release.Commit)
}
