package edit

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Place says where a file holds values. Each field that is set looks inside
// what the fields above it found.
type Place struct {
	// Path names a value in JSON, or in the first YAML document that holds it.
	Path Path
	// HCL names an attribute through blocks, their labels, object keys and list items.
	HCL Path
	// Match makes a value of each outermost group of each match, or of the whole
	// match if it has no group. It sees CRLF as LF.
	Match *regexp.Regexp
	// Marker is the NAME in a comment "chartwright: NAME", which marks the versions
	// on its own line or, if there are none, on the next.
	//
	// A version is a dashed date, or two or three numbers with dots (four, if the line has
	// no other), perhaps after a v, that touch no other letter or digit. A suffix belongs to it if it is +BUILD, or if it is
	// -alpha, -beta, -rc, -pre, -preview, -dev, -next, -canary, -nightly or -snapshot
	// with any numbers. So -alpine and a badge's -informational stay as they are.
	Marker string
}

func (p Place) layers(file string) ([]layer, error) {
	var layers []layer
	switch {
	case p.Path.IsZero():
	case extension(file) == ".json":
		layers = append(layers, jsonLayer(p.Path))
	default:
		layers = append(layers, yamlLayer(p.Path))
	}
	if !p.HCL.IsZero() {
		layers = append(layers, hclLayer(p.HCL))
	}
	if p.Match != nil {
		layers = append(layers, matchLayer(p.Match))
	}
	if p.Marker != "" {
		layers = append(layers, markerLayer(p.Marker))
	}
	if len(layers) == 0 {
		return nil, errors.New("the place has no path, pattern or marker")
	}
	return layers, nil
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// open decodes a file. Plain text may be in any encoding that agrees with ASCII.
func (p Place) open(name string, src []byte) (*file, []layer, error) {
	layers, err := p.layers(name)
	if err != nil {
		return nil, nil, err
	}
	f := decode(src)
	if f.err != nil && p.Path.IsZero() && p.HCL.IsZero() && !bytes.ContainsRune(src, 0) {
		f = &file{text: string(src)}
	}
	return f, layers, f.err
}

// Find returns the values at a place, in the file's order. The file's name tells
// JSON from YAML, and errors leave it to the caller to mention.
func Find(file string, src []byte, p Place) ([]Scalar, error) {
	f, layers, err := p.open(file, src)
	if err != nil {
		return nil, err
	}
	found, err := find(f.text, layers)
	if err != nil {
		return nil, err
	}
	scalars, line, column, at := make([]Scalar, len(found)), 1, 1, 0
	for i, v := range found {
		for ; at < v.start; at++ {
			if endsLine(f.text, at) {
				line, column = line+1, 1
			} else if utf8.RuneStart(f.text[at]) {
				column++
			}
		}
		before := f.text[max(v.start-200, 0):v.start]
		scalars[i] = Scalar{Value: v.text, Line: line, Column: column, Before: before[strings.LastIndexAny(before, "\r\n")+1:]}
	}
	return scalars, nil
}

func endsLine(text string, i int) bool {
	return text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i:], "\r\n")
}

// Rewrite passes each value that Find gives through change, and alters no other
// byte. It refuses a result in which Find would not give the new values, since
// the next edit would then damage the file.
func Rewrite(file string, src []byte, p Place, change func(old string) (string, error)) ([]byte, error) {
	f, layers, err := p.open(file, src)
	if err != nil {
		return nil, err
	}
	var wanted []string
	edits, err := rewrite(f.text, layers, func(old string) (string, error) {
		text, err := change(old)
		if err == nil && text != old && !utf8.ValidString(text) {
			err = fault.Fixable("the new value %q is not valid UTF-8", text)
		}
		wanted = append(wanted, text)
		return text, err
	})
	if err != nil {
		return nil, err
	}
	if len(edits) == 0 {
		return slices.Clone(src), nil
	}
	text := spliced(f.text, edits)
	if found, err := find(text, layers); err != nil || !slices.EqualFunc(found, wanted, func(v value, want string) bool { return v.text == want }) {
		return nil, fault.Fixable("once written, %q would not be found again; use a pattern that matches the new value as well as the old", slices.Compact(wanted))
	}
	if err := checkSyntax(file, text); err != nil && checkSyntax(file, f.text) == nil {
		return nil, fault.Fixable("with %q the file would be damaged (%v); put the value in quotes, or name it by its path", slices.Compact(wanted), err)
	}
	return f.encode(text)
}

// checkSyntax parses text as what the file's name says that it is.
func checkSyntax(file, text string) error {
	switch extension(file) {
	case ".json":
		return checkJSON(text)
	case ".yaml", ".yml":
		return parse([]byte(text)).err
	case ".tf", ".tfvars", ".tofu", ".hcl":
		_, err := parseHCL(text)
		return err
	default:
		return nil
	}
}
