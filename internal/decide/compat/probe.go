package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

const (
	// marker is a text that no chart holds, and that is valid as a name.
	marker    = "chartwrightprobe"
	markerKey = "chartwrightkey"
)

// probe is an experiment on one value: what does each chart do when it is set?
type probe struct{ old, next reaction }

// reaction is what one chart did. The zero reaction is no evidence either way.
type reaction struct {
	refusal *Refusal
	changed bool
	// landings are the places in the output where the marker appears.
	landings []string
}

func (c *comparison) probe(at usage.Path, value any) (p probe, ran bool) {
	if slices.Contains(at, usage.Each) {
		return p, false
	}
	c.probes++
	if c.probes > c.budget.probes {
		c.skip("More values changed than could be tried one by one; the rest were judged from the templates' text alone.")
		return p, false
	}
	if !c.old.render(c.full).ok() || !c.next.render(c.full).ok() {
		return p, false
	}
	together(func() { p.old = c.old.react(c.full, at, value) }, func() { p.next = c.next.react(c.full, at, value) })
	return p, true
}

func (s *side) react(values Values, at usage.Path, value any) reaction {
	run := Run{Only: s.reach(at)}
	if !s.usage.Values.Reads(at) || !s.renderAs(values, run).ok() {
		run.Only = nil
	}
	after := s.renderAs(with(values, at, value), run)
	if !after.ok() {
		return reaction{refusal: after.refusal}
	}
	r := reaction{changed: after.differs(s.renderAs(values, run))}
	for _, resource := range after.resources {
		if resource.id.kind != crdKind {
			r.landings = landings(r.landings, "", resource.body)
		}
	}
	slices.Sort(r.landings)
	r.landings = slices.Compact(r.landings)
	return r
}

// landings names a place by its nearest key and its line alone, so that moving a block does not count.
func landings(found []string, key string, node any) []string {
	for name, child := range table(node) {
		found = landings(found, name, child)
	}
	for _, item := range items(node) {
		found = landings(found, key+"[]", item)
	}
	if content, ok := node.(string); ok && strings.Contains(content, marker) {
		for line := range strings.Lines(content) {
			if strings.Contains(line, marker) {
				found = append(found, key+" "+strings.Trim(line, " \t\r\n\"'"))
			}
		}
	}
	return found
}

// shapeAt returns the shape of a value's default or, without one, the shape that the templates expect.
func (s *side) shapeAt(at usage.Path) shape {
	return s.shapeIn(at, s.usage.Values.At(at))
}

func expectedShape(node *usage.Node) shape {
	switch {
	case node.Has(usage.KindChecked):
		return noShape
	case node.HasFields() || node.Has(usage.Keyed):
		return mapShape
	case node.Has(usage.Ranged | usage.Listed):
		return listShape
	case node.Has(usage.Printed) && !node.Has(usage.Dumped):
		return scalarShape
	default:
		return noShape
	}
}

// sample builds a value of a shape, with every field that the nodes name and the word in each.
// Where several nodes are given, the first that says anything about a part decides its shape.
func sample(kind shape, word string, nodes ...*usage.Node) any {
	below := func(key string, fallback any) any {
		var children []*usage.Node
		childKind := noShape
		for _, node := range nodes {
			children = append(children, node.Child(key))
			if childKind == noShape {
				childKind = expectedShape(node.Child(key))
			}
		}
		if childKind == noShape {
			return fallback
		}
		return sample(childKind, word, children...)
	}
	switch kind {
	case listShape:
		return []any{below(usage.Each, Values{"name": word})}
	case mapShape:
		out := Values{}
		for _, node := range nodes {
			if node == nil {
				continue
			}
			for key, child := range node.Children {
				switch {
				case key == usage.Each:
					out[markerKey] = below(key, word)
				case child.Has(usage.Dumped):
					out[key] = below(key, Values{markerKey: word})
				case child.Has(usage.Tested) && len(child.Compared) == 0:
					out[key] = below(key, true)
				default:
					out[key] = below(key, word)
				}
			}
			if !node.Has(usage.Whole) {
				break // it reads nothing that it does not name
			}
		}
		if len(out) == 0 {
			out[markerKey] = word
		}
		return out
	default:
		return word
	}
}

// altered returns a value like the one at a path, but different in every part.
func (s *side) altered(values Values, at usage.Path) any {
	node := s.usage.Values.At(at)
	switch value := s.effective(values, at).(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case map[string]any:
		out := Values{}
		for _, key := range keysOf(value, table(dig(s.Defaults, at...))) {
			// Turning a feature off would hide what its other values do.
			if child := at.Child(key); s.effective(values, child) == true && featureSwitch.MatchString(key) && node != nil && len(node.Children) > 1 {
				out[key] = true
			} else if s.usage.Values.At(child) != nil {
				out[key] = s.altered(values, child)
			}
		}
		if len(out) > 0 {
			return out
		}
	case string:
		for _, choice := range append(texts(s.schemaAt(at)["enum"]), comparedWith(node)...) {
			if choice != value && choice != "" {
				return choice
			}
		}
	}
	return sample(s.shapeAt(at), marker, node)
}

func comparedWith(node *usage.Node) []string {
	if node == nil {
		return nil
	}
	return node.Compared
}
