package compat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// oddCount stands out in the output, and is small enough for a loop.
const oddCount = 13.0

// knob is a value that users can set.
type knob struct {
	pattern usage.Path
	// places holds the pattern with each of the default keys in place of usage.Each.
	places []usage.Path
	node   *usage.Node
	// whole is set if what lies below is set with it, as the fields of a list's items are.
	whole bool
}

// findKnobs returns the values that the templates name, in order.
func (s *side) findKnobs() (all []knob) {
	var visit func(k knob)
	visit = func(k knob) {
		var keyed []usage.Path
		isList := k.node.Has(usage.Listed)
		for _, at := range k.places {
			value := dig(s.Defaults, at...)
			for _, key := range keysOf(table(value)) {
				keyed = append(keyed, at.Child(key))
			}
			isList = isList || shapeOf(value) == listShape
		}
		each := k.node.Child(usage.Each)
		k.whole = isList || each != nil && (len(keyed) == 0 || !each.HasFields())
		if len(k.pattern) > 0 && k.node.Uses != 0 && (k.whole || !k.node.HasFields() && each == nil || k.node.Has(usage.Whole) || len(keyed) == 0) {
			all = append(all, k)
		}
		for _, key := range keysOf(k.node.Children) {
			child := knob{pattern: k.pattern.Child(key), node: k.node.Children[key], places: keyed}
			if key != usage.Each {
				child.places = nil
				for _, at := range k.places {
					child.places = append(child.places, at.Child(key))
				}
			}
			if !isList && (key != usage.Each || !k.whole) {
				visit(child)
			}
		}
	}
	visit(knob{places: []usage.Path{nil}, node: s.usage.Values})
	return all
}

// readAlike reports whether another chart reads a knob in the same lines.
func (s *side) readAlike(k knob, other *side) bool {
	var alike func(a, b *usage.Node) bool
	alike = func(a, b *usage.Node) bool {
		if !usage.ReadAlike(a, b) {
			return false
		}
		return !k.whole || !slices.ContainsFunc(keysOf(a.Children, b.Children), func(key string) bool { return !alike(a.Child(key), b.Child(key)) })
	}
	name := k.pattern.String()
	return alike(k.node, other.usage.Values.At(k.pattern)) && s.usage.Gates[name] == other.usage.Gates[name]
}

// testValues returns what to set a knob to: first what is easiest to find in the output, and then what a chart is likelier to take.
func (s *side) testValues(k knob, at usage.Path) (values []any) {
	current, node, types := dig(s.Defaults, at...), k.node, typesOf(nil, s.schemaAt(k.pattern))
	if (current == nil || current == "") && len(node.KeyOf) == 0 {
		current = s.example(at)
	}
	_, isBool := current.(bool)
	number, isNumber := current.(float64)
	kind := s.shapeIn(at, node)
	switch {
	case kind == listShape && slices.ContainsFunc(items(current), func(item any) bool { return shapeOf(item) == scalarShape }):
		return []any{[]any{marker}, current}
	case kind == listShape:
		return []any{sample(listShape, marker, node), []any{marker}, sample(mapShape, marker, node)}
	case kind == mapShape && node.Has(usage.Whole) && node.Child(usage.Each) == nil:
		return append([]any{Values{markerKey: marker}, sample(mapShape, marker, node)}, s.markedExample(at)...)
	case kind == mapShape:
		return slices.Concat([]any{s.withRealKeys(sample(mapShape, marker, node), node), Values{markerKey: marker}}, s.markedExample(at), []any{sample(listShape, marker, node)})
	case isBool && (!node.Has(usage.Dumped) || current == true), current == nil && slices.Contains(types, "boolean") && !slices.Contains(types, "string"):
		return []any{true}
	case isNumber && number == oddCount:
		return []any{oddCount + 1}
	case isNumber, current == nil && (slices.Contains(types, "integer") || slices.Contains(types, "number")) && !slices.Contains(types, "string"):
		return []any{oddCount}
	case current == nil && !node.Has(usage.Whole) && len(node.Compared) == 0:
		return []any{true}
	case shapeOf(current) != scalarShape && node.Has(usage.Dumped):
		values = []any{Values{markerKey: marker}, []any{Values{"name": marker}}}
	}
	if node.Has(usage.Whole) && len(node.KeyOf) == 0 {
		values = append(values, marker)
	}
	for _, choice := range s.choices(k) {
		if choice != textOf(dig(s.Defaults, at...)) && len(values) < 3 {
			values = append(values, choice)
		}
	}
	return append(values, markerKey+": "+marker+"\n", "- "+markerKey+": "+marker+"\n", "9.8.7", oddCount)
}

// markedExample returns a ci file's map with one more key, if there is one, for a chart that refuses a made-up map.
func (s *side) markedExample(at usage.Path) []any {
	if example := table(s.example(at)); example != nil {
		return []any{with(example, usage.Path{markerKey}, marker)}
	}
	return nil
}

// withRealKeys gives each field of a sample that is looked up in a map one of that map's keys.
func (s *side) withRealKeys(value any, node *usage.Node) any {
	for key := range table(value) {
		if child := node.Child(key); child != nil && len(child.KeyOf) > 0 {
			if choices := s.choices(knob{node: child}); len(choices) > 0 {
				table(value)[key] = choices[0]
			}
		}
	}
	return value
}

// shapeIn is shapeAt for a place whose node is under usage.Each.
func (s *side) shapeIn(at usage.Path, node *usage.Node) shape {
	value, expected := dig(s.Defaults, at...), expectedShape(node)
	if unset := value == nil || value == "" || value == false; unset && expected != noShape && expected != scalarShape || value == nil {
		return expected
	}
	return shapeOf(value)
}

// choices returns the texts that a value is known to take.
func (s *side) choices(k knob) []string {
	all := append(texts(s.schemaAt(k.pattern)["enum"]), k.node.Compared...)
	for _, of := range k.node.KeyOf {
		all = append(all, keysOf(table(dig(s.Defaults, of...)))...)
	}
	return slices.DeleteFunc(all, func(choice string) bool { return choice == "" })
}

// example returns a value that somebody wrote for a key that has no default: in a ci file, or in a comment of values.yaml.
func (s *side) example(at usage.Path) any {
	for _, name := range keysOf(s.CIValues) {
		if value := dig(s.CIValues[name], at...); !blank(value) {
			return value
		}
	}
	if value, once := s.commented()[at.Last()]; once && shapeOf(value) == scalarShape {
		return value
	}
	return nil
}

var commentedValue = regexp.MustCompile(`^[ \t]*#[ \t#]*([a-z]\w*): +(\S.*)`)

// commentedValues returns the single values that a chart's comments show, by their last key. A key with values of two types has none.
func commentedValues(parts []Part) map[string]any {
	found := map[string]any{}
	for _, part := range parts {
		for line := range strings.Lines(part.ValuesText) {
			if !strings.Contains(line, "#") || !strings.Contains(line, ": ") {
				continue
			}
			if match := commentedValue.FindStringSubmatch(line); match != nil {
				value := scalarIn(match[2])
				if earlier, seen := found[match[1]]; !seen {
					found[match[1]] = value
				} else if !sameType(earlier, value) {
					found[match[1]] = nil
				}
			}
		}
	}
	return found
}

// opened returns values under which the conditions around one use of a knob hold, as far as they are understood.
func (s *side) opened(values Values, needs []usage.Want, k knob, at usage.Path) Values {
	for _, want := range needs {
		place, node := s.bind(want.Path, k.pattern, at), s.usage.Values.At(want.Path)
		if place == nil || at.Within(place) || place.Within(at) {
			continue
		}
		current := s.effective(values, place)
		_, isBool := current.(bool)
		isSwitch := isBool || current == nil && !node.Has(usage.Whole|usage.Ranged) && !node.HasFields()
		switch empty := blank(current) || current == 0.0; {
		case want.Is != "" && !want.Not:
			values = with(values, place, want.Is)
		case want.Is != "" && current == want.Is:
			others := slices.DeleteFunc(slices.Clone(node.Compared), func(choice string) bool { return choice == want.Is || choice == "" })
			values = with(values, place, append(others, placeholderWord)[0])
		case want.Is != "", want.Not && empty:
		case isSwitch:
			values = with(values, place, !want.Not)
		case want.Not && shapeOf(current) == scalarShape:
			values = with(values, place, "")
		case want.Not:
			values = with(values, place, nil)
		case empty:
			values = with(values, place, s.opening(place, want.Path, node))
		}
	}
	return values
}

func (s *side) opening(place, pattern usage.Path, node *usage.Node) any {
	if choices := s.choices(knob{pattern: pattern, node: node}); len(choices) > 0 {
		return choices[0]
	}
	if dig(s.Defaults, place...) == 0.0 {
		return several
	}
	if kind := s.shapeIn(place, node); kind == mapShape || kind == listShape {
		return s.withRealKeys(sample(kind, placeholderWord, node), node)
	}
	return s.placeholder(place)
}

// bind puts keys in place of usage.Each: those of a knob's own place where it shares them, and else the first default key. It returns nil for a path into a list.
func (s *side) bind(path, pattern, at usage.Path) (bound usage.Path) {
	for i, key := range path {
		parent := dig(s.Defaults, bound...)
		switch keys := keysOf(table(parent)); {
		case shapeOf(parent) == listShape || shapeOf(parent) == scalarShape && parent != "" && parent != false:
			return nil
		case key != usage.Each:
		case i < len(pattern) && slices.Equal(path[:i+1], pattern[:i+1]):
			key = at[i]
		case len(keys) > 0:
			key = keys[0]
		default:
			return nil
		}
		bound = bound.Child(key)
	}
	return bound
}
