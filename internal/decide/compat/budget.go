package compat

import "strings"

// budget bounds the renders of one comparison. It is counted and not timed, so that the result is the same on any machine.
type budget struct {
	ciFiles, switchTrials, loneSwitches, variants, branches, probes, knobs int
}

// budgetFor gives a chart with many templates, whose every render is slow, down to a third of the usual.
func budgetFor(chart Chart) budget {
	const usualActions = 4000
	actions := 0
	for _, part := range chart.Parts {
		for _, content := range part.Templates {
			actions += strings.Count(content, "{{")
		}
	}
	scaled := func(n int) int { return max(n*usualActions/max(actions, usualActions), n/3) }
	return budget{ciFiles: scaled(48), switchTrials: scaled(24), loneSwitches: scaled(9), variants: scaled(12), branches: scaled(12), probes: scaled(48), knobs: 500}
}
