package index

import (
	"bytes"
	"hash/maphash"
	"io"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// layout is where things are in a recognised index.
type layout struct {
	listing *Listing
	style   style
	size    int64
	ended   bool  // the file ends with a line end
	end     int64 // of its last line of content

	entries   collection
	charts    []chartLayout
	generated span // the value; empty if there is no such key

	keys        []string // at the top level
	annotations collection
	// annotationColumn is that of their keys, or 0 if there are none.
	annotationColumn int
}

type span struct{ from, to int64 }

// collection is the value of `entries`, or of a chart's key.
type collection struct {
	brackets span // " {}" or " []", which must go when the first member comes
	end      int64
}

type chartLayout struct {
	collection
	name  string
	start int64
	colon int64        // the offset after it
	dash  int          // the column of its dashes, or 0 if it has no items
	items []itemLayout // for the charts asked for

	placed     bool // its items were asked for
	emptyItems int
}

type itemLayout struct {
	version    string
	start, end int64
}

// fields holds one entry. Its buffers are reused, so that entries nobody asked for allocate nothing.
type fields struct {
	version, appVersion, digest, created []byte
	urlText                              []byte
	urlEnds                              []int
}

func (f *fields) urls() []string {
	var urls []string
	from := 0
	for _, to := range f.urlEnds {
		urls, from = append(urls, string(f.urlText[from:to])), to
	}
	return urls
}

func (f *fields) listed(name string) Listed {
	return Listed{
		Name: name, Version: string(f.version), AppVersion: string(f.appVersion),
		Digest: string(f.digest), URLs: f.urls(), Created: parseTime(f.created),
	}
}

func parseTime(text []byte) time.Time {
	var t time.Time
	if t.UnmarshalText(text) != nil {
		return time.Time{}
	}
	return t
}

// recogniser reads the structure of an index on top of block YAML.
type recogniser struct {
	block
	query query
	found layout
	entry fields
	kept  int
}

// maxKept bounds the memory that another party's index of tiny entries can take.
const maxKept = 1_000_000

// count charges one chart, version, URL or annotation.
func (r *recogniser) count() {
	r.kept++
	if r.kept > maxKept {
		r.stop(fault.Fixable("line %d: the index has more than %d charts, versions and URLs; split the repository", r.number, maxKept))
	}
}

// recognise returns a doubt for everything that is not plainly a sound index.
// A query without a version filter asks for the places of items, not for their fields.
func recognise(src io.ReadSeeker, q query) (*layout, error) {
	if err := rewind(src); err != nil {
		return nil, err
	}
	r := &recogniser{block: block{lines: newLines(src), seed: maphash.MakeSeed()}, query: q}
	r.found = layout{listing: newListing(), style: helmStyle()}
	if r.crlf {
		r.found.style.eol = "\r\n"
	}
	r.document()
	r.found.size, r.found.ended, r.found.end = r.end, r.ended, r.contentEnd
	return &r.found, r.err
}

func (r *recogniser) document() {
	r.skipComments()
	if bytes.HasPrefix(r.line, []byte("---")) {
		r.pos = len("---")
		r.finishLine()
	}
	if r.indent != 0 {
		r.giveUp()
	}
	var hasAPIVersion, hasEntries, entriesLast bool
	r.mapping(func(key []byte, column int) {
		entriesLast = false
		r.count()
		r.found.keys = append(r.found.keys, string(key))
		switch string(key) {
		case "apiVersion":
			hasAPIVersion = len(r.text(nil, r.open(column, true), column)) > 0
		case "entries":
			hasEntries, entriesLast = true, true
			r.found.entries = r.collection(column, mapping, emptyMapping, func() { r.mapping(r.chart) })
		case "generated":
			r.generated()
		case "annotations":
			r.annotations()
		default:
			r.skipOther(key, column, "apiVersion", "entries", "generated", "annotations")
		}
	})
	cut := entriesLast && len(r.found.charts) > 0 && !endsWhole(string(r.entry.version), r.entry.urls(), r.ended)
	if !hasAPIVersion || !hasEntries || cut {
		r.giveUp()
	}
}

// skipOther passes a value that is of no interest, unless Helm, which ignores case, would take its key for a known one.
func (r *recogniser) skipOther(key []byte, column int, known ...string) {
	if slices.ContainsFunc(known, func(name string) bool { return len(name) == len(key) && bytes.EqualFold(key, []byte(name)) }) ||
		bytes.ContainsFunc(key, func(c rune) bool { return c > '~' }) {
		r.giveUp()
	}
	r.skip(r.open(column, true), column)
}

func (r *recogniser) generated() {
	k := r.open(0, true)
	from := r.offset()
	value := r.text(nil, k, 0)
	if k != scalar || !isTimestamp(string(value)) || bytes.ContainsAny(r.raw, "\n|>") {
		r.giveUp()
		return
	}
	r.found.generated = span{from, from + int64(len(r.raw))}
	r.found.style.timeQuote = ""
	if r.raw[0] == '"' || r.raw[0] == '\'' {
		r.found.style.timeQuote = string(r.raw[:1])
	}
}

func (r *recogniser) annotations() {
	r.found.annotations = r.collection(0, mapping, emptyMapping, func() {
		annotations := map[string]string{}
		r.found.annotationColumn = r.pos
		r.mapping(func(key []byte, column int) {
			name := string(key)
			r.count()
			annotations[name] = string(r.text(nil, r.open(column, true), column))
		})
		r.found.listing.annotations = annotations
	})
}

// collection reads the value of a key, which is absent, empty, or read by members.
func (r *recogniser) collection(column int, full, empty kind, members func()) collection {
	var c collection
	afterColon := r.offset()
	switch k := r.open(column, true); k {
	case absent:
	case full:
		members()
	case empty:
		c.brackets = span{afterColon, r.offset() + int64(len("{}"))}
		r.skip(k, column)
	default:
		r.giveUp()
	}
	c.end = r.contentEnd
	return c
}

func (r *recogniser) chart(key []byte, column int) {
	c := chartLayout{name: string(key), start: r.contentEnd, colon: r.offset()}
	wanted, listing := r.query.chart(c.name), r.found.listing
	c.placed = wanted
	var versions []Listed
	r.found.style.step = column
	r.entry.version = r.entry.version[:0]
	c.collection = r.collection(column, sequence, emptySequence, func() {
		c.dash, r.found.style.dashOffset = r.pos, r.pos-column
		r.sequence(func(dash int) {
			start := r.contentEnd
			r.count()
			switch filled := r.item(dash); {
			case !wanted:
			case !filled:
				listing.emptyItems = append(listing.emptyItems, c.name)
				c.emptyItems++
			default:
				if r.query.places || r.query.version == nil {
					c.items = append(c.items, itemLayout{string(r.entry.version), start, r.contentEnd})
				}
				if r.query.version != nil && r.query.version(r.entry.version) {
					versions = append(versions, r.entry.listed(c.name))
				}
			}
		})
	})
	if wanted {
		listing.versions[c.name] = versions
	}
	r.count()
	r.found.charts = append(r.found.charts, c)
}

// item reads one entry into r.entry and reports whether it holds anything.
func (r *recogniser) item(dash int) bool {
	e := &r.entry
	*e = fields{e.version[:0], e.appVersion[:0], e.digest[:0], e.created[:0], e.urlText[:0], e.urlEnds[:0]}
	switch k := r.open(dash, false); k {
	case mapping:
		r.found.style.itemOffset = max(r.pos-dash, len("- "))
		r.mapping(r.field)
		return true
	case emptyMapping:
		r.skip(k, dash)
	default:
		r.text(nil, k, dash)
		if k == scalar && !isNull(r.raw) {
			r.giveUp()
		}
	}
	return false
}

func (r *recogniser) field(key []byte, column int) {
	e := &r.entry
	switch string(key) {
	case "version":
		e.version = r.text(e.version, r.open(column, true), column)
	case "appVersion":
		e.appVersion = r.text(e.appVersion, r.open(column, true), column)
	case "digest":
		e.digest = r.text(e.digest, r.open(column, true), column)
	case "created":
		e.created = r.text(e.created, r.open(column, true), column)
	case "urls":
		r.collection(column, sequence, emptySequence, func() {
			r.sequence(func(dash int) {
				r.count()
				e.urlText = r.text(e.urlText, r.open(dash, false), dash)
				e.urlEnds = append(e.urlEnds, len(e.urlText))
			})
		})
	default:
		r.skipOther(key, column, "version", "appVersion", "digest", "created", "urls")
	}
}
