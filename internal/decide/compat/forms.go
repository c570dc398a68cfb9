package compat

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// checkForms tries the values that still work in their other forms, and looks at where they land.
func (c *comparison) checkForms() {
	alive := slices.DeleteFunc(slices.Clone(c.verdicts), func(v verdict) bool { return v.fate != kept || c.isReported(v.pattern) })
	for _, v := range alive {
		c.checkTemplating(v)
		c.checkOtherShape(v)
		c.checkLanding(v)
	}
	c.checkPrecedence(alive)
	c.checkLongKeys()
	c.checkListedChoices()
}

// retry returns what both charts do with another value for a knob.
func (c *comparison) retry(v verdict, value any) (old, next effect) {
	t := setting{v.at, value, v.context}
	return c.old.test(t), c.next.test(t)
}

func (c *comparison) checkTemplating(v verdict) {
	was, is := v.node.Has(usage.Templated), c.nextKnob(v.reading).node.Has(usage.Templated)
	if was == is || v.value != marker {
		return
	}
	old, next := c.retry(v, "{{ print `"+marker[:4]+"` `"+marker[4:]+"` }}")
	expands := func(e effect) bool { return len(e.landings(marker)) > 0 }
	switch {
	case expands(old) && !expands(next) && !next.void:
		c.addValue(ValueReshaped, v.pattern, "Templates in this value are no longer expanded. If yours has `{{ }}` in it, write out the result.")
	case expands(next) && !expands(old) && !old.void:
		c.add(ValueTemplated, v.pattern.String(), "This value is now expanded as a template. If yours has `{{` in it, write that as `{{ \"{{\" }}`.")
	}
}

// checkOtherShape is for a value whose type the old chart asked for, and so may have taken as a text or a map.
func (c *comparison) checkOtherShape(v verdict) {
	if !v.node.Has(usage.KindChecked) && !c.nextKnob(v.reading).node.Has(usage.KindChecked) {
		return
	}
	others := []any{Values{markerKey: marker}, markerKey + ": " + marker + "\n"}
	if !v.node.Has(usage.KindChecked) {
		others = nil
		if v.value == marker && !v.node.Has(usage.Templated) && blank(dig(c.old.Defaults, v.at...)) {
			return
		}
	}
	for _, value := range others {
		old, next := c.retry(v, value)
		garbled := slices.ContainsFunc(old.gained, func(f fact) bool { return strings.Contains(f.text, "map[") })
		if len(old.landings(value)) > 0 && !garbled && !next.void && !next.changes() && c.works(c.old, setting{v.at, value, v.context}) {
			v.next = next
			c.addValue(ValueReshaped, v.pattern, "This no longer works as %s%s. If you set it so, rewrite it as the new values.yaml shows.", describe(value), c.quoteRefusal(v))
			return
		}
	}
}

var anyName = regexp.MustCompile(`\[[^\]]*\]`)

var referenceKey = regexp.MustCompile(`^(image|secretName|claimName|serviceAccountName|storageClassName|priorityClassName|ingressClassName|host)$`)

// checkLanding reports a value that no longer shows in any field where it did, or that no longer names the same thing.
func (c *comparison) checkLanding(v verdict) {
	before, after := v.landings(v.value), v.next.landings(v.value)
	if len(before) == 0 || len(after) == 0 || !slices.Contains(words(v.value), marker) {
		return
	}
	sameField := func(a, b fact) bool {
		return anyName.ReplaceAllString(a.field, "") == anyName.ReplaceAllString(b.field, "")
	}
	stays := false
	for _, old := range before {
		there := slices.DeleteFunc(slices.Clone(after), func(f fact) bool { return !sameField(old, f) })
		stays = stays || len(there) > 0
		leads := func(f fact) bool {
			return strings.HasPrefix(f.text, marker) && (old.text != marker || f.text == marker)
		}
		if v.value == marker && len(there) > 0 && referenceKey.MatchString(old.key()) && leads(old) && !slices.ContainsFunc(there, leads) {
			c.addValue(ValueReshaped, v.pattern, "In %s, a value X gave %s, and now gives %s. If you set it, check that it still names what you mean.",
				code(old.key()), code(strings.ReplaceAll(old.text, marker, "X")), code(strings.ReplaceAll(there[0].text, marker, "X")))
			return
		}
	}
	if place := func(f fact) string { return f.owner.kind + " " + code(tidyField(f)) }; !stays && place(before[0]) != place(after[0]) && !c.has(SchemaNarrowed, v.at.String()) {
		c.add(ValueRelocated, v.pattern.String(), "This went to %s, and now goes to %s. If you set it, check that it still does what you want.", place(before[0]), place(after[0]))
	}
}

var madeUpEnd = regexp.MustCompile(`[.\[]?(` + markerKey + `|` + marker + `).*`)

func tidyField(f fact) string {
	return strings.TrimPrefix(madeUpEnd.ReplaceAllString(f.place(), ""), "spec.template.")
}

// checkPrecedence sets each two values that give the same field, and sees which wins.
func (c *comparison) checkPrecedence(alive []verdict) {
	const rival, mostPairs = "chartwrightrival", 24
	traces, pairs := make([]trace, len(alive)), 0
	for i, a := range alive {
		if len(a.landings(marker)) == 0 || a.value != marker && !equal(a.value, Values{markerKey: marker}) {
			continue
		}
		traces[i] = a.trace()
		for j, b := range alive[:i] {
			if share, sameOwner := likeness(traces[i], traces[j]); share == 0 || !sameOwner || !equal(a.value, b.value) || a.at.Within(b.at) || pairs == mostPairs {
				continue
			}
			pairs++
			other := any(rival)
			if a.value != marker {
				other = Values{markerKey: rival}
			}
			// Each is set on top of the other. One that then changes nothing has lost.
			onB := setting{a.at, a.value, with(overlay(b.context, a.context), b.at, other)}
			onA := setting{b.at, other, with(overlay(b.context, a.context), a.at, a.value)}
			overrides := func(s *side, t setting, loser string) bool {
				return slices.ContainsFunc(s.test(t).lost, func(f fact) bool { return strings.Contains(f.text, loser) })
			}
			for _, order := range [][2]verdict{{a, b}, {b, a}} {
				was, wasLoser, is, isLoser := onB, rival, onA, marker
				if !slices.Equal(order[0].at, a.at) {
					was, wasLoser, is, isLoser = onA, marker, onB, rival
				}
				if overrides(c.old, was, wasLoser) && !overrides(c.old, is, isLoser) && overrides(c.next, is, isLoser) && !overrides(c.next, was, wasLoser) {
					c.addValue(PrecedenceChanged, order[1].pattern, "This now wins over %s, which used to win. If you set both, check which one you want.", code(order[0].pattern))
				}
			}
		}
	}
}

// checkLongKeys adds an item with a long key to each map whose keys become names, to see whether they are now cut.
func (c *comparison) checkLongKeys() {
	const long = markerKey + "-of-some-length"
	tried := map[string]bool{}
	for _, v := range c.old.knobs() {
		i := slices.Index(v.pattern, usage.Each)
		if i < 1 || tried[v.pattern[:i].String()] || len(v.places) == 0 {
			continue
		}
		parent := v.pattern[:i]
		tried[parent.String()] = true
		before, after := c.old.usage.Values.At(v.pattern[:i+1]), c.next.usage.Values.At(v.pattern[:i+1])
		if after == nil || usage.ReadAlike(before, after) || c.base == nil || c.isReported(parent) {
			continue
		}
		model := c.old.likeliest(knob{places: v.places})[0][:i+1]
		t := setting{parent.Child(long), dig(c.old.Defaults, model...), c.base}
		old, next := c.old.test(t), c.next.test(t)
		names := func(e effect, kind, name string) bool {
			return slices.ContainsFunc(e.gained, func(f fact) bool { return f.owner.kind == kind && f.key() == "name" && f.text == name })
		}
		for _, f := range next.gained {
			if cut := f.key() == "name" && f.text != long && strings.HasPrefix(f.text, markerKey) && strings.HasPrefix(long, f.text); cut && names(old, f.owner.kind, long) && !names(next, f.owner.kind, long) {
				c.addValue(ValueReshaped, parent, "A long key of this map is now cut short where it names something, such as a port. If you have keys of more than %d characters, update what refers to those names.", len(f.text))
				break
			}
		}
	}
}

// checkListedChoices tries the keys that have left a table in one of the chart's files, for the values that choose among them.
func (c *comparison) checkListedChoices() {
	if c.base == nil {
		return
	}
	for _, lost := range c.lostTableKeys() {
		for _, k := range c.old.knobs() {
			if len(k.places) != 1 || !slices.Contains(lost.table, textOf(dig(c.old.Defaults, k.places[0]...))) {
				continue
			}
			t := setting{k.places[0], lost.key, c.old.contexts(k, k.places[0], c.base, nil)[0]}
			if old, next := c.old.confirm(t), c.next.confirm(t); old.refusal == nil && next.refusal != nil && !next.void {
				c.addValue(ValuesRejected, k.pattern, "The chart no longer takes %s here (%s). If you set that, choose another.", code(lost.key), next.refusal.about(lost.key))
			}
		}
	}
}

// lostKey is a key that has left a table, with all the keys that the table had.
type lostKey struct {
	key   string
	table []string
}

func (c *comparison) lostTableKeys() (lost []lostKey) {
	const largest, most = 64 << 10, 12
	var compare func(old, next any)
	compare = func(old, next any) {
		for _, key := range keysOf(table(old)) {
			if inner, stays := table(next)[key]; stays {
				compare(table(old)[key], inner)
			} else if len(lost) < most {
				lost = append(lost, lostKey{key, keysOf(table(old))})
			}
		}
	}
	before, after := c.old.Parts[0].Files, c.next.Parts[0].Files
	for _, name := range keysOf(before) {
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) || len(before[name]) > largest || slices.Equal(before[name], after[name]) || !c.old.mentions(path.Base(name)) {
			continue
		}
		var old, next any
		if yaml.Unmarshal(before[name], &old) == nil && yaml.Unmarshal(after[name], &next) == nil {
			compare(jsonTypes(old), jsonTypes(next))
		}
	}
	return lost
}
