package edit

import (
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

func pathOf(keys []string) (p Path) {
	for _, key := range keys {
		p.steps = append(p.steps, step{key: key})
	}
	return p
}

// MoveKey gives a value another key, which must be free, and takes its comments along. A map that this
// leaves empty goes too, since Helm would read it as null. No error quotes a value.
func MoveKey(src []byte, from, to []string) ([]byte, error) {
	f := parse(src)
	if f.err != nil {
		return nil, f.err
	}
	if len(f.docs) != 1 {
		return nil, fault.Fixable("the file has %d YAML documents; make it one", len(f.docs))
	}
	at, found := locate(f.docs[0], pathOf(from))
	switch {
	case !found:
		return nil, fault.Fixable("%s: %w", pathOf(from), ErrNotFound)
	case at.shared != nil || at.inherited:
		return nil, fault.Fixable("line %d: it comes from an anchor, which other keys may share; write it out", at.node.Line)
	}
	want, possible := f.tree(), false
	if want, possible = moved(want, from, to); !possible {
		return nil, fault.Fixable("line %d: the file sets %s already; keep one of the two", at.node.Line, pathOf(to))
	}
	edited, ok := f.renamed(at, from, to)
	if !ok {
		edited, ok = f.carried(from, to)
	}
	// The parser is the judge, as it is of every edit.
	out := text.Rewrite(src, []byte(edited))
	if again := parse(out); !ok || again.err != nil || len(again.docs) != 1 || !reflect.DeepEqual(again.tree(), want) {
		return nil, fault.Fixable("line %d: it cannot be moved without changing something else, such as an anchor or a repeated key", at.node.Line)
	}
	return out, nil
}

// tree returns the document with its scalars as they are written, and nil if aliases make it too large.
func (f *file) tree() map[string]any {
	var plain func(n *yaml.Node, budget *int) any
	plain = func(n *yaml.Node, budget *int) any {
		if *budget--; *budget < 0 {
			return nil
		}
		switch n = dealias(n); n.Kind {
		case yaml.MappingNode:
			entries := map[string]any{}
			for i := 0; i < len(n.Content); i += 2 {
				if n.Content[i].Tag != "!!merge" {
					entries[dealias(n.Content[i]).Value] = plain(n.Content[i+1], budget)
					continue
				}
				for _, source := range slices.Backward(merged(n.Content[i+1])) {
					inherited, _ := plain(source, budget).(map[string]any)
					maps.Copy(entries, inherited)
				}
			}
			return entries
		case yaml.SequenceNode:
			items := []any{}
			for _, item := range n.Content {
				items = append(items, plain(item, budget))
			}
			return items
		default:
			if n.ShortTag() == "!!null" {
				return nil
			}
			return n.ShortTag() + " " + n.Value
		}
	}
	root, _ := plain(f.docs[0], new(1_000_000)).(map[string]any)
	return root
}

// moved makes the move in a tree, unless its new place is taken.
func moved(root map[string]any, from, to []string) (_ map[string]any, possible bool) {
	var take func(m map[string]any, keys []string) any
	take = func(m map[string]any, keys []string) any {
		value := m[keys[0]]
		inner, _ := value.(map[string]any)
		if len(keys) > 1 {
			value = take(inner, keys[1:])
		}
		if len(keys) == 1 || len(inner) == 0 {
			delete(m, keys[0])
		}
		return value
	}
	if root == nil {
		return nil, false
	}
	value, m := take(root, from), root
	for _, key := range to[:len(to)-1] {
		if m[key] == nil {
			m[key] = map[string]any{}
		}
		if m, possible = m[key].(map[string]any); !possible {
			return nil, false
		}
	}
	_, taken := m[to[len(to)-1]]
	m[to[len(to)-1]] = value
	return root, !taken
}

// renamed changes only the key, if the value stays in its map.
func (f *file) renamed(at location, from, to []string) (string, bool) {
	if !slices.Equal(from[:len(from)-1], to[:len(to)-1]) {
		return "", false
	}
	key := at.parent.Content[at.slot-1]
	return f.text[:f.start(key)] + spellKey(key, to[len(to)-1]) + f.text[f.end(key):], true
}

// spellKey writes a key in double quotes if another is, so that JSON stays JSON.
func spellKey(like *yaml.Node, key string) string {
	if like.Style&yaml.DoubleQuotedStyle != 0 {
		return doubleQuote(key)
	}
	return Inline(key)
}
