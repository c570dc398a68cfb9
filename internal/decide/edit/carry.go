package edit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is a key's text, taken out of its file. Its lines have no ends, and are indented as if the key were at the margin.
type entry struct {
	key      *yaml.Node
	comments []string
	// rest begins with what follows the key on its line.
	rest []string
}

// carried cuts an entry out, and puts it into the deepest map on its new way that the file has.
func (f *file) carried(from, to []string) (string, bool) {
	// outer is the key that goes from the file: the entry's own, or that of a map which holds nothing else.
	outer := len(from)
	for ; outer > 1; outer-- {
		at, _ := locate(f.docs[0], pathOf(from[:outer]))
		if len(at.parent.Content) > 2 || len(to) >= outer && slices.Equal(from[:outer-1], to[:outer-1]) {
			break
		}
	}
	at, _ := locate(f.docs[0], pathOf(from))
	top, _ := locate(f.docs[0], pathOf(from[:outer]))
	e, start, end := f.cut(top, at)

	home, depth := location{node: f.docs[0]}, 0
	for ; depth < len(to)-1; depth++ {
		next, found := locate(f.docs[0], pathOf(to[:depth+1]))
		if !found || next.node == top.node {
			break
		}
		home = next
	}
	rest := to[depth:]
	if home.node == top.parent && !isFlow(home.node) { // it takes the place of what goes
		return f.text[:start] + strings.Join(f.blockLines(e, rest, top.parent.Content[0].Column-1), f.eol(start)) + f.text[end:], true
	}
	if home.node == top.parent {
		return f.text[:start] + e.flowText(rest) + f.text[end:], len(e.comments) == 0
	}
	put, ok := f.addition(home, e, rest)
	remove := f.removal(top, start, end)
	if put.from >= remove.to {
		return f.text[:remove.from] + f.text[remove.to:put.from] + put.text + f.text[put.to:], ok
	}
	if put.to > remove.from { // the entry ends the map that it is added to, or one within it
		return f.text[:remove.from] + put.text + f.text[max(remove.to, put.to):], ok
	}
	return f.text[:put.from] + put.text + f.text[put.to:remove.from] + f.text[remove.to:], ok
}

// cut reads the entry at a location, with the comments of the maps around it up to top. It returns the stretch that top takes.
func (f *file) cut(top, at location) (e entry, start, end int) {
	key, topKey := at.parent.Content[at.slot-1], top.parent.Content[top.slot-1]
	start, end = f.start(topKey), f.end(top.node)
	own, keyStart := f.text[f.end(key):f.end(at.node)], f.start(key)
	if !isFlow(top.parent) {
		start, end = f.firstComment(topKey), f.lastLine(top.node, topKey.Column)
	}
	margin := 0
	if !isFlow(at.parent) {
		own, margin = f.text[f.end(key):end], key.Column-1
	} else {
		e.comments = commentsIn(f.text[f.end(at.node):end])
	}
	e.key, e.comments = key, append(commentsIn(f.text[start:keyStart]), e.comments...)
	for i, line := range splitLines(own) {
		if i > 0 {
			line = line[min(margin, len(line)-len(strings.TrimLeft(line, " "))):]
		}
		e.rest = append(e.rest, line)
	}
	return e, start, end
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func splitLines(text string) []string { return strings.Split(lineEnds.Replace(text), "\n") }

// commentsIn returns those of a text that has only keys and brackets beside them.
func commentsIn(text string) (comments []string) {
	for _, line := range splitLines(text) {
		if i := strings.Index(" "+line, " #"); i >= 0 {
			comments = append(comments, line[i:])
		}
	}
	return comments
}

// firstComment returns where the comments directly above a key begin, or else its line. One for an editor belongs to the file.
func (f *file) firstComment(key *yaml.Node) int {
	start := f.lineStart(f.start(key))
	for start > 0 {
		above := f.lineStart(len(strings.TrimSuffix(strings.TrimSuffix(f.text[:start], "\n"), "\r")))
		line := f.text[above:f.lineEnd(above)]
		if !strings.HasPrefix(line, strings.Repeat(" ", key.Column-1)+"#") || strings.Contains(line, "yaml-language-server") {
			break
		}
		start = above
	}
	return start
}

// lastLine returns the end of a value's last line, or of the comments after it that are indented to a column or deeper.
func (f *file) lastLine(value *yaml.Node, indent int) int {
	end := f.lineEnd(f.end(value))
	for end < len(f.text) {
		next := end + len(f.eol(end))
		line := f.text[next:f.lineEnd(next)]
		if trimmed := strings.TrimLeft(line, " "); !strings.HasPrefix(trimmed, "#") || len(line)-len(trimmed) < indent {
			break
		}
		end = f.lineEnd(next)
	}
	return end
}

// removal widens the stretch of an entry by a line end or a comma.
func (f *file) removal(top location, start, end int) splice {
	switch last := top.slot == len(top.parent.Content)-1; {
	case !isFlow(top.parent) && start > 0:
		start = len(strings.TrimSuffix(strings.TrimSuffix(f.text[:start], "\n"), "\r"))
	case !isFlow(top.parent):
		end = min(end+len(f.eol(end)), len(f.text))
	case !last:
		end = len(f.text) - len(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(f.text[end:], " "), ","), whitespace))
	default:
		start = len(strings.TrimSuffix(strings.TrimRight(f.text[:start], whitespace), ","))
	}
	return splice{from: start, to: end}
}

// addition puts an entry at the end of a map, or in place of an empty value.
func (f *file) addition(home location, e entry, keys []string) (put splice, ok bool) {
	m, eol := home.node, f.eol(0)
	switch isVoid := m.ShortTag() == "!!null" || m.Kind == yaml.MappingNode && len(m.Content) == 0; {
	case isVoid && !isFlow(home.parent):
		from, to := len(strings.TrimRight(f.text[:f.start(m)], " ")), f.end(m)
		indent := home.parent.Content[0].Column - 1 + f.indentation()
		return splice{from, f.lineEnd(to), f.text[to:f.lineEnd(to)] + eol + strings.Join(f.blockLines(e, keys, indent), eol)}, true
	case isVoid:
		return splice{f.start(m), f.end(m), "{" + e.flowText(keys) + "}"}, len(e.comments) == 0
	case m.Kind != yaml.MappingNode:
		return put, false
	case isFlow(m):
		end := f.end(m.Content[len(m.Content)-1])
		return splice{end, end, ", " + e.flowText(keys)}, len(e.comments) == 0
	}
	indent := m.Content[0].Column - 1
	end := f.lastLine(m.Content[len(m.Content)-1], indent+1)
	return splice{end, end, eol + strings.Join(f.blockLines(e, keys, indent), eol)}, true
}

// blockLines writes an entry below some keys.
func (f *file) blockLines(e entry, keys []string, indent int) (lines []string) {
	for _, key := range keys[:len(keys)-1] {
		lines, indent = append(lines, strings.Repeat(" ", indent)+Inline(key)+":"), indent+f.indentation()
	}
	for _, line := range slices.Concat(e.comments, []string{spellKey(e.key, keys[len(keys)-1]) + e.rest[0]}, e.rest[1:]) {
		if line != "" {
			line = strings.Repeat(" ", indent) + line
		}
		lines = append(lines, line)
	}
	return lines
}

func (e entry) flowText(keys []string) string {
	text := spellKey(e.key, keys[len(keys)-1]) + strings.Join(e.rest, "\n")
	for _, key := range slices.Backward(keys[:len(keys)-1]) {
		text = spellKey(e.key, key) + ": {" + text + "}"
	}
	return text
}

// indentation returns the file's step from one map to the next.
func (f *file) indentation() int {
	root := f.docs[0]
	for i := 1; i < len(root.Content) && !isFlow(root); i += 2 {
		if inner := root.Content[i]; inner.Kind == yaml.MappingNode && !isFlow(inner) {
			return max(inner.Content[0].Column-root.Content[0].Column, 1)
		}
	}
	return 2
}
