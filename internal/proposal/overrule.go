package proposal

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

// checkOverride returns the level that someone who may approve chose for a
// person's pull request, unless it has lapsed. The App has no description of
// its own there, so its reply records the evidence that the choice was made over.
func (p *Proposer) checkOverride(ctx context.Context, pull github.Pull, evidence bump.Level) (*bump.Override, error) {
	thread, err := p.Repo.GitHub.Thread(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	h, err := p.newHearing(ctx, thread, nil)
	if err != nil {
		return nil, err
	}
	// Any other command here is meant for another bot.
	h.orders = slices.DeleteFunc(h.orders, func(o order) bool {
		return slices.ContainsFunc(o.commands, func(c approval.Command) bool { return c.Verb != approval.Bump })
	})
	if _, err := h.answer(ctx, situation{}); err != nil {
		return nil, err
	}
	labels, err := p.labelChoices(ctx, pull)
	if err != nil {
		return nil, err
	}
	latest, chosen := latestChoice(labels, h.commandChoices())
	if !chosen {
		return nil, nil
	}
	topic := func(seen bump.Level) github.Topic {
		return github.Topic(fmt.Sprintf("override %s over %s", latest.id, seen))
	}
	for seen := bump.Patch; seen <= bump.Major; seen++ {
		if h.Said(topic(seen)) && evidence > max(seen, latest.Level) {
			return nil, nil
		} else if h.Said(topic(seen)) {
			return &latest.Override, nil
		}
	}
	if slices.Contains(labels, latest) {
		// A label that came before the check is a guess, which the check exists to correct.
		last, err := p.Repo.GitHub.LastReport(ctx, pull.Head, checkName)
		if err != nil || latest.Level >= evidence || last.Conclusion == "" || !latest.at.After(last.Finished) {
			return nil, err
		}
	}
	return &latest.Override, h.Say(ctx, topic(evidence), notes.Overruled(latest.Origin, latest.Level, evidence))
}
