package edit

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Expansion returns about how many bytes a file's aliases add to it, and refuses
// more than limit. Helm's reader writes every alias out, so one long string with
// many aliases would otherwise take all memory.
func Expansion(src []byte, limit int) (int, error) {
	if !bytes.ContainsRune(src, '&') || !bytes.ContainsRune(src, '*') {
		return 0, nil
	}
	f := parse(src)
	if len(f.docs) == 0 {
		return 0, f.err
	}
	const nodeCost = 16
	sizes := map[*yaml.Node]int{}
	added, line := 0, 0
	var measure func(n *yaml.Node) int
	measure = func(n *yaml.Node) int {
		if added > limit {
			return 0
		}
		if n.Kind == yaml.AliasNode {
			added, line = added+sizes[n.Alias], n.Line
			return sizes[n.Alias]
		}
		size := nodeCost + len(n.Value)
		for _, child := range n.Content {
			size += measure(child)
		}
		if n.Anchor != "" {
			sizes[n] = size
		}
		return size
	}
	measure(f.docs[0])
	if added > limit {
		return 0, fault.Fixable("line %d: the aliases expand to more than %d MiB; use fewer of them", line, limit>>20)
	}
	return added, nil
}
