package notes

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// document is Markdown as far as a changelog needs it. Headings in code, comments and quotes are none.
type document struct {
	source string
	blocks []block
}

// block is a heading, a paragraph or an item of a list, at the top level.
type block struct {
	// depth is 0 for all but a heading.
	depth  int
	isItem bool
	// text has no markup but backticks, and url is its first link.
	text, url string
	// start and end are those of its whole lines; for an item, of its first paragraph.
	start, end int
}

func readMarkdown(source string) document {
	// The parser takes no CR by itself for a line end. Every offset stays as it is.
	data := []byte(source)
	for i, c := range data {
		if c == '\r' && (i+1 == len(data) || data[i+1] != '\n') {
			data[i] = '\n'
		}
	}
	d := document{source: source}
	for node := goldmark.DefaultParser().Parse(gtext.NewReader(data)).FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			d.add(data, node, block{depth: node.Level})
		case *ast.Paragraph:
			d.add(data, node, block{})
		case *ast.List:
			for item := node.FirstChild(); item != nil; item = item.NextSibling() {
				d.add(data, item.FirstChild(), block{isItem: true})
			}
		}
	}
	return d
}

func (d *document) add(data []byte, node ast.Node, b block) {
	if node == nil || node.Lines().Len() == 0 {
		return
	}
	lines := node.Lines()
	lineEnd := func(at int) int {
		if i := bytes.IndexByte(data[at:], '\n'); i >= 0 {
			return at + i + 1
		}
		return len(data)
	}
	first := lines.At(0).Start
	b.start, b.end = bytes.LastIndexByte(data[:first], '\n')+1, lineEnd(lines.At(lines.Len()-1).Start)
	if isUnderlined := b.depth > 0 && !strings.Contains(string(data[b.start:first]), "#"); isUnderlined {
		b.end = lineEnd(b.end)
	}
	var text strings.Builder
	_ = ast.Walk(node, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.CodeSpan:
			text.WriteByte('`')
		case *ast.Link:
			if entering && b.url == "" {
				b.url = string(n.Destination)
			}
		case *ast.AutoLink:
			if entering {
				text.Write(n.URL(data))
			}
		case *ast.Text:
			if entering {
				text.WriteString(unescaped(n, data))
			}
			if entering && (n.SoftLineBreak() || n.HardLineBreak()) {
				text.WriteByte(' ')
			}
		}
		return ast.WalkContinue, nil
	})
	b.text = strings.TrimSpace(strings.ReplaceAll(text.String(), gap, ""))
	d.blocks = append(d.blocks, b)
}

func unescaped(n *ast.Text, data []byte) string {
	if n.IsRaw() {
		return string(n.Value(data))
	}
	return string(util.ResolveEntityNames(util.UnescapePunctuations(n.Value(data))))
}
