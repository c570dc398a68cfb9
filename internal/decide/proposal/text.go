package proposal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Text is a proposal's title and description.
type Text struct {
	Title  string
	Marker Marker
	// Notes is what people see of the description, and Kept what they have added to it.
	Notes, Kept string
}

// Body returns the whole description.
func (t Text) Body() string {
	body := t.Marker.Above(t.Notes)
	if t.Kept == "" {
		return body
	}
	body += "\n\n" + notes.KeptHead + "\n\n"
	return body + strings.ToValidUTF8(t.Kept[:min(len(t.Kept), max(maxBody-len(body), 0))], "")
}

// maxBody is GitHub's limit.
const maxBody = 65_535

// Describes reports whether a pull request has the text already.
func (t Text) Describes(pull forge.Pull) bool {
	return pull.Title == t.Title && forge.SameText(pull.Body, t.Body())
}

// Text describes the proposal, with its marker brought up to date.
func (s State) Text() (text Text, err error) {
	old := s.marker()
	text.Marker.Introduced, text.Marker.Rises, text.Marker.Text = old.Introduced, old.Rises, textSum("")
	if s.rise() != bump.None {
		text.Marker.Rises++
	}
	for _, c := range s.Charts {
		lead := c.Plan.Chart == s.Group.Lead
		text.Marker.set(c.Plan.Chart, lead, c.entry(old.Of(c.Plan.Chart, lead)))
	}
	text.Notes = s.notes().Body(len(text.Marker.Above("")))
	text.Marker.Text = textSum(text.Notes)
	if s.Pull != nil {
		text.Kept = s.kept(text)
	}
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
	e.Items, e.Wanted, e.Covers = strings.Join(bump.Items(p.Evidence), ""), p.Selection.Wanted.UTC(), map[string]string{}
	maps.Copy(e.Overrides, old.Overrides)
	maps.Copy(e.Covers, old.Covers)
	if p.Override != nil {
		e.Overrides[p.Override.ID], e.Covers[p.Override.ID] = p.Override.Seen, strings.Join(p.Override.Items, "")
	}
	return e
}

// Seen returns a chart's overrides with the evidence that each was made over: as it was recorded, or else as the description shows it.
func Seen(pull forge.Pull, chart string, lead bool, overrides []bump.Override) []bump.Override {
	marker := ReadMarker(pull.Body)
	e := marker.Of(chart, lead)
	overrides = slices.Clone(overrides)
	for i := range overrides {
		o := &overrides[i]
		o.Seen = cmp.Or(e.Overrides[o.ID], e.Evidence)
		switch covers, recorded := e.Covers[o.ID]; {
		case o.Seen == bump.None:
		case recorded:
			o.Items = bump.SplitIDs(covers)
		case marker.Text == "":
			o.Shown = pull.Body // an earlier release wrote it, and kept only levels
		case e.Overrides[o.ID] == bump.None:
			o.Items = bump.SplitIDs(e.Items)
		}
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
		shown := c.notes(s.commands())
		shown.Approvals, shown.Automatic = int(s.Config.Approval.Count), c.AutoApprove != bump.None && c.Plan.Level <= c.AutoApprove
		batch.Charts = append(batch.Charts, shown)
	}
	return batch
}

func (c Chart) notes(commands notes.Commands) notes.Proposal {
	p := c.Plan
	shown := notes.Proposal{
		Chart: p.Chart, Level: p.Level, From: p.Version.From, To: p.Version.To, AppFrom: p.AppVersion.From, AppTo: p.AppVersion.To,
		Basis: p.Basis, Evidence: p.Evidence, Skipped: p.Selection.Skipped(), Guide: p.Guide, Weight: p.Weight, NotChecked: p.Analysis.NotChecked(),
		Findings: c.Findings, Destinations: c.Destinations, Commands: commands,
	}
	if target, _ := p.Selection.App.Target(); !p.Selection.App.Secret {
		shown.AppURL = target.URL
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
	if frozen := shipment.Frozen(s.Config); !frozen.IsZero() {
		frozen.Detail = notes.Text(frozen.Detail)
		holds = append(holds, frozen)
	}
	if s.Pull != nil {
		if labels := s.Config.Approval.Blocking(s.Pull.Labels); len(labels) > 0 {
			holds = append(holds, hold.Hold{Reason: hold.Stopped, Detail: notes.Blocked(labels)})
		}
	}
	for _, c := range s.Charts {
		subject := s.subject(c)
		for _, d := range slices.Backward(c.Destinations) {
			if d.Refusal != "" {
				holds = append(holds, hold.Hold{Reason: hold.DestinationRefuses, Detail: notes.Code(d.Name) + " would not accept the release (see the description)"})
			}
		}
		// Nothing tells when a destination is back, so each resync asks.
		if unread := c.unread(); len(unread) > 0 {
			holds = append(holds, hold.Hold{Reason: hold.DestinationDown, Detail: notes.Code(unread[0]) + " cannot be read, so the version is not known to be right for its users", Until: s.Now})
		}
		if c.Unpackable != nil {
			holds = append(holds, hold.Hold{Reason: hold.Unpackable, Detail: subject + " cannot be packaged (see the description)"})
		}
		if !c.Lint.IsZero() {
			holds = append(holds, hold.Hold{Reason: hold.LintFails, Detail: "lint fails (see the description)"})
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

func (c Chart) unread() []string {
	unread := slices.Clone(c.Plan.Unread())
	for _, d := range c.Destinations {
		if d.Down != "" {
			unread = append(unread, d.Name)
		}
	}
	return unread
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
