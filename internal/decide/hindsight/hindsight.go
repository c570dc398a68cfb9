// Package hindsight sets past releases beside what would have been proposed.
package hindsight

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Release is one past version of a chart.
type Release struct {
	Chart    string `json:"chart"`
	From     string `json:"from"`
	Released string `json:"released"`
	// Proposed is empty, and Level none, if the release could not be weighed.
	Proposed string     `json:"proposed"`
	Level    bump.Level `json:"level"`
	Verdict  Verdict    `json:"verdict"`
	Commit   forge.OID  `json:"commit"`
	Date     time.Time  `json:"date"`
	// Reasons holds the evidence that gives the level, and Unknown what could not be read.
	Reasons []string `json:"reasons"`
	Unknown []string `json:"unknown"`
}

// Verdict is how a released number stands to the proposed one.
type Verdict string

// The verdicts.
const (
	// BreakAsPatch and BreakAsMinor hide a break.
	BreakAsPatch Verdict = "break-as-patch"
	BreakAsMinor Verdict = "break-as-minor"
	// Smaller and Larger say how the released step compares.
	Smaller   Verdict = "smaller"
	Larger    Verdict = "larger"
	Same      Verdict = "same"
	Unweighed Verdict = "unknown"
)

// Verdicts holds them all, the gravest first.
var Verdicts = []Verdict{BreakAsPatch, BreakAsMinor, Smaller, Larger, Unweighed, Same}

// Heading words a verdict for a list of releases.
func (v Verdict) Heading() string {
	return map[Verdict]string{
		BreakAsPatch: "shipped a break as a patch", BreakAsMinor: "shipped a break as a minor step",
		Smaller: "took a smaller step than would have been proposed", Larger: "took a larger step than would have been proposed",
		Same: "took the step that would have been proposed", Unweighed: "could not be weighed",
	}[v]
}

// Beside completes a release from its plan, which is zero if it followed no version, or from the error that it gave.
func (r Release) Beside(p plan.Plan, released bump.Version, err error) Release {
	r.Verdict, r.Reasons, r.Unknown = Unweighed, []string{}, []string{}
	switch {
	case err != nil:
		r.Unknown = append(r.Unknown, err.Error())
		return r
	case p.Chart == "":
		r.Unknown = append(r.Unknown, "the branch has no lower version that users could have upgraded from")
		return r
	}
	from := p.From()
	r.From, r.Proposed, r.Level = from.String(), p.Needs.String(), max(p.Weight, bump.Patch)
	for _, e := range p.Evidence {
		if e.Level == p.Weight {
			r.Reasons = append(r.Reasons, e.Detail)
		}
	}
	for _, reason := range p.Analysis.Unanalysed {
		r.Unknown = append(r.Unknown, "the upgrade could not be analysed: "+reason.Error())
	}
	taken, needed := from.Core().Step(released.Core()), from.Core().Step(p.Needs.Core())
	switch hides := len(p.Hidden(released)) > 0; {
	case hides && taken <= bump.Patch:
		r.Verdict = BreakAsPatch
	case hides:
		r.Verdict = BreakAsMinor
	case taken < needed:
		r.Verdict = Smaller
	case taken > needed:
		r.Verdict = Larger
	default:
		r.Verdict = Same
	}
	return r
}

// Sort puts the gravest first, and keeps the order within a verdict.
func Sort(releases []Release) {
	slices.SortStableFunc(releases, func(a, b Release) int { return slices.Index(Verdicts, a.Verdict) - slices.Index(Verdicts, b.Verdict) })
}

// Of returns those that have a verdict.
func Of(releases []Release, v Verdict) []Release {
	return slices.DeleteFunc(slices.Clone(releases), func(r Release) bool { return r.Verdict != v })
}

// Summary counts the verdicts, in a sentence or two.
func Summary(releases []Release) string {
	var counts []string
	for _, v := range Verdicts {
		if n := len(Of(releases, v)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", v.Heading()))
		}
	}
	if len(releases) == 0 {
		return "No release was found after a chart's first."
	}
	summary := fmt.Sprintf("Of %s, %s.", text.Count(len(releases), "release", "releases"), text.List(counts, len(Verdicts)))
	if n := len(slices.DeleteFunc(slices.Clone(releases), func(r Release) bool { return r.Verdict == Unweighed || len(r.Unknown) == 0 })); n > 0 {
		summary += fmt.Sprintf(" In %d the charts could not be compared, so a break there would not be seen.", n)
	}
	return summary
}

// String names the release with both numbers.
func (r Release) String() string {
	switch r.Verdict {
	case Unweighed:
		return r.Chart + " " + r.Released
	case Same:
		return fmt.Sprintf("%s %s -> %s (%s)", r.Chart, r.From, r.Released, r.Level)
	default:
		return fmt.Sprintf("%s %s -> %s, would have been %s (%s)", r.Chart, r.From, r.Released, r.Proposed, r.Level)
	}
}
