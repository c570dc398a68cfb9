package edit

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var typeTag = regexp.MustCompile(`!!\w+|!<[^>]*>`)

// replacements lists ways to write value in place of a node, the most faithful first.
func (f *file) replacements(at location, value string) []splice {
	n := at.node
	from, to := f.start(n), f.end(n)
	var candidates []splice
	switch {
	case isBlockScalar(n):
		candidates = f.blockReplacements(n, from, to, value)
	case isEmpty(n):
		lead := " "
		if isFlow(at.parent) && from == f.offset(n) {
			from = len(strings.TrimRight(f.text[:from], whitespace))
			if !strings.HasSuffix(f.text[:from], ":") {
				lead = ": "
			}
		}
		for _, text := range f.spellings(n, value) {
			candidates = append(candidates, splice{from, from, lead + text})
		}
	default:
		for _, text := range f.spellings(dealias(n), value) {
			candidates = append(candidates, splice{from, to, text})
		}
	}
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		// A tag such as !!float would overrule the quotes.
		head := f.offset(n)
		for i, c := range candidates {
			candidates[i] = splice{head, c.to, typeTag.ReplaceAllString(f.text[head:c.from], "!!str") + c.text}
		}
	}
	return candidates
}

// spellings lists value in the style of the node like, and then in double quotes.
func (f *file) spellings(like *yaml.Node, value string) []string {
	switch {
	case like.Style&yaml.DoubleQuotedStyle != 0 || json.Valid([]byte(f.text)):
		return []string{doubleQuote(value)}
	case like.Style&yaml.SingleQuotedStyle != 0 && isPrintable(value):
		return []string{"'" + strings.ReplaceAll(value, "'", "''") + "'", doubleQuote(value)}
	default:
		return []string{Inline(value), doubleQuote(value)}
	}
}

func (f *file) blockReplacements(n *yaml.Node, from, to int, value string) []splice {
	headerEnd := f.skip(blockHeader, from)
	header, comment := f.text[from:headerEnd], f.text[headerEnd:f.lineEnd(from)]
	if to == headerEnd {
		return []splice{{from, to, doubleQuote(value)}}
	}
	first := len(f.text) - len(strings.TrimLeft(f.text[f.lineEnd(from):], whitespace))
	old := strings.TrimLeft(n.Value, "\n")
	ownIndent := len(old) - len(strings.TrimLeft(old, " \t"))
	indent := strings.Repeat(" ", max(0, first-f.lineStart(first)-ownIndent))

	var body strings.Builder
	eol := f.eol(from)
	for line := range strings.SplitSeq(strings.TrimRight(value, "\n"), "\n") {
		body.WriteString(eol)
		if line != "" {
			body.WriteString(indent + line)
		}
	}
	clipped := strings.NewReplacer("+", "", "-", "").Replace(header)
	return []splice{
		{from, to, header + comment + body.String()},
		{from, to, clipped + comment + body.String()},
		{from, to, clipped + "-" + comment + body.String()},
		{from, to, doubleQuote(value) + comment},
	}
}

// insertions lists ways to add a pair to the map m, after the value at slot.
func (f *file) insertions(m *yaml.Node, slot int, key, value string) []splice {
	if len(m.Content) == 0 {
		inside := f.start(m) + 1
		return []splice{{inside, inside, doubleQuote(key) + ": " + doubleQuote(value)}}
	}
	sibling := m.Content[slot-1]
	start, end := f.offset(sibling), f.end(m.Content[slot])
	name, eol := f.spellings(sibling, key)[0], f.eol(start)
	lead := f.text[f.lineStart(start):start]

	var candidates []splice
	for _, text := range f.spellings(&yaml.Node{}, value) {
		pair := name + ": " + text
		switch {
		case !isFlow(m):
			line := strings.Repeat(" ", m.Content[0].Column-1) + pair
			// A block scalar can take in the line ends after it; then the line goes above.
			candidates = append(candidates,
				splice{f.lineEnd(end), f.lineEnd(end), eol + line},
				splice{f.lineStart(start), f.lineStart(start), line + eol})
		case strings.TrimSpace(lead) == "":
			candidates = append(candidates, splice{end, end, "," + eol + lead + pair})
		default:
			candidates = append(candidates, splice{end, end, ", " + pair})
		}
	}
	return candidates
}

// firstLine lists ways to put a pair into a file that has none.
func (f *file) firstLine(key, value string) []splice {
	end, eol := len(f.text), f.eol(0)
	line := Inline(key) + ": " + Inline(value)
	if f.lineStart(end) != end {
		return []splice{{end, end, eol + line}}
	}
	return []splice{{end, end, line + eol}}
}
