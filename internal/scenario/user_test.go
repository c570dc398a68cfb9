package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/testenv"
)

// terminal is someone's shell, which has none of the machine's own settings or logins.
type terminal struct {
	t   *testing.T
	dir string
	env []string
}

func newTerminal(t *testing.T, env ...string) terminal {
	dir := t.TempDir()
	return terminal{t, dir, append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir, "TMPDIR="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")}
}

func (u terminal) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

func (u terminal) run(script string) string {
	u.t.Helper()
	out, err := u.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return string(out)
}

func (u terminal) write(name, text string) string {
	u.t.Helper()
	name = filepath.Join(u.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return name
}

var installLines = regexp.MustCompile("(?s)is published.\n```sh\n(.*?)\n```")

// wantInstallable has Helm 3 and Helm 4 run the announced lines that mention
// a place. There is no cluster, so the last one renders what it would install.
func (p pull) wantInstallable(u terminal, place string, flags ...string) pull {
	p.w.Helper()
	for _, said := range p.said() {
		lines := installLines.FindStringSubmatch(said)
		if lines == nil || !strings.Contains(lines[1], place) {
			continue
		}
		for _, helm := range []string{"helm", "helm4"} {
			script := "helm() { '" + testenv.Program(p.w.T, helm) + "' \"$@\"; }\nexport HELM_REPOSITORY_CONFIG=$(mktemp -d)/repositories.yaml\n" +
				strings.Replace(lines[1], "helm upgrade --install", "helm template", 1) + " " + strings.Join(flags, " ")
			p.w.wantIn(u.run(script), "image: example.com/controller:")
		}
		return p
	}
	p.w.Fatalf("nothing is announced at %s; the App said:\n%s", place, strings.Join(p.said(), "\n"))
	return p
}

// publishingTo returns a configuration with these destinations.
func publishingTo(destinations ...string) string {
	return "charts: [charts/*]\npublish:\n  - " + strings.Join(destinations, "\n  - ") + "\n"
}

// landVersion merges a person's pull request that sets the chart's version.
func (w *world) landVersion(version string) pull {
	w.Helper()
	return w.land("Release "+version, files{chartFile: chartYAML(version, "0.17.0")})
}

// wantNoFetch fails if a look at what is unchanged runs git, or writes.
func (w *world) wantNoFetch() {
	w.Helper()
	w.wantStable()
	before := len(w.sim.Requests())
	w.look()
	for _, r := range w.sim.Requests()[before:] {
		if strings.Contains(r.Path, ".git/") {
			w.Fatalf("an idle look cost %v", r)
		}
	}
}

// look has the chart's repository read in full, which a resync does only if something has changed.
func (w *world) look() {
	w.Helper()
	w.must(w.running.Notify(w.Context(), "test", []config.RepoName{config.RepoName(w.repo.FullName())}, false))
	w.quiet()
}
