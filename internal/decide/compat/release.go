package compat

import "strings"

// runUpgrades repeats trials as upgrades. The old chart is upgraded too, so that
// what it always asked for on an upgrade, such as the current password, is no news.
func (c *comparison) runUpgrades(installs []trial) []trial {
	if !c.next.mentions("IsUpgrade", "IsInstall") {
		return nil
	}
	var scenarios []scenario
	for _, t := range installs {
		scenarios = append(scenarios, scenario{name: t.name + ", on an upgrade", values: t.values, run: Run{Upgrade: true}, invented: t.invented, foreign: t.foreign})
	}
	trials := c.tryAll(scenarios)
	for _, t := range trials {
		if !t.old.ok() {
			c.skip("With %s, the old chart does not render (%s), so those values were compared only as an install.", t.name, t.old.refusal)
			break
		}
	}
	return trials
}

// runNamesakes repeats trials in a release named after the chart. Users often
// choose that name, and the usual fullname helper treats it apart.
func (c *comparison) runNamesakes(trials []trial) []trial {
	var scenarios []scenario
	for _, t := range trials {
		s := t.scenario
		s.name, s.run = t.name+", in a release named "+c.old.Name, Run{Release: c.old.Name}
		scenarios = append(scenarios, s)
	}
	return c.tryAll(scenarios)
}

// excusedByLookup reports whether a refused upgrade may only miss what a cluster would have held, and says so.
func (c *comparison) excusedByLookup(t trial, refusal *Refusal) bool {
	if !t.run.Upgrade {
		return false
	}
	for name := range c.next.usage.LooksUp {
		if _, file, _ := strings.Cut(name, "/"); file == refusal.Place {
			c.skip("The new chart refuses an upgrade when lookup finds nothing (%s). Try the upgrade with --dry-run=server.", refusal)
			return true
		}
	}
	return false
}
