package notes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/text"
)

// Section is a changelog's entry for the version to come.
type Section struct {
	Version string
	// Date is written only where the file's headings have one.
	Date  time.Time
	Guide Guide
	// Released is the highest version that is out. A section above it, and near it, is this one as it was written before.
	Released bump.Version
	// Base is the changelog as the release branch has it, whose words for this version are people's.
	Base string
	// Worded is set if a person has edited the section itself since. Only a break that it lacks is then added.
	Worded bool
}

// part is a release's heading and what stands under it.
type part struct {
	block
	// version is zero for Unreleased, and for a heading that has only a date.
	version      bump.Version
	isUnreleased bool
	bodyEnd      int
}

var (
	unreleased    = regexp.MustCompile(`(?i)^\W*(unreleased|upcoming|next( (release|version))?)\b[\W\d]*(tbd|release ?date|[ymd-]{8,})?\W*$`)
	dateInText    = regexp.MustCompile(`\b(\d{4}([-./])\d\d[-./]\d\d|\d\d\.\d\d\.\d{4})\b`)
	versionInText = regexp.MustCompile(`\d+\.\d+(\.\d+)?(-[0-9A-Za-z][\w.-]*\w|-\w)?(\+[\w.-]*\w)?`)
	// The words that may stand before a release's version: Release, Version, or the chart's name.
	releaseLead = regexp.MustCompile(`^\W*([\w-]+[ :@/-]*){0,2}?\W*v?$`)
	definitions = regexp.MustCompile(`(?:^|[\r\n])(\[[^\]\r\n]+\]: +\S[^\r\n]*[\r\n]*)+\s*$`)
)

// versionAt returns where a heading has its version. A date is one only if nothing else is.
func versionAt(heading string) []int {
	blanked := dateInText.ReplaceAllStringFunc(heading, func(date string) string { return strings.Repeat(" ", len(date)) })
	if at := versionInText.FindStringIndex(blanked); at != nil {
		return at
	}
	return versionInText.FindStringIndex(heading)
}

// parts returns the releases of a changelog. Other headings, at any depth, belong to the release above them.
func (d document) parts() (parts []part) {
	for _, b := range d.blocks {
		p := part{block: b, isUnreleased: unreleased.MatchString(b.text)}
		at, date := versionAt(b.text), dateInText.FindStringIndex(b.text)
		if at != nil && releaseLead.MatchString(dateInText.ReplaceAllString(b.text[:at[0]], "")) {
			p.version, _ = bump.ParseAppVersion(b.text[at[0]:at[1]])
		}
		isRelease := p.isUnreleased || !p.version.IsZero() || date != nil && releaseLead.MatchString(b.text[:date[0]])
		// Within a release, only a heading that is no deeper begins another, though conventional-changelog has patches one deeper.
		if b.depth > 0 && isRelease && (len(parts) == 0 || b.depth <= parts[len(parts)-1].depth || at != nil && strings.Trim(b.text[:at[0]], "[v") == "") {
			if len(parts) > 0 {
				parts[len(parts)-1].bodyEnd = b.start
			}
			p.bodyEnd = len(d.source)
			if links := definitions.FindStringIndex(d.source[b.end:]); links != nil && isLast(d, b) {
				p.bodyEnd = b.end + links[0]
			}
			parts = append(parts, p)
		}
	}
	return parts
}

func isLast(d document, b block) bool {
	return !slices.ContainsFunc(d.blocks, func(other block) bool { return other.start > b.start && other.depth > 0 && other.depth <= b.depth })
}

// isPending reports whether the first of some releases is the one to come: it has that number, or the release branch lacks it, or it
// is a step above what is out. A file that numbers its sections by the app, or by dates, has more such after it.
func (s Section) isPending(parts []part) bool {
	version := parts[0].version
	if own, _ := bump.ParseVersion(s.Version); version.IsZero() || version.Compare(own) == 0 || !strings.Contains(decoded(s.Base), version.Bare()) {
		return !version.IsZero()
	}
	isStep := func(level bump.Level) bool { return version.Core().Compare(s.Released.Core().Next(level)) == 0 }
	return !s.Released.IsZero() && version.Above(s.Released) && (len(parts) == 1 || parts[1].version.IsZero() || !parts[1].version.Above(s.Released)) &&
		(isStep(bump.Patch) || isStep(bump.Minor) || isStep(bump.Major) || version.Core().Compare(s.Released.Core()) == 0)
}

// layout is the top of a changelog. Any of its parts may be nil.
type layout struct {
	document
	unreleased, pending, released *part
}

func (s Section) layout(changelog string) (l layout) {
	l.document = readMarkdown(changelog)
	parts := l.parts()
	for i := range parts {
		switch p := &parts[i]; {
		case p.isUnreleased && l.unreleased == nil && l.pending == nil:
			l.unreleased = p
		case l.pending == nil && s.isPending(parts[i:]):
			l.pending = p
		default:
			l.released = p
			return l
		}
	}
	return l
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (l layout) body(p *part) string {
	if p == nil {
		return ""
	}
	return strings.Trim(lineEnds.Replace(l.source[p.end:max(p.end, p.bodyEnd)]), "\n")
}

// ownText returns what people have written for the version to come.
func (l layout) ownText() string {
	waiting := l.body(l.unreleased)
	if len(entriesIn(waiting)) == 0 {
		waiting = "" // empty headings stay, for the next entries
	}
	return strings.TrimSpace(waiting + "\n\n" + l.body(l.pending))
}

// Own returns the entries that people have written for the version to come.
func (s Section) Own() []Item { return entriesIn(s.layout(decoded(s.Base)).ownText()) }

func decoded(file string) string { return string(text.Decode([]byte(file))) }

// Into returns a changelog with the section before every released one. Its encoding and its other bytes stay.
func (s Section) Into(changelog string) string {
	return string(text.Rewrite([]byte(changelog), []byte(s.insert(decoded(changelog)))))
}

func (s Section) insert(changelog string) string {
	eol := cmp.Or(regexp.MustCompile(`\r\n|\r|\n`).FindString(changelog), "\n")
	if strings.TrimSpace(changelog) == "" {
		changelog = "# Changelog" + eol
	}
	l := s.layout(changelog)
	own := s.layout(decoded(s.Base)).ownText()
	if s.Worded {
		own = l.ownText()
	}
	heading, depth := s.heading(l)
	section := heading + "\n\n" + s.Guide.beside(own, depth+1, s.Worded && l.pending != nil)

	start, end := len(changelog), len(changelog)
	if l.released != nil {
		start, end = l.released.start, l.released.start
	}
	if l.pending != nil {
		start, end = l.pending.start, l.pending.bodyEnd
	} else if l.unreleased != nil {
		start, end = l.unreleased.bodyEnd, l.unreleased.bodyEnd
	}
	if len(entriesIn(l.body(l.unreleased))) > 0 {
		start = l.unreleased.end
	}
	before, after := changelog[:start], strings.TrimLeft(changelog[end:], "\r\n")
	section = strings.TrimSpace(section) + "\n"
	if after != "" {
		section += "\n"
	}
	if before != "" {
		section = strings.Repeat("\n", 2-min(strings.Count(lineEnds.Replace(before[len(strings.TrimRight(before, "\r\n")):]), "\n"), 2)) + section
	}
	return before + strings.ReplaceAll(section, "\n", eol) + s.relinked(after, l, eol)
}

// SectionOf returns what a changelog says of a version, or "".
func SectionOf(changelog []byte, version string) string {
	l := layout{document: readMarkdown(decoded(string(changelog)))}
	wanted, _ := bump.ParseVersion(version)
	for _, p := range l.parts() {
		if !p.version.IsZero() && p.version.Compare(wanted) == 0 {
			return l.body(&p)
		}
	}
	return ""
}

// IsChangelog reports whether a file's name is a changelog's, in any letter case.
func IsChangelog(name string) bool { return strings.EqualFold(name, "CHANGELOG.md") }
