package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"time"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

var firstIndent = regexp.MustCompile(`^\s*\{\r?\n([ \t]*)`)

// placed is an addition with its position among the items, earlier additions counted.
type placed struct {
	addition
	position int
}

// rewrite writes the whole index anew, in the syntax that it had.
func (p *parsed) rewrite(dst io.Writer, additions []addition, now time.Time) error {
	places, err := p.insert(additions)
	if err != nil {
		return err
	}
	return p.write(dst, now, func(root *yamlnode.Node) error { return placeInTree(root, places) })
}

// write encodes the index as it is now. change makes the same change in a YAML document's tree.
func (p *parsed) write(dst io.Writer, now time.Time, change func(root *yamlnode.Node) error) (err error) {
	entries := make(object, len(p.charts))
	for i, c := range p.charts {
		entries[i] = member{c.name, json.RawMessage("null")}
		if c.items != nil {
			entries[i].value = join('[', c.items, ']')
		}
	}
	content := p.top.with("entries", entries.encode()).with("generated", encodeString(timestamp(now))).encode()

	var out []byte
	if p.tree == nil {
		out, err = p.formatJSON(content)
	} else {
		out, err = p.formatYAML(content, change, now)
	}
	if err != nil {
		return fmt.Errorf("encode the index: %w", err)
	}
	if bytes.Contains(p.source, []byte("\r\n")) {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if out, err = p.encoding.Encode(out); err != nil {
		return fmt.Errorf("encode the index: %w", err)
	}
	if _, err := dst.Write(out); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	return nil
}

func (p *parsed) insert(additions []addition) ([]placed, error) {
	var places []placed
	for _, a := range additions {
		i := slices.IndexFunc(p.charts, func(c parsedChart) bool { return c.name == a.name })
		if i < 0 {
			i = slices.IndexFunc(p.charts, func(c parsedChart) bool { return c.name > a.name })
			if i < 0 {
				i = len(p.charts)
			}
			p.charts = slices.Insert(p.charts, i, parsedChart{name: a.name})
		}
		c := &p.charts[i]
		versions := make([]string, len(c.listed))
		for i, listed := range c.listed {
			if listed != nil {
				versions[i] = listed.Version
			}
		}
		position, err := a.position(versions)
		if err != nil {
			return nil, err
		}
		c.items = slices.Insert(c.items, position, a.json)
		c.listed = slices.Insert(c.listed, position, &Listed{Version: a.version.Original()})
		places = append(places, placed{a, position})
	}
	return places, nil
}

func (p *parsed) formatJSON(content json.RawMessage) ([]byte, error) {
	var out bytes.Buffer
	var err error
	if m := firstIndent.FindSubmatch(p.source); m != nil {
		err = json.Indent(&out, content, "", string(m[1]))
	} else {
		err = json.Compact(&out, content)
	}
	if bytes.HasSuffix(p.source, []byte("\n")) {
		out.WriteByte('\n')
	}
	return out.Bytes(), err
}

// formatYAML edits the document's tree, which keeps comments and anchors. Where
// that would not mean what content does, as when two charts share one list, the
// aliases are written out.
func (p *parsed) formatYAML(content json.RawMessage, change func(*yamlnode.Node) error, now time.Time) ([]byte, error) {
	want, err := decodeTree(content)
	if err != nil {
		return nil, err
	}
	if out, err := p.editTree(change, now); err == nil && means(out, want) {
		return out, nil
	}
	top, _ := want.(map[string]any)
	if out := []byte(helmStyle().mapping(top, 0)); means(out, want) {
		return out, nil
	}
	return nil, errors.New("the result would not read back as it was meant")
}

func means(text []byte, want any) bool {
	content, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return false
	}
	got, err := decodeTree(content)
	return err == nil && reflect.DeepEqual(got, want)
}

func placeInTree(root *yamlnode.Node, places []placed) error {
	entries := ensure(root, "entries", yamlnode.MappingNode)
	for _, a := range places {
		text, err := helmStyle().item(a.addition, 0)
		if err != nil {
			return err
		}
		var doc yamlnode.Node
		if err := yamlnode.Unmarshal([]byte(text), &doc); err != nil {
			return err
		}
		items := ensure(entries, a.name, yamlnode.SequenceNode)
		items.Content = slices.Insert(items.Content, min(a.position, len(items.Content)), doc.Content[0].Content[0])
	}
	return nil
}

func (p *parsed) editTree(change func(*yamlnode.Node) error, now time.Time) ([]byte, error) {
	root := p.tree.Content[0]
	if err := change(root); err != nil {
		return nil, err
	}
	generated := ensure(root, "generated", yamlnode.ScalarNode)
	generated.Tag, generated.Value, generated.Style = "!!str", timestamp(now), yamlnode.DoubleQuotedStyle

	var out bytes.Buffer
	encoder := yamlnode.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(p.tree), encoder.Close())
	return out.Bytes(), err
}

// ensure returns the value of key in m, made if need be, as a node of the given kind.
func ensure(m *yamlnode.Node, key string, kind yamlnode.Kind) *yamlnode.Node {
	n := child(m, key)
	if n == nil {
		at := 0
		for at < len(m.Content) && m.Content[at].Value < key {
			at += 2
		}
		n = &yamlnode.Node{}
		m.Content = slices.Insert(m.Content, at, &yamlnode.Node{Kind: yamlnode.ScalarNode, Tag: "!!str", Value: key}, n)
	}
	if n.Kind != kind {
		*n = yamlnode.Node{Kind: kind, LineComment: n.LineComment}
	}
	return n
}
