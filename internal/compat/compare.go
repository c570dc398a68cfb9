// Package compat says what an upgrade from one version of a chart to another
// asks of its users. It reads no file and reaches no cluster; the caller lends
// it a renderer, and confines it, since charts are untrusted.
package compat

// Compare applies every rule.
func Compare(in Input) Report {
	l := ledger{notChecked: in.NotChecked}
	checkMetadata(&l, in.Old, in.New)
	if len(l.findings) == 0 && len(in.Changed) > 0 {
		l.add(ContentChanged, "chart", "The changes to %s ask nothing of users. Upgrade as usual.", some(in.Changed))
	}
	report := l.report()
	report.Values = valueChanges(nil, in.Old.Defaults, in.New.Defaults)
	return report
}
