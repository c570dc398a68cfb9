package index

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	yamlnode "go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// ErrNotListed means that the index lacks a version that was to be yanked.
var ErrNotListed = errors.New("not in the index")

// The record goes in `annotations` because Helm rejects an index with any key that it does not know.
func yankKey(name, version string) string { return "chartwright.yanked/" + name + "/" + version }

// Yanked reports whether a version was yanked, with the time and reason that were recorded. l may be nil.
func (l *Listing) Yanked(name, version string) (record string, yanked bool) {
	if l == nil {
		return "", false
	}
	record, yanked = l.annotations[yankKey(name, version)]
	return record, yanked
}

// YankedVersions returns those of a chart, in no order.
func (l *Listing) YankedVersions(name string) (versions []string) {
	for key := range l.annotations {
		if version, isYank := strings.CutPrefix(key, yankKey(name, "")); isYank {
			versions = append(versions, version)
		}
	}
	return versions
}

// Yank writes to dst the index in src without any entry for the version, and
// with a record of that. After an error, dst is to be discarded.
func Yank(dst io.Writer, src io.ReadSeeker, name, version, reason string, now time.Time) error {
	record := strings.Join(append([]string{now.UTC().Format(time.RFC3339)}, strings.Fields(reason)...), " ")
	return yank{name, version, record, -1}.write(dst, src, now)
}

// KeepOne is Yank for all but one of a version's entries, which counts from 0 in the order of the file. It records nothing.
func KeepOne(dst io.Writer, src io.ReadSeeker, name, version string, kept int, now time.Time) error {
	return yank{name, version, "", kept}.write(dst, src, now)
}

// YankNote words a yank's record as a clause.
func YankNote(record string) string {
	stamp, reason, _ := strings.Cut(record, " ")
	at, err := time.Parse(time.RFC3339, stamp)
	switch {
	case err != nil:
		return fmt.Sprintf("(%q)", record)
	case reason == "":
		return "on " + at.Format(time.DateOnly)
	}
	return fmt.Sprintf("on %s (%q)", at.Format(time.DateOnly), reason)
}

func (y yank) write(dst io.Writer, src io.ReadSeeker, now time.Time) error {
	return inItsEncoding(dst, src, func(dst io.Writer, src io.ReadSeeker) error {
		found, err := recognise(src, query{chart: func(candidate string) bool { return candidate == y.name }})
		if unsure, ok := errors.AsType[doubt](err); ok {
			parsed, err := parseFully(src, unsure)
			if err != nil {
				return err
			}
			return y.rewrite(dst, parsed, now)
		}
		if err != nil {
			return err
		}
		splices, err := y.splices(found)
		if err != nil {
			return err
		}
		return found.apply(dst, src, splices, now)
	})
}

type yank struct {
	name, version, record string
	// kept is the position among the version's entries of one that stays, or -1.
	kept int
}

func (y yank) notListed() error { return fault.Fixable("%s %s is %w", y.name, y.version, ErrNotListed) }

func (y yank) splices(l *layout) ([]splice, error) {
	var splices []splice
	position := -1
	for _, c := range l.charts {
		for _, item := range c.items {
			if item.version != y.version {
				continue
			}
			if position++; position != y.kept {
				splices = append(splices, splice{span: span{item.start, item.end}, depth: itemDepth})
			}
		}
		if len(c.items) > 0 && len(splices) == len(c.items)+c.emptyItems {
			splices = append(splices, insertion(c.colon, inLineDepth, " []"))
		}
	}
	if len(splices) == 0 {
		return nil, y.notListed()
	}
	if _, recorded := l.listing.Yanked(y.name, y.version); recorded || y.record == "" {
		return splices, nil
	}
	line := l.style.mapping(map[string]any{yankKey(y.name, y.version): y.record}, cmp.Or(l.annotationColumn, l.style.step))
	if l.annotations == (collection{}) {
		return append(splices, insertion(l.end, topDepth, "annotations:"+l.style.eol+line)), nil
	}
	return append(splices, splice{span: l.annotations.brackets, depth: inLineDepth}, insertion(l.annotations.end, chartDepth, line)), nil
}

func (y yank) rewrite(dst io.Writer, p *parsed, now time.Time) error {
	var removed []int // from the last, so that each position holds when its turn comes
	for i := range p.charts {
		c := &p.charts[i]
		var places []int
		for at, listed := range c.listed {
			if c.name == y.name && listed != nil && listed.Version == y.version {
				places = append(places, at)
			}
		}
		for position, at := range slices.Backward(places) {
			if position != y.kept {
				c.items, removed = slices.Delete(c.items, at, at+1), append(removed, at)
			}
		}
	}
	if len(removed) == 0 {
		return y.notListed()
	}
	annotations, err := decodeObject(p.top.get("annotations"))
	if err != nil {
		return damaged(p.lineOf("annotations"), "`annotations` %v", err)
	}
	key := yankKey(y.name, y.version)
	_, recorded := p.annotations[key]
	recorded = recorded || y.record == ""
	if !recorded {
		p.top = p.top.with("annotations", append(annotations, member{key, encodeString(y.record)}).encode())
	}
	return p.write(dst, now, func(root *yamlnode.Node) error {
		items := ensure(ensure(root, "entries", yamlnode.MappingNode), y.name, yamlnode.SequenceNode)
		for _, at := range removed {
			if at < len(items.Content) {
				items.Content = slices.Delete(items.Content, at, at+1)
			}
		}
		if !recorded {
			record := ensure(ensure(root, "annotations", yamlnode.MappingNode), key, yamlnode.ScalarNode)
			record.Tag, record.Value, record.Style = "!!str", y.record, yamlnode.DoubleQuotedStyle
		}
		return nil
	})
}
