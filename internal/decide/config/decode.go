package config

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// decoder fills the configuration's types from YAML nodes. The YAML library's
// own decoder stops short of what people need here: every mistake at once, each
// with its column, its place in the file and the nearest valid key.
type decoder struct {
	problems []Problem
	// places holds the node at each place, for the checks that follow decoding.
	places map[string]*yaml.Node
	visits int
	// defaults is what each chart starts from.
	defaults Settings
}

// maxVisits bounds what aliases can expand to.
const maxVisits = 100_000

func (d *decoder) fail(node *yaml.Node, format string, args ...any) {
	d.problems = append(d.problems, Problem{node.Line, node.Column, fmt.Sprintf(format, args...)})
}

// decodeRoot fills dst from a whole document.
func (d *decoder) decodeRoot(root *yaml.Node, dst reflect.Value) {
	d.decode(root, dst, "")
	if d.visits > maxVisits {
		d.problems = []Problem{{1, 1, fmt.Sprintf("aliases expand to more than %d values; write the values out", maxVisits)}}
	}
}

func (d *decoder) decode(node *yaml.Node, dst reflect.Value, place string) {
	d.visits++
	if d.visits > maxVisits {
		return
	}
	d.places[place] = node
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if dst.Kind() == reflect.Pointer {
		dst.Set(reflect.New(dst.Type().Elem()))
		dst = dst.Elem()
	}
	if text, ok := dst.Addr().Interface().(encoding.TextUnmarshaler); ok && (node.Kind != yaml.MappingNode || !hasKeys(dst.Type())) {
		if node.Kind != yaml.ScalarNode || isNull(node) {
			d.fail(node, "%s needs a single value, not %s", place, describe(node))
		} else if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			d.fail(node, "%s: %v", place, err)
		}
		return
	}
	switch dst.Kind() {
	case reflect.Struct:
		d.decodeStruct(node, dst, place)
	case reflect.Slice:
		d.decodeList(node, dst, place)
	case reflect.Map:
		d.decodeMap(node, dst, place)
	default:
		if node.Kind != yaml.ScalarNode || isNull(node) || node.Decode(dst.Addr().Interface()) != nil {
			want := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int64: "a number", reflect.String: "text"}[dst.Kind()]
			d.fail(node, "%s needs %s, not %s", place, want, describe(node))
		}
	}
}

func (d *decoder) decodeList(node *yaml.Node, dst reflect.Value, place string) {
	if node.Kind != yaml.SequenceNode {
		d.fail(node, "%s needs a list, not %s; start each item with \"- \", or put the items in [ ]", place, describe(node))
		return
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		d.decode(item, dst.Index(i), fmt.Sprintf("%s[%d]", place, i))
	}
}

func (d *decoder) decodeMap(node *yaml.Node, dst reflect.Value, place string) {
	dst.Set(reflect.MakeMap(dst.Type()))
	for _, pair := range d.pairs(node, place) {
		value := reflect.New(dst.Type().Elem()).Elem()
		d.decode(pair.value, value, place+"."+pair.key.Value)
		dst.SetMapIndex(reflect.ValueOf(pair.key.Value), value)
	}
}

func (d *decoder) decodeStruct(node *yaml.Node, dst reflect.Value, place string) {
	if defaults, ok := dst.Addr().Interface().(interface{ setDefaults() }); ok {
		defaults.setDefaults()
	}
	switch value := dst.Addr().Interface().(type) {
	case *Settings:
		defer func() { d.defaults = *value }()
	case *Chart:
		value.Settings = d.defaults
	}
	fields := fieldsOf(dst.Type())
	if short := slices.IndexFunc(fields, func(f field) bool { return f.short }); short >= 0 && node.Kind == yaml.ScalarNode {
		d.decode(node, dst.FieldByIndex(fields[short].index), place)
		return
	}
	before := len(d.problems)
	given := map[string]bool{}
	pairs := d.pairs(node, place)
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.key.Value == "defaults" }); i > 0 && place == "" {
		pairs = slices.Concat(pairs[i:i+1], pairs[:i], pairs[i+1:]) // before the charts, wherever it stands
	}
	for _, pair := range pairs {
		key := pair.key.Value
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
		if i < 0 {
			d.fail(pair.key, "unknown key %q%s; %s", key, within(place), suggest(key, fields))
			continue
		}
		if dst.Type() == reflect.TypeFor[Chart]() {
			dst.FieldByIndex(fields[i].index).SetZero() // a chart's key replaces the default whole, and null removes it
		}
		if !isNull(pair.value) {
			given[key] = true
			d.decode(pair.value, dst.FieldByIndex(fields[i].index), strings.TrimPrefix(place+"."+key, "."))
		}
	}
	for _, f := range fields {
		// A missing key beside another mistake is usually that same mistake.
		if f.required && !given[f.key] && len(d.problems) == before {
			d.fail(node, "%s lacks %q; add it: %s", place, f.key, f.doc)
		}
	}
}

type pair struct{ key, value *yaml.Node }

// pairs returns a map's entries, with those of merge keys that it does not override.
func (d *decoder) pairs(node *yaml.Node, place string) []pair {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.visits++
	if d.visits > maxVisits {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		d.fail(node, "expected keys and values%s, not %s", within(place), describe(node))
		return nil
	}
	var own, merged []pair
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, d.pairs(item, place)...)
			}
		case key.Tag == "!!merge":
			merged = append(merged, d.pairs(value, place)...)
		case lines[key.Value] > 0:
			d.fail(key, "key %q%s is already set on line %d; keep one", key.Value, within(place), lines[key.Value])
		default:
			lines[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, p := range merged {
		if lines[p.key.Value] == 0 {
			lines[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

// field is a struct field as the file and the schema see it.
type field struct {
	index           []int
	key, doc        string
	required, short bool
	typ             reflect.Type
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if key := f.Tag.Get("yaml"); key != "" {
			fields = append(fields, field{f.Index, key, f.Tag.Get("doc"), f.Tag.Get("required") != "", f.Tag.Get("short") != "", f.Type})
		}
	}
	return fields
}

// hasKeys reports whether a type can be written as a map.
func hasKeys(t reflect.Type) bool { return t.Kind() == reflect.Struct && len(fieldsOf(t)) > 0 }

func suggest(key string, fields []field) string {
	distance := func(f field) int { return levenshtein.ComputeDistance(strings.ToLower(key[:min(len(key), 64)]), f.key) }
	nearest := slices.MinFunc(fields, func(a, b field) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest.key)/3) {
		return fmt.Sprintf("did you mean %q?", nearest.key)
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return fmt.Sprintf("the nearest is %q, and the keys here are %s", nearest.key, strings.Join(keys, ", "))
}

func within(place string) string {
	if place == "" {
		return ""
	}
	return " in " + place
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a map"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(node):
		return "nothing"
	}
	return fmt.Sprintf("%q", node.Value)
}
