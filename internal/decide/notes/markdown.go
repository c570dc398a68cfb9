// Package notes writes what people read on GitHub: proposals, replies and
// announcements. Text that others wrote goes through Text, Code or Block, so
// that it stays text.
package notes

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// gap is invisible, and keeps GitHub from seeing a mention, a reference or a link.
const gap = "\u200b"

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]|~$]")
	reference = regexp.MustCompile(`(?i)(@)|(#|GH-)(\d)|(:/)(/)|(www)(\.)`)
	blockMark = regexp.MustCompile(`^(\d*)([-+#=.)])(\s|$|[-#=])`)
	backticks = regexp.MustCompile("`+")
)

const (
	maxTextRunes  = 600
	maxBlockRunes = 4000
	// maxBodyBytes stays under GitHub's 65,535 characters for a body, a comment or a check's summary.
	maxBodyBytes = 60_000
)

// Line returns s as one line of at most 600 characters, without control characters.
func Line(s string) string {
	blank := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	return clip(strings.Join(strings.FieldsFunc(s, blank), " "), maxTextRunes)
}

// Text returns s as one line of Markdown that shows it literally. It cannot
// mention anyone, close an issue, or open a link, a tag or a comment.
func Text(s string) string {
	return blockMark.ReplaceAllString(escaped(Line(s)), `$1\$2$3`)
}

func escaped(s string) string {
	s = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
	s = markup.ReplaceAllString(s, `\$0`)
	return reference.ReplaceAllString(s, "$1$2$4$6"+gap+"$3$5$7")
}

// Code returns s as a code span that is safe in a table.
func Code(s string) string {
	return "`" + strings.NewReplacer("`", "'", "|", "¦").Replace(Line(s)) + "`"
}

// Block returns s as a fenced block that it cannot break out of.
func Block(language, s string) string {
	s = clip(strings.TrimSpace(strings.ToValidUTF8(s, "\ufffd")), maxBlockRunes)
	fence := "```"
	for _, run := range backticks.FindAllString(s, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + language + "\n" + s + "\n" + fence
}

// Link returns text as a link, or alone if there is no URL.
func Link(text, url string) string {
	if address := linkAddress(url); address != "" {
		return fmt.Sprintf("[%s](%s)", Text(text), address)
	}
	return Text(text)
}

// linkAddress returns a web address as a link may have it, and "" for anything else.
func linkAddress(url string) string {
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return ""
	}
	return strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", ">", "%3E", "|", "%7C", "\\", "%5C", "`", "%60", "\n", "").Replace(url)
}

func clip(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

func codeList(items []string) string {
	const most = 10
	var codes []string
	for _, item := range items[:min(len(items), most)] {
		codes = append(codes, Code(item))
	}
	if len(items) > most {
		codes = append(codes, fmt.Sprintf("%d more", len(items)-most))
	}
	return strings.Join(codes, ", ")
}

func bullets(texts []string) []string {
	rows := make([]string, len(texts))
	for i, text := range texts {
		rows[i] = "- " + Rich(text)
	}
	return rows
}

// page collects paragraphs.
type page struct{ strings.Builder }

func (p *page) add(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n\n")
	}
	fmt.Fprintf(p, format, args...)
}

// addRows adds rows under head until they fill a budget of bytes, and then says how many are left out.
func (p *page) addRows(head string, rows []string, budget int) {
	if len(rows) == 0 {
		return
	}
	shown := 0
	for ; shown < len(rows) && budget > len(rows[shown]); shown++ {
		budget -= len(rows[shown]) + 1
	}
	p.add("%s", strings.Trim(head+"\n"+strings.Join(rows[:shown], "\n"), "\n"))
	if shown < len(rows) {
		p.add("… and %d more.", len(rows)-shown)
	}
}
