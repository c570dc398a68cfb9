package plan

import (
	"cmp"
	"fmt"
	"slices"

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
	// Floor is the highest version that the chart has had, or zero if that is the present one.
	Floor bump.Version
	// AppChanges holds the pull requests that went into the app's selected releases, and AppGap says which could not be read.
	AppChanges []bump.Change
	AppGap     string
	// Given is evidence that a person supplied.
	Given []bump.Evidence
	// Digests holds those of Selection.Digests, by image.
	Digests map[string]string
	Copies  []Copy
	Lock    Lock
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
	// Notes is the release notes as a proposal shows them.
	Notes notes.Changes `json:"-"`
	// Holds says why the version must not be released as it stands.
	Holds []hold.Hold `json:"-"`

	inputs Inputs
	pins   []pin
	// ofApp is the part of Evidence that the app's move accounts for, and published the notes that go into the chart.
	ofApp     []bump.Evidence
	published *notes.Changes
}

// Moves reports whether there is a release.
func (p Plan) Moves() bool { return p.Level != bump.None }

// Next returns the version to release.
func (p Plan) Next() bump.Version {
	next, _ := bump.ParseVersion(p.Version.To)
	return next
}

// Draft weighs what is new, and gives the release a provisional version. For a selection that is not due, only the given evidence counts.
func Draft(s Selection, in Inputs) Plan {
	app := cmp.Or(s.Chart.AppVersion, s.App.Current.String())
	p := Plan{
		Chart: s.Chart.Name, Version: Move{From: s.Chart.Version.String()}, AppVersion: Move{From: app},
		Evidence: []bump.Evidence{}, Selection: s, Floor: s.Chart.Version, inputs: in, pins: s.Chart.pins,
	}
	if !in.Floor.IsZero() {
		p.Floor = in.Floor.StyledLike(s.Chart.Version)
	}
	if s.Due {
		p.pins = s.pins()
		p.Evidence, p.ofApp = s.evidence(in)
	}
	p.Evidence = append(p.Evidence, in.Given...)
	p = p.weighed()
	return p.numbered(p.Weight, false)
}

// evidence returns all that speaks for a release, and the part of it that the app's move accounts for.
func (s Selection) evidence(in Inputs) (all, ofApp []bump.Evidence) {
	ofApp = s.appEvidence(in)
	all = append([]bump.Evidence{}, ofApp...)
	for _, feed := range s.Upstreams {
		all = append(all, feed.evidence(!s.WaitsForApp())...)
	}
	for _, d := range s.Dependencies {
		all = with(all, d.evidence(in.Lock))
	}
	for _, change := range s.Changes {
		all = append(all, s.Labels.ChartEvidence(change))
	}
	if s.Pending != nil {
		e := s.Labels.ChartEvidence(*s.Pending)
		all = append(all, e)
		if len(ofApp) > 0 && e.Level <= bump.Patch {
			ofApp = append(ofApp, e) // it may do no more than move the app
		}
	}
	return all, ofApp
}

func (s Selection) appEvidence(in Inputs) []bump.Evidence {
	evidence := s.App.evidence(true)
	if s.graduates() {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("%s is no longer a prerelease", s.App.CurrentTag)})
	}
	for _, i := range s.mendedPins() {
		pin := s.Chart.pins[i]
		evidence = append(evidence, bump.Evidence{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("pin %s was left at %s when the app moved to %s", pin, pin.version(), s.App.Current)})
	}
	var quoted []bump.Evidence
	for _, release := range s.App.Selection.Range {
		if e, ok := bump.NotesEvidence(release); ok {
			quoted = append(quoted, e)
		}
	}
	for _, change := range in.AppChanges {
		if e, ok := s.Labels.AppEvidence(change); ok {
			quoted = append(quoted, e)
		}
	}
	for _, e := range quoted {
		if s.App.Secret {
			e.Detail, e.URL = "found in the app's private repository, which is not quoted here", ""
		}
		evidence = with(evidence, e)
	}
	if in.AppGap != "" {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceLabel, Detail: in.AppGap})
	}
	return evidence
}

// with adds the evidence that a list lacks, and leaves the list's own array alone.
func with(list []bump.Evidence, more ...bump.Evidence) []bump.Evidence {
	list = slices.Clip(list)
	for _, e := range more {
		if !slices.Contains(list, e) {
			list = append(list, e)
		}
	}
	return list
}

// weighed returns the plan with its evidence in order, the gravest first.
func (p Plan) weighed() Plan {
	p.Evidence = slices.Clone(p.Evidence)
	slices.SortStableFunc(p.Evidence, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	p.Weight = bump.Highest(p.Evidence)
	return p
}

// numbered returns the plan with the versions that a level gives. chosen is set if a person chose it.
func (p Plan) numbered(level bump.Level, chosen bool) Plan {
	s := p.Selection
	step := bump.Step{Level: max(level, bump.Patch), App: s.App.Current, Preview: s.App.Preview, Chosen: chosen}
	target, moves := s.App.Target()
	if moves {
		step.App = target.Version
		if !s.App.Current.IsZero() {
			step.App = step.App.StyledLike(s.App.Current)
		}
	}
	for _, e := range p.Evidence {
		// That the analysis sees some change is no news when the app moves.
		if !slices.Contains(p.ofApp, e) && (e.Source != bump.SourceAnalysis || e.Level > bump.Patch) {
			step.Own = max(step.Own, e.Level)
		}
	}
	p.Level, p.Needs = level, s.Numbering.Next(p.Floor, step)
	p.Version.To, p.AppVersion.To, p.Caution = p.Version.From, p.AppVersion.From, ""
	if level == bump.None {
		return p
	}
	if moves {
		p.AppVersion.To = step.App.String()
	}
	// A version that was raised and not yet committed stays, if it is enough.
	if !s.Chart.Version.Above(p.Needs) {
		p.Version.To, p.Caution = p.Needs.String(), s.Numbering.Caution(p.Floor, p.Needs, step)
	}
	return p
}
