package compat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// checkValues goes by what the templates read, not by what values.yaml lists.
func (c *comparison) checkValues() {
	if c.next.usage.Broken {
		return // what a template that does not parse would read is unknown
	}
	c.checkBelow(nil)
}

func (c *comparison) checkBelow(parent usage.Path) {
	node := c.old.usage.Values.At(parent)
	for _, key := range keysBelow(node, dig(c.old.Defaults, parent...)) {
		at := parent.Child(key)
		switch {
		case !c.old.usage.Values.Reads(at), c.isReported(at):
		case key == usage.Each && (!node.Has(usage.Ranged) || !c.next.usage.Values.Reads(at)):
			// A computed key says nothing of which keys there are, and a lost loop is a matter of shape.
		case !c.checkRemoved(at) && !c.checkShape(at):
			c.checkBelow(at)
		}
	}
}

func keysBelow(node *usage.Node, defaults any) []string {
	keys := keysOf(table(defaults))
	if node != nil {
		keys = append(keys, keysOf(node.Children)...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *comparison) checkRemoved(at usage.Path) bool {
	reason := c.removal(at)
	if m, moved := moveOf(c.moves, at); reason == "" && moved && len(m.from) == len(at) && !m.deprecated && len(c.below(at)) > 1 && !m.to.Within(at) {
		reason = "The values in this map no longer work."
	}
	if reason == "" {
		return false
	}
	c.addValue(ValueRemoved, at, "%s %s", reason, c.remedy(at, removeIt))
	return true
}

const unread = "The templates no longer read this value, so setting it does nothing."

// removal says why a value no longer works, or nothing if it does.
func (c *comparison) removal(at usage.Path) string {
	before, after := c.old.usage.Values.At(at), c.next.usage.Values.At(at)
	experiment := func() (probe, bool) { return c.probe(at, c.old.altered(c.full, at)) }

	if below := c.below(at); !c.next.usage.Values.Reads(at) && slices.ContainsFunc(below, verdict.isLost) {
		v := below[slices.IndexFunc(below, verdict.isLost)]
		if c.isPhantom(at) || !c.old.hasDefault(at) && c.misspelt(at) && !c.old.documents(at) {
			return ""
		}
		if v.next = c.next.test(setting{v.at, v.value, c.base}); v.next.refusal.deliberate() && !v.next.void {
			return "The chart now refuses this value" + c.quoteRefusal(v) + "."
		}
		return unread
	}
	if !c.next.usage.Values.Reads(at) {
		if c.isPhantom(at) || c.wasOnlyRefused(at) && !c.old.hasDefault(at) {
			return ""
		}
		documented := before != nil && c.old.documents(at)
		if !documented && c.misspelt(at) {
			return ""
		}
		// A render overrules the reading of the templates, and must vouch for a value that nobody was told of.
		p, ran := experiment()
		if p.next.changed || !documented && !p.old.changed && (ran || before == nil) {
			return ""
		}
		if p.old.refusal.deliberate() && !c.old.hasDefault(at) && !before.Has(usage.Whole) {
			return "" // it was removed before, and was read only to say so
		}
		if p.next.refusal.deliberate() {
			c.explained[p.next.refusal.Place] = true
			return "The chart now refuses this value (" + p.next.refusal.about(at.Last()) + ")."
		}
		return unread
	}

	// The value may still be read. It is suspect only if the chart has stopped offering it.
	if before == nil || !c.old.hasDefault(at) || c.next.hasDefault(at) || after == nil && c.old.usage.Values.Covers(at) {
		return ""
	}
	if _, isSwitch := dig(c.old.Defaults, at...).(bool); isSwitch && after == nil && !before.Has(usage.Whole) &&
		featureSwitch.MatchString(at.Last()) && c.next.usage.Values.At(at[:len(at)-1]).Has(usage.Dumped) {
		return "This value is no longer a switch: the map that holds it is now copied whole into the output."
	}
	if below := c.below(at); len(below) > 0 && slices.ContainsFunc(below, func(v verdict) bool { return v.fate == kept }) {
		return ""
	}
	switch p, _ := experiment(); {
	case !p.old.changed:
		return ""
	case p.next.refusal == nil && !p.next.changed:
		return "This value is gone from values.yaml, and setting it no longer changes what is rendered."
	case p.next.refusal.deliberate() && !after.Has(usage.Whole) && len(comparedWith(after)) == 0:
		c.explained[p.next.refusal.Place] = true
		return "The chart now refuses this value (" + p.next.refusal.about(at.Last()) + ")."
	default:
		return ""
	}
}

// documents reports whether a user could have learnt of a value without reading the templates.
func (s *side) documents(at usage.Path) bool {
	if s.hasDefault(at) || s.schemaAt(at) != nil {
		return true
	}
	for _, values := range s.CIValues {
		if _, set := find(values, at...); set {
			return true
		}
	}
	if slices.ContainsFunc(at, isBuiltIn) {
		return false // a mention of its last key is one of the value that was meant
	}
	for _, part := range s.Parts {
		if !at.Within(part.Prefix) || len(at) == len(part.Prefix) {
			continue
		}
		// Optional values are shown as comments, and the fields of a list's items only by example.
		own, lead := at[len(part.Prefix):], `#[ \t#-]*`
		if slices.Contains(at, usage.Each) {
			lead = `[ \t#-]*`
		}
		mention, err := regexp.Compile(`(?m)^[ \t]*` + lead + regexp.QuoteMeta(at.Last()) + ":|[`|] ?" + regexp.QuoteMeta(own.String()) + "[`. ]")
		if err == nil && (mention.MatchString(part.ValuesText) || mention.Match(part.Files["README.md"])) {
			return true
		}
	}
	return false
}

// isBuiltIn reports whether a key names one of the objects that Helm gives a template.
func isBuiltIn(key string) bool {
	return slices.Contains([]string{"Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"}, key)
}

// misspelt reports whether the old templates read a path by mistake: for a documented one, which the new ones read, or
// as .Values where range or with has moved the dot.
func (c *comparison) misspelt(at usage.Path) bool {
	found := slices.ContainsFunc(at, isBuiltIn)
	eachNamed(nil, c.next.usage.Values, func(other usage.Path, _ *usage.Node) {
		if found || !c.old.hasDefault(other) {
			return
		}
		a, b := strings.ToLower(strings.Join(at, ".")), strings.ToLower(strings.Join(other, "."))
		near := len(at.Last()) > 3 && max(len(a)-len(b), len(b)-len(a)) <= 2 && levenshtein.ComputeDistance(a, b) <= 2
		found = (near || strings.EqualFold(at.Last(), other.Last()) && !c.old.usage.Values.Reads(other)) && !c.isFallback(at, other)
	})
	return found
}

// isFallback reports whether the old chart read two keys for one purpose, as it does an old name beside the new.
func (c *comparison) isFallback(at, other usage.Path) bool {
	return usage.ShareALine(c.old.usage.Values.At(at), c.old.usage.Values.At(other)) ||
		slices.ContainsFunc(c.moves, func(m move) bool { return m.proof == Stated && slices.Equal(m.from, at) })
}

// checkDeprecated names the keys that still work, and have a successor.
func (c *comparison) checkDeprecated() {
	for _, m := range c.outermost(nil) {
		if m.deprecated && !c.isReported(m.from) {
			c.add(ValueDeprecated, m.from.String(), "This still works, and has a new key. When you are ready, move it to %s.", code(m.to))
		}
	}
}

func (c *comparison) checkAdded(parent usage.Path) {
	if c.isReported(parent) || c.old.usage.Broken {
		return
	}
	for _, key := range keysBelow(c.next.usage.Values.At(parent), dig(c.next.Defaults, parent...)) {
		at := parent.Child(key)
		// A key in a free-form map could always be set, but one that the templates newly name has a new meaning.
		known := c.old.usage.Values.At(at) != nil || c.old.hasDefault(at) ||
			c.old.usage.Values.Covers(at) && (c.next.usage.Values.At(at) == nil || !c.next.hasDefault(at))
		switch {
		case known || key == usage.Each:
			c.checkAdded(at)
		case c.has(ValueRequired, at.String()):
		case c.next.hasDefault(at) && shapeOf(dig(c.next.Defaults, at...)) == scalarShape:
			c.added = append(c.added, at)
			c.add(ValueAdded, at.String(), "This value is new, and defaults to %s. Set it if you need something else.", shown(dig(c.next.Defaults, at...)))
		default:
			c.added = append(c.added, at)
			c.add(ValueAdded, at.String(), "This value is new. Set it if you need it.")
		}
	}
}
