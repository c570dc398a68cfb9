package edit

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Annotation returns the path of one of a chart's annotations.
func Annotation(key string) Path {
	return Path{steps: []step{{key: "annotations", anyCase: true}, {key: key}}}
}

// PutYAML sets key, in the top-level map called section, to lines of text. It
// adds the key, as a literal block unless the text is one word, and the section too, if they are missing.
func PutYAML(src []byte, section, key, text string) ([]byte, error) {
	p := Path{steps: []step{{key: section, anyCase: true}, {key: key}}}
	out, err := SetYAML(src, p, text)
	if !errors.Is(err, ErrNotFound) {
		return out, err
	}
	f := parse(src)
	if len(f.docs) == 0 || f.docs[0].Kind != yaml.MappingNode || len(f.docs[0].Content) == 0 {
		return nil, fault.Fixable("line 1: cannot add %s, because the document is not a map of keys and values", p)
	}
	root := f.docs[0]
	at, found := locate(root, Key(section))
	if found && at.node.Kind == yaml.MappingNode && (len(at.node.Content) > 0 || isFlow(root)) {
		last := len(at.node.Content) - 1
		candidates := f.insertions(at.node, last, key, text)
		if !isFlow(at.node) {
			end := f.lineEnd(f.end(at.node.Content[last]))
			candidates = slices.Insert(candidates, 0, splice{end, end, f.literal(at.node.Content[0].Column-1, key, text)})
		}
		return f.apply(p, text, true, at.node.Line, candidates)
	}
	// With no map to add to, make an empty one: what stands beside it is then checked as usual.
	with, err := f.withEmptyMap(root, section, at, found)
	if err != nil {
		return nil, err
	}
	root = with.docs[0]
	at, _ = locate(root, Key(section))
	if isFlow(root) {
		return with.apply(p, text, true, at.node.Line, with.insertions(at.node, 0, key, text))
	}
	from, to := len(strings.TrimRight(with.text[:with.start(at.node)], " ")), with.end(at.node)
	end := with.lineEnd(to)
	lines := with.text[to:end] + with.literal(root.Content[0].Column+1, key, text)
	// At the very end of a file, the block's last line needs an end of its own.
	return with.apply(p, text, true, at.node.Line, []splice{{from, end, lines}, {from, end, lines + with.eol(0)}})
}

// literal returns the lines of a key with a block of text, each after a line end.
func (f *file) literal(indent int, key, text string) string {
	start := f.eol(0) + strings.Repeat(" ", indent)
	if !strings.ContainsAny(text, " \n") {
		return start + Inline(key) + ": " + Inline(text)
	}
	lines := start + Inline(key) + ": |"
	if !strings.HasSuffix(text, "\n") {
		lines += "-"
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		lines += start + "  " + line
	}
	return lines
}

// withEmptyMap returns the file with section set to {}, where it is missing or holds nothing.
func (f *file) withEmptyMap(root *yaml.Node, section string, at location, found bool) (*file, error) {
	if found && at.node.Kind == yaml.MappingNode {
		return f, nil
	}
	if found && at.node.ShortTag() != "!!null" {
		return nil, fault.Fixable("line %d: %s is not a map that can be added to; write its keys out", at.node.Line, section)
	}
	src, err := f.encode(f.text)
	if err != nil {
		return nil, err
	}
	if found {
		src, err = SetYAML(src, Key(section), "x")
	} else {
		src, err = AddYAML(src, section, "x", root.Content[len(root.Content)-2].Value)
	}
	if err != nil {
		return nil, err
	}
	g := parse(src)
	at, _ = locate(g.docs[0], Key(section))
	src, err = g.encode(g.text[:g.start(at.node)] + "{}" + g.text[g.end(at.node):])
	return parse(src), err
}
