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
			case change.kind == fieldAdded || c.has(ValueRemoved, subject) || slices.ContainsFunc(c.reshaped, at.Within):
			case change.kind == fieldRequired:
				if dig(c.next.Defaults, at...) == nil {
					c.add(ValueRequired, subject, "The values schema now requires this value, which has no default. Set it wherever you set the map that holds it.")
				}
			case change.kind == fieldRemoved:
				c.add(SchemaNarrowed, subject, "The values schema no longer allows this key. Remove it from your values.")
			default:
				c.add(SchemaNarrowed, subject, "In the values schema, this value %s. If you set it, check that it still passes.", change.how)
			}
		}
	}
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
