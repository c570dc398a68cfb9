package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

const (
	maxDemands      = 10
	maxCandidates   = 3
	placeholderWord = "placeholder"
)

// demand is an empty value that a chart refuses to render without.
type demand struct {
	at      usage.Path
	refusal *Refusal
}

func demandedPaths(demands []demand) []string {
	var paths []string
	for _, d := range demands {
		paths = append(paths, d.at.String())
	}
	return paths
}

// satisfy fills in what the chart requires, so that the rest can still be compared.
// A value counts as required only if setting it ends the complaint.
func (s *side) satisfy(values Values, run Run) (Values, []demand) {
	var demands []demand
	for range maxDemands {
		refusal := s.renderAs(values, run).refusal
		if refusal == nil {
			break
		}
		candidates := s.suspects(refusal, values)
		i := slices.IndexFunc(candidates, func(at usage.Path) bool {
			after := s.renderAs(with(values, at, s.placeholder(at)), run).refusal
			return after == nil || after.Message != refusal.Message && !after.Crashed
		})
		if i < 0 {
			break
		}
		at := candidates[i]
		values, demands = with(values, at, s.placeholder(at)), append(demands, demand{at, refusal})
	}
	return values, demands
}

func (s *side) suspects(refusal *Refusal, values Values) []usage.Path {
	var all []usage.Path
	if refusal.Missing {
		all = append(all, refusal.Value)
	}
	for _, guard := range s.usage.Guards {
		if !refusal.Crashed && strings.HasPrefix(refusal.Message, guard.Message) {
			all = append(all, guard.Values...)
		}
	}
	var empty []usage.Path
	for _, at := range all {
		if len(at) == 0 || slices.Contains(at, usage.Each) || !blank(s.effective(values, at)) ||
			slices.ContainsFunc(empty, func(other usage.Path) bool { return slices.Equal(at, other) }) {
			continue
		}
		// The maps on the way to a value are no suspects, and nor is an item of a list.
		parent := shapeOf(s.effective(values, at[:len(at)-1]))
		if (refusal.Missing || !s.usage.Values.At(at).HasFields()) && parent != listShape && parent != scalarShape {
			empty = append(empty, at)
		}
	}
	return empty[:min(len(empty), maxCandidates)]
}

func (s *side) placeholder(at usage.Path) any {
	node, schema := s.usage.Values.At(at), s.schemaAt(at)
	choices := items(schema["enum"])
	if node != nil {
		for _, choice := range node.Compared {
			choices = append(slices.Clip(choices), choice)
		}
	}
	if i := slices.IndexFunc(choices, func(choice any) bool { return !blank(choice) }); i >= 0 {
		return choices[i]
	}
	kind := s.shapeAt(at)
	switch schema["type"] {
	case "integer", "number":
		return 1.0
	case "boolean":
		return true
	case "object":
		return Values{}
	case "array":
		kind = listShape
	}
	return sample(kind, placeholderWord, node)
}

// checkRefusals reports the values that the old chart rendered and the new one does not.
func (c *comparison) checkRefusals(trials []trial) {
	for _, t := range trials {
		if !t.old.ok() || t.foreign {
			continue
		}
		for _, d := range t.demanded {
			if c.excusedByLookup(t, d.refusal) {
				continue
			}
			// If the old chart printed it unguarded, whoever used the feature had to set it already.
			if node := c.old.usage.Values.At(d.at); t.invented && node.Has(usage.Whole) && !node.Has(usage.Tested) {
				continue
			}
			c.add(ValueRequired, d.at.String(), "%s", t.when("the chart no longer renders unless this value is set (%s). Set it before upgrading.", d.refusal))
		}
		refusal := t.next.refusal
		if refusal == nil || c.explained[refusal.Place] || t.combined && !c.refusedChoice(t) || c.excusedByLookup(t, refusal) || t.invented && c.madeInvalid(t, refusal.Place) {
			continue
		}
		if slices.ContainsFunc(c.reported, func(at usage.Path) bool { return strings.Contains(refusal.Message, ".Values."+at.String()) }) {
			continue
		}
		subject := refusal.Place
		if len(refusal.Value) > 0 {
			subject = refusal.Value.String()
		}
		if !c.isReported(refusal.Value) && !c.has(SchemaNarrowed, subject) && !c.has(ValueRequired, subject) {
			c.add(ValuesRejected, subject, "%s", t.when("the old chart rendered and the new one fails (%s). Render the new chart with your values, and change what it refuses.", refusal))
		}
	}
}

// refusedChoice reports whether a variant fails by itself, and not only beside the switches of other sections.
func (c *comparison) refusedChoice(t trial) bool {
	if t.choice == nil {
		return false
	}
	features, _ := c.old.switches(c.base)
	section := switchedOn(c.base, governing(features, t.choice))
	if !c.try(scenario{values: section}).ok() {
		section = c.base
	}
	alone := c.try(scenario{values: with(section, t.choice, dig(t.values, t.choice...))})
	return alone.old.ok() && !alone.next.ok()
}
