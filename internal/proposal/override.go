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

// choices returns the overrides that labels and comments make.
func (d *draft) choices(ctx context.Context) ([]choice, error) {
	if d.pull == nil {
		return nil, nil
	}
	labels, err := d.labelChoices(ctx, *d.pull)
	choices := slices.Concat(labels, d.hearing.commandChoices())
	if len(d.leaders()) > 1 {
		choices = slices.DeleteFunc(choices, func(c choice) bool { return !c.Version.IsZero() })
	}
	return choices, err
}

// leaders returns the members that labels and comments speak of.
func (d *draft) leaders() []*member {
	return slices.DeleteFunc(slices.Clone(d.members), func(m *member) bool { return !m.moves() || !m.leads() })
}

// applyOverride lets the latest override stand, unless higher evidence has arrived since it was made.
func (m *member) applyOverride(ctx context.Context, general []choice) error {
	d, lead := m.draft, m.chart.Name == m.draft.lead
	e := d.marker.of(m.chart.Name, lead)
	defer func() { d.marker.set(m.chart.Name, lead, e) }()
	shown := e.Evidence
	e.Evidence = m.evidence
	choices, err := m.commitChoices(ctx)
	if err != nil {
		return err
	}
	if m.leads() {
		choices = append(choices, general...)
	}
	latest, chosen := latestChoice(slices.DeleteFunc(choices, func(c choice) bool {
		return !c.Version.IsZero() && !c.Version.Above(m.plan.Floor)
	}))
	if !chosen {
		return nil
	}
	seen, known := e.Overrides[latest.id]
	if !known {
		// What its author saw is what the description showed before this look.
		if seen = shown; seen == bump.None {
			seen = m.evidence
		}
		if e.Overrides == nil {
			e.Overrides = map[string]bump.Level{}
		}
		e.Overrides[latest.id] = seen
	}
	if latest.Lapsed(m.plan.Floor, seen, m.evidence) {
		m.lapsed = &latest.Override
	} else {
		m.plan.Override(latest.Override)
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
func (m *member) commitChoices(ctx context.Context) ([]choice, error) {
	for _, revision := range m.draft.commits {
		if m.Repo.GitHub.Bot.Wrote(revision.AuthorEmail) || !slices.ContainsFunc(revision.Changes, func(c git.Change) bool { return c.Path == m.chart.File() }) {
			continue
		}
		version, err := m.versionSetBy(ctx, revision.Commit)
		if err != nil && !fault.IsFixable(err) {
			return nil, err
		}
		if !version.IsZero() {
			override := bump.Override{Version: version, Origin: "commit " + revision.Commit.Short(), URL: m.Repo.GitHub.CommitURL(revision.Commit)}
			return []choice{{override, "commit " + revision.Commit.Short(), revision.Time}}, nil
		}
	}
	return nil, nil
}

// versionSetBy returns the chart's version at a commit if none of its parents has it.
func (m *member) versionSetBy(ctx context.Context, id git.OID) (bump.Version, error) {
	commit, err := m.Repo.Git.ReadCommit(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	after, err := m.chart.IdentityAt(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	for _, parent := range commit.Parents {
		if before, err := m.chart.IdentityAt(ctx, parent); err != nil || before.Version.String() == after.Version.String() {
			return bump.Version{}, err
		}
	}
	return after.Version, nil
}
