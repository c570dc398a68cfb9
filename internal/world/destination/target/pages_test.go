package target_test

import (
	"encoding/pem"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestHelmPullsFromPages(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	verified := h.withKey()
	h.chart("foo-bar", "1.0.0-beta2+b7")
	h.configure(
		"pages: {repo: acme/charts, dir: charts, archives: packages, sign: release, catalogue: true}",
		fmt.Sprintf("pages: {repo: acme/charts, dir: absolute, url: %q}", h.site()+"/absolute"),
	)
	first := h.publish("published published", "--wait", "1m")

	// The branch is new, the first URL is built like any other, and the plus is escaped once.
	if want := "packages/foo-bar-1.0.0-beta2%2Bb7.tgz"; first[0].URL != want {
		t.Errorf("the URL is %s, want %s", first[0].URL, want)
	}
	if want := h.site() + "/absolute/foo-bar-1.0.0-beta2%2Bb7.tgz"; first[1].URL != want {
		t.Errorf("the URL is %s, want %s", first[1].URL, want)
	}
	h.wantPulled(h.site()+"/charts", first[0], verified...)
	h.wantPulled(h.site()+"/absolute", first[1])
	add := "helm repo add acme-charts-charts " + h.site() + "/charts --force-update\n"
	wantText(t, first[0].Install, add, "acme-charts-charts/foo-bar --version 1.0.0-beta2+b7")
	wantText(t, h.onPages("charts/README.md"), "### foo-bar", add)

	tip := h.repo.Head("gh-pages")
	if h.publish("unchanged unchanged", "--compare"); h.repo.Head("gh-pages") != tip {
		t.Error("publishing again made a commit")
	}
	h.chart("foo-bar", "1.0.0-beta2+b8")
	wantText(t, strings.Join(h.publish("published published")[0].Warnings, "\n"), "Helm cannot tell which is newer")
	wantText(t, h.run("chartwright", "verify"), "2 entries, 0 problems")
	wantText(t, h.run("chartwright", "verify", h.site()+"/charts"), "2 entries, 0 problems")

	h.run("chartwright", "yank", "foo-bar", "1.0.0-beta2+b8")
	if strings.Contains(html.UnescapeString(h.onPages("charts/index.html")), "+b8") {
		t.Error("the catalogue still shows the yanked version")
	}
	wantText(t, h.run("chartwright", "publish", "--compare"), "was yanked")
}

func TestAPushIsNotYetServed(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.chart("web", "1.0.0")
	h.configure("pages: acme/charts")
	h.repo.DisablePages()
	wantText(t, strings.Join(h.publish("published")[0].Warnings, "\n"), "GitHub Pages is off for acme/charts")

	h.repo.EnablePages("gh-pages", "/")
	h.repo.SetPagesMode(githubsim.PagesHang)
	h.chart("web", "1.0.1")
	wantText(t, h.fails("publish", "--wait", "1ms"), "web 1.0.1 is in acme/charts, but users cannot get it")
	h.repo.SetPagesMode(githubsim.PagesBuild)
	wantText(t, h.publish("unchanged", "--wait", "1m")[0].Install, "--version 1.0.1")

	// The site is down, and the index is still read from git.
	h.repo.DisablePages()
	h.chart("web", "1.0.2")
	h.publish("published")
	wantText(t, h.onPages("index.yaml"), "version: 1.0.0", "version: 1.0.1", "version: 1.0.2")
}

func TestProtectedBranchTakesAPullRequest(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.startPages(map[string]string{".nojekyll": ""})
	h.repo.Protect("gh-pages", githubsim.Protection{RequirePullRequest: true})
	h.chart("web", "1.0.0")
	h.configure("pages: acme/charts")
	wantText(t, h.fails("publish"), "pull request", "set pull-request: true")
	pushes := 0
	for _, request := range h.sim.Requests() {
		if request.Method == http.MethodPost && strings.HasSuffix(request.Path, "git-receive-pack") {
			pushes++
		}
	}
	if pushes != 1 {
		t.Errorf("the refused push was made %d times", pushes)
	}

	h.configure("pages: {repo: acme/charts, pull-request: true}")
	h.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: "/pulls$", AfterEffect: true})
	first, again := h.publish("proposed")[0], h.publish("proposed")[0]
	if pulls := h.repo.Pulls(); len(pulls) != 1 || first.PullRequest != pulls[0].Info().URL || again.PullRequest != first.PullRequest {
		t.Fatalf("%d pull requests: %s and %s", len(pulls), first.PullRequest, again.PullRequest)
	}

	_, err := h.repo.Commit(maintainer, "gh-pages", "Move on", githubsim.Text(map[string]string{"CNAME": "example.com"}))
	must(t, err)
	h.publish("proposed")
	pulls := h.repo.Pulls()
	if len(pulls) != 2 || pulls[0].Info().Open {
		t.Fatal("the stale pull request was not replaced")
	}
	must(t, pulls[1].Close(maintainer))
	wantText(t, h.fails("publish"), "closed without merging")
	must(t, pulls[1].Reopen(maintainer))
	_, err = pulls[1].Merge(maintainer, githubsim.Squash)
	must(t, err)
	h.wantPulled(h.site(), h.publish("unchanged")[0])
}

func TestPrivateRepositoryGetsWorkingInstallLines(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{Private: true})
	h.repo.DisablePages()
	h.chart("web", "1.0.0")
	h.configure("pages: {repo: acme/charts, releases: {}}")
	wantText(t, h.fails("publish"), "is private", "releases.mirror")
	wantReleases(t, h.repo)

	h.configure("pages: {repo: acme/charts, releases: {mirror: true}}")
	install := h.publish("published", "--wait", "1m")[0].Install
	if strings.Contains(install, h.token) {
		t.Fatal("the token is in the install lines")
	}
	wantReleases(t, h.repo, "web-1.0.0 [latest] web-1.0.0.tgz")
	for _, helm := range []string{"helm", "helm4"} {
		testenv.Program(t, helm)
		// There is no cluster, so the last line renders what it would install.
		script := strings.NewReplacer("helm upgrade --install", helm+" template", "helm ", helm+" ").Replace(install)
		wantText(t, h.run("sh", "-ec", script), "greeting: hello")
		h.run(helm, "repo", "remove", "acme-charts")
	}
}

func TestTokenGoesOnlyToItsServer(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	var sent atomic.Bool
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	h.run("git", "remote", "set-url", "origin", other+"/acme/charts.git")
	h.chart("web", "1.0.0")
	h.configure("pages: acme/charts")
	if h.fails("publish"); sent.Load() {
		t.Error("the token went to a server that only the remote names")
	}
}

func TestDirectoryAndAFailingNeighbour(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	verified := c.withKey()
	site := serve(t, http.FileServer(http.Dir(filepath.Join(c.dir, "site"))))
	var tries atomic.Int32
	down := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	c.chart("web", "1.0.0")
	directory := fmt.Sprintf("directory: {path: site, url: %q, sign: release}", site)
	c.configure("oci: oci://"+strings.TrimPrefix(down, "http://")+"/charts", directory)
	wantText(t, c.fails("publish", "--plain-http"), "answered 503", "published  web 1.0.0  site")
	if tries.Load() != 3 {
		t.Errorf("the registry got %d requests, want three tries", tries.Load())
	}
	c.configure(directory)
	c.wantPulled(site, c.publish("unchanged", "--wait", "1m")[0], verified...)

	// Other content under the version is refused, and the other chart ships.
	c.write("charts/web/values.yaml", "greeting: goodbye\n")
	c.chart("api", "1.0.0")
	wantText(t, c.fails("publish", "--compare"), "These files differ: values.yaml", "published  api 1.0.0")
}

func TestNothingToPublishPackagesNothing(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	const charts = 100
	for i := range charts {
		c.chart(fmt.Sprint("chart", i), "1.0.0")
	}
	c.configure("directory: site")
	c.publish(strings.TrimSpace(strings.Repeat("published ", charts)))
	// From here on, packaging any of them would fail.
	for i := range charts {
		must(t, os.WriteFile(filepath.Join(c.dir, "charts", fmt.Sprint("chart", i), "values.schema.json"), []byte("{"), 0o600))
	}
	c.publish(strings.TrimSpace(strings.Repeat("unchanged ", charts)))
	wantText(t, c.fails("publish", "--compare"), "values.schema.json")
}

func TestWaitAsksForABuildThatDidNotStart(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	h.repo.SetPagesMode(githubsim.PagesOnRequest)
	h.configure("pages: acme/charts")
	h.chart("web", "1.0.0")
	h.publish("published")
	h.wantPulled(h.site(), h.publish("unchanged", "--wait", "10s")[0])

	h.repo.SetPagesMode(githubsim.PagesFail)
	h.chart("web", "1.0.1")
	wantText(t, h.fails("publish", "--wait", "10s"), "the Pages build of acme/charts failed")
}

func TestSiteThatDoesNotEnforceHTTPSIsAnnouncedWithIt(t *testing.T) {
	t.Parallel()
	h := newHub(t, githubsim.RepoOptions{})
	site, err := url.Parse(h.site())
	must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(site))
	defer secure.Close()
	h.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	h.env = append(h.env, "SSL_CERT_FILE=authority.pem")
	h.repo.SetPagesDomain("http://" + secure.Listener.Addr().String() + "/")
	h.configure("pages: acme/charts")
	h.chart("web", "1.0.0")
	wantText(t, h.publish("published", "--wait", "2s")[0].Install, " "+secure.URL)

	plain := serve(t, httputil.NewSingleHostReverseProxy(site))
	h.repo.SetPagesDomain(plain)
	h.chart("web", "1.0.1")
	published := h.publish("published", "--wait", "2s")[0]
	wantText(t, published.Install+strings.Join(published.Warnings, "\n"), " "+plain, "only over plain HTTP")
}
