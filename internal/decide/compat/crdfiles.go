package compat

import (
	"regexp"
	"slices"
)

// undescribed returns a CRD's spec without the descriptions in its schemas.
func undescribed(node any) any {
	if list := items(node); list != nil {
		out := make([]any, len(list))
		for i, item := range list {
			out[i] = undescribed(item)
		}
		return out
	}
	if table(node) == nil {
		return node
	}
	out := Values{}
	for key, value := range table(node) {
		// A field that is called description has a schema, which is a map.
		if key != "description" || shapeOf(value) != scalarShape {
			out[key] = undescribed(value)
		}
	}
	return out
}

// checkNeededCRDs reports an object that an upgrade makes, of a kind whose CRD only an install would have applied.
// If the object has changed its group, that holds even though the old chart had the file: it was of no use to those who upgraded to it.
func (c *comparison) checkNeededCRDs(trials []trial) {
	for _, t := range trials {
		if !t.ok() || t.foreign {
			continue
		}
		for _, r := range t.next.resources {
			sameKind := func(old resource) bool { return old.id.kind == r.id.kind && old.id.group == r.id.group }
			if r.id.group == "" || r.isTest() || slices.ContainsFunc(t.old.resources, sameKind) || !c.next.hasCRDFile(r.id) {
				continue
			}
			regrouped := slices.ContainsFunc(t.old.resources, func(old resource) bool { return old.id.kind == r.id.kind && old.id.name == r.id.name })
			if regrouped || !c.old.hasCRDFile(r.id) {
				c.addFor(t, CRDNeededFirst, r, "", "it is now made in the group %s, whose CRD is in `crds/`, which `helm upgrade` does not apply. Apply the CRDs first, or the upgrade fails.", code(r.id.group))
			}
		}
	}
}

// hasCRDFile looks for a kind in crds/ by its text, since those files can be megabytes long.
func (s *side) hasCRDFile(id identity) bool {
	has := func(content, key, value string) bool {
		pattern, err := regexp.Compile(key + `"?: *["']?` + regexp.QuoteMeta(value) + `["'\s,}]`)
		return err == nil && pattern.MatchString(content)
	}
	for _, part := range s.Parts {
		for _, content := range part.CRDFiles {
			if has(content, "group", id.group) && has(content, "kind", id.kind) {
				return true
			}
		}
	}
	return false
}
