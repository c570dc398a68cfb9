package plan

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// Analysis is what was learnt by rendering the drafted chart.
type Analysis struct {
	// Reports holds the upgrade analysis from each baseline, by its position. A change that lacks what its base has gained since needs two for each.
	Reports map[int][]compat.Report
	// Landed holds the findings that the release branch has without the change under a check.
	Landed []compat.Finding
	// Unanalysed says why the upgrade could not be analysed, if it could not.
	Unanalysed []error
	// Embedded holds the charts whose unreleased changes this one would package.
	Embedded []Embedded
	// OldImages holds the images that stay at a version which the release leaves.
	OldImages []string
	// MissingImages says of each awaited image why it cannot be pulled yet.
	MissingImages []string
}

// Embedded is a followed chart that is not released, but is packaged from its directory all the same.
type Embedded struct {
	Chart   string
	Changes []bump.Change
}

// NotChecked returns what the analysis left out.
func (a Analysis) NotChecked() (gaps []string) {
	for _, report := range a.Reports[0] {
		gaps = append(gaps, report.NotChecked...)
	}
	for _, reason := range a.Unanalysed {
		gaps = append(gaps, "The upgrade could not be analysed at all: "+reason.Error())
	}
	return gaps
}

// evidence lists a silenced finding too, with no level.
func (a Analysis) evidence(req Request, baseline int) (evidence []bump.Evidence) {
	for _, embedded := range a.Embedded {
		changes, _ := bump.Standing(embedded.Changes)
		for _, change := range changes {
			evidence = append(evidence, req.Labels.ChartEvidence(change))
		}
	}
	for _, report := range a.Reports[baseline] {
		report = report.Without(req.Silences)
		for _, f := range report.Findings {
			detail := fmt.Sprintf("%s: %s (%s)", f.Subject, f.Detail, f.Rule)
			e := bump.Evidence{Source: bump.SourceAnalysis, Level: f.Level, Detail: detail, Subject: withoutNumbers(detail), Rule: string(f.Rule), About: f.Subject}
			e.Waiting = slices.ContainsFunc(a.Landed, func(other compat.Finding) bool { return other.Rule == f.Rule && other.Subject == f.Subject })
			if f.Rule != compat.DefaultChanged || !req.isPinned(f.Subject) {
				evidence = append(evidence, e)
			}
		}
		for _, s := range report.Silenced {
			evidence = append(evidence, bump.Evidence{Source: bump.SourceAnalysis, Detail: fmt.Sprintf("%s: %s is silenced: %s", s.Subject, s.Rule, s.Reason)})
		}
	}
	return evidence
}

var dottedNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// withoutNumbers keeps a finding the same while the versions that it quotes move on.
func withoutNumbers(detail string) string { return dottedNumber.ReplaceAllString(detail, "") }

// Decide finishes a draft. The latest override stands over the evidence that its author saw, and lapses if other evidence asks for more.
func Decide(draft Plan, analysis Analysis, overrides []bump.Override, dismissals ...bump.Dismissal) Plan {
	p := draft
	p.Analysis, p.found = analysis, slices.Clone(p.found)
	for i, found := range p.found {
		p.found[i] = slices.Concat(found, items(false, analysis.evidence(p.Selection.Request, i)...))
	}
	p = p.weighed(dismissals)
	p = p.numbered(p.Weight, false)
	if o, ok := bump.Latest(slices.DeleteFunc(slices.Clone(overrides), func(o bump.Override) bool { return !o.Rises(p.Floor) })); ok {
		o = p.seenBy(o)
		p.Override, p.Lapsed = &o, o.Lapsed(p.From(), p.Evidence)
	}
	if p.IsChosen() {
		p = p.overridden(*p.Override)
	}
	if p.Moves() {
		p.Holds, p.entries = p.holds(), p.section().Own()
		p.Guide, p.published = p.guide(!p.Selection.App.Secret).With(p.entries), new(p.guide(!p.Selection.App.Unpublishable))
	}
	return p
}

// seenBy fills in what an override's author saw, where that was not recorded.
func (p Plan) seenBy(o bump.Override) bump.Override {
	if o.Seen == bump.None {
		o.Seen = p.Weight
	}
	if o.Items == nil {
		o.Items = bump.Items(slices.DeleteFunc(slices.Clone(p.Evidence), func(e bump.Evidence) bool {
			return !o.Covers(e) || o.Shown != "" && !notes.Shows(o.Shown, e)
		}))
	}
	return o
}

// IsChosen reports whether an override stands.
func (p Plan) IsChosen() bool { return p.Override != nil && !p.Lapsed }

func (p Plan) overridden(o bump.Override) Plan {
	p.Evidence = append([]bump.Evidence{o.Evidence(p.From(), p.Weight)}, p.Evidence...)
	level := o.LevelFrom(p.From())
	if !o.Version.IsZero() {
		level = max(level, bump.Patch)
	}
	p = p.numbered(level, true)
	if !o.Version.IsZero() {
		p.Needs = o.Version.StyledLike(p.Floor)
		p.Version.To, p.Caution = p.Needs.String(), ""
	}
	return p
}

func (p Plan) holds() (holds []hold.Hold) {
	s, next := p.Selection, p.Next()
	for _, missing := range p.Analysis.MissingImages {
		// No event tells of an image, so each resync asks again.
		holds = append(holds, hold.Hold{Reason: hold.ImageMissing, Detail: missing, Until: s.Now})
	}
	misfit := p.Misfit(next)
	switch {
	case !misfit.IsZero():
		return append(holds, misfit)
	case s.Numbering.OnChannel(next) && p.Floor.IsPrerelease() && !p.Floor.IsCandidate() && !p.IsChosen():
		detail := fmt.Sprintf("%s has no room for the suffix of %s, which would be lost; remove the channel, or choose a level to drop the suffix", next, p.Floor)
		return append(holds, hold.Hold{Reason: hold.SuffixLost, Detail: detail})
	}
	return holds
}

// Misfit returns the hold on releasing the plan under a version that does not fit the branch's line.
func (p Plan) Misfit(version bump.Version) hold.Hold {
	numbering := p.Selection.Numbering
	if err := numbering.Owns(version); err != nil {
		return hold.Hold{Reason: hold.WrongLine, Detail: err.Error()}
	}
	if numbering.Line != nil && !p.IsChosen() && p.Level >= bump.Breaking && bump.Understates(p.From(), version, p.Level) {
		return hold.Hold{Reason: hold.NoRoom, Detail: fmt.Sprintf("a %s change has no room in the line %s; take it back, or choose a lower level", p.Level, numbering.Line)}
	}
	return hold.Hold{}
}

// LookClosely makes a warning of each doubt.
func LookClosely(doubts ...string) (warnings []string) {
	for _, doubt := range doubts {
		warnings = append(warnings, "Look closely: "+doubt+".")
	}
	return warnings
}

// Warnings returns what people should know, though it holds nothing.
func (p Plan) Warnings() []string {
	warnings := LookClosely(p.Doubts()...)
	for _, image := range p.Analysis.OldImages {
		warnings = append(warnings, fmt.Sprintf("The chart still runs %s, by its old tag or digest. If that should move too, add a pin for it in %s.", image, config.Path))
	}
	for _, embedded := range p.Analysis.Embedded {
		warnings = append(warnings, fmt.Sprintf("This packages changes to %s that are not released. Release or revert those first, if they should not ship.", embedded.Chart))
	}
	if warning := p.inputs.Generated.Warning; warning != "" {
		warnings = append(warnings, warning)
	}
	return slices.Concat(warnings, p.undonePins(), p.StaleAnnotations())
}

// NotInRegistry says that an image is waited for.
func NotInRegistry(image string) string {
	return image + " is not in its registry yet; if it is not being built, correct its name"
}

// ImagePoll is the least pause between two questions to a registry.
const ImagePoll = 30 * time.Second

// StalePins returns the pins of the app's version that hold a lower one than the chart names, and that the plan leaves so.
func (p Plan) StalePins() (stale []config.Pin) {
	for _, pin := range p.pins {
		if (pin.to.IsZero() || !p.Moves()) && p.Selection.isStale(pin) {
			stale = append(stale, pin.Pin)
		}
	}
	return stale
}
