package plan

import (
	"cmp"
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// Move is a value before and after.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Inputs is what is read only for a release that is due.
type Inputs struct {
	// Floor is the highest version that the chart has had or that is published, or zero if that is the present one.
	Floor bump.Version
	// Baselines holds what users upgrade from, lowest first. With none, that is the branch's last version.
	Baselines []Baseline
	// NoBaseline says, as a clause, why no published version is among them.
	NoBaseline string
	// Unread names the destinations that could not say what they have.
	Unread []string
	// Held holds the versions since the baseline that wait for a person.
	Held []bump.Version
	// Yanked holds those that were yanked.
	Yanked []bump.Version
	// NotInApp holds the chart's changes that the app's release does not contain.
	NotInApp []bump.Change
	// Given is evidence that a person supplied.
	Given []bump.Evidence
	// Digests holds those of Selection.Digests, by image.
	Digests   map[string]string
	Copies    []Copy
	Generated Generated
	Lock      Lock
	// Changelog is zero unless the chart keeps one. KeepChangelog is set if a person has worded the coming section.
	Changelog     File
	KeepChangelog bool
}

// Plan is a chart's next release. If its level is none it changes nothing. Nothing alters a plan once it is returned.
type Plan struct {
	Chart      string          `json:"chart"`
	Level      bump.Level      `json:"level"`
	Version    Move            `json:"version"`
	AppVersion Move            `json:"appVersion"`
	Evidence   []bump.Evidence `json:"evidence"`
	// Caution is what people should know of the version that the numbering gave.
	Caution string `json:"caution,omitempty"`
	// Basis says what the evidence is counted from, unless that is the branch's version and is published.
	Basis string `json:"basis,omitempty"`

	Selection Selection `json:"-"`
	// Floor is the version that the next one must be above.
	Floor bump.Version `json:"-"`
	// Needs is the lowest version that gives the level, or a patch. The chart's files may name a higher one already.
	Needs bump.Version `json:"-"`
	// Weight is the level of the evidence, whatever was chosen over it.
	Weight bump.Level `json:"-"`
	// Override is the latest that a person made, with what they saw. It no longer counts if it has Lapsed.
	Override *bump.Override `json:"-"`
	Lapsed   bool           `json:"-"`
	Analysis Analysis       `json:"-"`
	// Guide is the upgrade guide as a proposal shows it.
	Guide notes.Guide `json:"-"`
	// Holds says why the version must not be released as it stands.
	Holds []hold.Hold `json:"-"`

	inputs Inputs
	pins   []pin
	// found holds each baseline's evidence as it was found, and since as it counts. own is its level without the app's.
	found [][]item
	since [][]bump.Evidence
	own   bump.Level
	// published is the guide that goes into the chart, beside the entries that people wrote.
	published *notes.Guide
	entries   []notes.Item
}

// Moves reports whether there is a release.
func (p Plan) Moves() bool { return p.Level != bump.None }

// Next returns the version to release.
func (p Plan) Next() bump.Version {
	next, _ := bump.ParseVersion(p.Version.To)
	return next
}

// From returns the lowest version that users upgrade from.
func (p Plan) From() bump.Version {
	if from := p.baseline().Version; !from.IsZero() {
		return from
	}
	return p.Floor
}

func (p Plan) baseline() Baseline {
	if len(p.inputs.Baselines) == 0 {
		return Baseline{}
	}
	return p.inputs.Baselines[0]
}

// Changes returns what has changed the chart since From.
func (p Plan) Changes() []bump.Change { return p.baseline().Changes }

// Unread names the destinations whose versions the plan does not know.
func (p Plan) Unread() []string { return p.inputs.Unread }

// Draft weighs what is new, and gives the release a provisional version. For a selection that is not due, only the given evidence counts.
func Draft(s Selection, in Inputs) Plan {
	if len(in.Baselines) == 0 {
		in.Baselines = []Baseline{s.Implicit()}
	}
	p := Plan{Chart: s.Chart.Name, Selection: s, Floor: s.Chart.Version, inputs: in, pins: s.Chart.pins}
	if !in.Floor.IsZero() {
		p.Floor = in.Floor.StyledLike(s.Chart.Version)
	}
	for _, b := range in.Baselines {
		var found []item
		if s.Due {
			found = s.evidence(b, in.Lock)
		}
		p.found = append(p.found, append(found, items(false, in.Given...)...))
	}
	if s.Due {
		p.pins, p.Basis = s.pins(), p.basis()
	}
	p = p.weighed(nil)
	return p.numbered(p.Weight, false)
}

// isBehind reports whether users upgrade from another version than the branch's last.
func (p Plan) isBehind() bool {
	b, past := p.baseline(), p.Selection.History
	return !b.Version.IsZero() && len(past) > 0 && b.Version.String() != past[0].Version.String()
}

func (p Plan) basis() string {
	b := p.baseline()
	switch {
	case p.inputs.NoBaseline != "" && !b.Version.IsZero():
		return fmt.Sprintf("This counts from %s in the branch's history, since %s.", b.Version, p.inputs.NoBaseline)
	case b.Published && p.isBehind():
		return fmt.Sprintf("This counts from %s, which users upgrade from, and not from the branch's %s.", b.Version, p.Selection.History[0].Version)
	}
	return ""
}

// IsStable reports whether the next version will be no candidate.
func (s Selection) IsStable(floor bump.Version) bool {
	return !s.Numbering.Next(cmp.Or(floor, s.Chart.Version), s.step(bump.Patch)).IsCandidate()
}

func (s Selection) step(level bump.Level) bump.Step {
	step := bump.Step{Level: max(level, bump.Patch), App: s.App.Current, Preview: s.App.Preview}
	if target, moves := s.App.Target(); moves {
		step.App = target.Version
		if !s.App.Current.IsZero() {
			step.App = step.App.StyledLike(s.App.Current)
		}
	}
	return step
}

// numbered returns the plan with the versions that a level gives. chosen is set if a person chose it.
func (p Plan) numbered(level bump.Level, chosen bool) Plan {
	s := p.Selection
	step := s.step(level)
	step.Own, step.Chosen = p.own, chosen
	if !chosen {
		step = p.least(step)
	}
	p.Level, p.Needs, p.Caution = level, s.Numbering.Next(p.Floor, step), ""
	app := cmp.Or(s.Chart.AppVersion, s.App.Current.String())
	p.Version, p.AppVersion = Move{s.Chart.Version.String(), s.Chart.Version.String()}, Move{app, app}
	if level == bump.None {
		return p
	}
	b := p.baseline()
	if p.isBehind() && b.Published {
		p.Version.From = b.Version.String()
	}
	// In a work tree, a move that is not committed yet is not made again.
	if from := s.Spans(b.Chart)[0].From; from.CompareTags(s.App.Current) != 0 && (s.Pending == nil || p.isBehind()) {
		p.AppVersion.From = from.StyledLike(s.App.Current).String()
	}
	if s.App.Moves() {
		p.AppVersion.To = step.App.String()
	}
	// A version that was raised and not yet committed stays, if it is enough.
	if !s.Chart.Version.Above(p.Needs) {
		p.Version.To, p.Caution = p.Needs.String(), s.Numbering.Caution(p.Floor, p.Needs, step)
	}
	return p
}

// least lowers a step for as long as it still shows every baseline its level: after a yanked 2.0.0, a break since 1.2.0 needs only 2.0.1.
func (p Plan) least(step bump.Step) bump.Step {
	if from := p.baseline().Version; from.IsZero() || !p.Floor.Above(from) {
		return step
	}
	for level := bump.Patch; level < step.Level; level++ {
		smaller := step
		smaller.Level, smaller.Own = level, min(step.Own, level)
		if !p.understates(p.Selection.Numbering.Next(p.Floor, smaller)) {
			return smaller
		}
	}
	return step
}
