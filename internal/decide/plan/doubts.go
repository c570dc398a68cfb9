package plan

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Carried returns, each as a clause, what the release holds that a person has said no to, or has not yet said yes to.
func (p Plan) Carried() (carried []string) {
	s, b := p.Selection, p.baseline()
	for _, v := range p.inputs.Held {
		carried = append(carried, fmt.Sprintf("it holds what was merged as %s, which waits for a person", v))
	}
	for _, v := range p.inputs.Yanked {
		carried = append(carried, fmt.Sprintf("it follows %s, which was yanked, and may hold what was wrong with that", v))
	}
	changes, _ := bump.Standing(b.Changes)
	for _, closed := range s.Declined.Proposals {
		i := slices.IndexFunc(changes, func(c bump.Change) bool { return !c.At.After(closed.At) })
		switch {
		case closed.Stopped:
			carried = append(carried, fmt.Sprintf("someone held or objected to proposal %d, which was closed before they had withdrawn that", closed.Number))
		case i >= 0:
			carried = append(carried, fmt.Sprintf("it holds %s, which was declined in proposal %d", changes[i].Name, closed.Number))
		}
	}
	for _, span := range s.Spans(b.Chart) {
		low := lower(span.From, span.Current)
		for _, release := range span.between(low, span.To.Version) {
			// What the branch has left behind on its way up is among the refusals too.
			declined := func(r bump.Refusal) bool {
				return r.Covers(release) && (!r.Left || release.Version.CompareTags(span.Current) > 0)
			}
			if slices.ContainsFunc(span.Refusals, declined) {
				carried = append(carried, fmt.Sprintf("it holds %s of %s, which was declined", release.Version, span.name()))
				break
			}
		}
	}
	for _, d := range s.Dependencies {
		if slices.ContainsFunc(s.Declined.Others[ChartKey(d.Name)], func(r bump.Refusal) bool { return r.UpTo.Above(d.From) }) {
			carried = append(carried, fmt.Sprintf("it holds a version of %s that was declined", d.Name))
		}
	}
	takesNumber := func(r bump.Refusal) bool {
		return r.UpTo.Compare(p.Next()) == 0 && r.UpTo.Above(s.Spans(b.Chart)[0].To.Version)
	}
	if s.Numbering.Scheme == bump.Lockstep && slices.ContainsFunc(s.App.Refusals, takesNumber) {
		carried = append(carried, fmt.Sprintf("it takes the number of the app's %s, which was declined", p.Next()))
	}
	return carried
}

// Doubts returns, each as a clause, why a person should read the release whatever its level.
func (p Plan) Doubts() []string {
	doubts := p.Carried()
	for _, b := range p.inputs.Baselines {
		for _, span := range p.Selection.Spans(b.Chart) {
			if span.Falls() && !slices.Contains(doubts, span.fall().Detail) {
				doubts = append(doubts, span.fall().Detail)
			}
		}
	}
	if lacking := p.inputs.NotInApp; len(lacking) > 0 {
		target := p.Selection.App.Arriving()
		what := lacking[0].Name + " is"
		if len(lacking) > 1 {
			what = fmt.Sprintf("%s and %d more are", lacking[0].Name, len(lacking)-1)
		}
		doubts = append(doubts, fmt.Sprintf("%s not in %s, so the chart may need what that release of the app lacks; a release from another branch belongs on a maintenance line (see lines)", what, target.Tag))
	}
	return doubts
}

// Disagreement says, as a clause, that a change has left a pin at another version than appVersion. It is "" if it has not.
func (s Selection) Disagreement() string {
	pins := s.movedPins(s.Last)
	for _, i := range s.mendedPins() {
		pins = append(pins, s.Chart.pins[i])
	}
	if len(pins) == 0 {
		return ""
	}
	return fmt.Sprintf("pin %s holds %s, but appVersion is %s", pins[0], pins[0].version(s.App.Current), s.App.Current)
}
