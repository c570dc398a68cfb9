package index

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/chartwright/chartwright/internal/decide/text"
)

const (
	bom         = text.Mark
	maxLineSize = 256 << 10
)

// doubt is the recogniser's only complaint. Whether the file is damaged is for the full parser to say.
type doubt struct{ line int }

func (d doubt) Error() string {
	return fmt.Sprintf("line %d is not in the form that Helm writes", d.line)
}

// lines is a cursor over the input. After an error it acts as at the end of the file.
type lines struct {
	reader *bufio.Reader
	err    error

	line   []byte // the present line, without its line end
	indent int    // its leading spaces; -1 at the end of the file
	pos    int    // the cursor within line
	number int
	start  int64 // the offset of line
	end    int64 // the offset of the next line
	ended  bool  // the latest line has a line end
	crlf   bool  // the first line ends in CRLF

	// contentEnd is the end of the last line taken as content. New lines go
	// there, so that a comment stays with what follows it.
	contentEnd int64
}

func newLines(src io.Reader) lines {
	l := lines{reader: bufio.NewReaderSize(src, maxLineSize)}
	l.next()
	return l
}

func (l *lines) atEnd() bool { return l.indent < 0 }

func (l *lines) blank() bool { return l.indent == len(l.line) }

func (l *lines) rest() []byte { return l.line[l.pos:] }

func (l *lines) peek() byte { return l.line[l.pos] }

func (l *lines) offset() int64 { return l.start + int64(l.pos) }

func (l *lines) stop(err error) {
	if l.err == nil {
		l.err = err
	}
	l.line, l.indent, l.pos = nil, -1, 0
}

func (l *lines) giveUp() { l.stop(doubt{l.number}) }

func (l *lines) next() {
	if l.err != nil {
		return
	}
	text, err := l.reader.ReadSlice('\n')
	switch {
	case err == nil:
	case errors.Is(err, bufio.ErrBufferFull):
		l.stop(doubt{l.number + 1})
		return
	case !errors.Is(err, io.EOF):
		l.stop(fmt.Errorf("read the index: %w", err))
		return
	case len(text) == 0:
		l.stop(nil)
		return
	}
	l.number++
	l.start, l.end, l.ended = l.end, l.end+int64(len(text)), err == nil
	if l.number == 1 {
		l.crlf = bytes.HasSuffix(text, []byte("\r\n"))
		if bytes.HasPrefix(text, []byte(bom)) {
			text, l.start = text[len(bom):], int64(len(bom))
		}
	}
	if l.ended {
		text = text[:len(text)-1]
		if n := len(text); n > 0 && text[n-1] == '\r' {
			text = text[:n-1]
		}
	}
	l.line, l.indent = text, skipSpaces(text, 0)
	l.pos = l.indent
	if !isPlainText(text) {
		l.giveUp()
	}
}

// take moves on from a line of content.
func (l *lines) take() {
	l.contentEnd = l.end
	l.next()
}

func (l *lines) skipComments() {
	for !l.atEnd() && (l.blank() || l.line[l.indent] == '#') {
		l.next()
	}
}

// onlyComment reports whether nothing but a comment follows the cursor.
func (l *lines) onlyComment() bool {
	i := skipSpaces(l.line, l.pos)
	return i == len(l.line) || l.line[i] == '#' && i > 0 && l.line[i-1] == ' '
}

// finishLine moves to the next line of content, when the present one has no more.
func (l *lines) finishLine() {
	if !l.onlyComment() {
		l.giveUp()
	}
	l.take()
	l.skipComments()
}

func skipSpaces(text []byte, i int) int {
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

// isPlainText reports whether YAML allows every character and takes none for a line break.
func isPlainText(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	// Eight bytes at a time, while all are in 0x20..0x7e: this loop sees the whole file.
	for len(text) >= 8 {
		word := binary.LittleEndian.Uint64(text)
		if (word|(word+ones)|(word-' '*ones))&highBits != 0 {
			break
		}
		text = text[8:]
	}
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c <= '~' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 || r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
			return false
		}
		i += size
	}
	return true
}
