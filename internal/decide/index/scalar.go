package index

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

var (
	// JSON, through which Helm reads YAML, has no such numbers.
	notFinite   = regexp.MustCompile(`^[-+]?\.(?i:inf|nan)$`)
	blockHeader = regexp.MustCompile(`^[|>](?:[-+][1-9]?|[1-9][-+]?)?`)
)

// text consumes the value that open found, which must be a scalar, and appends its string to dst.
func (b *block) text(dst []byte, k kind, parent int) []byte {
	if k != scalar {
		if k != absent {
			b.giveUp()
		}
		return dst
	}
	b.raw = b.raw[:0]
	b.scalar(parent, true)
	if b.err != nil {
		return dst
	}
	raw := b.raw
	switch first := raw[0]; {
	case first == '|' || first == '>' || bytes.IndexByte(raw, '\n') >= 0:
	case first != '"' && first != '\'':
		if isNull(raw) {
			return dst
		}
		return append(dst, raw...)
	case bytes.IndexByte(raw, '\\') < 0 && bytes.IndexByte(raw[1:], first) == len(raw)-2:
		return append(dst, raw[1:len(raw)-1]...)
	}
	// Folding and escapes are rare in the fields that are kept, so the real parser does them.
	var holder map[string]string
	if err := yaml.Unmarshal([]byte(strings.Repeat(" ", parent)+"k: "+string(raw)+"\n"), &holder); err != nil {
		b.giveUp()
	}
	return append(dst, holder["k"]...)
}

func isNull(plain []byte) bool {
	switch string(plain) {
	case "~", "null", "Null", "NULL":
		return true
	}
	return false
}

// scalar consumes the scalar at the cursor and, if keep is set, copies its source to raw.
func (b *block) scalar(parent int, keep bool) {
	switch b.peek() {
	case '"', '\'':
		b.quoted(parent, keep)
	case '|', '>':
		b.literal(parent, keep)
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '%', '@', '`':
		b.giveUp()
	default:
		if b.atDash() {
			b.giveUp()
			return
		}
		b.plain(parent, keep)
	}
}

func (b *block) keep(keep bool, source []byte) {
	if keep {
		b.raw = append(b.raw, source...)
	}
}

func (b *block) plain(parent int, keep bool) {
	for from := b.pos; ; from = 0 {
		end := len(b.line)
		comment := bytes.IndexByte(b.rest(), '#')
		if comment >= 0 {
			comment = bytes.Index(b.rest(), []byte(" #"))
			if comment >= 0 {
				end = b.pos + comment
			}
		}
		for b.line[end-1] == ' ' {
			end--
		}
		words := b.line[b.pos:end]
		if words[len(words)-1] == ':' || bytes.Contains(words, []byte(": ")) || bytes.IndexByte(words, '\t') >= 0 ||
			words[0] <= '.' && notFinite.Match(words) {
			b.giveUp()
			return
		}
		b.keep(keep, b.line[from:end])
		breaks := 1
		for b.take(); b.blank(); b.next() {
			breaks++
		}
		if comment >= 0 || b.indent <= parent || b.peek() == '#' {
			b.skipComments()
			return
		}
		b.keep(keep, bytes.Repeat([]byte("\n"), breaks))
	}
}

func (b *block) quoted(parent int, keep bool) {
	quote, from := b.peek(), b.pos
	for b.pos++; !b.closeQuote(quote); from = 0 {
		b.keep(keep, b.line[from:])
		b.keep(keep, []byte("\n"))
		b.take()
		if !b.blank() && b.indent <= parent {
			b.giveUp()
			return
		}
	}
	if b.err == nil {
		b.keep(keep, b.line[from:b.pos])
		b.finishLine()
	}
}

// closeQuote moves past the closing quote if it is on this line. A bad escape ends the scalar too.
func (b *block) closeQuote(quote byte) bool {
	line := b.line
	for i := b.pos; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\'' && quote == c && i+1 < len(line) && line[i+1] == c:
			i++
		case c == quote:
			b.pos = i + 1
			return true
		case c == '\\' && quote == '"' && i+1 < len(line):
			size := escapeSize(line[i+1:])
			if size == 0 {
				b.giveUp()
				return true
			}
			i += size
		}
	}
	return false
}

// escapeSize measures what follows a backslash, or returns 0 if that is no escape.
func escapeSize(text []byte) int {
	if strings.IndexByte(`0abtnvfre "\N_LP`, text[0]) >= 0 {
		return 1
	}
	width := strings.IndexByte("xuU", text[0])
	if width < 0 || len(text) <= 2<<width {
		return 0
	}
	digits := text[1 : 1+2<<width]
	code, err := strconv.ParseInt("0"+string(digits), 16, 32)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return 0
	}
	return 1 + len(digits)
}

// literal consumes a literal or folded block scalar.
func (b *block) literal(parent int, keep bool) {
	header := blockHeader.Find(b.rest())
	keepsBlanks := bytes.IndexByte(header, '+') >= 0
	indent := 0
	if i := bytes.IndexAny(header, "123456789"); i >= 0 {
		indent = parent + int(header[i]-'0')
	}
	b.keep(keep, header)
	b.pos += len(header)
	if !b.onlyComment() {
		b.giveUp()
	}
	for b.take(); !b.atEnd(); {
		if indent == 0 && len(b.line) > 0 {
			// White space before the first text takes part in finding the indentation.
			if b.blank() || b.peek() == '\t' {
				b.giveUp()
				return
			}
			indent = max(b.indent, parent+1)
		}
		if !b.blank() && b.indent < indent {
			break
		}
		b.keep(keep, []byte("\n"))
		b.keep(keep, b.line)
		if keepsBlanks || len(b.line) > indent {
			b.take()
		} else {
			b.next()
		}
	}
	if b.atEnd() && !b.ended {
		b.giveUp() // a line added below would add a line end to the value
	}
	b.skipComments()
}
