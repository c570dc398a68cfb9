package notes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

var kindOfHeading = regexp.MustCompile(`(?i)\b(?:(add|new|feat)|(deprecat)|(remov)|(fix|bug)|(securit)|(chang))`)

// kindUnder returns the kind of the entries under a heading, such as Added, or "" if it names none.
func kindUnder(heading string) Kind {
	match := kindOfHeading.FindStringSubmatch(heading)
	for i, kind := range []Kind{"added", "deprecated", "removed", "fixed", "security", "changed"} {
		if match != nil && match[i+1] != "" && !strings.Contains(strings.ToLower(heading), "breaking") {
			return kind
		}
	}
	return ""
}

// entriesIn returns the items of a section's lists or, if it has none, its paragraphs. A guide's actions are none.
func entriesIn(section string) (entries []Item) {
	blocks := readMarkdown(section).blocks
	hasItems := slices.ContainsFunc(blocks, func(b block) bool { return b.isItem })
	heading := ""
	for _, b := range blocks {
		switch {
		case b.depth > 0:
			heading = b.text
		case b.isItem == hasItems && heading != actionsHeading && b.text != "" && !strings.HasPrefix(b.text, "|"):
			if strings.Contains(strings.ToLower(heading), "breaking") {
				b.text = BreakingPrefix + b.text
			}
			entries = append(entries, Item{Text: b.text, URL: b.url, Kind: kindUnder(heading)})
		}
	}
	return entries
}

// With returns the guide with people's own entries, and without the changes that those tell of.
func (g Guide) With(own []Item) Guide {
	var text strings.Builder
	for _, item := range own {
		text.WriteString(item.Text + " " + item.URL + "\n")
	}
	g.Own = slices.DeleteFunc(slices.Clone(own), func(item Item) bool { return isOurUpdate(item.Text) && g.updatesApp() })
	g.Changes = slices.DeleteFunc(slices.Clone(g.Changes), func(item Item) bool { return !isOurUpdate(item.Text) && Says(text.String(), item) })
	return g
}

func isOurUpdate(text string) bool { return strings.HasPrefix(text, updatesApp) }

func (g Guide) updatesApp() bool {
	return slices.ContainsFunc(g.Changes, func(item Item) bool { return isOurUpdate(item.Text) })
}

var (
	ourUpdate  = regexp.MustCompile(`(?m)^([-*+]) ` + updatesApp + `.*$`)
	bulletMark = regexp.MustCompile(`(?m)^[-*+] `)
	numbered   = regexp.MustCompile(`(?m)^\d+\. `)
)

// beside returns people's own text with what it lacks of the guide. Their entries and headings stay as they are.
func (g Guide) beside(own string, depth int, onlyBreaks bool) string {
	if own == "" {
		return g.Markdown(InFile, depth)
	}
	if i := slices.IndexFunc(readMarkdown(own).blocks, func(b block) bool { return b.depth > 0 }); i >= 0 {
		depth = readMarkdown(own).blocks[i].depth
	}
	if i := slices.IndexFunc(g.Changes, func(item Item) bool { return isOurUpdate(item.Text) }); i >= 0 && !onlyBreaks {
		own = ourUpdate.ReplaceAllStringFunc(own, func(line string) string { return line[:2] + InFile.line(g.Changes[i]) })
	}
	actions := slices.DeleteFunc(slices.Clone(g.Actions), func(a Action) bool { return onlyBreaks && !a.Breaks || hasAction(own, a, onlyBreaks) })
	if !onlyBreaks {
		own = g.withChanges(own, depth)
	}
	if len(actions) == 0 {
		return own
	}
	if start, end, found := under(own, func(heading string) bool { return heading == actionsHeading }); found {
		list := own[start:end]
		if quote := strings.Index(list, "\n\n>"); quote >= 0 {
			end = start + quote
		}
		return own[:end] + "\n" + strings.Join(InFile.actions(actions, len(numbered.FindAllString(list, -1))), "\n") + own[end:]
	}
	if blocks := readMarkdown(own).blocks; len(blocks) == 0 || blocks[0].depth == 0 {
		own = strings.Repeat("#", depth) + " " + changesHeading + "\n\n" + own // or they would seem to be actions
	}
	return strings.TrimSpace(Guide{Actions: actions, Quotes: g.Quotes}.Markdown(InFile, depth)) + "\n\n" + own
}

// hasAction looks for an action's words. Where a person has reworded things, what it is about is enough.
func hasAction(text string, a Action, reworded bool) bool {
	subject := codeSpan.FindString(a.Text)
	return Says(text, Item{Text: a.Text}) || reworded && (subject != "" && strings.Contains(text, subject) || Says(text, a.Item))
}

func (g Guide) withChanges(own string, depth int) string {
	mark := strings.TrimSpace(cmp.Or(bulletMark.FindString(own), "-"))
	byKind := slices.ContainsFunc(readMarkdown(own).blocks, func(b block) bool { return b.depth > 0 && b.text != changesHeading && kindUnder(b.text) != "" })
	hasHeadings := slices.ContainsFunc(readMarkdown(own).blocks, func(b block) bool { return b.depth > 0 })
	for _, item := range g.Changes {
		if Says(own, item) {
			continue
		}
		title, fits := changesHeading, func(heading string) bool { return heading == changesHeading }
		if kind := cmp.Or(item.Kind, "changed"); byKind {
			title, fits = capitalised(string(kind)), func(heading string) bool { return kindUnder(heading) == kind }
		}
		_, end, found := under(own, fits)
		switch line := mark + " " + InFile.line(item); {
		case found || !hasHeadings:
			own = withItem(own, end, line)
		default:
			own += "\n\n" + strings.Repeat("#", depth) + " " + title + "\n\n" + line
		}
	}
	var table page
	rows := InFile.valueRows(slices.DeleteFunc(slices.Clone(g.Values), func(v compat.ValueChange) bool { return strings.Contains(own, "| "+Code(v.Path)+" |") }))
	if at := strings.Index(own, valuesHead); at >= 0 && len(rows) > 0 {
		return own[:at+len(valuesHead)] + "\n" + strings.Join(rows, "\n") + own[at+len(valuesHead):]
	}
	if byKind && len(rows) > 0 {
		table.add("%s Values", strings.Repeat("#", depth))
	}
	table.addRows(valuesHead, rows, valuesBudget)
	return strings.TrimSpace(own + "\n\n" + table.String())
}

// withItem adds a line to the list that ends a stretch of text, which a table may follow.
func withItem(text string, end int, line string) string {
	if at := strings.Index(text[:end], "\n\n"+valuesHead); at >= 0 {
		end = at
	}
	last := text[strings.LastIndex(text[:end], "\n")+1 : end]
	if !bulletMark.MatchString(last) && !strings.HasPrefix(last, " ") {
		line = "\n" + line
	}
	return text[:end] + "\n" + line + text[end:]
}

// under returns the stretch below the first heading that fits, up to the next one. With none, that is the end of the text.
func under(text string, fits func(heading string) bool) (start, end int, found bool) {
	end = len(text)
	for _, b := range readMarkdown(text).blocks {
		if b.depth > 0 && found {
			return start, max(start, len(strings.TrimRight(text[:b.start], "\n"))), true
		}
		if b.depth > 0 && fits(b.text) {
			start, found = len(strings.TrimRight(text[:b.end], "\n")), true
		}
	}
	return start, end, found
}
