// Package index reads and extends a chart repository's index.yaml.
//
// The block YAML that Helm and chart-releaser write is streamed, and patched
// without touching any other byte. Whatever else is valid takes a full parse.
// Errors give the line; the caller adds the name of the file.
package index

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/text"
)

// Listed is one version of a chart as the index has it.
type Listed struct {
	Name, Version, AppVersion, Digest string
	URLs                              []string
	Created                           time.Time
}

// Listing is what Scan found.
type Listing struct {
	versions    map[string][]Listed
	annotations map[string]string
	emptyItems  []string
	// layout is kept by Select, if the index can be patched without reading it again.
	layout *layout
}

// Scan checks the whole index and lists the named charts, or all if none is named.
func Scan(src io.ReadSeeker, charts ...string) (*Listing, error) {
	return scan(src, query{
		chart:   func(name string) bool { return len(charts) == 0 || slices.Contains(charts, name) },
		version: func([]byte) bool { return true },
	})
}

// Lookup is Scan and Find for one version, in constant memory.
func Lookup(src io.ReadSeeker, name, version string) (Listed, bool, error) {
	listing, err := scan(src, query{
		chart:   func(candidate string) bool { return candidate == name },
		version: func(candidate []byte) bool { return string(candidate) == version },
	})
	if err != nil {
		return Listed{}, false, err
	}
	listed, ok := listing.Find(name, version)
	return listed, ok, nil
}

// Select is Scan for only these versions and their other builds, on the way to
// adding them with Listing.Add. It keeps nothing of any other chart.
func Select(src io.ReadSeeker, charts, versions []string) (*Listing, error) {
	wanted := map[string]bool{}
	for _, version := range versions {
		release, _, _ := strings.Cut(version, "+")
		wanted[release] = true
	}
	return scan(src, query{
		places: true,
		chart:  func(name string) bool { return slices.Contains(charts, name) },
		version: func(version []byte) bool {
			release, _, _ := bytes.Cut(version, []byte("+"))
			return wanted[string(release)]
		},
	})
}

// Find returns the first entry whose version is exactly this string.
func (l *Listing) Find(name, version string) (Listed, bool) {
	for _, listed := range l.versions[name] {
		if listed.Version == version {
			return listed, true
		}
	}
	return Listed{}, false
}

// Versions returns a chart's entries in the order of the file, repeated ones included.
func (l *Listing) Versions(name string) []Listed { return slices.Clone(l.versions[name]) }

// Charts returns the sorted names of the scanned charts that the index has.
func (l *Listing) Charts() []string { return slices.Sorted(maps.Keys(l.versions)) }

// Annotations returns the index's top-level annotations.
func (l *Listing) Annotations() map[string]string { return maps.Clone(l.annotations) }

// EmptyItems names the chart of each empty list item, which crashes older Helm.
func (l *Listing) EmptyItems() []string { return slices.Clone(l.emptyItems) }

// ArchiveURL returns the URL for an archive under base, or a relative one if
// base is empty. A plus is escaped because S3 would read it as a space.
func ArchiveURL(base, fileName string) string {
	escaped := strings.NewReplacer("+", "%2B", ":", "%3A").Replace(url.PathEscape(fileName))
	if base == "" {
		return escaped
	}
	return strings.TrimRight(base, "/") + "/" + escaped
}

// query selects what a reading keeps.
type query struct {
	chart   func(name string) bool
	version func(version []byte) bool
	// places asks for where each item is, which a query without a version filter always does.
	places bool
}

func newListing() *Listing { return &Listing{versions: map[string][]Listed{}} }

func scan(src io.ReadSeeker, q query) (*Listing, error) {
	if src == nil {
		return newListing(), nil
	}
	src, encoding, err := asUTF8(src)
	if err != nil {
		return nil, err
	}
	found, err := recognise(src, q)
	if unsure, ok := errors.AsType[doubt](err); ok {
		parsed, err := parseFully(src, unsure)
		if err != nil {
			return nil, err
		}
		return parsed.list(q), nil
	}
	if err != nil {
		return nil, err
	}
	if q.places && !encoding.IsUTF16() {
		found.listing.layout = found
	}
	return found.listing, nil
}

// asUTF8 transcodes UTF-16, which Helm accepts, and returns the file's encoding.
// UTF-8 is passed on unread, with its mark if it has one, so that it can be streamed.
func asUTF8(src io.ReadSeeker) (_ io.ReadSeeker, encoding text.Encoding, err error) {
	if err := rewind(src); err != nil {
		return nil, encoding, err
	}
	head, err := io.ReadAll(io.LimitReader(src, int64(len(text.Mark))))
	if err != nil {
		return nil, encoding, fmt.Errorf("read the index: %w", err)
	}
	encoding = text.EncodingOf(head)
	if !encoding.IsUTF16() {
		return src, encoding, nil
	}
	data, err := readAll(src, doubt{line: 1})
	if err != nil {
		return nil, encoding, err
	}
	decoded := text.Decode(data)
	if again, err := encoding.Encode(decoded); err != nil || !bytes.Equal(again, data) {
		before, _, _ := bytes.Cut(decoded, []byte("\ufffd"))
		return nil, encoding, damaged(lineAt(decoded, len(before)), "it is not valid UTF-16")
	}
	return bytes.NewReader(decoded), encoding, nil
}

func rewind(src io.Seeker) error {
	if _, err := src.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("read the index: %w", err)
	}
	return nil
}
