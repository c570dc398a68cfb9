package compat

import (
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// checkShape reports a value that users must rewrite. The templates' text only
// raises the suspicion; where it can, a render with the old shape decides.
func (c *comparison) checkShape(at usage.Path) bool {
	before, after := c.old.usage.Values.At(at), c.next.usage.Values.At(at)
	if before == nil || after == nil || slices.Contains(at, usage.Each) {
		return false // the items of a list are tried with the list
	}
	was, is := c.old.shapeAt(at), c.next.shapeAt(at)
	var detail string
	switch {
	case was != is && was != noShape && is != noShape:
		if c.mendsDocumentedForm(at, is) {
			break
		}
		if c.swapsTextAndStructure(at, was, is) || c.refusesOldShape(at, was, is) {
			detail = "This value was a " + string(was) + " and is now a " + string(is) + ". " + c.remedy(at, "If you set it, rewrite it as the new values.yaml shows.")
		}
	case was == noShape || was == scalarShape || sameHandling(before, after):
	case was == mapShape && before.Has(usage.Dumped|usage.Ranged) && after.HasFields() && !c.next.usage.Values.Covers(at.Child(markerKey)):
		if p, _ := c.probe(at, Values{markerKey: marker}); len(p.old.landings) > 0 && len(p.next.landings) == 0 && !spelledOut(after) {
			detail = "This map took any keys, and now only " + codes(keysOf(after.Children)) + " are read. Move whatever else you set in it."
		}
	case slices.ContainsFunc(c.below(at.Child(usage.Each)), verdict.isLost):
		// The field that is at fault gets the finding.
	case expectedShape(before.Child(usage.Each)) == scalarShape && expectedShape(after.Child(usage.Each)) == scalarShape:
		// The same words are only put together in another way.
	case before.Has(usage.Ranged) || after.Has(usage.Ranged):
		p, _ := c.probe(at, sample(was, marker, before, after))
		// Where the old chart copied the items blindly, the sample follows the new one, so a crash is the sample's fault.
		if p.old.changed && p.mishandled() && (p.next.refusal == nil || before.Child(usage.Each) != nil) {
			detail = "The items of this " + string(was) + " take another form now. If you set it, rewrite them as the new values.yaml shows."
		}
	}
	if detail == "" {
		return false
	}
	c.addValue(ValueReshaped, at, "%s", detail)
	return true
}

// mendsDocumentedForm reports whether the old chart broke down on its own example, which has the new shape.
func (c *comparison) mendsDocumentedForm(at usage.Path, is shape) bool {
	example := c.old.example(at)
	if c.old.hasDefault(at) || shapeOf(example) != is {
		return false
	}
	p, _ := c.probe(at, example)
	return p.old.refusal != nil && p.old.refusal.Crashed && p.next.refusal == nil
}

// spelledOut reports whether templates name the fields of one of the small Kubernetes types that charts copy.
func spelledOut(node *usage.Node) bool {
	types := [][]string{{"nodeAffinity", "podAffinity", "podAntiAffinity"}, {"limits", "requests"}, {"maxUnavailable", "minAvailable"}, {"rollingUpdate", "type"}}
	return slices.ContainsFunc(types, func(fields []string) bool {
		return !slices.ContainsFunc(fields, func(field string) bool { return node.Child(field) == nil })
	})
}

// swapsTextAndStructure reports whether one chart takes YAML written in a string, and the
// other the list or map itself. A single word cannot tell, since both print it alike.
func (c *comparison) swapsTextAndStructure(at usage.Path, was, is shape) bool {
	if was != scalarShape && is != scalarShape || sameHandling(c.old.usage.Values.At(at), c.next.usage.Values.At(at)) {
		return false
	}
	structure, written := any(Values{markerKey: marker}), markerKey+": "+marker+"\n"
	if was == listShape || is == listShape {
		structure, written = []any{structure}, "- "+written
	}
	parsed := func(r reaction) bool { return slices.Contains(r.landings, markerKey+" "+marker) }
	p, _ := c.probe(at, written)
	if was == scalarShape {
		return parsed(p.old) && !parsed(p.next)
	}
	if !parsed(p.next) {
		return false
	}
	p, _ = c.probe(at, structure)
	return parsed(p.old) && !parsed(p.next)
}

func (c *comparison) refusesOldShape(at usage.Path, was, is shape) bool {
	before, after := c.old.usage.Values.At(at), c.next.usage.Values.At(at)
	oldDefault := dig(c.old.Defaults, at...)
	example := oldDefault
	switch {
	case oldDefault == false && was == scalarShape:
		example = true
	case blank(oldDefault) || shapeOf(oldDefault) != was:
		example = sample(was, marker, before)
	}
	switch {
	case after.Has(usage.KindChecked):
		// It may take both shapes, or ask only in order to refuse one.
		p, _ := c.probe(at, example)
		return p.old.refusal == nil && p.next.refusal != nil
	case !blank(oldDefault) && oldDefault != false:
		return !sameHandling(before, after) || !blank(dig(c.next.Defaults, at...)) && after.Has(usage.Whole|usage.Ranged)
	case sameHandling(before, after):
		return false // an empty default was corrected
	}

	// Empty defaults are often of the wrong shape, so the "new" one may have been right all along.
	if p, _ := c.probe(at, sample(is, marker, after)); len(p.old.landings) > 0 && slices.Equal(p.old.landings, p.next.landings) {
		return false
	}
	p, _ := c.probe(at, example)
	return !p.old.changed || !p.next.changed || p.mishandled()
}

// mishandled reports whether the new chart chokes on a sample, or puts none of it where the old one did.
func (p probe) mishandled() bool {
	if p.next.refusal != nil {
		return p.next.refusal.Crashed
	}
	if len(p.old.landings) == 0 || len(p.next.landings) == 0 {
		return false
	}
	garbled := func(landing string) bool { return strings.Contains(landing, "map[") }
	return !slices.ContainsFunc(p.next.landings, func(l string) bool { return slices.Contains(p.old.landings, l) }) ||
		slices.ContainsFunc(p.next.landings, garbled) && !slices.ContainsFunc(p.old.landings, garbled)
}

// sameHandling reports whether two charts take a value, and the items in it, apart in the same way.
func sameHandling(a, b *usage.Node) bool {
	if a == nil || b == nil {
		return true
	}
	const telling = usage.Printed | usage.Dumped | usage.Ranged
	return a.Uses&telling == b.Uses&telling && a.HasFields() == b.HasFields() && sameItems(a.Child(usage.Each), b.Child(usage.Each))
}

func sameItems(a, b *usage.Node) bool {
	if a == nil || b == nil {
		return true
	}
	for key, child := range b.Children {
		// A new field with fields of its own crashes on the items that lack it, unless it is guarded.
		if a.Child(key) == nil && child.HasFields() && !child.Has(usage.Tested) || !sameItems(a.Child(key), child) {
			return false
		}
	}
	return expectedShape(a) == expectedShape(b)
}
