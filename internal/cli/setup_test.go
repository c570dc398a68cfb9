package cli_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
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
