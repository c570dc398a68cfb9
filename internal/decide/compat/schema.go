package compat

import (
	"cmp"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// checkValuesSchemas compares only what both schemas describe. A first schema
// mostly writes down what was true already, and is judged by the renders.
func (c *comparison) checkValuesSchemas() {
	for _, next := range c.next.Parts {
		i := slices.IndexFunc(c.old.Parts, func(old Part) bool { return slices.Equal(old.Prefix, next.Prefix) })
		if i < 0 {
			continue
		}
		for _, change := range diffSchemas(c.old.Parts[i].Schema, next.Schema, false) {
			at := slices.Concat(next.Prefix, change.at)
			subject := cmp.Or(at.String(), "values")
			switch {
			case change.kind == fieldAdded || c.isReported(at):
			case change.kind == fieldRequired:
				if dig(c.next.Defaults, at...) == nil {
					c.add(ValueRequired, subject, "The values schema now requires this value, which has no default. Set it wherever you set the map that holds it.")
				}
			case change.kind == fieldRemoved:
				c.add(SchemaNarrowed, subject, "The values schema no longer allows this key. %s", c.remedy(at, "Remove it from your values."))
			case change.kind == fieldRetyped && c.onlyEmptyWorked(at):
				c.add(SchemaNarrowed, subject, "In the values schema, this value %s. Only an empty one rendered before, so if your values have %s here, remove it.", change.how, shown(dig(c.old.Defaults, at...)))
			default:
				c.add(SchemaNarrowed, subject, "In the values schema, this value %s. If you set it, check that it still passes.", change.how)
			}
		}
	}
}

// onlyEmptyWorked reports whether a value's empty default had a type that the templates could not render.
func (c *comparison) onlyEmptyWorked(at usage.Path) bool {
	was := dig(c.old.Defaults, at...)
	if !blank(was) || shapeOf(was) != mapShape && shapeOf(was) != listShape {
		return false
	}
	p, _ := c.probe(at, sample(shapeOf(was), marker, c.old.usage.Values.At(at)))
	return p.old.refusal != nil && p.old.refusal.Crashed
}

// schemaAt returns what the innermost schema that knows a value says of it.
func (s *side) schemaAt(at usage.Path) map[string]any {
	for _, part := range slices.Backward(s.Parts) {
		if !at.Within(part.Prefix) {
			continue
		}
		schema := resolved(part.Schema, table(part.Schema))
		for _, key := range at[len(part.Prefix):] {
			child := dig(schema, "properties", key)
			if key == usage.Each {
				child = schema["items"]
			}
			schema = resolved(part.Schema, table(child))
		}
		if schema != nil {
			return schema
		}
	}
	return nil
}
