package notes

import (
	"regexp"
	"strings"
)

var (
	linkInHeading = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	// closers is what ends the markup around a version or a date.
	closers = regexp.MustCompile(`^([\])*_` + "`" + `]|</\w+>)*`)
	endTags = regexp.MustCompile(`(</\w+>|\*\*)+\s*$`)
)

// heading returns the section's heading in the style of the file's own, and its depth.
func (s Section) heading(l layout) (heading string, depth int) {
	if p := l.pending; p != nil {
		line := strings.TrimSpace(lineEnds.Replace(l.source[p.start:p.end]))
		at := versionAt(line)
		return line[:at[0]] + strings.TrimPrefix(s.Version, "v") + line[at[1]:], p.depth
	}
	model := l.released
	if model == nil || model.version.IsZero() || dateInText.MatchString(model.version.String()) {
		depth = 2
		if model != nil {
			depth = model.depth
		} else if l.unreleased != nil {
			depth = l.unreleased.depth
		}
		if l.unreleased != nil && strings.Contains(l.source[l.unreleased.start:l.unreleased.end], "[") {
			return strings.Repeat("#", depth) + " [" + s.Version + "] - " + s.Date.UTC().Format("2006-01-02"), depth // as Keep a Changelog has it
		}
		return strings.Repeat("#", depth) + " " + s.Version, depth
	}
	line, underline, _ := strings.Cut(strings.TrimSpace(lineEnds.Replace(l.source[model.start:model.end])), "\n")
	line = s.restyled(linkInHeading.ReplaceAllString(line, "$1"))
	if underline != "" {
		line += "\n" + strings.Repeat(strings.TrimSpace(underline)[:1], max(len(line), 3))
	}
	return line, model.depth
}

// restyled puts the version and the date into another release's heading, and drops what that says beside them.
func (s Section) restyled(line string) string {
	at := versionAt(line)
	if at == nil {
		return "## " + s.Version
	}
	line = line[:at[0]] + strings.TrimPrefix(s.Version, "v") + line[at[1]:]
	end := at[0] + len(strings.TrimPrefix(s.Version, "v"))
	if date := dateInText.FindStringSubmatchIndex(line); date != nil && (date[1] <= at[0] || date[0] >= end && letters(line[end:date[0]]) == "") {
		layout := "02.01.2006"
		if date[4] >= 0 {
			layout = strings.ReplaceAll("2006-01-02", "-", line[date[4]:date[5]])
		}
		line, end = line[:date[0]]+s.Date.UTC().Format(layout)+line[date[1]:], max(end, date[1])
	}
	end += len(closers.FindString(line[end:]))
	if rest := line[end:]; strings.Contains(line[:end], "<") && !strings.Contains(line[:end], "</") || strings.Count(line[:end], "**")%2 == 1 {
		return line[:end] + strings.TrimSpace(endTags.FindString(rest))
	}
	return line[:end]
}

var comparison = regexp.MustCompile(`(?im)(^|\r)(\[unreleased\]: +)(\S+/compare/)(\S+)\.\.\.(\w+)`)

// relinked moves Keep a Changelog's link for Unreleased on to the new version, and adds that version's own.
func (s Section) relinked(text string, l layout, eol string) string {
	match := comparison.FindStringSubmatch(text)
	if match == nil || l.released == nil || l.released.version.IsZero() {
		return text
	}
	last, next := l.released.version.Bare(), strings.TrimPrefix(s.Version, "v")
	label := next
	if strings.Contains(l.released.text, "v"+last) {
		label = "v" + next
	}
	if l.pending != nil { // they are moved already, perhaps to another number
		if was := l.pending.version.Bare(); strings.HasSuffix(match[4], was) {
			links := regexp.MustCompile(regexp.QuoteMeta(match[0]) + `[\r\n]+\[[^\r\n]*`).FindString(text)
			return strings.Replace(text, links, strings.ReplaceAll(links, was, next), 1)
		}
	}
	prefix, fits := strings.CutSuffix(match[4], last)
	if !fits {
		return text
	}
	moved := match[1] + match[2] + match[3] + prefix + next + "..." + match[5] + eol + "[" + label + "]: " + match[3] + match[4] + "..." + prefix + next
	return strings.Replace(text, match[0], moved, 1)
}
