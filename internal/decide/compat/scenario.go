package compat

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

const byDefault = "the default values"

// scenario is a set of values with which someone may have installed the old chart.
type scenario struct {
	// name completes "With …".
	name   string
	values Values
	run    Run
	// invented values are ours, and the old chart may have rendered them without working.
	invented bool
	// combined values turn on many things at once, and the new chart may fairly refuse that.
	combined bool
	// foreign values were written for the new chart, and may ask for what the old one did not know.
	foreign bool
	// choice is the one value that a variant is about.
	choice usage.Path
}

// when returns a sentence that says under which values it holds, unless those are the defaults.
func (s scenario) when(format string, args ...any) string {
	sentence := fmt.Sprintf(format, args...)
	if s.name != byDefault {
		return "With " + shorten(s.name) + ", " + sentence
	}
	if first, _, _ := strings.Cut(sentence, " "); strings.ContainsAny(first, ".`[") {
		return sentence // it starts with a field
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// trial is a scenario as rendered by both charts, after filling in what they require.
type trial struct {
	scenario
	old, next *outcome
	// guessed are the values that the old chart required, and demanded those that only the new one does.
	guessed, demanded []demand
}

func (t trial) ok() bool { return t.old.ok() && t.next.ok() }

func (c *comparison) try(s scenario) trial {
	t := trial{scenario: s}
	together(func() { c.old.renderAs(s.values, s.run) }, func() { c.next.renderAs(s.values, s.run) })
	t.values, t.guessed = c.old.satisfy(t.values, s.run)
	t.old = c.old.renderAs(t.values, s.run)
	t.next = t.old
	if t.old.ok() {
		t.values, t.demanded = c.next.satisfy(t.values, s.run)
		t.next = c.next.renderAs(t.values, s.run)
		if filled := c.old.renderAs(t.values, s.run); filled.ok() {
			t.old = filled
		}
	}
	return t
}

func (c *comparison) tryAll(scenarios []scenario) []trial { return inParallel(scenarios, c.try) }

// oldResources returns none unless both charts rendered.
func (t trial) oldResources() []resource {
	if !t.ok() {
		return nil
	}
	return t.old.resources
}

// runScenarios returns the trials, the plainest first, and sets base and full.
func (c *comparison) runScenarios(userValues map[string]Values) []trial {
	trials := c.tryAll(c.givenScenarios(userValues))
	defaults := trials[0]
	for _, t := range trials[1:] {
		if _, given := userValues[t.name]; given && (!t.old.ok() || len(t.guessed) > 0) {
			c.skip("The old chart does not accept %s as it is (%s).", t.name, c.old.render(userValues[t.name]).refusal)
		}
	}

	// What a person wrote makes a better base than placeholders do.
	i := slices.IndexFunc(trials, func(t trial) bool { return t.ok() && len(t.guessed) == 0 && !t.foreign })
	if i < 0 || defaults.ok() && len(defaults.guessed) == 0 {
		i = slices.IndexFunc(trials, trial.ok)
	}
	if i < 0 {
		if defaults.old.ok() {
			c.skip("The new chart renders with none of the values tried, so rendered resources were not compared.")
		} else {
			c.skip("The old chart does not render with its defaults (%s), so rendered resources were not compared. Add a ci/*-values.yaml file with which it does.", defaults.old.refusal)
		}
		return trials
	}
	base := trials[i]
	if refusal := c.old.render(nil).refusal; refusal != nil {
		used := base.name
		if len(base.guessed) > 0 {
			used = "placeholders for " + some(demandedPaths(base.guessed))
		}
		c.skip("The old chart does not render with its defaults alone (%s), so it was compared with %s.", refusal, used)
	}
	c.base = overlay(nil, base.values)
	switched := c.runSwitches()

	// How a release is made matters little to which values it has, so only the most telling ones are repeated.
	telling := []trial{base}
	for j, t := range slices.Concat(trials, switched) {
		if _, given := userValues[t.name]; j != i && t.ok() && (given || t.combined && t.choice == nil) {
			telling = append(telling, t)
		}
	}
	return slices.Concat(trials, switched, c.tryAll(c.closedBranches()), c.runUpgrades(telling), c.runNamesakes(telling), c.tryAll(c.overrides()))
}

func (c *comparison) givenScenarios(userValues map[string]Values) []scenario {
	scenarios := []scenario{{name: byDefault}}
	for _, name := range keysOf(userValues) {
		scenarios = append(scenarios, scenario{name: name, values: userValues[name]})
	}
	var ci []scenario
	for _, name := range keysOf(c.old.CIValues) {
		ci = append(ci, scenario{name: name, values: c.old.CIValues[name]})
	}
	for _, name := range keysOf(c.next.CIValues) {
		if values := c.next.CIValues[name]; !reflect.DeepEqual(values, c.old.CIValues[name]) && c.old.knowsAll(values) {
			ci = append(ci, scenario{name: "the new chart's " + name, values: values, foreign: true})
		}
	}
	if len(ci) > c.budget.ciFiles {
		c.skip("Only the first %d of %d ci values files were rendered.", c.budget.ciFiles, len(ci))
		ci = ci[:c.budget.ciFiles]
	}
	scenarios = append(scenarios, ci...)
	if !reflect.DeepEqual(c.old.OwnValues, c.next.OwnValues) {
		scenarios = append(scenarios, scenario{name: "a copy of the old values.yaml", values: c.old.OwnValues})
	}
	return scenarios
}

func (s *side) knowsAll(values Values) bool {
	known := true
	leaves(nil, values, func(at usage.Path, _ any) { known = known && s.usage.Values.Reads(at) })
	return known
}
