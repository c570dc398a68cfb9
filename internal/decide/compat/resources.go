package compat

import (
	"reflect"
	"slices"

	"github.com/agnivade/levenshtein"
)

// origin stands for a finding's resource whatever a scenario names it.
type origin struct {
	rule             Rule
	file, kind, part string
}

// addFor reports on a resource, unless an earlier scenario did so under another name.
func (c *comparison) addFor(t trial, rule Rule, r resource, part, format string, args ...any) {
	key := origin{rule, r.file, r.id.kind, part}
	if first, seen := c.firstSeen[key]; seen && first != t.name {
		return
	}
	c.firstSeen[key] = t.name
	subject := r.id.String()
	if part != "" {
		subject += " " + part
	}
	c.add(rule, subject, "%s", t.when(format, args...))
}

// changedPairs returns a function that reports whether two resources differ, but only the first time that it meets them.
func changedPairs() func(old, next resource) bool {
	met := map[[2]*vetted]bool{}
	return func(old, next resource) bool {
		pair := [2]*vetted{old.vetted, next.vetted}
		isNew := !met[pair] && old.vetted != next.vetted
		met[pair] = true
		return isNew && !equal(old.body, next.body)
	}
}

func (c *comparison) checkResources(trials []trial) {
	var compared []trial
	isNewPair := changedPairs()
	for _, t := range trials {
		if !t.ok() {
			continue
		}
		compared = append(compared, t)
		for _, old := range t.old.resources {
			next, stays := t.next.installed[old.id]
			switch {
			case old.hook:
				c.checkAdopted(t, old)
			case !stays:
				c.checkGone(t, old)
			case isNewPair(old, next):
				c.checkImmutable(t, old, next)
				c.checkMounts(t, old, next)
				c.checkRBAC(t, old, next)
			}
		}
	}
	if len(compared) > 0 {
		c.checkNew(compared)
	}
}

func (c *comparison) checkGone(t trial, old resource) {
	if t.foreign || old.id.kind == crdKind || old.id.kind == "Job" && t.isGoneByUpgrade(old) {
		return
	}
	fate := "is no longer rendered"
	heirs := slices.DeleteFunc(slices.Clone(t.next.resources), func(r resource) bool {
		_, existed := t.old.installed[r.id]
		return r.hook || existed || r.id.kind != old.id.kind
	})
	slices.SortStableFunc(heirs, func(a, b resource) int {
		return levenshtein.ComputeDistance(a.id.name, old.id.name) - levenshtein.ComputeDistance(b.id.name, old.id.name)
	})
	if i := slices.IndexFunc(heirs, func(r resource) bool { return r.file == old.file || len(heirs) == 1 }); i >= 0 {
		if old.id.kind == "Job" || old.id.kind == "Pod" {
			return // charts put the version or revision in these names, so that they run again
		}
		fate = "is replaced by " + code(heirs[i].id.String())
		if heirs[i].id.group != old.id.group {
			fate += " of the group " + code(heirs[i].id.group)
		}
	}
	if old.keptOnRemoval() {
		fate += ", and Helm leaves it behind unmanaged"
	} else {
		fate += ", and Helm deletes it"
	}
	switch {
	case holdsState(old) || old.id.kind == "Secret" && c.generated(t, old):
		c.addFor(t, StateRemoved, old, "", "it %s. Back up or move its data before upgrading.", fate)
	case hasAddress(old.id.kind):
		c.addFor(t, AddressRemoved, old, "", "it %s. Update whatever refers to it by name or address.", fate)
	default:
		c.addFor(t, ResourceRemoved, old, "", "it %s. Check that nothing of yours depends on it.", fate)
	}
}

func holdsState(r resource) bool {
	switch r.id.kind {
	case "PersistentVolumeClaim", "PersistentVolume", "Namespace", "StatefulSet":
		return r.id.group == ""
	default:
		// An operator's resource that asks for volumes, such as a database cluster.
		spec := table(r.body["spec"])
		return r.id.group != "" && slices.ContainsFunc([]string{"storage", "volumeClaimTemplate", "volumeClaimTemplates"}, func(key string) bool { return !blank(spec[key]) })
	}
}

func hasAddress(kind string) bool {
	return slices.Contains([]string{"Service", "Ingress", "Route", "Gateway", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute",
		"IngressClass", "GatewayClass", "StorageClass", "CSIDriver", "APIService"}, kind)
}

// generated reports whether a Secret holds something random, such as a password, that values cannot bring back.
func (c *comparison) generated(t trial, secret resource) bool {
	again, found := c.old.renderAs(t.values, Run{Release: t.run.Release, Reroll: true}).installed[secret.id]
	return found && !reflect.DeepEqual(secretData(secret), secretData(again))
}

// madeAnew reports whether an upgrade replaces or drops a resource instead of updating it, as it does a Job with a random name.
func (c *comparison) madeAnew(t trial, r resource) bool {
	if r.id.kind == crdKind {
		return false
	}
	again := c.next.renderAs(t.values, Run{Release: t.run.Release, Reroll: true, Upgrade: true})
	if !again.ok() { // some charts cannot be upgraded without looking up their Secrets
		again = c.next.renderAs(t.values, Run{Release: t.run.Release, Reroll: true})
	}
	_, stays := again.installed[r.id]
	return again.ok() && !stays
}

func (c *comparison) checkNew(trials []trial) {
	known, knownOrigins := map[identity]bool{}, map[origin]bool{}
	for _, t := range trials {
		for _, r := range t.old.resources {
			known[r.id], knownOrigins[origin{file: r.file, kind: r.id.kind}] = true, true
		}
	}
	if c.base != nil {
		trials = append(trials, trial{scenario: scenario{name: "the new features on", foreign: true}, old: &outcome{}, next: c.showcase()})
	}
	for _, t := range trials {
		for _, r := range t.next.resources {
			_, existed := t.old.installed[r.id]
			familiar := knownOrigins[origin{file: r.file, kind: r.id.kind}]
			switch {
			case c.has(HookAdopted, r.id.String()):
			case r.hook || existed || r.id.kind == crdKind || t.foreign && known[r.id]:
			case familiar && (r.id.kind == "Job" || r.id.kind == "Pod"):
			default:
				c.addFor(t, ResourceAdded, r, "", "the chart now creates it. Check that you may create this kind, and that the name is free.")
			}
		}
	}
}
