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

// choices answers the commands on a person's pull request, and returns what those who may approve have chosen for it.
func (p *Pulls) choices(ctx context.Context, pull github.Pull, review *Review) (chosen Choices, err error) {
	thread, err := p.Base.GitHub.Thread(ctx, pull.Number)
	if err != nil {
		return chosen, err
	}
	discussion, err := p.People.Discussion(ctx, thread, nil)
	if err != nil {
		return chosen, err
	}
	// Any other command here is meant for another bot.
	discussion = discussion.Only(time.Time{}, approval.Bump, approval.Dismiss)
	if discussion.Reacted, err = discuss.Reactions(ctx, thread, discussion); err != nil {
		return chosen, err
	}
	chosen.Dismissals = discussion.Dismissals()
	evidence := review.Evidence(chosen.Dismissals)
	answers, _ := discussion.Answers(proposal.Situation{Evidence: evidence, Listed: true})
	for _, answer := range answers {
		if err := discuss.Write(ctx, thread, answer); err != nil {
			return chosen, err
		}
	}
	chosen.Override, err = p.override(ctx, pull, thread, discussion, evidence)
	return chosen, err
}

// override returns the latest, and records in a reply what it was made over.
func (p *Pulls) override(ctx context.Context, pull github.Pull, thread *github.Thread, discussion proposal.Discussion, evidence []bump.Evidence) (*bump.Override, error) {
	labels, _, err := p.People.LabelOverrides(ctx, pull)
	if err != nil {
		return nil, err
	}
	latest, chosen := bump.Latest(slices.Concat(labels, discussion.Overrides(proposal.Situation{})))
	if !chosen {
		return nil, nil
	}
	latest = verdict.Seen(latest, discussion.Said)
	if latest.Seen != bump.None {
		return &latest, nil
	}
	level := bump.Highest(evidence)
	if slices.ContainsFunc(labels, func(label bump.Override) bool { return label.ID == latest.ID }) {
		last, err := p.Base.GitHub.LastReport(ctx, pull.Head, Name)
		if err != nil || !verdict.LabelOverrules(latest, level, last.Finished) {
			return nil, err
		}
	}
	return &latest, thread.Say(ctx, verdict.OverrideTopic(latest, evidence), notes.Overruled(latest.Origin, latest.Level, level))
}
