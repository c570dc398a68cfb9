package cli_test

import (
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// visitor follows links and posts forms, as a browser would.
type visitor struct {
	*http.Client
	t *testing.T
}

func newVisitor(t *testing.T) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{&http.Client{Jar: jar}, t}
}

// open expects a status, and returns the page's match for each pattern's group. A form makes it a POST.
func (v visitor) open(address string, form url.Values, status int, patterns ...string) (found []string) {
	v.t.Helper()
	do := func() (*http.Response, error) { return v.Get(address) }
	if form != nil {
		do = func() (*http.Response, error) { return v.PostForm(address, form) }
	}
	resp, err := do()
	if err != nil {
		v.t.Fatal(err)
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	for _, pattern := range patterns {
		if match := regexp.MustCompile(pattern).FindSubmatch(page); match != nil {
			found = append(found, html.UnescapeString(string(match[len(match)-1])))
		}
	}
	if resp.StatusCode != status || len(found) < len(patterns) {
		v.t.Fatalf("%s gave %d, want %d and %q:\n%s", address, resp.StatusCode, status, patterns, page)
	}
	return found
}

// From no credentials to a release, with only the permissions that setup asks for, and no delivery.
func TestSetupThenPolling(t *testing.T) {
	t.Parallel()
	sim, repo := startReleasedApp(t, nil)

	data := filepath.Join(t.TempDir(), "data")
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--data", data, "--resync", "1s", "--write-pacing=false"}
	cmd, link := startUntil(t, regexp.MustCompile(`(http://\S+key=\S+)`), nil, serve...)
	form, _, _ := strings.Cut(link, "?")
	operator, stranger := newVisitor(t), newVisitor(t)
	stranger.open(form+"?key=guess", nil, http.StatusForbidden)
	operator.open(link, nil, http.StatusOK, "Create your GitHub App")
	stranger.open(link, nil, http.StatusForbidden)

	answers := url.Values{"github": {sim.URL()}, "organization": {"acme"}, "others": {"a/b"}, "name": {"Charts"}}
	operator.open(form, answers, http.StatusUnprocessableEntity, "is not an account")
	answers.Set("others", "second, @third")
	stranger.open(form, answers, http.StatusForbidden)
	next := operator.open(form, answers, http.StatusOK, `action="(.*?)"`, `name="manifest" value="(.*?)"`)
	back := operator.open(next[0], url.Values{"manifest": next[1:]}, http.StatusOK, `href="(.*?)"`)[0]
	stranger.open(back, nil, http.StatusForbidden)
	operator.open(back+"x", nil, http.StatusForbidden)
	sim.Inject(githubsim.Fault{Path: "/conversions$"})
	operator.open(back, nil, http.StatusBadGateway, "Try again")
	operator.open(back, nil, http.StatusOK, "Install chartwright")
	if m := sim.Manifest(); !m.Public || m.Hook != nil || m.Organization != "acme" || len(m.Permissions) != 7 || m.Permissions["pages"] != "read" {
		t.Errorf("the manifest was %+v", m)
	}
	for file, want := range map[string]os.FileMode{"app": 0o700, "app/private-key.pem": 0o600} {
		if info, err := os.Stat(filepath.Join(data, file)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
	if settings := string(mustRead(t, filepath.Join(data, "app/settings.json"))); !regexp.MustCompile(`(?s)"acme".*"second".*"third"`).MatchString(settings) {
		t.Errorf("the allow list is not in %s", settings)
	}

	await := func(what string, done func() bool) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("there is no %s", what)
			}
		}
	}
	sim.Install("acme")
	await("offer", func() bool { return len(repo.Pulls()) == 1 })
	interrupt(t, cmd)
	startUntil(t, regexp.MustCompile(`msg=(listening)`), nil, serve...)
	_, err := repo.Pulls()[0].Merge("maintainer", githubsim.Squash)
	must(t, err)
	await("proposal", func() bool { return len(repo.Pulls()) == 2 })
	proposal := repo.Pulls()[1]
	_, err = proposal.Comment("maintainer", "/approve "+proposal.Info().HeadSHA)
	must(t, err)
	await("announcement", func() bool {
		return slices.ContainsFunc(proposal.Comments(), func(c githubsim.Comment) bool { return strings.Contains(c.Body, "**app 1.1.0** is published") })
	})
	if report := mustRun(t, "chartwright", "doctor", "--data", data); !strings.Contains(report, "the service polls") || strings.Contains(report, config.Path) {
		t.Errorf("doctor said:\n%s", report)
	}
}

// behindProxy stands for a load balancer that ends TLS, and serves the replica of the moment under a path.
func behindProxy(t *testing.T) (public *httptest.Server, replica *atomic.Value) {
	replica = new(atomic.Value)
	public = httptest.NewTLSServer(http.StripPrefix("/bot", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: replica.Load().(string)})
		r.SetXForwarded()
	}}))
	t.Cleanup(public.Close)
	return public, replica
}

func TestSetupOutlastsTabsRestartsAndReplicas(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, database string) {
		sim, _ := startReleasedApp(t, nil)
		public, replica := behindProxy(t)
		start := func(data, ready string) (*exec.Cmd, string) {
			free, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			must(t, free.Close())
			replica.Store(free.Addr().String())
			return startUntil(t, regexp.MustCompile(ready), []string{"CHARTWRIGHT_DATABASE_URL=" + database},
				"serve", "--listen", free.Addr().String(), "--data", data, "--public-url", public.URL+"/bot")
		}
		const invited = `(https://\S+key=\S+)`
		data, form, operator := t.TempDir(), public.URL+"/bot/setup", newVisitor(t)
		operator.Transport = public.Client().Transport
		first, link := start(data, invited)
		operator.open(link, nil, http.StatusOK, "Create your GitHub App")

		operator.open(form, url.Values{"github": {"github.com"}, "others": {"yes"}, "name": {"Charts"}}, http.StatusUnprocessableEntity, "give the names", `value="https://github.com"`)
		answers := url.Values{"github": {sim.URL()}, "organization": {"acme"}, "others": {"No"}, "name": {"Charts"}}
		next := operator.open(form, answers, http.StatusOK, `action="(.*?)"`, `name="manifest" value="(.*?)"`, "It is private")
		operator.open(form, answers, http.StatusOK, "Review")
		back := operator.open(next[0], url.Values{"manifest": next[1:2]}, http.StatusOK, `href="(.*?)"`)[0]

		// With a database, GitHub's answer reaches another replica. Without, it reaches the same one after a restart.
		waiting := replica.Load()
		if database == "" {
			interrupt(t, first)
			start(data, invited)
			waiting = replica.Load()
		} else {
			start(t.TempDir(), invited)
		}
		operator.open(back, nil, http.StatusOK, "Install chartwright")
		replica.Store(waiting)
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if resp, err := operator.Get(public.URL + "/bot/readyz"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
				break
			}
		}
		operator.open(form, nil, http.StatusOK, "The setup is done", "/installations/new")
		if database != "" {
			start(t.TempDir(), `msg=(listening)`)
		}
	})
}
