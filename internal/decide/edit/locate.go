package edit

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// location is where a path leads.
type location struct {
	node      *yaml.Node
	parent    *yaml.Node
	key       string     // of the last step, as the file spells it
	slot      int        // of node in parent.Content, or of the merge that brought it
	inherited bool       // the last step went through a merge key
	shared    *yaml.Node // an alias that an earlier step went through
}

func (f *file) findScalar(p Path) (location, error) {
	for _, root := range f.docs {
		at, ok := locate(root, p)
		if !ok {
			continue
		}
		if dealias(at.node).Kind != yaml.ScalarNode {
			return location{}, fault.Fixable("line %d: %s is a map or a list; name a single value inside it", at.node.Line, p)
		}
		return at, nil
	}
	if f.err != nil {
		return location{}, f.err
	}
	return location{}, fault.Fixable("%s: %w", p, ErrNotFound)
}

func locate(root *yaml.Node, p Path) (location, bool) {
	at := location{node: root}
	for _, s := range p.steps {
		switch {
		case at.node.Kind == yaml.AliasNode:
			at.shared = at.node
		case at.inherited:
			at.shared = firstAlias(at.parent.Content[at.slot])
		}
		at.parent, at.inherited = dealias(at.node), false
		if s.isIndex {
			if at.parent.Kind != yaml.SequenceNode || s.index >= len(at.parent.Content) {
				return location{}, false
			}
			at.node, at.slot = at.parent.Content[s.index], s.index
			continue
		}
		at.key = s.key
		if s.anyCase {
			at.key = spelling(at.parent, s.key, map[*yaml.Node]bool{})
		}
		at.node, at.slot = member(at.parent, cmp.Or(at.key, s.key), map[*yaml.Node]bool{})
		if at.node == nil {
			return location{}, false
		}
		at.inherited = at.node != at.parent.Content[at.slot]
	}
	return at, len(p.steps) > 0
}

// member searches from the bottom, because Helm's parser applies keys and
// merges in the order written.
func member(m *yaml.Node, key string, seen map[*yaml.Node]bool) (value *yaml.Node, slot int) {
	if m.Kind != yaml.MappingNode || seen[m] {
		return nil, 0
	}
	seen[m] = true
	for slot := len(m.Content) - 1; slot > 0; slot -= 2 {
		k, v := dealias(m.Content[slot-1]), m.Content[slot]
		if k.Tag != "!!merge" {
			if k.Kind == yaml.ScalarNode && k.Value == key {
				return v, slot
			}
			continue
		}
		for _, source := range merged(v) {
			if found, _ := member(dealias(source), key, seen); found != nil {
				return found, slot
			}
		}
	}
	return nil, 0
}

// spelling returns the key that Helm reads a field from, or "". It sorts the keys, and the last that fits wins.
func spelling(m *yaml.Node, field string, seen map[*yaml.Node]bool) (key string) {
	if m.Kind != yaml.MappingNode || seen[m] {
		return ""
	}
	seen[m] = true
	for slot := 1; slot < len(m.Content); slot += 2 {
		if k := dealias(m.Content[slot-1]); k.Tag == "!!merge" {
			for _, source := range merged(m.Content[slot]) {
				key = max(key, spelling(dealias(source), field, seen))
			}
		} else if strings.EqualFold(k.Value, field) {
			key = max(key, k.Value)
		}
	}
	return key
}

// merged returns the maps that a merge key's value names.
func merged(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func firstAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n
	}
	for _, child := range n.Content {
		if alias := firstAlias(child); alias != nil {
			return alias
		}
	}
	return nil
}

func dealias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// isEmpty reports whether n is a value that has no text, as in "key:".
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}
