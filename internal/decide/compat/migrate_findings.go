package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// weigh applies the rules again, to what the old chart renders with the file and the new one with the migrated file.
func (m *migration) weigh(in Input, general Report) {
	m.ledger, m.firstSeen, m.explained = ledger{notChecked: in.NotChecked}, map[origin]string{}, map[string]bool{}
	checkMetadata(&m.ledger, in.Old, in.New)
	t := trial{scenario: scenario{name: byDefault}}
	t.values, t.demanded = m.next.satisfy(m.settled(), Run{})
	t.old, t.next = m.old.render(m.original), m.next.render(t.values)
	switch {
	case in.Old.Library || in.New.Library:
		m.skip("A library chart renders nothing by itself.")
	case t.old.ok():
	case len(m.units) == 0 && t.next.ok():
		m.skip("The old chart does not render with this file, which may be migrated already, so rendered resources were not compared.")
	default:
		m.skip("The old chart does not render with this file (%s), so rendered resources were not compared.", t.old.refusal)
	}
	for _, d := range t.demanded {
		m.add(ValueRequired, d.at.String(), "The chart does not render unless this value is set (%s). Set it before upgrading.", d.refusal)
	}
	if !t.next.ok() {
		m.add(ValuesRejected, t.next.refusal.Place, "The new chart does not render with this file (%s). Change what it refuses.", t.next.refusal)
	}
	m.base = nil // no optional feature is this user's business
	m.checkResources([]trial{t})
	m.checkCRDs([]trial{t})
	m.checkObjects([]trial{t})
	if t.ok() {
		m.result.Differences = manifestDiff(t.old, t.next)
	}
	for _, f := range general.Findings {
		if m.touches(f, t) {
			m.add(f.Rule, f.Subject, "%s", f.Detail)
		}
	}
	own := m.report()
	m.result.NotChecked = own.NotChecked
	m.result.Findings = slices.DeleteFunc(own.Findings, func(f Finding) bool { return f.Rule == CRDExtended || f.Rule == CRDReworded })
	m.result.Affected = len(m.result.Manual) > 0 ||
		slices.ContainsFunc(m.units, func(u unit) bool { found, _ := moveOf(m.moves, u.at); return u.to != nil && !found.deprecated }) ||
		slices.ContainsFunc(m.result.Findings, func(f Finding) bool { return f.Level >= bump.Breaking || f.Rule == CRDFilesChanged })
}

// touches reports whether a finding that no render of this file repeats is about it, or about everyone.
func (m *migration) touches(f Finding, t trial) bool {
	sets := func(subject string) (found bool) {
		leaves(nil, overlay(m.original, t.values), func(at usage.Path, _ any) {
			for i := range at {
				found = found || m.old.patternOf(at[:i+1]).String() == subject || at[:i+1].String() == subject
			}
		})
		return found
	}
	switch f.Rule {
	case ReuseValuesFails, SubchartFails:
		return true
	case ValueRemoved, ValueReshaped, ValuesRejected, SchemaNarrowed:
		return slices.ContainsFunc(m.units, func(u unit) bool {
			return (u.why != "" || u.to != nil) && (isBelow(u.at.String(), f.Subject) || isBelow(m.old.patternOf(u.at).String(), f.Subject))
		})
	case ValueDeprecated, ValueRelocated, ValueTemplated, PrecedenceChanged:
		return sets(f.Subject)
	case SubchartMajor:
		dir := "charts/" + strings.ReplaceAll(f.Subject, ".", "/charts/") + "/"
		return slices.ContainsFunc(t.old.resources, func(r resource) bool { return strings.HasPrefix(r.file, dir) })
	case DefaultChanged:
		i := slices.IndexFunc(m.defaults, func(d defaultChange) bool { return d.at.String() == f.Subject })
		return i >= 0 && !sets(f.Subject) && t.next.ok() && t.next.differs(m.next.renderOnce(with(t.values, m.defaults[i].at, m.defaults[i].old), Run{}))
	default:
		return false
	}
}

func isBelow(key, other string) bool {
	rest, below := strings.CutPrefix(key, other)
	return below && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// patternOf puts usage.Each for each key of a path that the templates do not name.
func (s *side) patternOf(at usage.Path) (pattern usage.Path) {
	node := s.usage.Values
	for _, key := range at {
		if node.Child(usage.Each) != nil {
			key = usage.Each
		}
		node, pattern = node.Child(key), pattern.Child(key)
	}
	return pattern
}
