package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"
)

// Record is an entry in full, as Helm's loader takes it.
type Record struct {
	// Chart and Version are what it is listed under, even if it cannot be decoded.
	Chart, Version string
	Entry
	// Fatal is why Helm would reject the whole index for this entry, and Invalid why it would drop just this one.
	Fatal, Invalid error
}

// Contents is what Read found.
type Contents struct {
	// Listing has the annotations and the empty items, but no versions.
	*Listing
	Records []Record
	// UnknownKeys are the top-level keys for which Helm would reject the index.
	UnknownKeys []string
}

// Read decodes the entries that pick chooses, by their positions among a
// chart's versions. A nil pick chooses all. No other entry is decoded.
func Read(src io.ReadSeeker, pick func(versions []string) []int) (*Contents, error) {
	src, _, err := asUTF8(src)
	if err != nil {
		return nil, err
	}
	found, err := recognise(src, query{chart: func(string) bool { return true }})
	if unsure, ok := errors.AsType[doubt](err); ok {
		parsed, err := parseFully(src, unsure)
		if err != nil {
			return nil, err
		}
		return parsed.read(pick), nil
	}
	if err != nil {
		return nil, err
	}
	contents := &Contents{Listing: found.listing, UnknownKeys: unknownKeys(found.keys)}
	for _, c := range found.charts {
		for _, item := range chosen(c.items, pick, func(item itemLayout) string { return item.version }) {
			text := make([]byte, item.end-item.start)
			if _, err = src.Seek(item.start, io.SeekStart); err == nil {
				_, err = io.ReadFull(src, text)
			}
			if err != nil {
				return nil, fmt.Errorf("read the index: %w", err)
			}
			contents.Records = append(contents.Records, decodeRecord(c.name, item.version, text, true))
		}
	}
	return contents, nil
}

func (p *parsed) read(pick func([]string) []int) *Contents {
	contents := &Contents{Listing: p.list(query{chart: func(string) bool { return true }, version: func([]byte) bool { return false }})}
	strict := p.tree != nil // Helm is lenient with JSON
	for _, m := range p.top {
		if strict {
			contents.UnknownKeys = append(contents.UnknownKeys, unknownKeys([]string{m.key})...)
		}
	}
	for _, c := range p.charts {
		var filled []int
		for i, listed := range c.listed {
			if listed != nil {
				filled = append(filled, i)
			}
		}
		for _, i := range chosen(filled, pick, func(i int) string { return c.listed[i].Version }) {
			text := join('[', c.items[i:i+1], ']')
			if strict {
				text = asYAML(text)
			}
			contents.Records = append(contents.Records, decodeRecord(c.name, c.listed[i].Version, text, strict))
		}
	}
	return contents
}

// asYAML escapes the characters that JSON's strings may hold as they are, and YAML's may not.
func asYAML(text json.RawMessage) (escaped []byte) {
	for _, r := range string(text) {
		if r > '~' && !unicode.IsPrint(r) {
			escaped = fmt.Appendf(escaped, `\U%08x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

func chosen[T any](items []T, pick func([]string) []int, version func(T) string) []T {
	if pick == nil {
		return items
	}
	versions := make([]string, len(items))
	for i, item := range items {
		versions[i] = version(item)
	}
	var picked []T
	for _, i := range pick(versions) {
		picked = append(picked, items[i])
	}
	return picked
}

func unknownKeys(keys []string) []string {
	known := []string{"apiversion", "entries", "generated", "annotations", "publickeys", "serverinfo"}
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(known, strings.ToLower(key)) })
}

// helmEntry has the shape of Helm's own type for an entry, whose package would
// bring its registry client and downloaders into every start of the program.
type helmEntry struct {
	*helmchart.Metadata
	URLs          []string  `json:"urls"`
	Created       time.Time `json:"created"`
	Removed       bool      `json:"removed"`
	Digest        string    `json:"digest"`
	Checksum      string    `json:"checksum"`
	Engine        string    `json:"engine"`
	TillerVersion string    `json:"tillerVersion"`
	URL           string    `json:"url"`
}

// decodeRecord reads a list of one entry.
func decodeRecord(chart, version string, text []byte, strict bool) Record {
	record := Record{Chart: chart, Version: version}
	var list []helmEntry
	if strict {
		record.Fatal = yaml.UnmarshalStrict(text, &list)
	} else {
		record.Fatal = json.NewDecoder(bytes.NewReader(text)).Decode(&list)
	}
	if record.Fatal != nil {
		for errors.Unwrap(record.Fatal) != nil {
			record.Fatal = errors.Unwrap(record.Fatal)
		}
		list = nil
		if yaml.Unmarshal(text, &list) != nil {
			return record
		}
	}
	if len(list) != 1 {
		record.Fatal = errors.New("it is not one entry")
		return record
	}
	e := list[0]
	if e.Metadata == nil {
		e.Metadata = &helmchart.Metadata{}
	}
	if e.APIVersion == "" {
		e.APIVersion = helmchart.APIVersionV1
	}
	record.Entry = Entry{e.Metadata, e.URLs, e.Digest, e.Created}
	// Helm's loader forgives this one mistake, because some servers strip the aliases of dependencies.
	if err := e.Validate(); err != nil && !strings.Contains(err.Error(), "more than one dependency with name or alias") {
		record.Invalid = err
	}
	return record
}
