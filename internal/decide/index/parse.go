package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// A full parse takes some hundred bytes for each value, so it has limits that streaming has not.
const (
	maxParsedSize   = 64 << 20
	maxParsedValues = 3_000_000
)

var conflictMarker = regexp.MustCompile(`(?m)^(?:<{7}|>{7}|={7})(?: |\r?$)`)

// parsed is an index that took the full parse. Whatever its syntax, it is held as JSON, as in Helm.
type parsed struct {
	source   []byte // without a BOM
	encoding text.Encoding
	tree     *yamlnode.Node // the YAML document; nil for JSON

	top         object
	charts      []parsedChart
	annotations map[string]looseString
}

type parsedChart struct {
	name  string
	items []json.RawMessage
	// listed has an element for each item, which is nil for an empty one.
	listed []*Listed
}

func readAll(src io.ReadSeeker, unsure doubt) ([]byte, error) {
	size, err := src.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("read the index: %w", err)
	}
	if size > maxParsedSize {
		return nil, tooLarge(unsure)
	}
	if err := rewind(src); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(src, data); err != nil {
		return nil, fmt.Errorf("read the index: %w", err)
	}
	return data, nil
}

func tooLarge(unsure doubt) error {
	return fault.Fixable("%v, and an index in any other form may have at most %d MiB and %d values; repair that line, or write the file again with `helm repo index`",
		unsure, maxParsedSize>>20, maxParsedValues)
}

func parseFully(src io.ReadSeeker, unsure doubt) (*parsed, error) {
	data, err := readAll(src, unsure)
	if err != nil {
		return nil, err
	}
	p := &parsed{source: text.TrimMark(data), encoding: text.EncodingOf(data)}
	content := bytes.TrimSpace(p.source)
	if len(content) == 0 {
		return nil, fault.Fixable("line 1: the index is empty; restore it from its history, or delete the file to start a new one")
	}
	if bytes.Contains(p.source, []byte("<<<<<<<")) || bytes.Contains(p.source, []byte(">>>>>>>")) {
		if at := conflictMarker.FindIndex(p.source); at != nil {
			return nil, damaged(lineAt(p.source, at[0]), "it has a merge conflict marker")
		}
	}
	if content[0] == '<' && !bytes.HasPrefix(content, []byte("<<")) {
		return nil, damaged(1, "it is an HTML or XML page")
	}
	values := 0
	for _, separator := range []string{",", ":", "- ", "-\n", "-\r", "-\t", "? ", "?\n", "?\r", "?\t", "[", "{"} {
		values += bytes.Count(content, []byte(separator))
	}
	if values > maxParsedValues {
		return nil, tooLarge(unsure)
	}
	if !json.Valid(content) {
		if content, err = p.parseYAML(); err != nil {
			return nil, err
		}
	}
	if err := p.decode(content); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *parsed) parseYAML() (json.RawMessage, error) {
	decoder := yamlnode.NewDecoder(bytes.NewReader(p.source))
	for {
		var doc yamlnode.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, p.syntaxError(err)
		}
		if p.tree == nil {
			p.tree = &doc
		} else if doc.Content[0].Tag != "!!null" {
			return nil, damaged(doc.Line, "it has a second YAML document, which Helm would not read")
		}
	}
	if _, err := edit.Expansion(p.source, maxParsedSize); err != nil {
		return nil, err
	}
	content, err := yaml.YAMLToJSONStrict(p.source)
	if err != nil {
		return nil, p.syntaxError(err)
	}
	return content, nil
}

var errorLine = regexp.MustCompile(`line \d+: .*`)

func (p *parsed) syntaxError(err error) error {
	if place, reason, ok := strings.Cut(errorLine.FindString(err.Error()), ": "); ok {
		return fault.Fixable("%s: the index is damaged: it is not valid YAML (%s); %s", place, reason, restoreAdvice)
	}
	// The parser names no line for a forbidden character, nor for the first line.
	line := 1 + max(0, slices.IndexFunc(bytes.Split(p.source, []byte("\n")), func(line []byte) bool {
		return !isPlainText(bytes.TrimSuffix(line, []byte("\r")))
	}))
	return damaged(line, "it is not valid YAML (%s)", strings.TrimPrefix(err.Error(), "yaml: "))
}

func (p *parsed) decode(content json.RawMessage) (err error) {
	if p.top, err = decodeObject(content); err != nil {
		return damaged(1, "it %v", err)
	}
	var apiVersion, generated looseString
	if json.Unmarshal(p.top.get("apiVersion"), &apiVersion) != nil || apiVersion == "" {
		return damaged(1, "it has no apiVersion")
	}
	if p.top.field("entries") < 0 && p.top.field("generated") < 0 {
		return damaged(p.lastLine(), "it has no entries, so it was cut short or is no index")
	}
	if raw := p.top.get("generated"); raw != nil && string(raw) != "null" {
		if json.Unmarshal(raw, &generated) != nil || !isTimestamp(string(generated)) {
			return damaged(p.lineOf("generated"), "`generated` is not a timestamp")
		}
	}
	if raw := p.top.get("annotations"); raw != nil && json.Unmarshal(raw, &p.annotations) != nil {
		return damaged(p.lineOf("annotations"), "`annotations` is not a map of strings")
	}
	entries, err := decodeObject(p.top.get("entries"))
	if err != nil {
		return damaged(p.lineOf("entries"), "`entries` %v", err)
	}
	for _, m := range entries {
		c, err := p.decodeChart(m)
		if err != nil {
			return err
		}
		p.charts = append(p.charts, c)
	}
	if p.isCutShort() {
		return damaged(p.lastLine(), "it ends in the middle of an entry, so it was cut short")
	}
	return nil
}

func (p *parsed) decodeChart(m member) (parsedChart, error) {
	c := parsedChart{name: m.key}
	if json.Unmarshal(m.value, &c.items) != nil {
		return c, damaged(p.lineOf("entries", m.key), "%s is not a list of versions", m.key)
	}
	for i, item := range c.items {
		if string(item) == "null" || string(item) == "{}" {
			c.listed = append(c.listed, nil)
			continue
		}
		var f struct {
			Version, AppVersion, Digest, Created looseString
			URLs                                 []looseString
		}
		if json.Unmarshal(item, &f) != nil {
			return c, damaged(p.lineOf("entries", m.key), "item %d of %s is not a chart version", i+1, m.key)
		}
		listed := &Listed{
			Name: m.key, Version: string(f.Version), AppVersion: string(f.AppVersion),
			Digest: string(f.Digest), Created: parseTime([]byte(f.Created)),
		}
		for _, u := range f.URLs {
			listed.URLs = append(listed.URLs, string(u))
		}
		c.listed = append(c.listed, listed)
	}
	return c, nil
}

// isCutShort applies endsWhole. A closing bracket at any level shows that the file is whole.
func (p *parsed) isCutShort() bool {
	if p.tree == nil {
		return false
	}
	root := p.tree.Content[0]
	entries := lastChild(root)
	if entries == nil || entries != child(root, "entries") || len(entries.Content) == 0 {
		return false
	}
	items := lastChild(entries)
	item := lastChild(items)
	if slices.ContainsFunc([]*yamlnode.Node{root, entries, items, item}, func(n *yamlnode.Node) bool {
		return n != nil && (n.Style&yamlnode.FlowStyle != 0 || n.Kind == yamlnode.AliasNode)
	}) {
		return false
	}
	name := entries.Content[len(entries.Content)-2].Value
	i := slices.IndexFunc(p.charts, func(c parsedChart) bool { return c.name == name })
	if i < 0 {
		return false
	}
	listed := p.charts[i].listed
	if len(listed) == 0 || listed[len(listed)-1] == nil {
		return true
	}
	last := listed[len(listed)-1]
	return !endsWhole(last.Version, last.URLs, bytes.HasSuffix(p.source, []byte("\n")))
}

func (p *parsed) list(q query) *Listing {
	listing := newListing()
	if len(p.annotations) > 0 {
		listing.annotations = map[string]string{}
		for key, value := range p.annotations {
			listing.annotations[key] = string(value)
		}
	}
	for _, c := range p.charts {
		if !q.chart(c.name) {
			continue
		}
		var versions []Listed
		for _, listed := range c.listed {
			if listed == nil {
				listing.emptyItems = append(listing.emptyItems, c.name)
			} else if q.version([]byte(listed.Version)) {
				versions = append(versions, *listed)
			}
		}
		listing.versions[c.name] = versions
	}
	return listing
}

func (p *parsed) lastLine() int { return lineAt(p.source, len(p.source)-1) }

// lineOf returns the line of the deepest of the nested keys that it can find.
func (p *parsed) lineOf(keys ...string) int {
	if p.tree == nil {
		offset := 0
		for _, key := range keys {
			offset += max(0, bytes.Index(p.source[offset:], encodeString(key)))
		}
		return lineAt(p.source, offset)
	}
	n, line := p.tree.Content[0], 1
	for _, key := range keys {
		i := keyIndex(n, key)
		if i < 0 {
			break
		}
		n, line = n.Content[i+1], n.Content[i].Line
	}
	return line
}

func keyIndex(m *yamlnode.Node, key string) int {
	for i := 0; m.Kind == yamlnode.MappingNode && i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func child(m *yamlnode.Node, key string) *yamlnode.Node {
	if i := keyIndex(m, key); i >= 0 {
		return m.Content[i+1]
	}
	return nil
}

func lastChild(n *yamlnode.Node) *yamlnode.Node {
	if len(n.Content) == 0 {
		return nil
	}
	return n.Content[len(n.Content)-1]
}
