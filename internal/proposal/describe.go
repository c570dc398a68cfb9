package proposal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
)

// description is a proposal's text.
type description struct {
	title, body string
	// obstacle is why the release could not be finished if it were merged now, as a clause.
	obstacle string
}

func (m *member) notes() notes.Proposal {
	proposal := notes.Proposal{
		Chart: m.plan.Chart, Level: m.plan.Level, From: m.plan.Version.From, To: m.plan.Version.To,
		AppFrom: m.plan.AppVersion.From, AppTo: m.plan.AppVersion.To,
		Evidence: m.plan.Evidence, Lapsed: m.lapsed, Skipped: m.skipped(), Commands: m.Repo.Commands(),
		Changes: m.changes, NotChecked: m.notChecked, Holds: slices.Clone(m.images.missing),
	}
	if err := m.plan.Objection(); err != nil {
		proposal.Holds = append(proposal.Holds, err.Error())
	}
	if m.plan.Caution != "" {
		proposal.Warnings = []string{m.plan.Caution}
	}
	for _, image := range m.images.old {
		proposal.Warnings = append(proposal.Warnings, fmt.Sprintf("The chart still runs %s, by its old tag or digest. If that should move too, add a pin for it in %s.", image, config.Path))
	}
	for _, name := range m.embeds {
		proposal.Warnings = append(proposal.Warnings, fmt.Sprintf("This packages changes to %s that are not released. Release or revert those first, if they should not ship.", name))
	}
	return proposal
}

func (d *draft) notes() notes.Batch {
	batch := notes.Batch{Group: string(d.group)}
	for _, m := range d.members {
		batch.Charts = append(batch.Charts, m.notes())
	}
	for _, m := range d.leftOut {
		batch.LeftOut = append(batch.LeftOut, fmt.Sprintf("%s: %v", m.chart.Name, m.err))
	}
	return batch
}

// maxTitleRunes is GitHub's limit.
const maxTitleRunes = 256

func (d *draft) title() (string, error) {
	title := d.notes().Title()
	if custom := d.Repo.Config.Proposal.Title; custom != nil {
		var err error
		first := d.members[0].plan
		title, err = custom.Render(config.TitleFields{Chart: first.Chart, Version: first.Version.To, AppVersion: first.AppVersion.To, Level: first.Level.String()})
		if more := len(d.members) - 1; more > 0 {
			title += fmt.Sprintf(" and %d more", more)
		}
		if err != nil {
			return "", fault.Fixable("%s: proposal.title: %w; correct the template", config.Path, err)
		}
	}
	runes := []rune(notes.Line(title))
	return string(runes[:min(len(runes), maxTitleRunes)]), nil
}

// text describes the proposal at head, and brings its marker up to date.
func (d *draft) text(ctx context.Context, head git.OID) (text description, err error) {
	if err := d.Repo.Git.FetchCommit(ctx, head); err != nil {
		return text, err
	}
	batch, marked := d.notes(), marker{Introduced: d.marker.Introduced}
	for i, m := range d.members {
		obstacle, err := m.preview(ctx, head, &batch.Charts[i])
		if err != nil {
			return text, err
		}
		text.obstacle = cmp.Or(text.obstacle, obstacle)
		lead := m.chart.Name == d.lead
		e := d.marker.of(m.chart.Name, lead)
		target, _ := m.plan.App.Target()
		if e.App, e.Taken = target.Version, m.plan.Taken(); !m.leads() {
			maps.DeleteFunc(e.Taken, m.isProposed) // declining the dependency declines this, and a description is short
		}
		if e.Base, err = m.chart.Fingerprint(ctx, d.Repo.Tip.Commit); err != nil {
			return text, err
		}
		marked.set(m.chart.Name, lead, e)
	}
	d.marker, text.body = marked, batch.Body(len(marked.above("")))
	d.trail.obstacle = text.obstacle
	text.title, err = d.title()
	return text, err
}

func (m *member) isProposed(key string, _ bump.Version) bool {
	return slices.ContainsFunc(m.after, func(other *member) bool { return other.moves() && key == plan.ChartKey(other.chart.Name) })
}

// preview adds what lint and the destinations say of the chart at head, and returns what stands in the way of its release.
func (m *member) preview(ctx context.Context, head git.OID, proposal *notes.Proposal) (obstacle string, err error) {
	subject := "the chart"
	if len(m.draft.members) > 1 {
		subject = "chart " + notes.Code(m.chart.Name)
	}
	if len(proposal.Holds) > 0 {
		obstacle = subject + " is held (see the description)"
	}
	if len(m.images.missing) > 0 {
		obstacle = "an image of " + subject + " cannot be pulled yet (see the description)"
	}
	lint, err := m.Inspector.Lint(ctx, m.chart, head)
	switch {
	case fault.IsFixable(err):
		proposal.Unpackable, obstacle = err.Error(), subject+" cannot be packaged (see the description)"
	case err != nil:
		return "", err
	case lint.Blocking != nil:
		obstacle = "lint fails (see the description), and the configuration lets that block"
		proposal.Holds = append(proposal.Holds, "lint fails")
	}
	proposal.Findings = lint.Findings
	if proposal.Destinations, err = m.Destinations.Preview(ctx, m.chart, m.plan.Version.To); err != nil {
		return "", err
	}
	for _, destination := range proposal.Destinations {
		if destination.Obstacle != "" {
			obstacle = fmt.Sprintf("%s would not accept the release (see the description)", notes.Code(destination.Name))
		}
	}
	return obstacle, nil
}

// describe brings the open proposal's text up to date, and returns what stands in the way of its release.
func (d *draft) describe(ctx context.Context) (obstacle string, err error) {
	text, err := d.text(ctx, d.pull.Head)
	if err != nil {
		return "", err
	}
	if !d.marker.Introduced {
		// A reviewer who cannot be asked is reported, but holds up no release.
		err := d.introduce(ctx)
		d.marker.Introduced = err == nil
		d.Repo.Fail(err)
	}
	if body := d.marker.above(text.body); d.pull.Title != text.title || !github.SameText(d.pull.Body, body) {
		err = d.Repo.GitHub.EditPull(ctx, d.pull.Number, text.title, body)
	}
	return text.obstacle, err
}

// introduce adds the labels and asks the reviewers. It is done once, so that people can undo it.
func (d *draft) introduce(ctx context.Context) error {
	settings := d.Repo.Config.Proposal
	if len(settings.Labels) > 0 {
		if err := d.Repo.GitHub.AddLabels(ctx, d.pull.Number, settings.Labels); err != nil {
			return fmt.Errorf("%s: proposal.labels: %w", config.Path, err)
		}
	}
	var users, teams []string
	for _, user := range settings.Reviewers {
		users = append(users, string(user))
	}
	for _, team := range settings.Teams {
		teams = append(teams, team.Slug())
	}
	if len(users)+len(teams) == 0 {
		return nil
	}
	if err := d.Repo.GitHub.RequestReviews(ctx, d.pull.Number, users, teams); err != nil {
		return fmt.Errorf("%s: proposal.reviewers and proposal.teams: %w", config.Path, err)
	}
	return nil
}

func (d *draft) hasIntroduction() bool {
	settings := d.Repo.Config.Proposal
	return len(settings.Labels)+len(settings.Reviewers)+len(settings.Teams) > 0
}
