package index

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// ErrListed means that the index already has a version that was to be added.
var ErrListed = errors.New("already in the index")

// Entry is a chart version to be listed.
type Entry struct {
	Metadata *helmchart.Metadata
	URLs     []string
	Digest   string
	Created  time.Time // if zero, the time of the Add
}

// Add writes to dst the index in src, with the entries added and `generated`
// set to now. A nil src starts a new index. After an error, dst is to be discarded.
func Add(dst io.Writer, src io.ReadSeeker, entries []Entry, now time.Time) error {
	additions, err := prepare(entries, now)
	if err != nil {
		return err
	}
	if src == nil {
		src = strings.NewReader("apiVersion: v1\nentries: {}\n")
	}
	return inItsEncoding(dst, src, func(dst io.Writer, src io.ReadSeeker) error { return add(dst, src, additions, now) })
}

// Add is the function Add for the very bytes that the listing was made from,
// which after Select spares reading them a second time. l may be nil.
func (l *Listing) Add(dst io.Writer, src io.ReadSeeker, entries []Entry, now time.Time) error {
	additions, err := prepare(entries, now)
	if err != nil {
		return err
	}
	unplaced := func(c chartLayout) bool { return !c.placed && len(forChart(additions, c.name)) > 0 }
	if l == nil || l.layout == nil || slices.ContainsFunc(l.layout.charts, unplaced) {
		return Add(dst, src, entries, now)
	}
	return l.layout.patch(dst, src, additions, now)
}

// inItsEncoding lets change read and write UTF-8, whatever the file is in.
func inItsEncoding(dst io.Writer, src io.ReadSeeker, change func(io.Writer, io.ReadSeeker) error) error {
	src, encoding, err := asUTF8(src)
	if err != nil {
		return err
	}
	if !encoding.IsUTF16() {
		return change(dst, src)
	}
	encoder, err := encoding.NewWriter(dst)
	if err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	if err := change(encoder, src); err != nil {
		return err
	}
	return encoder.Close()
}

func add(dst io.Writer, src io.ReadSeeker, additions []addition, now time.Time) error {
	found, err := recognise(src, query{chart: func(name string) bool { return len(forChart(additions, name)) > 0 }})
	if unsure, ok := errors.AsType[doubt](err); ok {
		parsed, err := parseFully(src, unsure)
		if err != nil {
			return err
		}
		return parsed.rewrite(dst, additions, now)
	}
	if err != nil {
		return err
	}
	return found.patch(dst, src, additions, now)
}

// addition is a checked entry.
type addition struct {
	name    string
	version *semver.Version
	json    json.RawMessage
}

// prepare returns the entries in the order of an index.
func prepare(entries []Entry, now time.Time) ([]addition, error) {
	additions := make([]addition, 0, len(entries))
	seen := map[[2]string]bool{}
	for _, e := range entries {
		if e.Metadata == nil || e.Metadata.Name == "" || len(e.URLs) == 0 {
			return nil, errors.New("an index entry needs a chart name and a URL")
		}
		version, err := semver.NewVersion(e.Metadata.Version)
		if err != nil {
			return nil, fault.Fixable("%s: Helm would ignore the version %q; use one like 1.2.3", e.Metadata.Name, e.Metadata.Version)
		}
		if e.Created.IsZero() {
			e.Created = now
		}
		a := addition{name: e.Metadata.Name, version: version}
		id := [2]string{a.name, e.Metadata.Version}
		if seen[id] {
			return nil, a.listedError()
		}
		seen[id] = true
		a.json, err = json.Marshal(struct {
			*helmchart.Metadata
			URLs    []string `json:"urls"`
			Created string   `json:"created"`
			Digest  string   `json:"digest,omitempty"`
		}{e.Metadata, e.URLs, timestamp(e.Created), e.Digest})
		if err != nil {
			return nil, fmt.Errorf("encode the entry of %s: %w", a.name, err)
		}
		additions = append(additions, a)
	}
	slices.SortStableFunc(additions, func(a, b addition) int {
		return cmp.Or(cmp.Compare(a.name, b.name), b.version.Compare(a.version))
	})
	return additions, nil
}

func (a addition) listedError() error {
	return fault.Fixable("%s %s is %w", a.name, a.version.Original(), ErrListed)
}

// position returns where the addition goes among a chart's versions: above the first that is not higher.
func (a addition) position(versions []string) (int, error) {
	if slices.Contains(versions, a.version.Original()) {
		return 0, a.listedError()
	}
	for i, text := range versions {
		if other, err := semver.NewVersion(text); err == nil && !other.GreaterThan(a.version) {
			return i, nil
		}
	}
	return len(versions), nil
}

func forChart(additions []addition, name string) []addition {
	from, _ := slices.BinarySearchFunc(additions, name, func(a addition, name string) int { return cmp.Compare(a.name, name) })
	to := from
	for to < len(additions) && additions[to].name == name {
		to++
	}
	return additions[from:to]
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// decodeTree keeps numbers as written.
func decodeTree(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	return tree, err
}
