// Package edit changes values in a file and leaves every other byte alone.
//
// YAML is read as Helm reads it: of repeated keys the last counts, and a merge
// key overrides the keys above it. Each edit is parsed again before it is returned.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// ErrNotFound means that the file holds nothing at the path or place.
var ErrNotFound = errors.New("not found")

// Scalar is a value and its place in the file.
type Scalar struct {
	// Value is as written, without quotes: 1.10 stays "1.10". Null gives "".
	Value        string
	Line, Column int
	// Before is the end of what its line has before it. Only Find sets it.
	Before string
}

// GetYAML returns the value at p in the first document that holds it.
func GetYAML(src []byte, p Path) (Scalar, error) {
	at, err := parse(src).findScalar(p)
	if err != nil {
		return Scalar{}, err
	}
	scalar := Scalar{Line: at.node.Line, Column: at.node.Column}
	if n := dealias(at.node); n.ShortTag() != "!!null" {
		scalar.Value = n.Value
	}
	return scalar, nil
}

// SetYAML makes the value at p the string value.
//
// An alias is replaced, and its anchor left alone; a value inherited through a
// merge key is overridden by a new line. If the value itself carries an anchor,
// its aliases go on following it, as their author asked.
func SetYAML(src []byte, p Path, value string) ([]byte, error) {
	f := parse(src)
	at, err := f.findScalar(p)
	if err != nil {
		return nil, err
	}
	if isString(dealias(at.node), value) {
		return slices.Clone(src), nil
	}
	if at.shared != nil {
		return nil, fault.Fixable("line %d: %s lies inside the alias *%s, so setting it would change other values too; name the anchored value itself, or write this one out",
			at.shared.Line, p, at.shared.Value)
	}
	if at.inherited {
		return f.apply(p, value, true, at.node.Line, f.insertions(at.parent, at.slot, at.key, value))
	}
	return f.apply(p, value, false, at.node.Line, f.replacements(at, value))
}

// AddYAML adds a top-level key to the first document, after the entry of
// afterKey or, if there is none, at the end. The key must be absent.
func AddYAML(src []byte, key, value, afterKey string) ([]byte, error) {
	f := parse(src)
	if len(f.docs) == 0 && f.err != nil {
		return nil, f.err
	}
	if len(f.docs) == 0 || isEmpty(f.docs[0]) {
		return f.apply(Key(key), value, true, 1, f.firstLine(key, value))
	}
	root := f.docs[0]
	if root.Kind != yaml.MappingNode {
		return nil, fault.Fixable("line %d: cannot add %s, because the document is not a map of keys and values", root.Line, key)
	}
	if at, ok := locate(root, Key(key)); ok {
		return nil, fault.Fixable("line %d: %s is already there", at.node.Line, key)
	}
	slot := len(root.Content) - 1
	if at, ok := locate(root, Key(afterKey)); ok {
		slot = at.slot
	}
	return f.apply(Key(key), value, true, root.Line, f.insertions(root, slot, key, value))
}

// splice replaces text[from:to].
type splice struct {
	from, to int
	text     string
}

// apply returns the result of the first candidate that sets the value and
// changes nothing else. The parser is the judge, so that a layout that nobody
// foresaw ends in a refusal and never in a damaged file.
func (f *file) apply(p Path, value string, adds bool, line int, candidates []splice) ([]byte, error) {
	if !utf8.ValidString(value) {
		return nil, fault.Fixable("line %d: the new value of %s is not valid UTF-8", line, p)
	}
	for _, c := range candidates {
		out, err := f.encode(f.text[:c.from] + c.text + f.text[c.to:])
		if err != nil {
			return nil, fmt.Errorf("encode the edited file: %w", err)
		}
		if f.differsOnlyAt(parse(out), p, value, adds) {
			return out, nil
		}
	}
	return nil, fault.Fixable(`line %d: cannot set %s without changing something else; write it on one line, as key: "value"`, line, p)
}

func (f *file) differsOnlyAt(edited *file, p Path, value string, adds bool) bool {
	at, err := edited.findScalar(p)
	if err != nil || at.inherited || !isString(at.node, value) || (edited.err != nil && f.err == nil) {
		return false
	}
	if adds {
		at.parent.Content = slices.Delete(at.parent.Content, at.slot-1, at.slot+1)
		if len(f.docs) == 0 || isEmpty(f.docs[0]) && at.parent == edited.docs[0] {
			return len(at.parent.Content) == 0 && len(edited.docs) == max(1, len(f.docs))
		}
	}
	var same func(a, b *yaml.Node) bool
	same = func(a, b *yaml.Node) bool {
		if b == at.node {
			return a.Anchor == b.Anchor
		}
		return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && a.Anchor == b.Anchor &&
			slices.EqualFunc(a.Content, b.Content, same)
	}
	return slices.EqualFunc(f.docs, edited.docs, same)
}

// isString reports whether every YAML reader takes n for the string value.
func isString(n *yaml.Node, value string) bool {
	if n.Kind != yaml.ScalarNode || n.Value != value {
		return false
	}
	if n.Style&yaml.TaggedStyle != 0 {
		return n.Tag == "!!str" || !strings.HasPrefix(n.Tag, "!!")
	}
	return n.Style != 0 || !looksTyped(value)
}

// SetOrAddYAML sets a top-level key, and adds it after afterKey if it is missing.
func SetOrAddYAML(src []byte, key, value, afterKey string) ([]byte, error) {
	edited, err := SetYAML(src, Key(key), value)
	if errors.Is(err, ErrNotFound) {
		return AddYAML(src, key, value, afterKey)
	}
	return edited, err
}
