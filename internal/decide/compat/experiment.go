package compat

import (
	"slices"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// maxAttempts bounds the search for a way to make one value count.
const maxAttempts = 8

// setting is a value for one key, with the other values that it needs to count.
type setting struct {
	at      usage.Path
	value   any
	context Values
}

func (t setting) values() Values { return with(t.context, t.at, t.value) }

// without returns the values that a setting is compared with. For a switch, that is the other position, whatever the default.
func (t setting) without() Values {
	if on, isSwitch := t.value.(bool); isSwitch {
		return with(t.context, t.at, !on)
	}
	return t.context
}

// reading is what a chart does with a knob. If it does nothing, this is the first attempt.
type reading struct {
	knob
	setting
	effect
}

func (r reading) trace() trace { return traceOf(r.effect, r.value) }

// glance is the run of an experiment on a value.
func (s *side) glance(at usage.Path) Run { return Run{Experiment: true, Only: s.reach(at)} }

// test renders only the templates that a value can reach.
func (s *side) test(t setting) effect {
	run := s.glance(t.at)
	before := s.renderAs(t.without(), run)
	if !before.ok() && before.refusal.Crashed { // it may rest on what another template does to the values
		run.Only = nil
		before = s.renderAs(t.without(), run)
	}
	if !before.ok() {
		return effectOf(before, nil)
	}
	return effectOf(before, s.renderOnce(t.values(), run))
}

// confirm repeats a test with every template.
func (s *side) confirm(t setting) effect {
	run := Run{Experiment: true}
	return effectOf(s.renderAs(t.without(), run), s.renderAs(t.values(), run))
}

// testSatisfied is test, after filling in what the chart requires beside the value.
func (s *side) testSatisfied(t setting) (setting, effect) {
	e := s.test(t)
	if !e.refusal.deliberate() {
		return t, e
	}
	refused := t.values()
	if e.void {
		refused = t.without()
	}
	filled, demands := s.satisfy(refused, s.glance(t.at))
	for _, d := range demands {
		if !d.at.Within(t.at) && !t.at.Within(d.at) {
			t.context = with(t.context, d.at, dig(filled, d.at...))
		}
	}
	if len(demands) > 0 {
		e = s.test(t)
	}
	return t, e
}

// contexts returns the values under which a knob may count, the plainest first.
func (s *side) contexts(k knob, at usage.Path, base, full Values) (all []Values) {
	add := func(values Values) {
		if !slices.ContainsFunc(all, func(other Values) bool { return equal(other, values) }) {
			all = append(all, values)
		}
	}
	base = overlay(s.siblings(k, at, false), base)
	for _, needs := range k.node.Needs {
		add(s.opened(base, needs, k, at))
	}
	if len(k.node.Needs) > 0 {
		add(s.opened(overlay(base, full), k.node.Needs[0], k, at))
		add(overlay(s.siblings(k, at, true), all[0]))
	}
	return all
}

// siblings fills in the other fields of an optional map, without which one may be of no use: those that are looked up, or all.
func (s *side) siblings(k knob, at usage.Path, all bool) (values Values) {
	parent, pattern := at[:len(at)-1], k.pattern[:len(at)-1]
	if len(parent) == 0 || !blank(dig(s.Defaults, parent...)) {
		return nil
	}
	for key, node := range s.usage.Values.At(pattern).Children {
		if key != at.Last() && key != usage.Each && (len(node.KeyOf) > 0 || all && node.Has(usage.Whole) && !node.HasFields()) {
			values = with(values, parent.Child(key), s.opening(parent.Child(key), pattern.Child(key), node))
		}
	}
	return values
}

// turn looks for a setting of a knob that changes what is rendered.
func (s *side) turn(k knob, base, full Values) reading {
	first, attempts := reading{knob: k}, 0
	for _, at := range s.likeliest(k) {
		for _, context := range s.contexts(k, at, base, full) {
			for _, value := range s.testValues(k, at) {
				r := reading{knob: k}
				if r.setting, r.effect = s.testSatisfied(setting{at, value, context}); r.changes() {
					return r
				}
				if attempts++; first.at == nil || first.refusal != nil && r.refusal == nil {
					first = r
				}
				if attempts == maxAttempts {
					return first
				}
				if r.void || r.refusal == nil && (shapeOf(value) != scalarShape || k.node.Has(usage.Whole)) {
					break // another value would do no more
				}
			}
		}
	}
	return first
}

// likeliest orders a knob's places: those whose map has the key already, or has the most keys, come first.
func (s *side) likeliest(k knob) []usage.Path {
	weight := func(at usage.Path) (n int) {
		for i := range at {
			if s.hasDefault(at[:i+1]) {
				n += 100 + len(table(dig(s.Defaults, at[:i+1]...)))
			}
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(k.places), func(a, b usage.Path) int { return weight(b) - weight(a) })
}

// turnAll takes the knobs within the budget, and says so if there are more.
func (c *comparison) turnAll(s *side, knobs []knob) []reading {
	if len(knobs) > c.budget.knobs {
		c.skip("Only %d of %d values that the templates read differently were tried.", c.budget.knobs, len(knobs))
		knobs = knobs[:c.budget.knobs]
	}
	base := c.base
	if base == nil { // no values render in both charts
		base = s.plainValues()
	}
	return inParallel(knobs, func(k knob) reading { return s.turn(k, base, c.full) })
}

// plainValues returns the plainest values with which one chart renders.
func (s *side) plainValues() Values {
	values, _ := s.satisfy(nil, Run{})
	for _, name := range keysOf(s.CIValues) {
		if !s.render(values).ok() {
			values = s.CIValues[name]
		}
	}
	return values
}

// works reports whether a user could have installed a setting: the schema takes it, and it makes no object invalid.
// A made-up text is excused where it stands, since a real one would have been spelt right.
func (c *comparison) works(s *side, t setting) bool {
	after := s.render(t.values())
	if !after.ok() {
		return after.refusal.Spelling || len(after.refusal.Value) > 0 && !after.refusal.Value.Within(t.at) && !t.at.Within(after.refusal.Value)
	}
	return true
}
