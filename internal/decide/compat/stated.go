package compat

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

var (
	tellsOfMove   = regexp.MustCompile(`(?i)\b(renamed|moved|replaced|instead|deprecated|named|use|is now|are now|becomes|in favou?r)\b|[-=]>|→`)
	tellsOfOrigin = regexp.MustCompile(`(?i)\b(instead of|in place of|replaces|supersedes|formerly|renamed from)\b`)
	keyInText     = regexp.MustCompile("[`'\"]?\\.?[A-Za-z_][\\w-]*(\\.[\\w*-]+)*[`'\"]?")
	condition     = regexp.MustCompile(`\{\{-?\s*(else )?(if|with)\b.*?\}\}`)
	// moveWords spares most lines the search for tellsOfMove.
	moveWords = []string{"amed", "AMED", "oved", "OVED", "eplaced", "nstead", "eprecated", "EPRECATED", "se ", " now ", "ecomes", "favo", "->", "=>", "→"}
)

// statements returns the moves that a line of either chart tells of: in a template's message, or in its documents.
func (c *comparison) statements() (moves []move) {
	gone := c.goneKeys()
	said := map[string]bool{}
	contradicted := map[string]bool{}
	for i, s := range []*side{c.old, c.next} {
		for _, part := range s.Parts {
			for _, content := range part.messages(len(gone) > 0) {
				for line := range strings.Lines(content) {
					if len(line) > 1000 || !slices.ContainsFunc(moveWords, func(word string) bool { return strings.Contains(line, word) }) || said[line] {
						continue
					}
					said[line] = true
					m, ok := c.statement(condition.ReplaceAllString(line, ""), part.Prefix, gone, i == 1)
					switch j := slices.IndexFunc(moves, func(other move) bool { return slices.Equal(other.from, m.from) }); {
					case !ok:
					case j < 0:
						moves = append(moves, m)
					case moves[j].to.Within(m.to):
					case m.to.Within(moves[j].to):
						moves[j] = m
					default:
						contradicted[m.from.String()] = true
					}
				}
			}
		}
	}
	return slices.DeleteFunc(moves, func(m move) bool { return contradicted[m.from.String()] })
}

// messages returns the texts in which a chart may speak to its users.
func (p Part) messages(withDocuments bool) []string {
	all := []string{p.ValuesText}
	for _, name := range keysOf(p.Templates) {
		if content := p.Templates[name]; path.Base(name) == "NOTES.txt" || strings.HasPrefix(path.Base(name), "_") || strings.Contains(content, "fail ") {
			all = append(all, content)
		}
	}
	for _, name := range keysOf(p.Files) {
		if base := strings.ToLower(name); withDocuments && path.Ext(base) == ".md" && (strings.HasPrefix(base, "readme") || strings.Contains(base, "upgrad") || strings.Contains(base, "migrat")) {
			all = append(all, string(p.Files[name]))
		}
	}
	return all
}

// goneKeys returns the values that are lost or no longer read, and the maps that hold only such, by their dotted names.
func (c *comparison) goneKeys() map[string]usage.Path {
	gone := map[string]usage.Path{}
	for _, v := range c.verdicts {
		if !v.isLost() && (v.fate != untold || v.refusal.deliberate() || c.nextKnob(v.reading).node.Has(usage.Whole|usage.Ranged|usage.Decides)) {
			continue
		}
		for _, at := range append(slices.Clip(v.places), v.pattern) {
			for gone[strings.Join(at, ".")] = at; len(at) > 1 && !c.next.hasDefault(at[:len(at)-1]) && !c.keepsSomeOf(at[:len(at)-1], false); {
				at = at[:len(at)-1]
				if _, known := gone[strings.Join(at, ".")]; known {
					break
				}
				gone[strings.Join(at, ".")] = at
			}
		}
	}
	return gone
}

// mention is a word of a line that may be a key. marked is unset for a plain word, which may be one only by chance.
type mention struct {
	name       string
	start, end int
	marked     bool
}

func mentionsIn(line string) (all []mention) {
	for _, at := range keyInText.FindAllStringIndex(line, -1) {
		token := line[at[0]:at[1]]
		name := strings.TrimSuffix(strings.TrimPrefix(strings.Trim(token, "`'\"."), "Values."), ".*")
		if name != "" {
			isCamelCase := strings.ToLower(name[1:]) != name[1:] && strings.ToUpper(name) != name
			all = append(all, mention{name, at[0], at[1], strings.Contains(name, ".") || isCamelCase || token[0] == '`'})
		}
	}
	return all
}

// joins reports whether the words between two keys say that the first has become the second.
func joins(line string, from, to mention) bool {
	const near = 80
	if from.end <= to.start {
		return to.start-from.end < near && tellsOfMove.MatchString(line[from.end:to.start])
	}
	return from.start-to.end < near && tellsOfOrigin.MatchString(line[to.end:from.start])
}

// statement reads a line that leads from one key that is gone to one that is there. In the new chart, the first may be deprecated instead.
func (c *comparison) statement(line string, prefix usage.Path, gone map[string]usage.Path, isNews bool) (m move, ok bool) {
	deprecates := isNews && strings.Contains(strings.ToLower(line), "deprecated")
	if len(gone) == 0 && !deprecates {
		return m, false
	}
	var from, to []usage.Path
	var origin mention
	mentions := mentionsIn(line)
	for _, word := range mentions {
		if at := c.goneAs(gone, prefix, word.name, word.marked); at != nil {
			if from = including(from, at); slices.Equal(from[len(from)-1], at) {
				origin = word
			}
		}
	}
	if i := slices.IndexFunc(mentions, func(word mention) bool { return word.marked }); len(from) == 0 && deprecates && i >= 0 {
		if at := c.old.resolve(prefix, mentions[i].name); at != nil && c.old.usage.Values.At(at) != nil {
			from, origin, m.deprecated = []usage.Path{at}, mentions[i], true
		}
	}
	if len(from) != 1 {
		return m, false
	}
	for _, word := range mentions {
		if !word.marked || word == origin || c.goneAs(gone, prefix, word.name, true) != nil || !joins(line, origin, word) {
			continue
		}
		at := c.next.resolve(prefix, word.name)
		if sibling := slices.Concat(from[0][:len(from[0])-1], strings.Split(word.name, ".")); at == nil && c.next.usage.Values.At(sibling) != nil {
			at = sibling
		}
		if at != nil && !from[0].Within(at) && c.next.offers(at) {
			to = including(to, at)
		}
	}
	if len(to) != 1 || slices.Contains(from[0], usage.Each) != slices.Contains(to[0], usage.Each) {
		return m, false
	}
	m.from, m.to, m.proof = from[0], to[0], Stated
	was, is := c.old.shapeAt(m.from), c.next.shapeAt(m.to)
	m.reshaped = was != is && was != noShape && is != noShape
	return m, true
}

// offers reports whether a chart does more with a value than to test for it, as it does with one that it refuses.
func (s *side) offers(at usage.Path) bool {
	node := s.usage.Values.At(at)
	return node == nil || s.hasDefault(at) || node.Has(usage.Whole|usage.Ranged|usage.Decides) || len(node.Children) > 0 || !s.usage.Gates[at.String()]
}

// including adds a path to a set, in which the longer of two on one way stays.
func including(set []usage.Path, at usage.Path) []usage.Path {
	if slices.ContainsFunc(set, func(other usage.Path) bool { return other.Within(at) }) {
		return set
	}
	return append(slices.DeleteFunc(set, at.Within), at)
}

// goneAs returns the key that a name stands for: in full, or by an end that only one has.
func (c *comparison) goneAs(gone map[string]usage.Path, prefix usage.Path, name string, marked bool) (found usage.Path) {
	if at := gone[strings.Join(prefix.Child(name), ".")]; at != nil || !marked {
		return at
	}
	if i := strings.LastIndex(name, "."); i > 0 && gone[strings.Join(prefix.Child(name[:i]), ".")] != nil && c.next.usage.Values.At(slices.Concat(prefix, strings.Split(name, "."))) == nil {
		return gone[strings.Join(prefix.Child(name[:i]), ".")].Child(name[i+1:]) // a key in a free-form map
	}
	for full, at := range gone {
		if strings.HasSuffix(full, "."+name) {
			if found != nil {
				return nil
			}
			found = at
		}
	}
	return found
}

// resolve finds the value that a dotted name stands for. A key of a free-form map may have dots itself.
func (s *side) resolve(at usage.Path, name string) usage.Path {
	known := func(at usage.Path) bool { return s.hasDefault(at) || s.usage.Values.At(at) != nil }
	if known(at.Child(name)) && s.usage.Values.Reads(at.Child(name)) {
		return at.Child(name)
	}
	key, rest, nested := strings.Cut(name, ".")
	if nested && known(at.Child(key)) {
		return s.resolve(at.Child(key), rest)
	}
	dotted := slices.ContainsFunc(keysOf(table(dig(s.Defaults, at...))), func(key string) bool { return strings.Contains(key, ".") })
	if len(at) > 1 && s.usage.Values.Covers(at.Child(name)) && (!nested || dotted) {
		return at.Child(name)
	}
	return nil
}
