package bump

import (
	"regexp"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/text"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	fence       = regexp.MustCompile("^\\s*(```|~~~)")
	atxHeading  = regexp.MustCompile(`^\s{0,3}(#{1,6})\s*(\D.*|\d+\..*)$`)
	underline   = regexp.MustCompile(`^\s*(={3,}|-{3,}|\*{3,}|_{3,})\s*$`)
	listMark    = regexp.MustCompile(`^(\s*(>|[-*+]\s|\d+[.)]\s))+\s*`)
	// A line that stands for a heading: all emphasised, or a few words and a colon.
	pseudoHeading = regexp.MustCompile(`^\s*([*_]{1,3}[^*_]+[*_]{1,3}:?|[\pL ]{1,40}:)\s*$`)
	decoration    = regexp.MustCompile(`:[a-z_]+:|</?[a-z][^>]*>|[*_]|[\p{So}\x{FE0F}]`)

	breakingWords = `(?:breaking(?:[ -]+(?:api[ -]+)?changes?)?|(?:backwards?[ -]+)?incompatible[ -]+changes?|backwards?[ -]+incompatib\w+)`
	// A title that opens a section: the words alone, qualified, or followed by the change itself.
	sectionTitle = regexp.MustCompile(`(?i)^\W*(?:(?:possibl[ey]|potential(?:ly)?|important|major|minor|other|notable|known|\w+ (?:and|&|/))\s+)?` +
		breakingWords + `(?:\s*$|\s*[:!\])–—-]+\s*(.*)$|\s+(?:and|&|/|in|since|from|for|to)\s.*$|\s*\(.*$)`)
	// A tag on one item: "[breaking]" anywhere, or "BREAKING CHANGE:" at its start.
	itemTag     = regexp.MustCompile(`(?i)[\[(]\s*` + breakingWords + `\s*[\])]|^\W*(?:\[\w+\]\s*)?` + breakingWords + `\s*(?::|!|\s[–—-]\s)`)
	shoutedTag  = regexp.MustCompile(`^\W*BREAKING\b`)
	uncheckedUp = regexp.MustCompile(`^\[ \]`)
	saysNothing = regexp.MustCompile(`(?i)^\W*(?:$|(?:none|n/?a|nothing|nil|todo|tbd)\b(?:\W*$|\s*[(.,;]|\s+(?:in|for|this|yet|known|so far|that|to report|expected)\b)|no\W*$|(?:there (?:are|were|is) |this (?:release|version) (?:has|contains|introduces|includes) )?no (?:known )?(?:breaking|changes?\b))`)
)

// lineEnds knows the three that Markdown has.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// BreakingChanges returns the breaking changes that release notes announce, as
// a line of text each. It knows sections under a heading or an emphasised line,
// and tagged list items. A section that says "None", or holds only a template's
// placeholder, announces nothing, and nor do the words in running text.
func BreakingChanges(notes string) []string {
	var (
		changes []string
		section noteSection
		fenced  bool
	)
	lines := strings.Split(lineEnds.Replace(htmlComment.ReplaceAllString(string(text.Decode([]byte(notes))), "")), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, " \t")
		if fence.MatchString(line) {
			fenced = !fenced
			continue
		}
		if fenced || line == "" || underline.MatchString(line) {
			continue
		}
		item := listMark.ReplaceAllString(line, "")
		text := strings.TrimSpace(decoration.ReplaceAllString(item, ""))
		depth := headingDepth(line, lines[min(i+1, len(lines)-1)])
		if depth > 0 && (section.depth == 0 || depth <= section.depth) {
			section = noteSection{}
		}
		title := sectionTitle.FindStringSubmatch(strings.TrimLeft(text, "# "))
		switch {
		case title != nil && title[1] == "" && (depth > 0 || item == line && len(text) < 40 || strings.HasSuffix(text, ":")):
			if depth == 0 {
				depth = pseudoDepth
			}
			section = noteSection{depth: depth}
		case title != nil && title[1] != "" && (depth > 0 || itemTag.MatchString(text)):
			if !saysNothing.MatchString(title[1]) {
				changes = append(changes, strings.TrimSpace(title[1]))
			}
		case uncheckedUp.MatchString(text):
		case itemTag.MatchString(text) || shoutedTag.MatchString(text):
			changes = append(changes, strings.TrimLeft(text, "# "))
		case section.depth > 0 && section.announces(line, text):
			changes = append(changes, strings.TrimSpace(strings.TrimLeft(item, "# ")))
		}
	}
	return changes
}

// pseudoDepth ranks a line that only looks like a heading below every real one.
const pseudoDepth = 7

func headingDepth(line, next string) int {
	if match := atxHeading.FindStringSubmatch(line); match != nil {
		return len(match[1])
	}
	next = strings.TrimSpace(next)
	switch {
	case listMark.MatchString(line):
		return 0
	case strings.HasPrefix(next, "==="):
		return 1
	case strings.HasPrefix(next, "---"):
		return 2
	case pseudoHeading.MatchString(line):
		return pseudoDepth
	}
	return 0
}

// noteSection is an open section of breaking changes.
type noteSection struct {
	depth   int
	started bool
	empty   bool
}

// announces reports whether a line of the section starts a change of its own:
// its first line, a subheading or a list item that is not nested.
func (s *noteSection) announces(line, text string) bool {
	first := !s.started
	s.started = true
	if saysNothing.MatchString(text) {
		s.empty = s.empty || first
		return false
	}
	item := !strings.HasPrefix(line, "  ") && listMark.MatchString(line) && !strings.HasPrefix(line, ">")
	return !s.empty && (first || item || atxHeading.MatchString(line))
}
