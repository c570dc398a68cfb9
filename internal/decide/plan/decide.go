package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
)

// Analysis is what was learnt by rendering the drafted chart.
type Analysis struct {
	// Reports holds the upgrade analysis. A change that lacks what its base has gained since needs two.
	Reports []compat.Report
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
	for _, report := range a.Reports {
		gaps = append(gaps, report.NotChecked...)
	}
	for _, reason := range a.Unanalysed {
		gaps = append(gaps, "The upgrade could not be analysed at all: "+reason.Error())
	}
	return gaps
}

// evidence lists a silenced finding too, with no level.
func (a Analysis) evidence(req Request) (evidence []bump.Evidence) {
	for _, embedded := range a.Embedded {
		for _, change := range embedded.Changes {
			evidence = append(evidence, req.Labels.ChartEvidence(change))
		}
	}
	for _, report := range a.Reports {
		report = report.Without(req.Silences)
		for _, f := range report.Findings {
			evidence = append(evidence, bump.Evidence{Source: bump.SourceAnalysis, Level: f.Level, Detail: fmt.Sprintf("%s: %s (%s)", f.Subject, f.Detail, f.Rule)})
		}
		for _, s := range report.Silenced {
			evidence = append(evidence, bump.Evidence{Source: bump.SourceAnalysis, Detail: fmt.Sprintf("%s: %s is silenced: %s", s.Subject, s.Rule, s.Reason)})
		}
	}
	return evidence
}

// Decide finishes a draft. The latest override stands over the evidence, unless higher evidence has arrived since it was made.
func Decide(draft Plan, analysis Analysis, overrides []bump.Override) Plan {
	p := draft
	p.Analysis, p.Evidence = analysis, with(p.Evidence, analysis.evidence(p.Selection.Request)...)
	p = p.weighed()
	p = p.numbered(p.Weight, false)
	p.Notes, p.published = p.notes(!p.Selection.App.Secret), new(p.notes(!p.Selection.App.Unpublishable))
	if o, ok := bump.Latest(slices.DeleteFunc(slices.Clone(overrides), func(o bump.Override) bool { return !o.Rises(p.Floor) })); ok {
		o.Seen = cmp.Or(o.Seen, p.Weight)
		p.Override, p.Lapsed = &o, o.Lapsed(p.Floor, o.Seen, p.Weight)
	}
	if p.isChosen() {
		p = p.overridden(*p.Override)
	}
	if p.Moves() {
		p.Holds = p.holds()
	}
	return p
}

func (p Plan) isChosen() bool { return p.Override != nil && !p.Lapsed }

func (p Plan) overridden(o bump.Override) Plan {
	p.Evidence = append([]bump.Evidence{o.Evidence(p.Floor, p.Weight)}, p.Evidence...)
	p = p.numbered(o.LevelFrom(p.Floor), true)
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
	case s.Numbering.OnChannel(next) && p.Floor.IsPrerelease() && !p.Floor.IsCandidate() && !p.isChosen():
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
	if numbering.Line != nil && !p.isChosen() && p.Level >= bump.Breaking && bump.Understates(p.Floor, version, p.Level) {
		return hold.Hold{Reason: hold.NoRoom, Detail: fmt.Sprintf("a %s change has no room in the line %s; take it back, or choose a lower level", p.Level, numbering.Line)}
	}
	return hold.Hold{}
}

// Warnings returns what people should know, though it holds nothing.
func (p Plan) Warnings() (warnings []string) {
	for _, image := range p.Analysis.OldImages {
		warnings = append(warnings, fmt.Sprintf("The chart still runs %s, by its old tag or digest. If that should move too, add a pin for it in %s.", image, config.Path))
	}
	for _, embedded := range p.Analysis.Embedded {
		warnings = append(warnings, fmt.Sprintf("This packages changes to %s that are not released. Release or revert those first, if they should not ship.", embedded.Chart))
	}
	return warnings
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
