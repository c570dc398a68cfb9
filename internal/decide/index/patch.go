package index

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/edit"
)

// splice replaces a span of the source. Of those at one offset, the deeper comes first.
type splice struct {
	span
	depth int
	text  string
}

const (
	topDepth = iota
	chartDepth
	itemDepth
	inLineDepth
)

func insertion(at int64, depth int, text string) splice { return splice{span{at, at}, depth, text} }

// patch copies src to dst with the additions in their places.
func (l *layout) patch(dst io.Writer, src io.ReadSeeker, additions []addition, now time.Time) error {
	var splices []splice
	if len(additions) > 0 {
		splices = append(splices, splice{span: l.entries.brackets, depth: inLineDepth})
	}
	for len(additions) > 0 {
		group := forChart(additions, additions[0].name)
		more, err := l.chartSplices(group)
		if err != nil {
			return err
		}
		splices, additions = append(splices, more...), additions[len(group):]
	}
	return l.apply(dst, src, splices, now)
}

// apply copies src to dst with the splices made and `generated` set.
func (l *layout) apply(dst io.Writer, src io.ReadSeeker, splices []splice, now time.Time) error {
	stamp := l.style.timeQuote + timestamp(now) + l.style.timeQuote
	if l.generated == (span{}) {
		splices = append(splices, insertion(l.end, topDepth, "generated: "+stamp+l.style.eol))
	} else {
		splices = append(splices, splice{l.generated, inLineDepth, stamp})
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.from, b.from), b.depth-a.depth) })
	if err := l.copy(dst, src, splices); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	return nil
}

func (l *layout) chartSplices(group []addition) ([]splice, error) {
	name := group[0].name
	dash := l.style.step + l.style.dashOffset
	i := slices.IndexFunc(l.charts, func(c chartLayout) bool { return c.name == name })
	if i < 0 {
		at := l.entries.end
		if next := slices.IndexFunc(l.charts, func(c chartLayout) bool { return c.name > name }); next >= 0 {
			at = l.charts[next].start
		}
		splices := []splice{insertion(at, chartDepth, strings.Repeat(" ", l.style.step)+edit.Inline(name)+":"+l.style.eol)}
		for _, a := range group {
			text, err := l.style.item(a, dash)
			if err != nil {
				return nil, err
			}
			splices = append(splices, insertion(at, chartDepth, text))
		}
		return splices, nil
	}

	c := l.charts[i]
	versions := make([]string, len(c.items))
	for i, item := range c.items {
		versions[i] = item.version
	}
	splices := []splice{{span: c.brackets, depth: inLineDepth}}
	for _, a := range group {
		position, err := a.position(versions)
		if err != nil {
			return nil, err
		}
		text, err := l.style.item(a, cmp.Or(c.dash, dash))
		if err != nil {
			return nil, err
		}
		at := c.end
		if position < len(c.items) {
			at = c.items[position].start
		}
		splices = append(splices, insertion(at, itemDepth, text))
	}
	return splices, nil
}

func (l *layout) copy(dst io.Writer, src io.ReadSeeker, splices []splice) error {
	var done int64
	for _, s := range append(splices, insertion(l.size, inLineDepth, "")) {
		if _, err := src.Seek(done, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.CopyN(dst, src, s.from-done); err != nil {
			return err
		}
		if s.from == l.size && !l.ended && s.depth != inLineDepth {
			s.text = l.style.eol + strings.TrimSuffix(s.text, l.style.eol)
		}
		if _, err := io.WriteString(dst, s.text); err != nil {
			return err
		}
		done = s.to
	}
	return nil
}
