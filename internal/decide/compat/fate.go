package compat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// fate is what the new chart does with a value to which the old one reacted.
type fate int

const (
	// untold is the fate of a value that did nothing before, or of which no render tells.
	untold fate = iota
	kept
	ignored
	refused
	// gated is ignored unless a new switch is on.
	gated
)

// verdict is a knob of the old chart, as both charts take it.
type verdict struct {
	reading
	fate fate
	next effect
	// gate is the switch that a gated value needs.
	gate usage.Path
}

func (v verdict) isLost() bool { return v.fate == ignored || v.fate == refused }

// experiment tries each value that the charts read differently, or that has left values.yaml.
func (c *comparison) experiment() {
	if c.old.usage.Broken || c.next.usage.Broken {
		return
	}
	knobs := slices.DeleteFunc(slices.Clone(c.old.knobs()), func(k knob) bool { return c.old.readAlike(k, c.next) && !c.withdrawn(k) })
	readings := c.turnAll(c.old, knobs)
	trusted := c.ignoresUnread(readings)
	c.verdicts = inParallel(readings, func(r reading) verdict { return c.judge(r, trusted) })
}

// ignoresUnread sets at once all the values that the new templates seem not to read. If that changes something, they were misread.
func (c *comparison) ignoresUnread(readings []reading) bool {
	values, run := c.full, Run{Experiment: true}
	for _, r := range readings {
		if r.changes() && !c.next.usage.Values.Reads(r.at) {
			values = with(values, r.at, r.value)
		}
	}
	return equal(values, c.full) || !effectOf(c.next.renderAs(c.full, run), c.next.renderOnce(values, run)).changes()
}

// withdrawn reports whether a knob has left values.yaml.
func (c *comparison) withdrawn(k knob) bool {
	return slices.ContainsFunc(k.places, c.old.hasDefault) && !slices.ContainsFunc(k.places, c.next.hasDefault)
}

func (c *comparison) judge(r reading, trustUnread bool) verdict {
	v := verdict{reading: r}
	switch {
	case !r.changes():
		return v
	case !c.next.usage.Values.Reads(r.at):
		if v.fate = ignored; !trustUnread && c.next.confirm(r.setting).changes() {
			v.fate = untold
		}
		return v
	}
	t, e := c.next.testSatisfied(r.setting)
	if e.void { // its neighbours are refused, and it may be too
		t.context = c.base
		if e = c.next.test(t); !e.refusal.deliberate() || e.void {
			return v
		}
	}
	if !e.changes() && e.refusal == nil && c.next.reach(r.at) != nil {
		e = c.next.confirm(t)
	}
	switch v.next = e; {
	case e.void:
	case e.changes() && c.withdrawn(r.knob) && len(r.landings(r.value)) > 0 && len(e.landings(r.value)) == 0:
		v.fate = ignored // a leftover still reads it
	case e.changes():
		v.fate = kept
	case e.refusal != nil && (c.isTurnedAway(r, e.refusal) || c.refusesForGood(r, t)):
		v.fate = refused
	case e.refusal == nil:
		v.fate, v.gate = c.whyIgnored(r, t)
	}
	return v
}

// nextKnob returns the new chart's knob at a place of the old one's.
func (c *comparison) nextKnob(r reading) knob {
	k := knob{pattern: r.pattern, places: r.places, node: c.next.usage.Values.At(r.pattern)}
	if k.node == nil {
		k.pattern, k.node = r.at, c.next.usage.Values.At(r.at)
	}
	return k
}

// refusesForGood tells the refusal of a key, or of its form, from that of a made-up value.
func (c *comparison) refusesForGood(r reading, t setting) bool {
	after := c.nextKnob(r).node
	if shapeOf(r.value) != scalarShape {
		// A list or a map may lack a field that only the new chart names; checkShape weighs those.
		return !after.Has(usage.Whole|usage.Ranged) && !after.HasFields()
	}
	if _, isSwitch := r.value.(bool); isSwitch {
		// A switch may fairly ask for more, unless it has become a map.
		return after.HasFields() || after.Child(usage.Each) != nil
	}
	if !after.Has(usage.Whole) && len(comparedWith(after)) == 0 || after.HasFields() && !r.node.HasFields() {
		return true
	}
	if t.value = dig(c.old.Defaults, r.at...); blank(t.value) {
		t.value = c.old.example(r.at)
	}
	return !blank(t.value) && c.old.test(setting{r.at, t.value, r.context}).refusal == nil && c.next.test(t).refusal != nil
}

var saysGone = regexp.MustCompile(`(?i)renamed|removed|no longer|moved|deprecated|replaced|instead|is gone`)

// isTurnedAway reports whether the new chart says that a key, which it does not offer, is gone.
func (c *comparison) isTurnedAway(r reading, refusal *Refusal) bool {
	return refusal.deliberate() && !slices.ContainsFunc(r.places, c.next.hasDefault) && strings.Contains(refusal.Message, r.at.Last()) && saysGone.MatchString(refusal.Message)
}

// whyIgnored looks for the values with which the new chart reacts after all.
func (c *comparison) whyIgnored(r reading, t setting) (fate, usage.Path) {
	k := c.nextKnob(r)
	if k.node == nil {
		return ignored, nil
	}
	understood, needs := true, k.node.Needs
	if k.node.HasFields() && shapeOf(r.value) == mapShape {
		for _, key := range keysOf(table(r.value)) {
			if child := k.node.Child(key); child != nil && len(needs) < maxAttempts {
				needs = append(slices.Clip(needs), child.Needs...)
			}
		}
	}
	// The experiment may itself have set a value that overrules this one.
	if met := slices.DeleteFunc(slices.Clone(k.node.Beside), c.next.failsByDefault); len(met) > 0 {
		needs = append(slices.Clip(needs), met)
	}
	for _, wants := range needs {
		understood = understood && !slices.ContainsFunc(wants, func(w usage.Want) bool { return w.Path == nil })
		open := setting{t.at, t.value, c.next.opened(t.context, wants, k, t.at)}
		var gate usage.Path
		for _, want := range wants {
			place := c.next.bind(want.Path, k.pattern, t.at)
			if place == nil || want.Not || want.Is != "" || slices.Equal(place, t.at) || !c.isNewSwitch(place, want.Path) {
				continue
			}
			if gate = place; place.Within(t.at) {
				open.value = with(table(open.value), place[len(t.at):], true)
			}
		}
		if equal(open.values(), t.values()) {
			continue
		}
		if _, e := c.next.testSatisfied(open); e.changes() && gate != nil && c.keepsAll(t.context) {
			return gated, gate
		} else if e.changes() || e.refusal != nil {
			return untold, nil // it hangs on another value, which has a finding of its own if that is news
		}
	}
	if k.node.HasFields() && equal(r.value, Values{markerKey: marker}) {
		return untold, nil // checkShape weighs a map that no longer takes any key
	}
	if understood && c.keepsAll(t.context) || c.withdrawn(r.knob) || !k.node.Has(usage.Whole|usage.Ranged) && r.node.Has(usage.Whole|usage.Ranged) && !k.node.HasFields() ||
		k.node.Has(usage.KindChecked) && !r.node.Has(usage.KindChecked) {
		return ignored, nil
	}
	return untold, nil
}

func (s *side) failsByDefault(want usage.Want) bool {
	value := dig(s.Defaults, want.Path...)
	if want.Is != "" {
		return (value == want.Is) == want.Not
	}
	return (blank(value) || value == false || value == 0.0) != want.Not
}

func (c *comparison) isNewSwitch(place, pattern usage.Path) bool {
	value := dig(c.next.Defaults, place...)
	return c.old.usage.Values.At(pattern) == nil && (value == false || value == nil && featureSwitch.MatchString(place.Last()))
}

// keepsAll reports whether the new chart still names each of some values that the old one did.
func (c *comparison) keepsAll(values Values) bool {
	keeps := true
	leaves(nil, values, func(at usage.Path, _ any) {
		keeps = keeps && (len(at) == 0 || c.next.usage.Values.Reads(at) || !c.old.usage.Values.Reads(at))
	})
	return keeps
}

// below returns the verdicts on a value and on those in it.
func (c *comparison) below(at usage.Path) (found []verdict) {
	for i := range c.verdicts {
		if c.verdicts[i].pattern.Within(at) {
			found = append(found, c.verdicts[i])
		}
	}
	return found
}

// wasOnlyRefused reports whether the old chart read a value only to say that it was gone.
func (c *comparison) wasOnlyRefused(at usage.Path) bool {
	below := c.below(at)
	return len(below) > 0 && !slices.ContainsFunc(below, func(v verdict) bool { return !v.refusal.deliberate() || v.node.Has(usage.Whole) })
}

// checkFates reports the lost values that the templates' text did not give away.
func (c *comparison) checkFates() {
	for _, v := range c.verdicts {
		if v.fate == untold || v.fate == kept || c.isReported(v.pattern) || c.isReported(v.at) || c.isPhantom(v.pattern) ||
			c.misspelt(v.pattern) && !c.old.documents(v.pattern) || !c.works(c.old, v.setting) {
			continue
		}
		at, after := v.pattern, c.nextKnob(v.reading).node
		for len(at) > 1 && c.isDropped(at[:len(at)-1]) {
			at = at[:len(at)-1]
		}
		switch {
		case v.fate == gated:
			c.addValue(ValueReshaped, at, "This no longer does anything unless %s is true. If you set it, set that too.", code(v.gate))
		case len(keysBelow(after, nil)) > 0 && len(v.node.Children) == 0 || after.Has(usage.KindChecked) && after.Has(usage.Whole|usage.Ranged):
			c.addValue(ValueReshaped, at, "This no longer works as %s%s. %s", describe(v.value), c.quoteRefusal(v), c.remedy(at, "If you set it, rewrite it as the new values.yaml shows."))
		case v.fate == refused && after.Has(usage.Whole) && !c.isTurnedAway(v.reading, v.next.refusal):
			c.addValue(ValuesRejected, at, "The chart now refuses what this took%s. If you set it, render the new chart with your value.", c.quoteRefusal(v))
		case v.fate == refused:
			c.addValue(ValueRemoved, at, "The chart now refuses this value%s. %s", c.quoteRefusal(v), c.remedy(at, removeIt))
		case v.next.changes() || c.withdrawn(v.knob) && after.Has(usage.Ranged):
			c.addValue(ValueRemoved, at, "This is gone from values.yaml, and what you set in it is no longer rendered. %s", c.remedy(at, removeIt))
		default:
			c.addValue(ValueRemoved, at, "Setting this no longer changes what is rendered. %s", c.remedy(at, removeIt))
		}
	}
}

// isDropped reports whether the new chart knows nothing of a map whose every value is lost.
func (c *comparison) isDropped(at usage.Path) bool {
	return at.Last() != usage.Each && c.next.usage.Values.At(at) == nil && !c.next.hasDefault(at) &&
		!slices.ContainsFunc(c.below(at), func(v verdict) bool { return v.fate == kept })
}

// isPhantom reports whether a path only repeats one from the top, as it does where a chart lays each item of a map over all its values.
func (c *comparison) isPhantom(at usage.Path) bool {
	i := slices.Index(at, usage.Each)
	if i < 0 || i == len(at)-1 || c.old.usage.Values.At(at[i+1:]) == nil {
		return false
	}
	item := c.old.usage.Values.At(at[:i+1])
	own := slices.DeleteFunc(keysOf(item.Children), func(key string) bool { return c.old.usage.Values.Child(key) != nil })
	return len(item.Children)-len(own) > max(len(own), 1)
}

func (c *comparison) quoteRefusal(v verdict) string {
	if v.next.refusal != nil {
		c.explained[v.next.refusal.Place] = true
	}
	if !v.next.refusal.deliberate() {
		return ""
	}
	return " (" + v.next.refusal.about(v.at.Last()) + ")"
}

func describe(value any) string {
	switch value.(type) {
	case bool:
		return "true or false"
	case float64:
		return "a number"
	case string:
		return "a text"
	}
	return "a " + string(shapeOf(value))
}
