// Package text turns a file's bytes into UTF-8 and back. Only a byte order mark
// names an encoding: bytes without one are never guessed at, and stay as they are.
package text

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte order mark in UTF-8. No other mark is longer.
const Mark = "\ufeff"

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode returns the text in UTF-8, without its mark. What is not valid UTF-16
// becomes U+FFFD, while what is not valid UTF-8 is left in place.
func Decode(src []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), src) // it replaces what it cannot read, and never fails
	return text
}

// TrimMark removes a UTF-8 mark and changes nothing else. It is for bytes that
// must not be transcoded: a secret, or a file that is to be read as Helm reads it.
func TrimMark(src []byte) []byte { return bytes.TrimPrefix(src, []byte(Mark)) }

// sourceOffset returns how many bytes of src give the first n bytes of its text.
func sourceOffset(src []byte, n int) int {
	_, consumed, _ := decoder().Transform(make([]byte, n), src, true) // it stops when the n bytes are full
	return consumed
}

// Encoding is how a file is saved. The zero value is UTF-8 without a mark.
type Encoding struct{ mark string }

// EncodingOf returns the encoding that Decode reads src in. The first len(Mark) bytes are enough.
func EncodingOf(src []byte) Encoding { return Encoding{string(src[:sourceOffset(src, 0)])} }

// IsUTF16 reports whether the text has other bytes in the file than in UTF-8.
func (e Encoding) IsUTF16() bool { return e.mark != "" && e.mark != Mark }

// encoder writes no mark.
func (e Encoding) encoder() transform.Transformer {
	if !e.IsUTF16() {
		return transform.Nop
	}
	order := unicode.LittleEndian
	if e.mark == "\xfe\xff" {
		order = unicode.BigEndian
	}
	return unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder()
}

// Encode returns a whole file, with its mark.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	file, _, err := transform.Append(e.encoder(), []byte(e.mark), text)
	return file, err
}

// NewWriter is Encode for a stream. It writes the mark at once, and the last of the text on Close.
func (e Encoding) NewWriter(dst io.Writer) (io.WriteCloser, error) {
	_, err := io.WriteString(dst, e.mark)
	return transform.NewWriter(dst, e.encoder()), err
}

// Rewrite returns src with edited as its text. Only the stretch from the first
// change to the last is encoded anew, so even invalid bytes around it stay.
func Rewrite(src, edited []byte) []byte {
	old, encoding := Decode(src), EncodingOf(src)
	head, tail := sharedEnds(old, edited)
	from, to := sourceOffset(src, head), sourceOffset(src, len(old)-tail)
	if encoding.IsUTF16() {
		// Half a character at the end of the file stays last, or it would garble all that is added.
		from, to = from-from%2, to-to%2
	}
	changed, _, _ := transform.Bytes(encoding.encoder(), edited[head:len(edited)-tail]) // it never fails either
	return slices.Concat(src[:from], changed, src[to:])
}

// sharedEnds returns how many bytes two texts share at their start and at their end, in whole characters.
func sharedEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(a) && !utf8.RuneStart(a[head]) {
		head--
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return head, tail
}
