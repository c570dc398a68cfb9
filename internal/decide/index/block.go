package index

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/edit"
)

const (
	maxDepth   = 32
	maxKeySize = 1000 // YAML allows 1024 characters
)

// block recognises a subset of block YAML. It must never accept what Helm's
// parser refuses or reads otherwise, and may give up on anything.
//
// Each method that consumes a value leaves the cursor on the next line of content.
type block struct {
	lines
	seed  maphash.Seed
	keys  []uint64 // the keys of all open maps, to find repeats
	depth int
	raw   []byte // the source of the scalar being kept
}

type kind int

const (
	absent kind = iota
	scalar
	mapping
	sequence
	emptyMapping
	emptySequence
)

// open finds the value that follows a key or a dash in the column parent.
func (b *block) open(parent int, afterKey bool) kind {
	if b.onlyComment() {
		b.finishLine()
		switch {
		case b.atDash() && (b.indent > parent || afterKey && b.indent == parent):
			return sequence
		case b.indent > parent:
			return mapping
		default:
			return absent
		}
	}
	b.pos = skipSpaces(b.line, b.pos)
	switch rest := b.rest(); {
	case bytes.HasPrefix(rest, []byte("{}")):
		return emptyMapping
	case bytes.HasPrefix(rest, []byte("[]")):
		return emptySequence
	case !afterKey && keyEnd(rest) > 0:
		return mapping
	default:
		return scalar
	}
}

// skip consumes the value that open found.
func (b *block) skip(k kind, parent int) {
	switch k {
	case absent:
	case scalar:
		b.scalar(parent, false)
	case emptyMapping, emptySequence:
		b.pos += len("{}")
		b.finishLine()
	case mapping:
		b.mapping(func(_ []byte, column int) { b.skip(b.open(column, true), column) })
	case sequence:
		b.sequence(func(column int) { b.skip(b.open(column, false), column) })
	}
}

func (b *block) atDash() bool {
	rest := b.rest()
	return len(rest) > 0 && rest[0] == '-' && (len(rest) == 1 || rest[1] == ' ')
}

// sequence calls item with the cursor after each dash.
func (b *block) sequence(item func(column int)) {
	column := b.pos
	for b.indent == column && b.atDash() {
		b.pos++
		item(column)
	}
	if b.indent > column {
		b.giveUp()
	}
}

// mapping calls value with the cursor after each colon. The key is valid until the cursor leaves its line.
func (b *block) mapping(value func(key []byte, column int)) {
	b.depth++
	if b.depth > maxDepth {
		b.giveUp()
	}
	column, base := b.pos, len(b.keys)
	for more := !b.atEnd(); more; more = b.indent == column {
		key, ok := b.key()
		if !ok {
			b.giveUp()
			break
		}
		b.keys = append(b.keys, maphash.Bytes(b.seed, key))
		value(key, column)
	}
	own := b.keys[base:]
	slices.Sort(own)
	if b.indent > column || len(slices.Compact(own)) != len(own) {
		b.giveUp()
	}
	b.keys = b.keys[:base]
	b.depth--
}

func (b *block) key() ([]byte, bool) {
	rest := b.rest()
	end := keyEnd(rest)
	if end == 0 || end > maxKeySize {
		return nil, false
	}
	b.pos += end + len(":")
	key := rest[:end]
	if key[0] == '"' || key[0] == '\'' {
		return key[1 : end-1], true
	}
	// Only a short word, or one that starts with a digit, can be a number, a boolean or null.
	if key[0] <= '9' || end <= len("false") && bytes.IndexByte([]byte("yYnNoOtTfF"), key[0]) >= 0 && string(key) != "name" {
		return key, edit.Inline(string(key)) == string(key)
	}
	return key, true
}

// keyEnd returns the length of the key that text starts with, or 0.
func keyEnd(text []byte) int {
	end := 0
	switch {
	case len(text) == 0:
	case text[0] == '"' || text[0] == '\'':
		if n := bytes.IndexByte(text[1:], text[0]); n >= 0 && bytes.IndexByte(text[:n+1], '\\') < 0 {
			end = n + 2
		}
	case isAlphanumeric(text[0]):
		for end < len(text) && (isAlphanumeric(text[end]) || text[end] >= '-' && text[end] <= '/' || text[end] == '_') {
			end++
		}
	}
	if end < len(text) && text[end] == ':' && (end+1 == len(text) || text[end+1] == ' ') {
		return end
	}
	return 0
}

func isAlphanumeric(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}
