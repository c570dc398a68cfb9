package approval

import (
	"fmt"
	"regexp"
	"strings"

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
)

// Command is one line of a comment.
type Command struct {
	Verb Verb
	// SHA is the commit that an Approve names, in lower case, if it names one.
	SHA     string
	Level   bump.Level
	Version bump.Version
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
		commands []Command
		quoted   int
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
			if command, ok := parseLine(string(line.Value(source)), requirePrefix); ok && starts[line.Start] {
				commands = append(commands, command)
			}
		}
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

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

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
	arg := strings.Join(args, " ")
	switch verb {
	case "/approve":
		return parseApprove(strings.ToLower(arg)), true
	case "/bump":
		if level, err := bump.ParseLevel(arg); err == nil && level != bump.None {
			return Command{Verb: Bump, Level: level}, true
		}
		return invalid("`/bump` takes `patch`, `minor`, `breaking` or `major`. To release nothing, close the pull request."), true
	case "/version":
		if version, err := bump.ParseVersion(arg); err == nil && strings.Count(arg, ".") >= 2 {
			return Command{Verb: SetVersion, Version: version}, true
		}
		return invalid("`/version` takes a version such as `1.2.3`."), true
	case "/retry":
		if arg == "" {
			return Command{Verb: Retry}, true
		}
		return invalid("`/retry` stands alone on its line."), true
	}
	return invalid(fmt.Sprintf("After `%s` comes `approve [SHA]`, `approve cancel`, `bump LEVEL`, `version X.Y.Z` or `retry`.", prefix)), prefixed
}

func parseApprove(arg string) Command {
	switch {
	case arg == "cancel":
		return Command{Verb: Cancel}
	case arg == "" || commitID.MatchString(arg):
		return Command{Verb: Approve, SHA: arg}
	}
	return invalid("`/approve` stands alone on its line, or with `cancel` or a commit's SHA (7 characters or more).")
}

func invalid(mistake string) Command { return Command{Verb: Invalid, Mistake: mistake} }
