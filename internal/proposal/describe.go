package proposal

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

// description is a proposal's text.
type description struct {
	title, body string
	// obstacle is why the release could not be finished if it were merged now, as a clause.
	obstacle string
}

func (d *draft) notes() notes.Proposal {
	return notes.Proposal{
		Chart: d.plan.Chart, Level: d.plan.Level, From: d.plan.Version.From, To: d.plan.Version.To,
		AppFrom: d.plan.AppVersion.From, AppTo: d.plan.AppVersion.To,
		Evidence: d.plan.Evidence, Lapsed: d.lapsed, Skipped: d.skipped(), Commands: d.Repo.Commands(),
		Changes: d.changes, NotChecked: d.notChecked,
	}
}

// maxTitleRunes is GitHub's limit.
const maxTitleRunes = 256

func (d *draft) title() (string, error) {
	title := d.notes().Title()
	if custom := d.Repo.Config.Proposal.Title; custom != nil {
		var err error
		title, err = custom.Render(config.TitleFields{Chart: d.plan.Chart, Version: d.plan.Version.To, AppVersion: d.plan.AppVersion.To, Level: d.plan.Level.String()})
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
	proposal := d.notes()
	lint, err := d.Inspector.Lint(ctx, d.chart, head)
	switch {
	case fault.IsFixable(err):
		proposal.Unpackable, text.obstacle = err.Error(), "the chart cannot be packaged (see the description)"
	case err != nil:
		return text, err
	case lint.Blocking != nil:
		text.obstacle = "lint fails (see the description), and the configuration lets that block"
	}
	proposal.Findings = lint.Findings
	if proposal.Destinations, err = d.Destinations.Preview(ctx, d.chart, d.plan.Version.To); err != nil {
		return text, err
	}
	for _, destination := range proposal.Destinations {
		if destination.Obstacle != "" {
			text.obstacle = fmt.Sprintf("%s would not accept the release (see the description)", notes.Code(destination.Name))
		}
	}
	target, _ := d.plan.Selection.Target()
	d.marker.App, d.marker.Withdrawn = target.Version, false
	if d.marker.Base, err = d.chart.Fingerprint(ctx, d.Repo.Tip.Commit); err != nil {
		return text, err
	}
	text.body = proposal.Body()
	text.title, err = d.title()
	return text, err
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
