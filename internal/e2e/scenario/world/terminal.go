package world

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// Terminal is someone's shell, which has none of the machine's own settings or logins.
type Terminal struct {
	T   *testing.T
	Dir string
	env []string
}

// NewTerminal opens a shell in an empty directory, with these variables.
func NewTerminal(t *testing.T, env ...string) Terminal {
	dir := t.TempDir()
	return Terminal{t, dir, append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir, "TMPDIR="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")}
}

// WithPath returns the terminal with a directory first on its PATH.
func (u Terminal) WithPath(dir string) Terminal {
	u.env = append(slices.Clip(u.env), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return u
}

// Command prepares a program to run in the terminal.
func (u Terminal) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.T.Context(), program, args...)
	cmd.Dir, cmd.Env = u.Dir, u.env
	return cmd
}

// Run expects a script to succeed, and returns its output.
func (u Terminal) Run(script string) string {
	u.T.Helper()
	out, err := u.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		u.T.Fatalf("%s\n%v: %s", script, err, out)
	}
	return string(out)
}

// Write makes a file in the terminal's directory, and returns its path.
func (u Terminal) Write(name, text string) string {
	u.T.Helper()
	name = filepath.Join(u.Dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		u.T.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		u.T.Fatal(err)
	}
	return name
}

var installLines = regexp.MustCompile("is published to `[^`]+`.\n```sh\n(?s:(.*?))\n```")

// WantInstallable has Helm 3 and Helm 4 run the announced lines that mention
// a place. There is no cluster, so the last one renders what it would install.
func (p Pull) WantInstallable(u Terminal, place string, flags ...string) Pull {
	p.w.Helper()
	for _, lines := range installLines.FindAllStringSubmatch(strings.Join(p.Said(), "\n"), -1) {
		if !strings.Contains(lines[1], place) {
			continue
		}
		for _, helm := range []string{"helm", "helm4"} {
			// The caller has logged in where that is needed.
			script := "helm() { [ $1 = registry ] || '" + testenv.Program(p.w.T, helm) + "' \"$@\"; }\nexport HELM_REPOSITORY_CONFIG=$(mktemp -d)/repositories.yaml\n" +
				strings.Replace(lines[1], "helm upgrade --install", "helm template", 1) + " " + strings.Join(flags, " ")
			p.w.WantIn(u.Run(script), "image: example.com/controller:")
		}
		return p
	}
	p.w.Fatalf("nothing is announced at %s; the App said:\n%s", place, strings.Join(p.Said(), "\n"))
	return p
}
