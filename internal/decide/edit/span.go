package edit

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The parser tells where a node starts but not where it ends; this file finds out.

const (
	lineBreaks = "\r\n\u0085\u2028\u2029"
	whitespace = " \t" + lineBreaks
)

var (
	gap          = regexp.MustCompile(`^(?:\s|#[^\r\n]*)*`)
	property     = regexp.MustCompile(`^(?:&[\w-]+|!<[^>]*>|![^\s,\[\]{}]*)`)
	doubleQuoted = regexp.MustCompile(`^(?s)"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	blockHeader  = regexp.MustCompile(`^[|>][-+0-9]*`)
	flowClose    = regexp.MustCompile(`^(?:[\s,:]|#[^\r\n]*)*[\]}]`)
)

// offset turns the parser's line and column, which count characters, into bytes.
func (f *file) offset(n *yaml.Node) int {
	line, column := 1, 1
	for i, r := range f.text {
		if line > n.Line || line == n.Line && column == n.Column {
			return i
		}
		column++
		if strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(f.text[i:], "\r\n") {
			line, column = line+1, 1
		}
	}
	return len(f.text)
}

func (f *file) skip(pattern *regexp.Regexp, offset int) int {
	return offset + len(pattern.FindString(f.text[offset:]))
}

// start returns where the node's own text begins, past its anchor and tag.
func (f *file) start(n *yaml.Node) int {
	i := f.offset(n)
	if n.Kind == yaml.AliasNode {
		return i
	}
	end := i
	for _, present := range []bool{n.Anchor != "", n.Style&yaml.TaggedStyle != 0} {
		if present {
			end = f.skip(property, i)
			i = f.skip(gap, end)
		}
	}
	if isEmpty(n) {
		return end
	}
	return i
}

func (f *file) end(n *yaml.Node) int {
	start := f.start(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return start + len("*") + len(n.Value)
	case n.Kind != yaml.ScalarNode:
		return f.collectionEnd(n, start)
	case n.Style&yaml.DoubleQuotedStyle != 0:
		return f.skip(doubleQuoted, start)
	case n.Style&yaml.SingleQuotedStyle != 0:
		return f.skip(singleQuoted, start)
	case isBlockScalar(n) && strings.Trim(n.Value, whitespace) == "":
		return f.skip(blockHeader, start)
	case isBlockScalar(n):
		return f.lineEnd(f.skipText(f.lineEnd(start), n.Value))
	default:
		return f.skipText(start, n.Value)
	}
}

func (f *file) collectionEnd(n *yaml.Node, start int) int {
	end := min(start+1, len(f.text))
	if len(n.Content) > 0 {
		end = f.end(n.Content[len(n.Content)-1])
	}
	// The pair in [a: b] is a flow map without brackets of its own.
	if isFlow(n) && strings.IndexAny(f.text[start:], "[{") == 0 {
		return f.skip(flowClose, end)
	}
	return end
}

// skipText passes the text of an unquoted scalar, which differs from its value in white space only.
func (f *file) skipText(offset int, value string) int {
	rest := f.text[offset:]
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(whitespace, r) }) {
		rest = strings.TrimPrefix(strings.TrimLeft(rest, whitespace), word)
	}
	return len(f.text) - len(rest)
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }
