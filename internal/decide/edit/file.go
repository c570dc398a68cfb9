package edit

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// file is YAML text with its parsed documents.
type file struct {
	text     string // UTF-8, without a BOM
	encoding text.Encoding
	docs     []*yaml.Node // the root of each document that precedes err
	err      error
}

// decode reads a file, and refuses one that is not valid Unicode, since an edit could not write it back.
func decode(src []byte) *file {
	f := &file{text: string(text.Decode(src)), encoding: text.EncodingOf(src)}
	again, err := f.encode(f.text)
	if err != nil || !bytes.Equal(again, src) || !utf8.ValidString(f.text) {
		before := f.text[:max(0, strings.IndexRune(f.text, utf8.RuneError))]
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

func (f *file) encode(edited string) ([]byte, error) {
	return f.encoding.Encode([]byte(edited))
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
