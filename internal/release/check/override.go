package check

import (
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/world/github"
)

// override answers the commands on a person's pull request, and returns the level that someone who may approve chose for it.
func (p *Pulls) override(ctx context.Context, pull github.Pull, evidence bump.Level) (*bump.Override, error) {
	thread, err := p.Base.GitHub.Thread(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	discussion, err := p.People.Discussion(ctx, thread, nil)
	if err != nil {
		return nil, err
	}
	// Any other command here is meant for another bot.
	discussion = discussion.Only(time.Time{}, approval.Bump)
	if discussion.Reacted, err = discuss.Reactions(ctx, thread, discussion); err != nil {
		return nil, err
	}
	answers, _ := discussion.Answers(proposal.Situation{})
	for _, answer := range answers {
		if err := discuss.Write(ctx, thread, answer); err != nil {
			return nil, err
		}
	}
	labels, err := p.People.LabelOverrides(ctx, pull)
	if err != nil {
		return nil, err
	}
	latest, chosen := bump.Latest(slices.Concat(labels, discussion.Overrides(proposal.Situation{})))
	if !chosen {
		return nil, nil
	}
	latest.Seen = verdict.Seen(latest, discussion.Said)
	if latest.Seen != bump.None {
		return &latest, nil
	}
	if slices.Contains(labels, latest) {
		last, err := p.Base.GitHub.LastReport(ctx, pull.Head, checkName)
		if err != nil || !verdict.LabelOverrules(latest, evidence, last.Finished) {
			return nil, err
		}
	}
	return &latest, thread.Say(ctx, verdict.OverrideTopic(latest, evidence), notes.Overruled(latest.Origin, latest.Level, evidence))
}
