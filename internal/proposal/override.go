package proposal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
)

// choice is an override with what identifies and orders it.
type choice struct {
	bump.Override
	id string
	at time.Time
}

// applyOverride lets the latest override stand, unless higher evidence has arrived since it was made.
func (d *draft) applyOverride(ctx context.Context) error {
	evidence, shown := d.plan.Level, d.marker.Evidence
	d.marker.Evidence = evidence
	labels, err := d.labelChoices(ctx, *d.pull)
	if err != nil {
		return err
	}
	commits, err := d.commitChoices(ctx)
	if err != nil {
		return err
	}
	latest, chosen := latestChoice(slices.DeleteFunc(slices.Concat(commits, labels, d.hearing.commandChoices()), func(c choice) bool {
		return !c.Version.IsZero() && !c.Version.Above(d.plan.Floor)
	}))
	if !chosen {
		return nil
	}
	seen, known := d.marker.Overrides[latest.id]
	if !known {
		// What its author saw is what the description showed before this look.
		if seen = shown; seen == bump.None {
			seen = evidence
		}
		if d.marker.Overrides == nil {
			d.marker.Overrides = map[string]bump.Level{}
		}
		d.marker.Overrides[latest.id] = seen
	}
	if latest.Lapsed(d.plan.Floor, seen, evidence) {
		d.lapsed = &latest.Override
	} else {
		d.plan.Override(latest.Override)
	}
	return nil
}

func latestChoice(lists ...[]choice) (choice, bool) {
	choices := slices.Concat(lists...)
	if len(choices) == 0 {
		return choice{}, false
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return a.at.Compare(b.at) })
	return choices[len(choices)-1], true
}

func (h *hearing) commandChoices() []choice {
	var choices []choice
	for _, o := range h.orders {
		for _, command := range o.commands {
			if (command.Verb == approval.Bump || command.Verb == approval.SetVersion) && h.input.Allowed[o.Author.ID] && !o.Edited() {
				override := bump.Override{Level: command.Level, Version: command.Version, Origin: o.Author.Login + "'s comment", URL: o.URL}
				choices = append(choices, choice{override, fmt.Sprint("comment ", o.ID), o.Created})
			}
		}
	}
	return choices
}

// labelChoices returns the level labels that someone who may approve put on a pull request.
func (p *Proposer) labelChoices(ctx context.Context, pull github.Pull) ([]choice, error) {
	levelOf := p.Repo.Config.Labels.Choice
	labels := slices.DeleteFunc(slices.Clone(pull.Labels), func(label string) bool { return levelOf(label) == bump.None })
	if len(labels) == 0 {
		return nil, nil
	}
	// Of labels that were added together, the highest counts.
	slices.SortFunc(labels, func(a, b string) int { return int(levelOf(a) - levelOf(b)) })
	events, err := p.Repo.GitHub.Events(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	var choices []choice
	for _, label := range labels {
		event, known := events.Labels[label]
		if !known {
			continue
		}
		allowed, err := p.mayApprove(ctx, event.By)
		if err != nil {
			return nil, err
		}
		if allowed {
			override := bump.Override{Level: levelOf(label), Origin: fmt.Sprintf("%s's label %q", event.By.Login, label)}
			choices = append(choices, choice{override, fmt.Sprint("label ", event.ID), event.At})
		}
	}
	return choices, nil
}

// commitChoices returns the last version that a person wrote into the proposal's
// Chart.yaml, which would otherwise be overwritten.
func (d *draft) commitChoices(ctx context.Context) ([]choice, error) {
	log, err := d.Repo.Git.Log(ctx, d.Repo.Tip.Commit, d.pull.Head, d.chart.File())
	if err != nil {
		return nil, err
	}
	for _, revision := range log {
		if d.Repo.GitHub.Bot.Wrote(revision.AuthorEmail) {
			continue
		}
		version, err := d.versionSetBy(ctx, revision.Commit)
		if err != nil && !fault.IsFixable(err) {
			return nil, err
		}
		if !version.IsZero() {
			override := bump.Override{Version: version, Origin: "commit " + revision.Commit.Short(), URL: d.Repo.GitHub.CommitURL(revision.Commit)}
			return []choice{{override, "commit " + revision.Commit.Short(), revision.Time}}, nil
		}
	}
	return nil, nil
}

// versionSetBy returns the chart's version at a commit if none of its parents has it.
func (d *draft) versionSetBy(ctx context.Context, id git.OID) (bump.Version, error) {
	commit, err := d.Repo.Git.ReadCommit(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	after, err := d.chart.IdentityAt(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	for _, parent := range commit.Parents {
		if before, err := d.chart.IdentityAt(ctx, parent); err != nil || before.Version.String() == after.Version.String() {
			return bump.Version{}, err
		}
	}
	return after.Version, nil
}
