package compat

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

type schemaChangeKind int

const (
	fieldAdded schemaChangeKind = iota
	fieldRemoved
	fieldRetyped
	fieldNarrowed
	fieldRequired
)

type schemaChange struct {
	kind schemaChangeKind
	at   usage.Path
	// how completes "The field …".
	how string
}

// schemaDiff compares two JSON Schemas, of values or of a custom resource.
type schemaDiff struct {
	oldRoot, newRoot any
	// prunes is set where a field that the schema does not list is dropped, as in a CRD.
	prunes  bool
	changes []schemaChange
	// followed keeps recursive references from being followed for ever.
	followed map[[2]string]bool
}

func diffSchemas(old, next any, prunes bool) []schemaChange {
	d := schemaDiff{oldRoot: old, newRoot: next, prunes: prunes, followed: map[[2]string]bool{{"#", "#"}: true}}
	d.compare(nil, table(old), table(next))
	return d.changes
}

func (d *schemaDiff) note(kind schemaChangeKind, at usage.Path, format string, args ...any) {
	d.changes = append(d.changes, schemaChange{kind, at, fmt.Sprintf(format, args...)})
}

// resolved follows references within the document.
func resolved(root any, schema map[string]any) map[string]any {
	const maxHops = 8
	for range maxHops {
		pointer, local := strings.CutPrefix(textOf(schema["$ref"]), "#")
		if !local {
			break
		}
		keys := strings.Split(pointer, "/")[1:]
		for i, key := range keys {
			keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		target := table(dig(root, keys...))
		schema = overlay(target, schema)
		schema["$ref"] = target["$ref"]
	}
	return schema
}

func (d *schemaDiff) compare(at usage.Path, old, next map[string]any) {
	if old == nil || next == nil {
		return
	}
	if refs := [2]string{textOf(old["$ref"]), textOf(next["$ref"])}; refs != [2]string{} {
		if d.followed[refs] {
			return
		}
		d.followed[refs] = true
		old, next = resolved(d.oldRoot, old), resolved(d.newRoot, next)
	}
	if was, is := typesOf(d.oldRoot, old), typesOf(d.newRoot, next); len(was) > 0 && len(is) > 0 {
		// Generators write "null" for a value without a default, and Helm drops a null before it validates.
		was = slices.DeleteFunc(was, func(t string) bool { return t == "null" })
		if slices.ContainsFunc(was, func(t string) bool {
			return !slices.Contains(is, t) && (t != "integer" || !slices.Contains(is, "number"))
		}) {
			d.note(fieldRetyped, at, "was of type %s and is now of type %s", some(was), some(is))
			return
		}
	}
	if how := narrowing(old, next); how != "" {
		d.note(fieldNarrowed, at, "%s", how)
	}
	d.compareFields(at, old, next)
	d.compare(at.Child(usage.Each), itemsOf(old), itemsOf(next))
	d.compare(at.Child(usage.Each), table(old["additionalProperties"]), table(next["additionalProperties"]))
}

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

// itemsOf returns the schema of a list's items. If the list keeps unknown fields, so do they.
func itemsOf(schema map[string]any) map[string]any {
	if items := table(schema["items"]); items != nil && schema[keepsUnknown] == true {
		return overlay(items, Values{keepsUnknown: true})
	}
	return table(schema["items"])
}

func (d *schemaDiff) compareFields(at usage.Path, old, next map[string]any) {
	before, after := table(old["properties"]), table(next["properties"])
	open := func(schema map[string]any) bool {
		if d.prunes {
			return schema[keepsUnknown] == true || schema["additionalProperties"] != nil && schema["additionalProperties"] != false
		}
		return schema["additionalProperties"] != false || schema["patternProperties"] != nil
	}
	// The server supplies these, whatever a CRD says.
	implicit := func(name string) bool {
		return d.prunes && (len(at) == 0 || next["x-kubernetes-embedded-resource"] == true) && (name == "apiVersion" || name == "kind" || name == "metadata")
	}
	if open(old) && !open(next) {
		d.note(fieldNarrowed, at, "no longer takes keys that the schema does not list")
	}
	for _, name := range keysOf(before, after) {
		switch {
		case implicit(name):
		case before[name] == nil:
			d.note(fieldAdded, at.Child(name), "is new")
		case after[name] != nil:
			d.compare(at.Child(name), table(before[name]), table(after[name]))
		case !open(next):
			d.note(fieldRemoved, at.Child(name), "is gone")
		}
	}
	for _, name := range texts(next["required"]) {
		if !slices.Contains(texts(old["required"]), name) && !implicit(name) && (!d.prunes || dig(after, name, "default") == nil) {
			d.note(fieldRequired, at.Child(name), "is now required")
		}
	}
}

// typesOf returns nothing where any type will do.
func typesOf(root any, schema map[string]any) []string {
	types := texts(schema["type"])
	if name, ok := schema["type"].(string); ok {
		types = []string{name}
	}
	if schema["x-kubernetes-int-or-string"] == true {
		return []string{"integer", "string"}
	}
	if len(types) > 0 {
		return types
	}
	for _, option := range slices.Concat(items(schema["anyOf"]), items(schema["oneOf"])) {
		more := typesOf(nil, Values{"type": resolved(root, table(option))["type"]})
		if len(more) == 0 {
			return nil
		}
		types = append(types, more...)
	}
	return types
}

// narrowing says how the constraints on one value have tightened, if they have.
func narrowing(old, next map[string]any) string {
	if allowed := choices(next); allowed != nil {
		if choices(old) == nil {
			return "now allows only " + some(texts(allowed))
		}
		lost := slices.DeleteFunc(slices.Clone(choices(old)), func(choice any) bool {
			return slices.ContainsFunc(allowed, func(other any) bool { return reflect.DeepEqual(choice, other) })
		})
		if len(lost) > 0 {
			return "no longer allows " + show(lost)
		}
	}
	if choices(old) != nil {
		return "" // every choice is still listed, so other limits only repeat that
	}
	for _, limit := range []string{"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"} {
		was, had := old[limit].(float64)
		is, has := next[limit].(float64)
		upper := strings.Contains(strings.ToLower(limit), "max")
		had = had || !upper && !strings.HasSuffix(limit, "imum") // no length is below zero
		if has && (!had || upper && is < was || !upper && is > was) || next[limit] == true && old[limit] != true {
			return fmt.Sprintf("now has the %s %s", limit, show(next[limit]))
		}
	}
	switch rules := newRules(old, next); {
	case next["pattern"] != nil && patternNarrows(textOf(old["pattern"]), textOf(next["pattern"])):
		return "must now match " + shorten(textOf(next["pattern"]))
	case old["nullable"] == true && next["nullable"] != true:
		return "can no longer be null"
	case next["uniqueItems"] == true && old["uniqueItems"] != true:
		return "no longer takes duplicates"
	case len(rules) > 0:
		return "must now satisfy " + some(rules)
	default:
		return ""
	}
}

func choices(schema map[string]any) []any {
	if only, ok := schema["const"]; ok {
		return []any{only}
	}
	return items(schema["enum"])
}

// newRules returns the added CEL rules that can bear on existing objects. Rules
// cannot be compared by meaning, so one that replaces another is given the benefit of the doubt.
func newRules(old, next map[string]any) []string {
	const key = "x-kubernetes-validations"
	if len(items(next[key])) <= len(items(old[key])) {
		return nil
	}
	var added []string
	for _, validation := range items(next[key]) {
		rule := textOf(dig(validation, "rule"))
		existed := slices.ContainsFunc(items(old[key]), func(v any) bool { return dig(v, "rule") == rule })
		aboutNewField := slices.ContainsFunc(keysOf(table(next["properties"])), func(name string) bool {
			return dig(old, "properties", name) == nil && strings.Contains(rule, "self."+name)
		})
		if !existed && !aboutNewField {
			added = append(added, rule)
		}
	}
	return added
}
