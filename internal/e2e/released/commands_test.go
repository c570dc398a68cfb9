package released

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var (
	commandList = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  .*?(?:\(default ("[^"]*"|\S+)\))?$`)
)

// samples tell a flag's type, which help does not give: it is the first of them that the flag takes.
var samples = []string{"any: text?", "90s", "7", "key=value", "https://example.com/charts", "acme/app", "values.yaml:image.tag"}

// choices holds the values of the flags that take one of a few.
var choices = map[string][]string{
	"--level":      {"patch", "minor", "breaking", "major"},
	"--scheme":     {"independent", "lockstep", "suffix", "metadata"},
	"--channel":    {"alpha", "beta", "rc"},
	"--log-level":  {"debug", "info", "warn", "error"},
	"--log-format": {"text", "json"},
	"--output":     {"text", "json"},
}

// flagFacts reads the help of every command.
func flagFacts(t *testing.T, p program) facts {
	f := facts{}
	f.addCommand(t, p, t.TempDir(), nil)
	return f
}

func (f facts) addCommand(t *testing.T, p program, dir string, words []string) {
	name := strings.Join(append([]string{"chartwright"}, words...), " ")
	help := succeed(t, command(dir, p.binary, append(slices.Clone(words), "--help")...))
	f.add("%s is a command", name)
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, flag, placeholder, fallback := match[1], match[2], match[3], match[4]
		// Flags are parsed before help is printed, so this runs nothing.
		takes := func(value string) bool {
			_, status := run(t, command(dir, p.binary, append(slices.Clone(words), flag+"="+value, "--help")...))
			return status == 0
		}
		f.add("%s %s defaults to %s", name, flag, cmp.Or(fallback, "nothing"))
		if short != "" {
			f.add("%s %s is also %s", name, flag, short)
		}
		switch {
		case placeholder == "":
			f.add("%s %s is a switch", name, flag)
		case flag == "--output" && len(words) > 0: // inherited, and tried at the root
		case choices[flag] != nil:
			for _, choice := range choices[flag] {
				f.add("%s %s takes %q: %t", name, flag, choice, takes(choice))
			}
		default:
			i := slices.IndexFunc(samples, takes)
			if i < 0 {
				f.add("%s %s takes a value of its own kind", name, flag)
				continue
			}
			f.add("%s %s takes a value like %q", name, flag, samples[i])
		}
	}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			f.addCommand(t, p, dir, append(slices.Clone(words), strings.Fields(line)[0]))
		}
	}
}

// jsonFacts runs the lines of commands.txtar among its files.
func jsonFacts(t *testing.T, p program) facts {
	script, err := txtar.ParseFile("testdata/commands.txtar")
	must(t, err)
	f, dir := facts{}, t.TempDir()
	must(t, txtar.Write(script, dir))
	for line := range strings.Lines(string(script.Comment)) {
		words := strings.Fields(os.Expand(line, func(string) string { return dir }))
		switch {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "chartwright":
			subject := strings.TrimSpace(strings.TrimPrefix(line, "chartwright"))
			out, status := run(t, command(dir, p.binary, append(words[1:], "-o", "json")...))
			f.add("%s: exits with %d", subject, status)
			f.addJSON(t, subject, out)
		default:
			succeed(t, command(dir, words[0], words[1:]...))
		}
	}
	return f
}
