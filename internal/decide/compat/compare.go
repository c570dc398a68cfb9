// Package compat says what an upgrade from one version of a chart to another
// asks of its users. It reads no file and reaches no cluster; the caller lends
// it a renderer, and confines it, since charts are untrusted.
package compat

import "github.com/chartwright/chartwright/internal/decide/compat/usage"

// comparison is the state of one Compare.
type comparison struct {
	ledger
	old, next *side
	budget    budget
	// base is the plainest set of values that both charts render; full adds every switch that can be on with it.
	base, full Values
	// reshaped holds the values whose insides need no findings of their own.
	reshaped []usage.Path
	// probes counts the experiments on single values, which are rationed.
	probes int
	// firstSeen names the scenario that first had a finding about a template.
	firstSeen map[origin]string
}

// Compare applies every rule.
func Compare(in Input) Report {
	c := &comparison{ledger: ledger{notChecked: in.NotChecked}, budget: budgetFor(in.New), firstSeen: map[origin]string{}}
	documents := &parser{}
	together(func() { c.old = newSide(in.Old, documents) }, func() { c.next = newSide(in.New, documents) })

	checkMetadata(&c.ledger, in.Old, in.New)
	if in.Old.Library || in.New.Library {
		c.checkLibrary()
	} else {
		trials := c.runScenarios(in.UserValues)
		c.checkValues()
		c.checkValuesSchemas()
		c.checkRefusals(trials)
		c.checkAdded(nil)
		c.checkResources(trials)
		c.checkCRDs(trials)
		c.noteSilentTemplates(trials)
	}

	if len(in.Changed) == 0 && in.Old.Version == in.New.Version {
		c.findings = nil // whatever the revision number does, this is no new release
	}
	if len(c.findings) == 0 && len(in.Changed) > 0 {
		c.add(ContentChanged, "chart", "No rule objects to the changes in %s. Upgrade as usual.", some(in.Changed))
	}
	report := c.report()
	report.Values = valueChanges(nil, in.Old.Defaults, in.New.Defaults)
	return report
}
