package usage

import (
	"maps"
	"slices"
	"strings"
)

// call follows values through one of the functions of Go, Sprig or Helm. One
// that is not listed here takes its arguments as text.
func (a *analyser) call(function string, args []term) term {
	if rest, ok := strings.CutPrefix(function, "must"); ok && rest != "" {
		function = strings.ToLower(rest[:1]) + rest[1:]
	}
	switch {
	case function == "dict":
		return a.dict(args)
	case function == "list" || function == "tuple":
		return listOf(union(args...))
	case len(args) == 0:
		return term{}
	}
	first, last, all := args[0], args[len(args)-1], union(args...)

	switch function {
	case "include":
		a.includeAny(first, last)
	case "lookup":
		a.use(all, Printed)
		a.usage.LooksUp[a.current] = true
	case "tpl":
		a.use(first, Printed|Templated)
		a.use(last, Escaped)
		a.calls(tplText)
	case "toYaml", "toYamlPretty", "toJson", "toPrettyJson", "toRawJson", "toToml":
		// A checksum of all the values would make each of them seem read.
		if !a.hashing || !slices.ContainsFunc(all.paths, a.isPrefix) {
			a.use(all, Dumped)
		}
	case "required":
		a.use(last, Tested)
		// What is required may have been through functions, and is then among the values that the action names.
		named := slices.Clone(a.touched[a.action:])
		slices.Reverse(named)
		a.guard(first, slices.Concat(last.paths, named))
		return last
	case "fail":
		var values []Path
		for _, condition := range slices.Backward(a.conditions) {
			values = append(values, condition...)
		}
		a.guard(first, values)
	case "default", "coalesce", "or", "and":
		a.use(all, Tested)
		return all
	case "ternary":
		a.use(last, Tested)
		return union(args[:len(args)-1]...)
	case "not", "empty":
		a.negated = true
		a.use(all, Tested)
	case "eq", "ne", "has":
		a.compare(all)
	case "lt", "le", "gt", "ge", "len", "all", "any", "deepEqual":
		a.use(all, Tested)
	case "kindIs", "kindOf", "typeIs", "typeIsLike", "typeOf":
		a.use(last, KindChecked)
	case "deepCopy":
		return first.copied()
	case "unset", "sortAlpha", "slice", "toStrings":
		return first
	case "compact", "uniq", "reverse", "rest", "initial", "without":
		a.use(first, Listed)
		return first
	case "concat":
		a.use(all, Listed)
		return all
	case "append", "push", "prepend":
		a.use(first, Listed)
		return union(first, listOf(last))
	case "first", "last":
		a.use(first, Listed)
		return a.field(first, Each)
	case "join":
		a.use(last, Dumped|Listed)
		a.use(a.field(last, Each), Printed)
	case "toString", "lower", "upper", "trim":
		a.use(first, Printed)
		return term{paths: first.paths}
	case "print", "printf":
		a.use(all, Printed)
		return sprint(function == "printf", args)
	default:
		return a.callOnMap(function, args)
	}
	return term{}
}

func (a *analyser) callOnMap(function string, args []term) term {
	first, last := args[0], args[len(args)-1]
	switch function {
	case "index", "get":
		return a.descend(first, args[1:])
	case "dig":
		if len(args) > 2 {
			return union(a.descend(last, args[:len(args)-2]), args[len(args)-2])
		}
	case "hasKey":
		a.use(a.descend(first, args[1:]), Tested)
	case "pluck":
		return listOf(a.descend(union(args[1:]...), args[:1]))
	case "pick":
		fields := map[string]term{}
		for _, key := range union(args[1:]...).keys() {
			fields[key] = a.field(first, key)
		}
		return dictOf(fields)
	case "omit":
		for _, key := range union(args[1:]...).strings {
			a.field(first, key)
		}
		return first
	case "keys":
		a.use(union(args...), Ranged|Keyed)
		a.field(union(args...), Each)
	case "values":
		return listOf(a.field(first, Each))
	case "set":
		a.set(first, args[min(1, len(args)-1)], last)
		return first
	case "merge", "mergeOverwrite":
		sources := union(args[1:]...)
		for _, d := range first.dicts {
			d.merged = union(d.merged, sources)
		}
		if a.discarding && len(first.dicts) == 0 {
			a.use(sources, Escaped)
		}
		return union(args...)
	default:
		a.use(union(args...), Printed)
	}
	return term{}
}

func (a *analyser) dict(args []term) term {
	d := dictOf(map[string]term{})
	for pair := range slices.Chunk(args, 2) {
		a.set(d, pair[0], pair[len(pair)-1])
	}
	return d
}

func (a *analyser) set(target, key, value term) {
	a.use(key, Printed)
	for _, d := range target.dicts {
		for _, name := range key.keys() {
			d.fields[name] = union(d.fields[name], value)
		}
	}
	if len(target.paths) > 0 || len(target.dicts) == 0 {
		a.use(value, Escaped)
	}
}

func (a *analyser) descend(t term, keys []term) term {
	for _, key := range keys {
		a.use(key, Printed)
		for _, p := range key.paths {
			if n := a.usage.Values.ensure(p); len(n.KeyOf) == 0 {
				n.KeyOf = t.flat().paths
			}
		}
		var found []term
		for _, name := range key.keys() {
			found = append(found, a.field(t, name))
		}
		t = union(found...)
	}
	return t
}

// includeAny follows every template that a name might stand for.
func (a *analyser) includeAny(name, dot term) {
	for _, known := range name.strings {
		a.include(known, dot)
	}
	switch {
	case len(name.strings) > 0:
	case name.prefix != "":
		for _, candidate := range slices.Sorted(maps.Keys(a.trees)) {
			if strings.HasPrefix(candidate, name.prefix) && !strings.Contains(candidate, "/templates/") {
				a.include(candidate, dot)
			}
		}
	case name.suffix != "":
		for _, candidate := range slices.Sorted(maps.Keys(a.trees)) {
			if strings.HasSuffix(candidate, name.suffix) && a.ownFile(candidate, dot) {
				a.include(candidate, dot)
			}
		}
	default:
		a.use(dot, Escaped)
	}
}

// ownFile keeps `print .Template.BasePath "/x.yaml"` from naming the x.yaml of another subchart.
func (a *analyser) ownFile(name string, dot term) bool {
	owner, isFile := a.owners[name]
	return !isFile || slices.ContainsFunc(a.field(dot, "Values").paths, func(p Path) bool { return slices.Equal(p, owner) })
}

func (a *analyser) compare(operands term) {
	constants := operands.strings
	for _, d := range operands.dicts {
		constants = including(slices.Clip(constants), d.fields[Each].strings)
	}
	a.use(operands, Tested)
	for _, p := range operands.paths {
		node := a.usage.Values.ensure(p)
		node.Compared = including(node.Compared, constants)
	}
}

func (a *analyser) guard(message term, values []Path) {
	a.usage.Refuses[a.current] = true
	for _, condition := range a.conditions {
		for _, p := range condition {
			a.usage.Gates[p.String()] = true
		}
	}
	for _, text := range append(slices.Clip(message.strings), message.prefix) {
		text = strings.TrimSpace(text)
		if text != "" {
			a.usage.Guards = append(a.usage.Guards, Guard{text, values})
		}
	}
}

// sprint works out as much of a string as is fixed, since keys and template names are often built.
func sprint(formatted bool, args []term) term {
	pieces := args
	if formatted {
		if len(args[0].strings) != 1 {
			return term{}
		}
		pieces = nil
		for i, literal := range strings.Split(args[0].strings[0], "%") {
			if i > 0 {
				if i >= len(args) || literal == "" || literal[0] != 's' && literal[0] != 'v' {
					pieces = append(pieces, term{})
					break
				}
				pieces, literal = append(pieces, args[i]), literal[1:]
			}
			pieces = append(pieces, term{strings: []string{literal}})
		}
	}
	const maxLength = 1 << 10
	built := []string{""}
	for _, piece := range pieces {
		if len(piece.strings) == 0 || len(piece.paths) > 0 || len(built[0]) > maxLength {
			var partial term
			if len(built) == 1 {
				partial.prefix = built[0]
			}
			if end := pieces[len(pieces)-1]; len(end.strings) == 1 {
				partial.suffix = end.strings[0]
			}
			return partial
		}
		var longer []string
		for _, start := range built {
			for _, end := range piece.strings {
				longer = including(longer, []string{start + end})
			}
		}
		built = longer
	}
	return term{strings: built}
}
