package edit

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/chartwright/chartwright/internal/fault"
)

// file is YAML text with its parsed documents.
type file struct {
	text     string // UTF-8, without a BOM
	encoding encoding.Encoding
	docs     []*yaml.Node // the root of each document that precedes err
	err      error
}

// decode reads the text in the encoding that its BOM names.
func decode(src []byte) *file {
	f := &file{encoding: unicode.UTF8}
	switch {
	case bytes.HasPrefix(src, []byte("\xef\xbb\xbf")):
		f.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(src, []byte("\xff\xfe")):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(src, []byte("\xfe\xff")):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	text, err := f.encoding.NewDecoder().Bytes(src)
	f.text = string(text)
	// The decoder puts U+FFFD for what it cannot read, which an edit would write back.
	if again, _ := f.encode(f.text); err != nil || !bytes.Equal(again, src) {
		before, _, _ := strings.Cut(f.text, "\ufffd")
		f.err = fault.Fixable("line %d: the text is not valid Unicode; save the file as UTF-8", 1+strings.Count(before, "\n"))
	}
	return f
}

func parse(src []byte) *file {
	f := decode(src)
	if f.err != nil {
		return f
	}
	decoder := yaml.NewDecoder(strings.NewReader(f.text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); err != nil {
			if !errors.Is(err, io.EOF) {
				f.err = fault.Fixable("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
			}
			return f
		}
		f.docs = append(f.docs, doc.Content...)
	}
}

func (f *file) encode(text string) ([]byte, error) {
	return f.encoding.NewEncoder().Bytes([]byte(text))
}

// eol returns the line end in use at an offset.
func (f *file) eol(offset int) string {
	i := f.lineEnd(offset)
	if i == len(f.text) {
		i = strings.IndexAny(f.text, "\r\n")
	}
	switch {
	case i < 0:
		return "\n"
	case strings.HasPrefix(f.text[i:], "\r\n"):
		return "\r\n"
	default:
		return f.text[i : i+1]
	}
}

func (f *file) lineStart(offset int) int {
	return strings.LastIndexAny(f.text[:offset], "\r\n") + 1
}

func (f *file) lineEnd(offset int) int {
	if i := strings.IndexAny(f.text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(f.text)
}
