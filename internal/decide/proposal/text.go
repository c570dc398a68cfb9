package proposal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Text is a proposal's title and description.
type Text struct {
	Title  string
	Marker Marker
	// Notes is what people see of the description.
	Notes string
}

// Body returns the whole description.
func (t Text) Body() string { return t.Marker.Above(t.Notes) }

// Describes reports whether a pull request has the text already.
func (t Text) Describes(pull forge.Pull) bool {
	return pull.Title == t.Title && forge.SameText(pull.Body, t.Body())
}

// Text describes the proposal, with its marker brought up to date.
func (s State) Text() (text Text, err error) {
	old := s.marker()
	text.Marker.Introduced = old.Introduced
	for _, c := range s.Charts {
		lead := c.Plan.Chart == s.Group.Lead
		text.Marker.set(c.Plan.Chart, lead, c.entry(old.Of(c.Plan.Chart, lead)))
	}
	text.Notes = s.notes().Body(len(text.Marker.Above("")))
	text.Title, err = s.Title()
	return text, err
}

func (c Chart) entry(old Entry) Entry {
	p := c.Plan
	target, _ := p.Selection.App.Target()
	e := Entry{App: target.Version, Base: c.Base, Evidence: p.Weight, Taken: p.Selection.Taken(), Overrides: map[string]bump.Level{}}
	for _, name := range c.After {
		delete(e.Taken, plan.ChartKey(name)) // declining the dependency declines this, and a description is short
	}
	maps.Copy(e.Overrides, old.Overrides)
	if p.Override != nil {
		e.Overrides[p.Override.ID] = p.Override.Seen
	}
	return e
}

// Seen returns the overrides with the evidence that each was made over: as it was recorded, or else as the description shows it.
func (e Entry) Seen(overrides []bump.Override) []bump.Override {
	overrides = slices.Clone(overrides)
	for i, o := range overrides {
		overrides[i].Seen = cmp.Or(e.Overrides[o.ID], e.Evidence)
	}
	return overrides
}

// maxTitleRunes is GitHub's limit.
const maxTitleRunes = 256

// Title returns the title of the pull request, and of its commits.
func (s State) Title() (title string, err error) {
	if custom := s.Config.Proposal.Title; custom == nil {
		title = s.notes().Title()
	} else {
		first := s.Charts[0].Plan
		title, err = custom.Render(config.TitleFields{Chart: first.Chart, Version: first.Version.To, AppVersion: first.AppVersion.To, Level: first.Level.String()})
		if err != nil {
			return "", fault.Fixable("%s: proposal.title: %w; correct the template", config.Path, err)
		}
		if more := len(s.Charts) - 1; more > 0 {
			title += fmt.Sprintf(" and %d more", more)
		}
	}
	runes := []rune(notes.Line(title))
	return string(runes[:min(len(runes), maxTitleRunes)]), nil
}

func (s State) notes() notes.Batch {
	batch := notes.Batch{Group: string(s.Group.Name), LeftOut: s.LeftOut}
	for _, c := range s.Charts {
		batch.Charts = append(batch.Charts, c.notes(s.commands()))
	}
	return batch
}

func (c Chart) notes(commands notes.Commands) notes.Proposal {
	p := c.Plan
	shown := notes.Proposal{
		Chart: p.Chart, Level: p.Level, From: p.Version.From, To: p.Version.To, AppFrom: p.AppVersion.From, AppTo: p.AppVersion.To,
		Evidence: p.Evidence, Skipped: p.Selection.Skipped(), Changes: p.Notes, NotChecked: p.Analysis.NotChecked(),
		Findings: c.Findings, Destinations: c.Destinations, Commands: commands,
	}
	if p.Lapsed {
		shown.Lapsed = p.Override
	}
	for _, h := range p.Holds {
		shown.Holds = append(shown.Holds, h.Detail)
	}
	if !c.Lint.IsZero() {
		shown.Holds = append(shown.Holds, "lint fails")
	}
	if c.Unpackable != nil {
		shown.Unpackable = c.Unpackable.Error()
	}
	if p.Caution != "" {
		shown.Warnings = []string{p.Caution}
	}
	shown.Warnings = append(shown.Warnings, p.Warnings()...)
	return shown
}

// releaseHolds returns why the release could not be finished if the proposal were merged now, the gravest of each chart first.
func (s State) releaseHolds() (holds []hold.Hold) {
	for _, c := range s.Charts {
		subject := s.subject(c)
		for _, d := range slices.Backward(c.Destinations) {
			if d.Refusal != "" {
				holds = append(holds, hold.Hold{Reason: hold.DestinationRefuses, Detail: notes.Code(d.Name) + " would not accept the release (see the description)"})
			}
		}
		if c.Unpackable != nil {
			holds = append(holds, hold.Hold{Reason: hold.Unpackable, Detail: subject + " cannot be packaged (see the description)"})
		}
		if !c.Lint.IsZero() {
			holds = append(holds, hold.Hold{Reason: hold.LintFails, Detail: "lint fails (see the description), and the configuration lets that block"})
		}
		for _, h := range c.Plan.Holds {
			if h.Reason != hold.ImageMissing {
				h.Detail = subject + " is held (see the description)"
			}
			holds = append(holds, h)
		}
	}
	return holds
}

// firstHoldText returns the first of the releaseHolds as a clause of our own. An image's detail is not one: it quotes the chart.
func (s State) firstHoldText() string {
	first := s.releaseHolds()[0]
	if first.Reason != hold.ImageMissing {
		return first.Detail
	}
	c := s.Charts[slices.IndexFunc(s.Charts, func(c Chart) bool { return slices.Contains(c.Plan.Holds, first) })]
	return "an image of " + s.subject(c) + " cannot be pulled yet (see the description)"
}

func (s State) subject(c Chart) string {
	if len(s.Charts) > 1 {
		return "chart " + notes.Code(c.Plan.Chart)
	}
	return "the chart"
}
