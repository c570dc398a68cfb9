package index

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// style is how a file lays out its YAML. The libraries' encoders cannot be told
// all of it, so new entries are written here, and read back before use.
type style struct {
	eol        string
	step       int // of a map under its key
	dashOffset int // of a dash under its key
	itemOffset int // of an item's content from its dash
	timeQuote  string
}

func helmStyle() style { return style{eol: "\n", step: 2, itemOffset: 2, timeQuote: `"`} }

// verbatim is a scalar that is already spelled.
type verbatim string

// item spells an entry as a list item with its dash in the given column.
func (s style) item(a addition, dash int) (string, error) {
	tree, err := decodeTree(a.json)
	entry, ok := tree.(map[string]any)
	if err != nil || !ok {
		return "", fmt.Errorf("decode the entry of %s: %w", a.name, err)
	}
	spelled := maps.Clone(entry)
	spelled["created"] = verbatim(fmt.Sprint(s.timeQuote, entry["created"], s.timeQuote))
	text := s.sequence([]any{spelled}, dash)

	asJSON, err := yaml.YAMLToJSONStrict([]byte(text))
	if err == nil {
		tree, err = decodeTree(asJSON)
	}
	if err != nil || !reflect.DeepEqual(tree, []any{entry}) {
		return "", fault.Fixable("%s %s: Chart.yaml holds something that an index cannot, such as a key of over 1000 characters; remove it",
			a.name, a.version.Original())
	}
	return text, nil
}

func (s style) sequence(items []any, column int) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(strings.Repeat(" ", column) + "-")
		if m, ok := item.(map[string]any); ok && len(m) > 0 {
			b.WriteString(s.mapping(m, column+s.itemOffset)[column+1:])
		} else {
			b.WriteString(strings.Repeat(" ", s.itemOffset-len("- ")) + s.value(item, column, s.step))
		}
	}
	return b.String()
}

func (s style) mapping(m map[string]any, column int) string {
	var b strings.Builder
	for _, key := range slices.Sorted(maps.Keys(m)) {
		spelled := edit.Inline(key)
		if keyEnd([]byte(spelled+":")) != len(spelled) && spelled == key && !strings.ContainsAny(key, `"\`) {
			spelled = `"` + key + `"` // keeps the file within what the recogniser reads
		}
		b.WriteString(strings.Repeat(" ", column) + spelled + ":" + s.value(m[key], column, s.dashOffset))
	}
	return b.String()
}

// value spells what follows a colon or a dash in the column parent.
func (s style) value(v any, parent, dashOffset int) string {
	switch v := v.(type) {
	case map[string]any:
		if len(v) == 0 {
			return " {}" + s.eol
		}
		return s.eol + s.mapping(v, parent+s.step)
	case []any:
		if len(v) == 0 {
			return " []" + s.eol
		}
		return s.eol + s.sequence(v, parent+dashOffset)
	case string:
		return " " + s.text(v, parent+s.step) + s.eol
	case nil:
		return " null" + s.eol
	default:
		return fmt.Sprint(" ", v, s.eol)
	}
}

// text spells a string of several lines as a literal block, where that needs no special indicator.
func (s style) text(v string, column int) string {
	body, ended := strings.CutSuffix(v, "\n")
	odd := strings.ContainsFunc(v, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if !strings.Contains(v, "\n") || odd || body == "" || strings.TrimSpace(body) != body {
		return edit.Inline(v)
	}
	var b strings.Builder
	b.WriteString("|")
	if !ended {
		b.WriteString("-")
	}
	for line := range strings.SplitSeq(body, "\n") {
		b.WriteString(s.eol)
		if line != "" {
			b.WriteString(strings.Repeat(" ", column) + line)
		}
	}
	return b.String()
}
