package compat

import (
	"strings"
)

const crdKind = "CustomResourceDefinition"

// definition is a CRD, and how it reaches the cluster.
type definition struct {
	resource
	// static is set for one in crds/, which Helm installs once and never touches again.
	static bool
}

func (c *comparison) checkCRDs(trials []trial) {
	var before, after map[string]definition
	var oldUnread, newUnread []string
	together(func() { before, oldUnread = c.old.staticCRDs(c.next) }, func() { after, newUnread = c.next.staticCRDs(c.old) })
	for _, file := range append(oldUnread, newUnread...) {
		c.skip("%s is not valid YAML, so the CRDs in it were not compared.", shorten(file))
	}
	for _, name := range keysOf(after) {
		if old, existed := before[name]; !existed || !equal(undescribed(old.body["spec"]), undescribed(after[name].body["spec"])) {
			c.add(CRDFilesChanged, after[name].file, "This file is new or changed, and `helm upgrade` does not apply what is in `crds/`. Apply it with `kubectl apply --server-side` before upgrading.")
		}
	}
	for _, name := range keysOf(after) {
		if file := after[name].file; !c.has(CRDFilesChanged, file) && !equal(before[name].body, after[name].body) {
			c.add(CRDReworded, name, "This CRD changes only in its descriptions, labels or annotations, and need not be applied.")
		}
	}
	c.checkNeededCRDs(trials)

	for _, t := range trials {
		if !t.ok() {
			continue
		}
		collectCRDs(before, t.old)
		collectCRDs(after, t.next)
		for _, old := range t.old.resources {
			if _, stays := t.next.installed[old.id]; old.id.kind == crdKind && !stays && !old.hook && !old.keptOnRemoval() && !t.foreign {
				c.checkDropped(t, old, after)
			}
		}
	}
	if c.base != nil {
		collectCRDs(after, c.showcase())
	}

	for _, name := range keysOf(before, after) {
		old, existed := before[name]
		next, exists := after[name]
		switch {
		case !existed:
			c.add(CRDExtended, name, "This CRD is new. Check that you may create it, and that nothing else in the cluster owns it.")
		case exists:
			c.checkCRD(name, old, next)
		case len(newUnread) == 0 && !c.next.listsCRD(name):
			c.add(CRDRemoved, name, "The chart no longer has this CRD. Back up its objects, and move them to whatever replaces it, before upgrading.")
		}
	}
}

// staticCRDs passes over the files that both charts have, as those can be megabytes long.
func (s *side) staticCRDs(other *side) (found map[string]definition, unread []string) {
	shared := map[string]bool{}
	for _, part := range other.Parts {
		for _, content := range part.CRDFiles {
			shared[content] = true
		}
	}
	found = map[string]definition{}
	for _, part := range s.Parts {
		for _, file := range keysOf(part.CRDFiles) {
			if shared[part.CRDFiles[file]] {
				continue
			}
			resources, err := s.parser.parse(file, part.CRDFiles[file], true)
			if err != nil {
				unread = append(unread, file)
			}
			for _, r := range resources {
				if r.id.kind == crdKind {
					found[r.id.name] = definition{r, true}
				}
			}
		}
	}
	return found, unread
}

// listsCRD finds a CRD in the files that staticCRDs passed over, for a chart that had it twice.
func (s *side) listsCRD(name string) bool {
	for _, part := range s.Parts {
		for _, content := range part.CRDFiles {
			if strings.Contains(content, "\n  name: "+name+"\n") {
				return true
			}
		}
	}
	return false
}

func collectCRDs(into map[string]definition, o *outcome) {
	for _, r := range o.resources {
		if _, known := into[r.id.name]; r.id.kind == crdKind && !known {
			into[r.id.name] = definition{resource: r}
		}
	}
}

// checkDropped reports a CRD that Helm would delete, whether or not the new chart has it elsewhere.
func (c *comparison) checkDropped(t trial, old resource, after map[string]definition) {
	if after[old.id.name].static {
		c.add(CRDMoved, old.id.name, "This CRD moves from the templates to crds/, so the upgrade deletes it with all its objects. Annotate it with `helm.sh/resource-policy=keep` before upgrading.")
		return
	}
	c.add(CRDRemoved, old.id.name, "%s", t.when("this CRD is no longer rendered, so the upgrade deletes it with all its objects. Back them up, or annotate it with `helm.sh/resource-policy=keep`, before upgrading."))
}

func (c *comparison) checkCRD(name string, old, next definition) {
	if old.static && !next.static && !next.hook {
		c.add(CRDMoved, name, "This CRD moves from crds/ to the templates, and Helm refuses to adopt what the release does not own. Upgrade with `--take-ownership`.")
	}
	if old.static || next.static {
		c.checkImmutable(trial{scenario: scenario{name: next.file}}, old.resource, next.resource)
	}
	before, after := servedVersions(old.resource), servedVersions(next.resource)
	for _, version := range keysOf(before, after) {
		was, existed := before[version]
		is, exists := after[version]
		subject := name + "/" + version
		switch {
		case !existed:
			c.add(CRDExtended, subject, "The CRD serves this new version. Use it when you are ready.")
		case !exists:
			c.add(CRDVersionRemoved, subject, "The CRD no longer serves this version. Move your manifests, clients and stored objects to a served one before upgrading.")
		default:
			for _, change := range diffSchemas(was, is, true) {
				c.addCRDChange(strings.TrimSpace(subject+" "+change.at.String()), change)
			}
		}
	}
}

func (c *comparison) addCRDChange(subject string, change schemaChange) {
	switch change.kind {
	case fieldAdded:
		c.add(CRDExtended, subject, "This field is new. Set it if you need it.")
	case fieldRemoved:
		c.add(CRDFieldRemoved, subject, "This field is gone, and the server drops it from objects. Stop setting and reading it.")
	case fieldRetyped:
		c.add(CRDFieldRetyped, subject, "This field %s. Convert it in your objects.", change.how)
	case fieldNarrowed:
		c.add(CRDFieldNarrowed, subject, "This field %s. Check that your objects still pass.", change.how)
	case fieldRequired:
		c.add(CRDFieldRequired, subject, "This field is now required, and has no default. Add it to your objects.")
	}
}

// servedVersions returns the schema of each served version, from either API version of a CRD.
func servedVersions(crd resource) map[string]any {
	spec := table(crd.body["spec"])
	versions := items(spec["versions"])
	if len(versions) == 0 && spec["version"] != nil {
		versions = []any{Values{"name": spec["version"]}}
	}
	served := map[string]any{}
	for _, version := range versions {
		schema := dig(version, "schema", "openAPIV3Schema")
		if schema == nil {
			schema = dig(spec, "validation", "openAPIV3Schema")
		}
		if dig(version, "served") != false {
			served[textOf(dig(version, "name"))] = schema
		}
	}
	return served
}
