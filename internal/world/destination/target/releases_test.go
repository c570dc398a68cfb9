package target_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

func TestHelmPullsFromImmutableReleases(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	verified := h.withKey()
	app := h.addRepo("acme/app", githubsim.RepoOptions{})
	must(t, app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v2.0.0"}))
	app.SetImmutableReleases(true)
	h.chart("web", "1.0.0+1", "appVersion: v2.0.0", "annotations:", `  artifacthub.io/changes: '["Thanks, @everyone"]'`)
	releases := "pages: {repo: acme/charts, sign: release, releases: {repo: acme/app, name: '{{ .Name }}-{{ .Version }}-{{ .AppVersion }}', manifests: true%s}}"
	h.configure(fmt.Sprintf(releases, ""))

	// A cut-off upload, and two answers that are lost after their effect.
	h.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/releases$", AfterEffect: true})
	h.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/assets$", Status: http.StatusBadGateway})
	h.sim.Inject(githubsim.Fault{Method: http.MethodPatch, Path: "/releases/", AfterEffect: true})
	h.wantPulled(h.site(), h.publish("published")[0], verified...)

	h.chart("web", "1.1.0-rc.1", "appVersion: v2.0.0")
	h.configure(fmt.Sprintf(releases, ", latest: true"))
	h.publish("published")
	wantReleases(t, app,
		"v2.0.0 [latest]",
		"web-1.0.0+1-v2.0.0 web-1.0.0+1.tgz web-1.0.0+1.tgz.prov web-1.0.0+1.yaml",
		"web-1.1.0-rc.1-v2.0.0 [prerelease] web-1.1.0-rc.1.tgz web-1.1.0-rc.1.tgz.prov web-1.1.0-rc.1.yaml")
	release := app.Releases()[1]
	wantText(t, release.Body, "The web chart\n\n### Changes\n\n- Thanks, `@everyone`\n\n```sh\nhelm repo add acme-charts ",
		"\nhelm upgrade --install web acme-charts/web --version 1.0.0+1\n```")
	wantText(t, string(release.Assets[2].Data), "# Source: web/templates/map.yaml", "greeting: hello")
}

// attach uploads a file to a published release, as another tool would have.
func (h *hub) attach(tag, name, data string) {
	user, err := github.NewUser(h.sim.URL(), h.token, time.Now)
	must(h.t, err)
	repo, err := user.Open(h.t.Context(), "acme/charts")
	must(h.t, err)
	release, err := repo.ReleaseByTag(h.t.Context(), tag)
	must(h.t, err)
	_, err = repo.UploadAsset(h.t.Context(), release, name, []byte(data))
	must(h.t, err)
}

func TestWhatExistsIsCompleted(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.configure("pages: {repo: acme/charts, releases: {notes-file: NOTES.md}}")
	for _, name := range []string{"asset", "draft", "release", "tag"} {
		h.chart(name, "1.0.0")
	}
	h.write("charts/tag/NOTES.md", "\ufeff## Read **me**\r\n")
	h.run(testenv.Program(t, "helm"), "package", "charts/asset")
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "asset-1.0.0"}))
	h.attach("asset-1.0.0", "asset-1.0.0.tgz", h.read("asset-1.0.0.tgz"))
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "draft-1.0.0", Draft: true}))
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "release-1.0.0", Body: "By hand"}))
	must(t, h.repo.Tag(maintainer, "tag-1.0.0", "main"))

	// Pulling checks that the entry has the digest of Helm's archive, which is the one that is there.
	h.wantPulled(h.site(), h.publish("published published published published")[0])
	wantReleases(t, h.repo, "asset-1.0.0 asset-1.0.0.tgz", "draft-1.0.0 draft-1.0.0.tgz", "release-1.0.0 [latest] release-1.0.0.tgz", "tag-1.0.0 tag-1.0.0.tgz")
	if all := h.repo.Releases(); all[2].Body != "By hand" || all[3].Body != "## Read **me**" {
		t.Errorf("the texts are %q and %q", all[2].Body, all[3].Body)
	}
	for _, request := range h.sim.Requests() {
		if request.Status == http.StatusUnprocessableEntity {
			t.Errorf("%s %s got a 422", request.Method, request.Path)
		}
	}

	// With the index lost, the assets bring it back.
	h.startPages(map[string]string{".nojekyll": ""})
	wantText(t, h.fails("verify"), "unlisted    tag 1.0.0")
	h.run("chartwright", "verify", "--repair")
	wantText(t, h.run("chartwright", "verify", h.site()), "4 entries, 0 problems")
}

func TestWhatIsNotOursIsNeverIndexed(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.configure("pages: {repo: acme/charts, releases: {name: '{{ .Version }}'}}")
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "1.0.0", Body: "The app's notes"}))
	h.attach("1.0.0", "binary-1.0.0.tgz", "the app's own download")
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "2.0.0", Draft: true}))
	h.repo.SetImmutableReleases(true)
	must(t, h.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "3.0.0"}))
	h.chart("binary", "1.0.0")
	h.chart("drafted", "2.0.0")
	h.chart("locked", "3.0.0")
	h.chart("web", "1.0.0")

	wantText(t, h.fails("publish"), "is not this chart's archive", "someone has drafted a release 2.0.0", "is immutable and lacks locked-3.0.0.tgz", "published  web 1.0.0")
	wantReleases(t, h.repo, "1.0.0 binary-1.0.0.tgz web-1.0.0.tgz", "2.0.0 [draft]", "3.0.0 [latest]")
	wantText(t, h.run("chartwright", "verify", h.site()), "1 entry, 0 problems")
	if body := h.repo.Releases()[0].Body; body != "The app's notes" {
		t.Errorf("the app's text became %q", body)
	}
}

// killer ends a publisher with SIGKILL when its nth step arrives.
type killer struct {
	process atomic.Pointer[os.Process]
	left    atomic.Int32
}

// step reports whether this was the fatal one.
func (k *killer) step() bool {
	process := k.process.Load()
	return process != nil && k.left.Add(-1) == 0 && process.Kill() == nil
}

// publish reports whether the publisher was killed, as opposed to finishing in fewer steps.
func (k *killer) publish(c *checkout, n int, flags ...string) bool {
	cmd := c.command("chartwright", append([]string{"publish"}, flags...)...)
	var log strings.Builder
	cmd.Stderr = &log
	k.left.Store(int32(n))
	must(c.t, cmd.Start())
	k.process.Store(cmd.Process)
	defer k.process.Store(nil)
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		c.t.Fatalf("publish: %v\n%s", err, &log)
	}
	return !cmd.ProcessState.Success()
}

func TestKilledAtEachWriteToGitHub(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.withKey()
	h.repo.SetImmutableReleases(true)
	h.configure("pages: {repo: acme/charts, sign: release, releases: {}}")
	h.chart("web", "1.0.0")
	h.publish("published")

	// The request that the publisher dies on still takes effect, so each run stops between two writes.
	var k killer
	var watch func(method, path string)
	watch = func(method, path string) {
		h.sim.Before(method, path, func() { watch(method, path); k.step() })
	}
	watch(http.MethodPost, "/api/|git-receive-pack")
	watch(http.MethodPatch, "/api/")
	want := []string{"web-1.0.0 [latest] web-1.0.0.tgz web-1.0.0.tgz.prov"}
	for n, killed := 1, true; killed; n++ {
		version := fmt.Sprintf("1.%d.0", n)
		h.chart("web", version)
		if killed = k.publish(h.checkout, n); !killed && n <= 5 {
			t.Fatalf("publishing took only %d writes", n-1)
		}
		h.run("chartwright", "verify", h.site())
		h.publish("")
		wantText(t, h.run("chartwright", "verify", h.site()), fmt.Sprintf("%d entries, 0 problems", n+1))
		want = append(want, fmt.Sprintf("web-%s web-%[1]s.tgz web-%[1]s.tgz.prov", version))
		wantReleases(t, h.repo, want...)
	}
}

func TestTakingOverFromChartReleaser(t *testing.T) {
	t.Parallel()
	cr, err := exec.LookPath(os.Getenv("CHARTWRIGHT_TEST_CR"))
	if err != nil {
		t.Skip("needs CHARTWRIGHT_TEST_CR to name chart-releaser's cr program")
	}
	for name, more := range map[string]string{"archives in releases": "", "packages with index": "packages-with-index: true\npush: true\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			takeOver(t, cr, more)
		})
	}
}

func takeOver(t *testing.T, cr, settings string) {
	h := newHub(t, githubsim.RepoOptions{})
	h.startPages(map[string]string{"README.md": "By hand\n"})
	h.write("cr.yaml", fmt.Sprintf("owner: acme\ngit-repo: charts\ngit-base-url: %s/api/v3/\ngit-upload-url: %[1]s/api/uploads/\nrelease-name-template: 'helm-chart-{{ .Version }}'\n%s", h.sim.URL(), settings))

	// cr pushes only over TLS, so the local GitHub gets such a front.
	address, err := url.Parse(h.sim.URL())
	must(t, err)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(address))
	defer front.Close()
	h.write("front.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	h.run("git", "remote", "set-url", "origin", front.URL+"/acme/charts")
	h.env = append(h.env, "CR_TOKEN="+h.token, "GIT_SSL_CAINFO="+filepath.Join(h.dir, "front.pem"))
	for _, version := range []string{"1.0.0", "1.1.0"} {
		h.chart("web", version)
		fetch := func() { h.run("git", "fetch", "--quiet", h.repo.GitDir(), "+gh-pages:refs/remotes/origin/gh-pages") }
		h.run("rm", "-rf", ".cr-release-packages", ".cr-index")
		h.run("mkdir", ".cr-index")
		h.run(cr, "package", "charts/web")
		fetch()
		h.run(cr, "upload")
		fetch()
		h.run(cr, "index", "--push")
	}
	h.run("git", "remote", "set-url", "origin", h.repo.CloneURL())
	before, tip := h.onPages("index.yaml"), h.repo.Head("gh-pages")

	h.run("chartwright", "init")
	second := h.publish("unchanged", "--compare")[0]
	if h.repo.Head("gh-pages") != tip {
		t.Fatal("publishing the second version again made a commit")
	}
	h.chart("web", "1.2.0")
	third := h.publish("published")[0]

	wantReleases(t, h.repo, "helm-chart-1.0.0 web-1.0.0.tgz", "helm-chart-1.1.0 web-1.1.0.tgz", "helm-chart-1.2.0 [latest] web-1.2.0.tgz")
	all := h.repo.Releases()
	if next := strings.NewReplacer("1.1.0", "1.2.0"); next.Replace(second.URL) != third.URL || next.Replace(all[1].Name) != all[2].Name || all[1].Body != all[2].Body {
		t.Errorf("the layout changed: %s after %s, and release %q (%q) after %q (%q)", third.URL, second.URL, all[2].Name, all[2].Body, all[1].Name, all[1].Body)
	}
	_, old, _ := strings.Cut(before, "  web:\n")
	old, _, _ = strings.Cut(old, "generated:")
	wantText(t, h.onPages("index.yaml"), old)
	for i, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		h.wantPulled(h.site(), outcome{Chart: "web", Version: version, Digest: digestOf(all[i].Assets[0].Data)})
	}
	wantText(t, h.run("chartwright", "verify"), "3 entries, 0 problems")
}
