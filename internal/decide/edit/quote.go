package edit

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	// typed matches what YAML 1.1, 1.2 or Go's parsers of them take for something other than a string.
	typed = regexp.MustCompile(`^(?i:` + strings.Join([]string{
		`|~|null|y|n|yes|no|on|off|true|false|=|<<`,
		`[-+]?\.(?:inf|nan)`,
		`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`,
		`[-+]?0(?:x[0-9a-f]+|o[0-7]+|b[-+]?[01]+)`,
		`[-+]?\d+(?::[0-5]?\d)+(?:\.\d*)?`,
		`\d{4}-\d\d?-\d\d?(?:(?:t|\s+)\d\d?:\d\d?:\d.*)?`,
	}, "|") + `)$`)
	// unsafePlain matches what would end a plain scalar or begin something else.
	unsafePlain = regexp.MustCompile("^[-?:,\\[\\]{}#&*!|>'\"%@` ]|^\\.\\.\\.|: | #|[: ]$")
)

// Inline spells a string on one line of block YAML: bare where every reader
// takes it for that string, and in double quotes elsewhere.
func Inline(value string) string {
	if looksTyped(value) || unsafePlain.MatchString(value) || !isPrintable(value) {
		return doubleQuote(value)
	}
	return value
}

func looksTyped(value string) bool {
	if strings.IndexAny(value, "+-.0123456789") == 0 {
		value = strings.ReplaceAll(value, "_", "")
	}
	return typed.MatchString(value)
}

func isPrintable(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
}

// doubleQuote uses only the escapes that JSON has too, so that a JSON file stays JSON.
func doubleQuote(value string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r == '\n':
			b.WriteString(`\n`)
		case r <= 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
