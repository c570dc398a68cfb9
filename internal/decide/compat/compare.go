// Package compat says what an upgrade from one version of a chart to another
// asks of its users. It reads no file and reaches no cluster; the caller lends
// it a renderer, and confines it, since charts are untrusted.
package compat

import (
	"slices"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// comparison is the state of one Compare.
type comparison struct {
	ledger
	old, next *side
	faults    func(Values) []Fault
	budget    budget
	// base is the plainest set of values that both charts render; full adds every switch that can be on with it.
	base, full Values
	verdicts   []verdict
	moves      []move
	defaults   []defaultChange
	// reported holds the values that break, whose insides need no findings of their own. Those that are gone are in removed too.
	reported, removed, added []usage.Path
	// explained holds the templates whose refusals a finding quotes.
	explained map[string]bool
	// probes counts the experiments on shapes, which are rationed.
	probes int
	// firstSeen names the scenario that first had a finding about a template.
	firstSeen map[origin]string
}

func newComparison(in Input) *comparison {
	c := &comparison{ledger: ledger{notChecked: in.NotChecked}, faults: in.Faults, budget: budgetFor(in.New), firstSeen: map[origin]string{}, explained: map[string]bool{}}
	documents := &parser{}
	together(func() { c.old = newSide(in.Old, documents) }, func() { c.next = newSide(in.New, documents) })
	return c
}

// AsUsual ends the finding of a change that asks for nothing.
const AsUsual = " Upgrade as usual."

// Compare applies every rule.
func Compare(in Input) Report { return newComparison(in).compare(in) }

func (c *comparison) compare(in Input) Report {
	checkMetadata(&c.ledger, in.Old, in.New)
	if in.Old.Library || in.New.Library {
		c.checkLibrary()
	} else {
		trials := c.runScenarios(in.UserValues)
		c.noteSeen(trials)
		c.experiment()
		c.findMoves()
		c.checkValues()
		c.checkFates()
		c.checkValuesSchemas()
		c.checkForms()
		c.checkRefusals(trials)
		c.checkAdded(nil)
		c.checkDeprecated()
		c.checkDefaults()
		c.checkResources(trials)
		c.checkCRDs(trials)
		c.checkWays(trials)
		c.checkDependencies()
		c.noteSilentTemplates(trials)
	}

	if len(in.Changed) == 0 && in.Old.Version == in.New.Version {
		c.findings = nil // whatever the revision number does, this is no new release
	}
	if len(c.findings) == 0 && len(in.Changed) > 0 {
		advice := AsUsual
		if len(c.notChecked) > 0 {
			advice = ""
		}
		c.add(ContentChanged, "chart", "No rule objects to the changes in %s.%s", some(in.Changed), advice)
	}
	report := c.report()
	report.Moves, report.Values = c.publicMoves(), c.valueChanges()
	if c.base != nil {
		report.Manifests = manifestDiff(c.old.render(c.base), c.next.render(c.base))
	}
	return report
}

func (c *comparison) noteSeen(trials []trial) {
	for _, t := range trials {
		for s, o := range map[*side]*outcome{c.old: t.old, c.next: t.next} {
			for _, r := range o.resources {
				s.seen[r.id] = true
			}
		}
	}
}

// addValue reports a value that breaks. One that is gone stands for those in it.
func (c *comparison) addValue(rule Rule, at usage.Path, format string, args ...any) {
	if c.reported = append(c.reported, at); rule == ValueRemoved {
		c.removed = slices.DeleteFunc(c.removed, func(inner usage.Path) bool {
			if inner.Within(at) {
				delete(c.findings, entry{rule, shorten(inner.String())})
			}
			return inner.Within(at)
		})
		c.removed = append(c.removed, at)
	}
	c.add(rule, at.String(), format, args...)
}

func (c *comparison) isReported(at usage.Path) bool {
	return slices.ContainsFunc(c.reported, func(other usage.Path) bool { return other.Matches(at) })
}

func (c *comparison) faultsOf(r resource) []Fault { return r.faults(c.faults) }
