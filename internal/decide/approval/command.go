package approval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Verb is what a command asks for.
type Verb int

// The commands. Invalid is one that was meant for us and cannot be read.
const (
	Invalid Verb = iota
	Approve
	Cancel
	Bump
	SetVersion
	Retry
	Hold
	Unhold
	// Release asks for the chart's changes to go out without the app, and App for an older release of the app to go first.
	Release
	App
	Dismiss
	Yank
)

// Command is one line of a comment.
type Command struct {
	Verb Verb
	// SHA is the commit that an Approve names, in lower case, if it names one.
	SHA string
	// Level is None for a Bump that withdraws the overrides, and Version zero for an App that withdraws the choice.
	Level   bump.Level
	Version bump.Version
	// Evidence is the id that a Dismiss names, and Reason the rest of its line, or of a Yank's.
	Evidence, Reason string
	// Prefixed is set if it was addressed to the App by name, so that it cannot be meant for another bot.
	Prefixed bool
	// Mistake says what is wrong with an Invalid command.
	Mistake string
}

const prefix = "/chartwright"

// A reply by e-mail can quote with HTML, around paragraphs of Markdown.
var (
	quoteStart = regexp.MustCompile(`(?i)<blockquote\b`)
	quoteEnd   = regexp.MustCompile(`(?i)</blockquote\b`)
)

// Commands returns the commands in a comment. Only a line of a top-level
// paragraph counts, so quotes, code, lists and HTML comments hold none.
func Commands(body string, requirePrefix bool) []Command {
	if !strings.Contains(body, "/") {
		return nil
	}
	source := []byte(body)
	var (
		commands, typos []Command
		quoted          int
	)
	for block := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() == ast.KindHTMLBlock {
			html := block.Lines().Value(source)
			quoted = max(0, quoted+len(quoteStart.FindAll(html, -1))-len(quoteEnd.FindAll(html, -1)))
		}
		if block.Kind() != ast.KindParagraph || quoted > 0 {
			continue
		}
		starts := plainTextStarts(block)
		for i := range block.Lines().Len() {
			line := block.Lines().At(i)
			line = line.TrimLeftSpace(source)
			if !starts[line.Start] {
				continue
			}
			if command, ok := parseLine(string(line.Value(source)), requirePrefix); ok {
				commands = append(commands, command)
			} else if typo, ok := parseTypo(string(line.Value(source)), requirePrefix); ok {
				typos = append(typos, typo)
			}
		}
	}
	// Alone, a near miss may be another bot's command. Beside an approval it is a condition that would be lost.
	if slices.ContainsFunc(commands, func(c Command) bool { return c.Verb == Approve }) {
		commands = append(commands, typos...)
	}
	return commands
}

// plainTextStarts returns where a paragraph's own text nodes begin, which
// leaves out lines inside a code span, a link or HTML that spans several lines.
func plainTextStarts(paragraph ast.Node) map[int]bool {
	starts := map[int]bool{}
	for child := paragraph.FirstChild(); child != nil; child = child.NextSibling() {
		if node, ok := child.(*ast.Text); ok {
			starts[node.Segment.Start] = true
		}
	}
	return starts
}

var (
	commitID   = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	evidenceID = regexp.MustCompile(fmt.Sprintf(`^[0-9a-f]{%d}$`, bump.IDLength))
)

func parseLine(line string, requirePrefix bool) (Command, bool) {
	words := strings.Fields(line)
	if len(words) == 0 {
		return Command{}, false
	}
	verb, args := strings.ToLower(words[0]), words[1:]
	prefixed := verb == prefix
	switch {
	case prefixed && len(args) > 0:
		verb, args = "/"+strings.TrimPrefix(strings.ToLower(args[0]), "/"), args[1:]
	case !prefixed && requirePrefix:
		return Command{}, false
	}
	command, known := parseVerb(verb, strings.Join(args, " "))
	if !known {
		command = invalid(fmt.Sprintf("After `%s` comes `approve [SHA]`, `approve cancel`, `hold`, `hold cancel`, `bump LEVEL`, `version X.Y.Z`, "+
			"`app VERSION`, `dismiss ID REASON`, `release`, `yank REASON` or `retry`.", prefix))
	}
	command.Prefixed = prefixed
	return command, known || prefixed
}

func parseVerb(verb, arg string) (command Command, known bool) {
	word := strings.ToLower(arg)
	either := func(valid bool, command Command, mistake string) (Command, bool) {
		if !valid {
			return invalid(mistake), true
		}
		return command, true
	}
	switch verb {
	case "/approve":
		return parseApprove(word), true
	case "/remove-approve":
		return Command{Verb: Cancel}, true
	case "/hold":
		if word == "cancel" {
			return Command{Verb: Unhold}, true
		}
		return Command{Verb: Hold}, true
	case "/unhold", "/remove-hold":
		return Command{Verb: Unhold}, true
	case "/bump":
		level, _ := bump.ParseLevel(arg)
		return either(level != bump.None || word == "auto", Command{Verb: Bump, Level: level},
			"`/bump` takes `patch`, `minor`, `breaking` or `major`, or `auto` to withdraw an override. To release nothing, close the pull request.")
	case "/version":
		version, err := bump.ParseVersion(arg)
		return either(err == nil && strings.Count(arg, ".") >= 2, Command{Verb: SetVersion, Version: version}, "`/version` takes a version such as `1.2.3`.")
	case "/app":
		version, err := bump.ParseAppVersion(arg)
		return either(err == nil || word == "auto", Command{Verb: App, Version: version}, "`/app` takes a version of the app such as `v1.2.3`, without any prefix, or `auto` for the newest.")
	case "/dismiss":
		id, reason, _ := strings.Cut(arg, " ")
		id = strings.ToLower(strings.Trim(id, "`"))
		return either(evidenceID.MatchString(id) && reason != "", Command{Verb: Dismiss, Evidence: id, Reason: reason},
			"`/dismiss` takes an id from the table of evidence, and then the reason why that does not apply.")
	case "/yank":
		return either(arg != "", Command{Verb: Yank, Reason: arg}, "`/yank` takes the reason, which is kept in the index for anyone to read: `/yank REASON`. "+
			"The other commands are `approve`, `hold`, `bump`, `version`, `app`, `dismiss`, `release` and `retry`.")
	case "/release":
		return either(arg == "", Command{Verb: Release}, "`/release` stands alone on its line.")
	case "/retry":
		return either(arg == "", Command{Verb: Retry}, "`/retry` stands alone on its line.")
	}
	return Command{}, false
}

// parseTypo recognises a line that nearly chooses a version or holds a release.
func parseTypo(line string, requirePrefix bool) (Command, bool) {
	verb, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), " ")
	sorted := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	for _, meant := range []string{"/bump", "/version", "/hold"} {
		switch near := strings.HasPrefix(verb, "/") && (levenshtein.ComputeDistance(verb, meant) <= 1 || sorted(verb) == sorted(meant)); {
		case verb == meant && meant == "/hold":
			// Without the prefix it is Prow's, whose label holds the proposal.
		case near && requirePrefix:
			return invalid(fmt.Sprintf("Did you mean `%s %s`?", prefix, meant[1:])), true
		case near, meant != "/hold" && strings.HasPrefix(verb, meant) && !requirePrefix:
			return invalid(fmt.Sprintf("Did you mean `%s`?", meant)), true
		}
	}
	return Command{}, false
}

func parseApprove(arg string) Command {
	switch {
	case strings.HasPrefix(arg, "cancel"):
		return Command{Verb: Cancel} // a no counts, whatever follows it
	case arg == "" || commitID.MatchString(arg):
		return Command{Verb: Approve, SHA: arg}
	}
	return invalid("`/approve` stands alone on its line, or with `cancel` or a commit's SHA (7 characters or more).")
}

func invalid(mistake string) Command { return Command{Verb: Invalid, Mistake: mistake} }
