package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// shape is the kind of a node in a parsed YAML tree.
type shape string

const (
	noShape     shape = ""
	scalarShape shape = "single value"
	listShape   shape = "list"
	mapShape    shape = "map"
)

func shapeOf(node any) shape {
	switch node.(type) {
	case nil:
		return noShape
	case map[string]any:
		return mapShape
	case []any:
		return listShape
	default:
		return scalarShape
	}
}

// find follows keys through maps.
func find(node any, keys ...string) (found any, ok bool) {
	for _, key := range keys {
		if node, ok = table(node)[key]; !ok {
			return nil, false
		}
	}
	return node, true
}

func dig(node any, keys ...string) any {
	found, _ := find(node, keys...)
	return found
}

func table(node any) map[string]any {
	m, _ := node.(map[string]any)
	return m
}

func items(node any) []any {
	l, _ := node.([]any)
	return l
}

func textOf(node any) string {
	if node == nil {
		return ""
	}
	return fmt.Sprint(node)
}

func texts(node any) []string {
	var out []string
	for _, item := range items(node) {
		out = append(out, textOf(item))
	}
	return out
}

// blank reports whether a node says no more than an absent one.
func blank(node any) bool {
	return node == nil || node == "" || shapeOf(node) != scalarShape && len(table(node))+len(items(node)) == 0
}

// with returns values that differ at one path. It copies only the maps on the way there.
func with(values Values, path usage.Path, value any) Values {
	out := Values{}
	maps.Copy(out, values)
	if len(path) > 1 {
		value = with(table(values[path[0]]), path[1:], value)
	}
	out[path[0]] = value
	return out
}

// omitting returns values that lack one path.
func omitting(values Values, path usage.Path) Values {
	out := maps.Clone(values)
	if inner := table(out[path[0]]); len(path) > 1 && inner != nil {
		out[path[0]] = omitting(inner, path[1:])
	} else if len(path) == 1 {
		delete(out, path[0])
	}
	return out
}

// overlay merges as Helm merges values files: maps key by key, and anything else whole.
func overlay(base, top Values) Values {
	out := Values{}
	maps.Copy(out, base)
	for key, value := range top {
		if shapeOf(value) == mapShape && shapeOf(out[key]) == mapShape {
			value = overlay(table(out[key]), table(value))
		}
		out[key] = value
	}
	return out
}

// leaves visits, in order, everything below a node that is not a map with keys.
func leaves(at usage.Path, node any, visit func(usage.Path, any)) {
	if len(table(node)) == 0 {
		visit(at, node)
	}
	for _, key := range keysOf(table(node)) {
		leaves(at.Child(key), table(node)[key], visit)
	}
}

// keysOf returns the sorted keys that any of the maps has.
func keysOf[V any](all ...map[string]V) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func encode(node any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(node); err != nil {
		return fmt.Sprint(node) // YAML has numbers that JSON lacks
	}
	return strings.TrimSpace(b.String())
}

func show(node any) string { return shorten(encode(node)) }
