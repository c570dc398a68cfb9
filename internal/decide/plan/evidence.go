package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
)

// Baseline is a version that users upgrade from, with what has happened since.
type Baseline struct {
	// Version is zero for a chart that has no past, and Chart if its files cannot be read.
	Version bump.Version
	Chart   Chart
	// Published is unset if only the branch has it.
	Published bool
	// Changes holds what has changed the chart, oldest first.
	Changes []bump.Change
	// AppChanges holds the pull requests that went into the app's span, and Gaps says what could not be read.
	AppChanges []bump.Change
	Gaps       []string
	// Dependencies holds those that have moved since, if this is not the branch's last version.
	Dependencies []Dependency
}

// Implicit returns the baseline of a chart of which nothing is known but its last version on the branch.
func (s Selection) Implicit() Baseline { return Baseline{Chart: s.Last, Changes: s.Changes} }

// item is a piece of evidence. ofApp is set if the app's move accounts for it.
type item struct {
	bump.Evidence
	ofApp bool
}

func items(ofApp bool, evidence ...bump.Evidence) []item {
	all := make([]item, len(evidence))
	for i, e := range evidence {
		all[i] = item{e, ofApp}
	}
	return all
}

// evidence returns all that speaks for a release to those who have a baseline.
func (s Selection) evidence(b Baseline, lock Lock) []item {
	spans := s.Spans(b.Chart)
	all := items(true, s.appEvidence(spans[0], b)...)
	movesApp := len(all) > 0
	for _, span := range spans[1:] {
		all = append(all, items(false, span.evidence(nil, s.Labels)...)...)
	}
	for _, d := range s.Dependencies {
		all = append(all, item{Evidence: d.evidence(lock)})
	}
	for _, d := range b.Dependencies {
		all = append(all, item{Evidence: d.evidence(Lock{})})
	}
	changes := b.Changes
	if s.Pending != nil {
		changes = append(slices.Clip(changes), *s.Pending)
	}
	changes, reverted := bump.Standing(changes)
	for _, change := range changes {
		e := s.Labels.ChartEvidence(change)
		e.Waiting = s.Pending != nil && change.Name != s.Pending.Name
		// A change that has not landed may do no more than move the app.
		all = append(all, item{e, movesApp && e.Level <= bump.Patch && s.Pending != nil && change.Name == s.Pending.Name})
	}
	return append(all, items(false, reverted...)...)
}

func (s Selection) appEvidence(span Span, b Baseline) []bump.Evidence {
	evidence := span.evidence(b.AppChanges, s.Labels)
	if s.graduates() {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("%s is no longer a prerelease", s.App.CurrentTag)})
	}
	if target, moves := s.App.Target(); moves && !span.Rises() && !span.Falls() {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("the branch takes up %s, which users have already", target.Version)})
	}
	for _, i := range s.mendedPins() {
		pin := s.Chart.pins[i]
		evidence = append(evidence, bump.Evidence{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("pin %s was left at %s when the app moved to %s", pin, pin.version(s.App.Current), s.App.Current)})
	}
	for _, gap := range b.Gaps {
		evidence = append(evidence, bump.Evidence{Source: bump.SourceLabel, Detail: gap})
	}
	return evidence
}

// weighed returns the plan with its evidence as settings and dismissals leave it, the gravest first. The lowest baseline gives all of its
// evidence, and each other one what it adds above a patch.
func (p Plan) weighed(dismissals []bump.Dismissal) Plan {
	var all []item
	p.since = make([][]bump.Evidence, len(p.found))
	for i, found := range p.found {
		for _, it := range found {
			if it.Level == bump.Minor && p.Selection.FeaturesAsPatches {
				it.Level = bump.Patch
			}
			it.Evidence = it.Identified()
			if n := slices.IndexFunc(dismissals, func(d bump.Dismissal) bool { return d.Evidence == it.ID }); n >= 0 {
				it.Evidence = dismissals[n].Of(it.Evidence)
			}
			p.since[i] = append(p.since[i], it.Evidence)
			if i == 0 || len(all) == 0 || it.Level > bump.Patch && !slices.ContainsFunc(all, func(other item) bool { return other.ID == it.ID }) {
				all = append(all, it)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b item) int { return int(b.Level - a.Level) })
	// To upgrade as usual is advised only if it is all that there is to say.
	for i := range all {
		if len(all) > 1 && all[i].Rule == string(compat.ContentChanged) {
			all[i].Detail = strings.Replace(all[i].Detail, compat.AsUsual, "", 1)
		}
	}
	p.Evidence, p.own = []bump.Evidence{}, bump.None
	listed := map[[3]string]bool{}
	for _, it := range all {
		key := [3]string{string(it.Source), it.Detail, it.URL}
		if it.Source != bump.SourceDependency {
			key[0] += it.Level.String()
		}
		if listed[key] {
			continue
		}
		listed[key], p.Evidence = true, append(p.Evidence, it.Evidence)
		// That the analysis sees some change is no news when the app moves.
		if !it.ofApp && (it.Source != bump.SourceAnalysis || it.Level > bump.Patch) {
			p.own = max(p.own, it.Level)
		}
	}
	p.Weight = bump.Highest(p.Evidence)
	return p
}

// understates reports whether a version shows those who have some baseline less than their evidence asks.
func (p Plan) understates(version bump.Version) bool {
	for i, b := range p.inputs.Baselines {
		if level := bump.Highest(p.since[i]); level > bump.Patch && bump.Understates(b.Version, version, level) {
			return true
		}
	}
	return false
}

// Hidden returns the breaks that a version would not show to those who have some baseline. Under lockstep, the configuration has chosen that.
func (p Plan) Hidden(version bump.Version) (hidden []bump.Evidence) {
	for i, b := range p.inputs.Baselines {
		if p.Selection.Numbering.Scheme == bump.Lockstep || b.Version.IsZero() || !bump.Understates(b.Version, version, bump.Breaking) {
			continue
		}
		for _, e := range p.since[i] {
			if e.Level >= bump.Breaking && !slices.Contains(hidden, e) {
				hidden = append(hidden, e)
			}
		}
	}
	return hidden
}
