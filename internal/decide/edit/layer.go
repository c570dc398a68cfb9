package edit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// layer finds values in a text: at least one, in order and without overlap.
type layer func(text string) ([]value, error)

const maxValues = 1000

func (l layer) limited(text string) ([]value, error) {
	values, err := l(text)
	if len(values) > maxValues {
		return nil, fault.Fixable("more than %d values match; name the place more exactly", maxValues)
	}
	return values, err
}

// value is what a layer found. Its offsets are into the layer's text.
type value struct {
	text     string // with quotes, escapes and indentation resolved
	start    int    // where a reader would point
	from, to int    // the bytes that spell it
	// holds reports whether an edit of those bytes gave the value want. It is nil for plain text.
	holds func(edited, want string) bool
	// respell writes the value anew, for when changing a part of it is not enough.
	respell func(want string) (splice, error)
}

func plain(text string, from, to int) value {
	return value{text: strings.ReplaceAll(text[from:to], "\r\n", "\n"), start: from, from: from, to: to}
}

// find returns the innermost values. Only their text and start have meaning.
func find(text string, layers []layer) ([]value, error) {
	outer, err := layers[0].limited(text)
	if err != nil || len(layers) == 1 {
		return outer, err
	}
	var found []value
	for _, v := range outer {
		inner, err := find(v.text, layers[1:])
		if err != nil {
			return nil, v.inside(text, err)
		}
		for _, w := range inner {
			at, ok := v.carry(text, splice{from: w.start, to: w.start + min(len(w.text), 1)})
			w.start = v.start
			if ok {
				w.start = at.from
			}
			found = append(found, w)
		}
	}
	return found, nil
}

// rewrite returns the edits to text that change asks for.
func rewrite(text string, layers []layer, change func(string) (string, error)) ([]splice, error) {
	values, err := layers[0].limited(text)
	if err != nil {
		return nil, err
	}
	var edits []splice
	for _, v := range values {
		var inner []splice
		if len(layers) > 1 {
			if inner, err = rewrite(v.text, layers[1:], change); err != nil {
				return nil, v.inside(text, err)
			}
		} else if want, err := change(v.text); err != nil {
			return nil, err
		} else if want != v.text {
			inner = []splice{difference(v.text, want)}
		}
		outer, err := v.write(text, inner)
		if err != nil {
			return nil, err
		}
		edits = append(edits, outer...)
	}
	return edits, nil
}

func (v value) inside(text string, err error) error {
	return fmt.Errorf("in the value at line %d: %w", lineOf(text, v.start), err)
}

// write turns edits of the value into edits of the text around it.
func (v value) write(text string, inner []splice) ([]splice, error) {
	if len(inner) == 0 {
		return nil, nil
	}
	want := spliced(v.text, inner)
	var edits []splice
	for _, edit := range inner {
		if carried, ok := v.carry(text, edit); ok && (len(edits) == 0 || edits[len(edits)-1].to <= carried.from) {
			edits = append(edits, carried)
		}
	}
	if len(edits) == len(inner) && (v.holds == nil || v.holds(spliced(text, edits), want)) {
		return edits, nil
	}
	if v.respell == nil {
		return []splice{{v.from, v.to, want}}, nil
	}
	edit, err := v.respell(want)
	return []splice{edit}, err
}

// carry guesses where a part of the value is spelled: the third "1.2" of the
// value is the third of its spelling, unless an escape interferes.
func (v value) carry(text string, s splice) (splice, bool) {
	part, at := v.text[s.from:s.to], v.from-1
	if part == "" {
		return s, false
	}
	for i := -1; i < s.from; i += 1 + strings.Index(v.text[i+1:], part) {
		next := strings.Index(text[at+1:v.to], part)
		if next < 0 {
			return s, false
		}
		at += 1 + next
	}
	return splice{at, at + len(part), s.text}, true
}

// difference is the smallest edit from a to b that replaces at least a character, if a has one.
func difference(a, b string) splice {
	head, tail := 0, 0
	for head < len(a)-1 && head < len(b) && a[head] == b[head] {
		head++
	}
	for head > 0 && (!utf8.RuneStart(a[head]) || a[head] == '\n') {
		head--
	}
	for head+tail < len(a)-1 && head+tail < len(b) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return splice{head, len(a) - tail, b[head : len(b)-tail]}
}

func spliced(text string, edits []splice) string {
	var b strings.Builder
	at := 0
	for _, edit := range edits {
		b.WriteString(text[at:edit.from] + edit.text)
		at = edit.to
	}
	return b.String() + text[at:]
}

func lineOf(text string, offset int) int {
	line := 1
	for i := range offset {
		if endsLine(text, i) {
			line++
		}
	}
	return line
}

// staysNumber reports whether text survives being read as a number, as 1.6 does and 1.10 does not.
func staysNumber(text string) bool {
	n, err := strconv.ParseFloat(text, 64)
	return err == nil && isDigit(text[0]) && strconv.FormatFloat(n, 'f', -1, 64) == text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
