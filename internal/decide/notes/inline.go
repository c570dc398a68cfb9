package notes

import (
	"regexp"
	"strings"
	"unicode"
)

// Medium is where Markdown is read, which decides what must be escaped in it.
type Medium int

// The media.
const (
	// OnGitHub is a description, a comment or a check, where a name would mention somebody and a number would mark an issue.
	OnGitHub Medium = iota
	// InFile is also searched, and read as it is written, so it has no invisible characters and few escapes.
	InFile
	// InRelease is as InFile, for a chart's own words, whose links stay links.
	InRelease
)

// stand takes the place of a link while the text around it is escaped. No text has this character.
const stand = "\ue000"

var (
	codeSpan = regexp.MustCompile("`[^`]+`")
	// live is what GitHub would make a link or a mention of, in a release's text.
	live       = regexp.MustCompile(`(?i)[^\s(` + stand + `]*(://|www\.|@)[^\s` + stand + `]*\w/?`)
	fileMarkup = regexp.MustCompile("[\\\\`*~$|]|\\b_+|_+\\b|\\][(\\[:]|<[A-Za-z/!?]|&#?\\w+;")
)

// Rich is Text for a line that has code between backticks.
func Rich(s string) string { return OnGitHub.rich(s) }

// Rich is the function Rich for this medium.
func (m Medium) Rich(s string) string {
	if m != InRelease {
		return m.rich(s)
	}
	var links []string
	text := m.rich(spanOrLink.ReplaceAllStringFunc(strings.ReplaceAll(s, stand, ""), func(match string) string {
		parts := spanOrLink.FindStringSubmatch(match)
		if parts[2] == "" {
			return match
		}
		links = append(links, "["+strings.TrimSpace(m.rich(parts[1]))+"]("+linkAddress(parts[2])+")")
		return stand
	}))
	text = strings.ReplaceAll(text, "!"+stand, `\!`+stand) // or it would be an image
	for _, link := range links {
		text = strings.Replace(text, stand, link, 1)
	}
	return text
}

var spanOrLink = regexp.MustCompile("`[^`]+`" + `|\[([^\[\]\\]+)\]\((https?://[^\s()]+)\)`)

func (m Medium) rich(s string) string {
	s = Line(s)
	var out strings.Builder
	done := 0
	for _, at := range codeSpan.FindAllStringIndex(s, -1) {
		// Two spans side by side would read as one with other delimiters.
		if before := s[done:at[0]]; before != "" || done == 0 {
			out.WriteString(m.escape(before))
		} else {
			out.WriteString(" ")
		}
		out.WriteString(Code(s[at[0]+1 : at[1]-1]))
		done = at[1]
	}
	text := out.String() + m.escape(s[done:])
	if strings.HasPrefix(text, ">") {
		return `\` + text
	}
	return blockMark.ReplaceAllString(text, `$1\$2$3`)
}

func (m Medium) escape(s string) string {
	if m == OnGitHub {
		return escaped(s)
	}
	plain := func(s string) string {
		return fileMarkup.ReplaceAllStringFunc(s, func(match string) string {
			if strings.HasPrefix(match, "_") {
				return strings.Repeat(`\_`, len(match))
			}
			return `\` + match
		})
	}
	var out strings.Builder
	done := 0
	for _, at := range live.FindAllStringIndex(s, -1) {
		before := plain(s[done:at[0]])
		if before == "" || strings.HasSuffix(before, "\\") {
			before += " " // it may follow a span
		}
		out.WriteString(before + Code(s[at[0]:at[1]]))
		if done = at[1]; done == len(s) {
			out.WriteString(" ")
		}
	}
	return out.String() + plain(s[done:])
}

// ref returns a link with a short name, such as #12, to put after a line.
func (m Medium) ref(name, url string) string {
	if name == "" {
		return ""
	}
	label := strings.TrimSpace(m.rich(" (" + name + ")"))
	if address := linkAddress(url); address != "" && !strings.ContainsAny(name, "[]") {
		label = "([" + label[1:len(label)-1] + "](" + address + "))"
	}
	return " " + label
}

// Printable returns lines without the control characters that a terminal would act on.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

func capitalised(s string) string {
	if first, _, _ := strings.Cut(s, " "); first == "" || strings.ContainsFunc(first, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return s // a name keeps its letters
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
