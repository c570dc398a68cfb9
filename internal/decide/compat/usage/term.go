package usage

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Recursive helpers would make these grow without end.
const (
	maxAlternatives = 64
	maxPathLength   = 12
	maxNesting      = 5
)

// term is everything that an expression might stand for. The zero term has nothing to do with values.
type term struct {
	paths   []Path
	dicts   []*dict
	strings []string
	// prefix and suffix are the known ends of a string whose middle is computed.
	prefix, suffix string
	// keysOf holds the maps whose keys a loop's variable takes, with Each.
	keysOf []Path
}

// dict is a map or a list that a template builds. A list keeps its items under Each.
type dict struct {
	fields map[string]term
	// merged is what was merged into it.
	merged term
	// context is set for the dot that Helm gives a chart's templates.
	context bool
}

func dictOf(fields map[string]term) term { return term{dicts: []*dict{{fields: fields}}} }

// copied returns a term with dicts of its own, so that what is set in them stays there.
func (t term) copied() term {
	t.dicts = slices.Clone(t.dicts)
	for i, d := range t.dicts {
		t.dicts[i] = &dict{fields: maps.Clone(d.fields), merged: d.merged, context: d.context}
	}
	return t
}

func listOf(item term) term { return dictOf(map[string]term{Each: item}) }

func union(terms ...term) term {
	var out term
	for _, t := range terms {
		for _, p := range t.paths {
			if len(out.paths) < maxAlternatives && !slices.ContainsFunc(out.paths, func(q Path) bool { return slices.Equal(p, q) }) {
				out.paths = append(out.paths, p)
			}
		}
		out.dicts, out.strings = including(out.dicts, t.dicts), including(out.strings, t.strings)
	}
	return out
}

func including[T comparable](set, more []T) []T {
	for _, item := range more {
		if len(set) < maxAlternatives && !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

// flat adds all that was merged into the term's dicts.
func (t term) flat() term {
	for i := 0; i < len(t.dicts); i++ {
		if merged := t.dicts[i].merged; len(merged.paths)+len(merged.dicts) > 0 {
			t = union(t, merged)
		}
	}
	return t
}

// keys returns the keys that the term might be. A string that may also come from values is any key.
func (t term) keys() []string {
	if len(t.strings) == 0 || len(t.paths) > 0 {
		return append(slices.Clip(t.strings), Each)
	}
	return t.strings
}

// signature is equal for terms with which a named template reads the same values.
func (t term) signature(b *strings.Builder, depth int) {
	t = t.flat()
	fmt.Fprintf(b, "%q%q", t.paths, t.strings)
	for _, d := range t.dicts {
		if d.context {
			fmt.Fprintf(b, "%p/%d", d, len(d.fields))
			continue
		}
		if depth < maxNesting && b.Len() < 1<<14 {
			for _, key := range slices.Sorted(maps.Keys(d.fields)) {
				b.WriteString("{" + key)
				d.fields[key].signature(b, depth+1)
				b.WriteByte('}')
			}
		}
	}
}
