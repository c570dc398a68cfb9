package target_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
	"github.com/chartwright/chartwright/internal/world/render"
)

// These tests drive the destinations through the real program, as a user would.
func TestMain(m *testing.M) {
	render.RunIfChild()
	testscript.Main(m, map[string]func(){"chartwright": func() { os.Exit(cli.Main()) }})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// checkout is a user's directory and surroundings, which hold nothing of the machine's own.
type checkout struct {
	t         *testing.T
	dir, home string
	env       []string
}

func newCheckout(t *testing.T) *checkout {
	c := &checkout{t: t, dir: t.TempDir(), home: t.TempDir()}
	c.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "TMPDIR=" + c.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"CHARTWRIGHT_ALLOW_NETWORK=127.0.0.1",
	}
	return c
}

func (c *checkout) write(name, text string) {
	c.t.Helper()
	name = filepath.Join(c.dir, name)
	must(c.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(c.t, os.WriteFile(name, []byte(text), 0o600))
}

func (c *checkout) read(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	must(c.t, err)
	return string(data)
}

func (c *checkout) chart(name, version string, more ...string) {
	c.write("charts/"+name+"/Chart.yaml", fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\ndescription: The %[1]s chart\n%[3]s", name, version, strings.Join(more, "\n")))
	c.write("charts/"+name+"/values.yaml", "# What the map says\ngreeting: hello\n")
	c.write("charts/"+name+"/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  greeting: {{ .Values.greeting }}\n")
}

func (c *checkout) configure(destinations ...string) {
	c.write(config.Path, "charts: [charts/*]\npublish:\n  - "+strings.Join(destinations, "\n  - ")+"\n")
}

func (c *checkout) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

func (c *checkout) run(program string, args ...string) string {
	c.t.Helper()
	out, err := c.command(program, args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// fails runs chartwright, which must exit with status 1.
func (c *checkout) fails(args ...string) string {
	c.t.Helper()
	cmd := c.command("chartwright", args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		c.t.Fatalf("chartwright %s: exit status %d, want 1\n%s", strings.Join(args, " "), cmd.ProcessState.ExitCode(), out)
	}
	return string(out)
}

type outcome struct {
	Chart, Version, Status, Digest, URL, Install, PullRequest string
	Warnings                                                  []string
}

// publish runs the configured publish, and checks the status of each chart.
func (c *checkout) publish(statuses string, args ...string) []outcome {
	c.t.Helper()
	cmd := c.command("chartwright", append([]string{"publish", "-o", "json"}, args...)...)
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	var document struct{ Charts []outcome }
	if err != nil || json.Unmarshal(out, &document) != nil {
		c.t.Fatalf("publish: %v\n%s%s", err, out, &log)
	}
	var got []string
	for _, o := range document.Charts {
		got = append(got, o.Status)
	}
	if statuses != "" && strings.Join(got, " ") != statuses {
		c.t.Fatalf("publish gave %q, want %q\n%s", got, statuses, &log)
	}
	return document.Charts
}

// withKey gives the checkout a locked signing key, and returns the flags that make Helm check it.
func (c *checkout) withKey() []string {
	key, err := openpgp.NewEntity("Release", "", "release@example.com", nil)
	must(c.t, err)
	var public, secret bytes.Buffer
	must(c.t, key.Serialize(&public))
	must(c.t, key.EncryptPrivateKeys([]byte(" two words"), nil))
	must(c.t, key.SerializePrivateWithoutSigning(&secret, nil))
	c.write("public.gpg", public.String())
	c.write("secret.gpg", secret.String())
	c.write("passphrase", "\ufeff two words\r\n")
	c.env = append(c.env, "CHARTWRIGHT_SIGNING_KEY_FILE=secret.gpg", "CHARTWRIGHT_SIGNING_PASSPHRASE_FILE=passphrase")
	return []string{"--verify", "--keyring", "public.gpg"}
}

// wantPulled has Helm 3 and Helm 4 each download the version, and compares its digest.
func (c *checkout) wantPulled(from string, o outcome, flags ...string) {
	c.t.Helper()
	for _, helm := range []string{"helm", "helm4"} {
		into := c.t.TempDir()
		source := []string{o.Chart, "--repo", from}
		if strings.HasPrefix(from, "oci://") {
			source = []string{from + "/" + o.Chart, "--plain-http"}
		}
		c.run(testenv.Program(c.t, helm), append(append(append([]string{"pull"}, source...), "--version", o.Version, "-d", into), flags...)...)
		names, _ := filepath.Glob(filepath.Join(into, "*.tgz"))
		if len(names) != 1 {
			c.t.Fatalf("%s pulled %v", helm, names)
		}
		data, err := os.ReadFile(names[0])
		must(c.t, err)
		if got := digestOf(data); got != o.Digest {
			c.t.Fatalf("%s pulled %s %s with digest %s, want %s", helm, o.Chart, o.Version, got, o.Digest)
		}
	}
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// hub is a checkout of acme/charts, whose gh-pages is served by a local GitHub.
type hub struct {
	*checkout
	sim   *githubsim.Server
	repo  *githubsim.Repo
	token string
}

const maintainer = "maria"

func newHub(t *testing.T, options githubsim.RepoOptions) *hub {
	sim, err := githubsim.Start(githubsim.Options{Observe: contract.Observer(t)})
	must(t, err)
	t.Cleanup(func() { must(t, sim.Close()) })
	h := &hub{checkout: newCheckout(t), sim: sim, token: sim.PersonalToken(maintainer)}
	h.repo = h.addRepo("acme/charts", options)
	h.repo.EnablePages("gh-pages", "/")
	h.env = append(h.env, "GITHUB_TOKEN="+h.token, "GITHUB_SERVER_URL="+sim.URL())
	h.run("git", "clone", "--quiet", h.repo.GitDir(), ".")
	h.run("git", "remote", "set-url", "origin", h.repo.CloneURL())
	return h
}

func (h *hub) addRepo(name string, options githubsim.RepoOptions) *githubsim.Repo {
	repo, err := h.sim.CreateRepo(name, options)
	must(h.t, err)
	repo.Grant(maintainer, "write")
	_, err = repo.Commit(maintainer, "main", "Start", githubsim.Text(map[string]string{"LICENSE": "none\n"}))
	must(h.t, err)
	return repo
}

func (h *hub) startPages(files map[string]string) {
	_, err := h.repo.CommitOrphan(maintainer, "gh-pages", "Start", githubsim.Text(files))
	must(h.t, err)
}

func (h *hub) site() string { return strings.TrimSuffix(h.repo.PagesURL(), "/") }

func (h *hub) onPages(name string) string {
	h.t.Helper()
	data, err := h.repo.ReadFile("gh-pages", name)
	must(h.t, err)
	return string(data)
}

// describeReleases puts each release on a line: its tag, its marks and its assets.
func describeReleases(repo *githubsim.Repo) string {
	var lines []string
	for _, r := range repo.Releases() {
		line := r.Tag
		for _, mark := range []struct {
			name string
			on   bool
		}{{"draft", r.Draft}, {"prerelease", r.Prerelease}, {"latest", r.Latest}} {
			if mark.on {
				line += " [" + mark.name + "]"
			}
		}
		for _, asset := range r.Assets {
			if line += " " + asset.Name; asset.State != "uploaded" {
				line += "(" + asset.State + ")"
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func wantReleases(t *testing.T, repo *githubsim.Repo, lines ...string) {
	t.Helper()
	if got, want := describeReleases(repo), strings.Join(lines, "\n"); got != want {
		t.Fatalf("the releases are:\n%s\nwant:\n%s", got, want)
	}
}
