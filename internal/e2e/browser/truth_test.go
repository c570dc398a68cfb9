package browser

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	story "github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// fits expects the texts on a phone and on a desktop, with nothing to scroll to sideways.
// CHARTWRIGHT_TEST_PICTURES names a directory for pictures of both.
func (b *tab) fits(name string, texts ...string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 500))
		b.shows(texts...)
		const beyond = `[...document.querySelectorAll("body :not(pre *, .scroll *)")].filter(e => e.getBoundingClientRect().right > innerWidth + 1).map(e => e.tagName)`
		if wide := b.evaluate(beyond); wide != "" {
			b.t.Errorf("%s: at %d px, these are off the screen: %s", name, width, wide)
		}
		if dir := os.Getenv("CHARTWRIGHT_TEST_PICTURES"); dir != "" {
			b.photograph(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)))
		}
	}
}

func (b *tab) lacks(text string) {
	b.t.Helper()
	if seen := b.evaluate("document.body.innerText"); strings.Contains(seen, text) {
		b.t.Errorf("%q is in: %s", text, seen)
	}
}

func (b *tab) links(text, address string) {
	b.t.Helper()
	if got := b.evaluate(fmt.Sprintf(`[...document.links].find(a => a.innerText.includes(%q))?.href`, text)); !strings.HasSuffix(got, address) {
		b.t.Errorf("%q leads to %s, want %s", text, got, address)
	}
}

func withPages(setting string) string {
	return strings.Replace(story.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, "+setting+"}", 1)
}

// visit is a story with a browser on its pages.
type visit struct {
	*story.World
	*tab
}

const timeline = "/chart?repository=acme/controller&chart=controller"

func newVisit(t *testing.T, s story.Setting) visit {
	s.Service = func(o *server.Options) { o.StatusPassword = func() []byte { return []byte(password) } }
	v := visit{story.New(t, s), newTab(t)}
	v.do(chromedp.Navigate(withPassword(v.Running.URL(), password) + "/status"))
	return v
}

func (v visit) open(route string) *tab {
	v.Helper()
	v.Quiet()
	v.do(chromedp.Navigate(v.Running.URL() + "/status" + route))
	return v.tab
}

func TestStatusNamesWhoMustDoWhat(t *testing.T) {
	v := newVisit(t, story.Setting{Config: story.BaseConfig + "approval: {count: 2}\n"})
	pr := v.Release("v0.18.0").Proposal().Approve()
	v.open("").fits("one-of-two", "approval #1 proposes 0.11.0 1 of 2 approvals, by "+story.Maintainer, "seen just now")
	v.links("Someone else who may approve must approve it", "/pull/1")
	pr.Review(story.Colleague, "CHANGES_REQUESTED")
	v.open("").shows("changes are requested", story.Colleague+" must approve it")
	pr.Close()
	v.open("").fits("declined", "1 behind", "the app's next release #1 was declined")
	v.links("reopen", "/pull/1")

	v.Push(story.Files{config.Path: story.BaseConfig})
	v.Repo.Protect("main", githubsim.Protection{RequiredReviews: 1})
	pr = v.Release("v0.18.1").Proposal().Approve()
	v.open("?waiting=approval").shows("1 chart", "must give it an approving review")

	v.Push(story.Files{config.Path: withPages("pull-request: true")})
	pr.Review(story.Colleague, "APPROVED")
	v.Wait()
	pr.WantMerged()
	v.open("").fits("offered", "approval 0.11.0 waits in a pull request at acme/helm-charts")
	v.links("A maintainer of the destination must merge", "/acme/helm-charts/pull/1")
}

func TestTimelineTellsHowEachVersionCame(t *testing.T) {
	v := newVisit(t, story.Setting{})
	pr := v.Release("v0.18.0").Proposal()
	v.Repo.SetStatus(pr.Info().HeadSHA, "e2e", "pending")
	pr.Approve().WantOpen()
	v.Pause()
	pr.Comment(story.Maintainer, "/approve cancel")
	v.Sim.Advance(time.Minute)
	pr.Comment(story.Colleague, "/approve")
	v.Repo.SetStatus(pr.Info().HeadSHA, "e2e", "success")
	v.Sim.Inject(githubsim.Fault{Method: http.MethodPut, Path: story.MergePath, Status: http.StatusBadGateway, AfterEffect: true})
	v.Settle()
	v.Wait()
	v.open(timeline).shows("Merged with the approval of "+story.Colleague+" #1", "at "+v.Sim.URL()+"/pages/acme/helm-charts",
		"helm repo update acme helm upgrade --install controller acme/controller --version 0.11.0")

	v.LandVersion("0.11.1")
	v.Push(story.Files{story.ChartFile: story.ChartYAML("0.11.2", "0.18.0") + "dependencies: [{name: gone, version: 1.0.0, repository: 'file://../gone'}]\n"})
	v.Wait()
	v.Push(story.Files{story.ChartFile: story.ChartYAML("0.11.3", "0.18.0")})
	v.Wait()
	v.open(timeline).fits("timeline", "Merged by "+story.Maintainer+" with GitHub's button", "Pushed by "+story.Maintainer+" without a pull request",
		"Not published to acme/helm-charts")
}

func TestStatusSaysWhenItIsOld(t *testing.T) {
	v := newVisit(t, story.Setting{})
	v.Release("v0.18.0").Proposal()
	v.Sim.Inject(githubsim.Fault{Path: "^/api/v3/repos/", Status: http.StatusServiceUnavailable, Times: -1})
	v.Look()
	v.open("").fits("outage", "one repository could not be read in full", "503", "Out of date: last seen")
	v.open("/failures").lacks("No job has failed")
	v.Sim.ClearFaults()
	v.Look()
	v.open("").lacks("Out of date")

	v.Sim.Inject(githubsim.Fault{Path: "/app/installations$", Status: http.StatusServiceUnavailable, Times: -1})
	v.Must(v.Running.RequestResync(v.Context()))
	v.open("").shows("the repositories could not be listed", "Out of date")
	v.Sim.ClearFaults()

	v.Sim.Suspend("acme", true)
	v.open("").fits("suspended", "suspended on acme", "An owner must unsuspend it")
	v.lacks("No chart is known")
	v.Sim.Suspend("acme", false)
	v.open("").lacks("suspended")

	v.Pause()
	v.Commit(v.Repo, story.Maintainer, "main", story.At("0.10.3", "0.17.0"))
	v.Look()
	v.open("").shows("GitHub to catch up")
	if red := v.evaluate(`document.querySelectorAll(".wait.retry").length`); red != "0" {
		t.Error("the wait is shown as a failure")
	}
}

func TestProblemsStandOnceAndCanBeRetried(t *testing.T) {
	charts := story.Files{}
	for i := range 3 {
		maps.Copy(charts, story.Plain(fmt.Sprint("more-", i)))
	}
	v := newVisit(t, story.Setting{
		Config: strings.Replace(story.BaseConfig, "publish:", "  - charts/more-*\npublish:", 1), Files: charts,
		Consent: "accept: [{repo: acme/controller, charts: ['*']}]\n",
	})
	v.Commit(v.NewRepo("acme/unborn", false), story.Maintainer, "main", story.Files{config.Path: "chart: []\n"})
	v.Release("v0.18.0")
	v.Charts.DisablePages()
	v.Resync()
	v.open("").fits("pages-off", "Problem 1 stops 4 charts", "acme/unborn no chart could be read yet", `unknown key "chart"`)
	v.links("Fix it on GitHub", "/acme/helm-charts/settings/pages")
	if seen := v.evaluate("document.body.innerText"); strings.Count(seen, "Pages is off") != 1 {
		t.Errorf("want the problem once in: %s", seen)
	}
	v.open("?waiting=approval").shows("1 chart ", "approval #1 proposes 0.11.0")

	// Nothing but the button asks for a build after one has failed.
	v.Charts.EnablePages("gh-pages", "/")
	v.Resync()
	v.Charts.SetPagesMode(githubsim.PagesFail)
	v.Land("Bump", story.Files{"charts/more-0/Chart.yaml": "apiVersion: v2\nname: more-0\nversion: 2.0.0\n", "charts/more-1/Chart.yaml": "apiVersion: v2\nname: more-1\nversion: 2.0.0\n"})
	v.Wait()
	v.open("/failures").fits("failures", "more-0 2.0.0 to acme/helm-charts, more-1 2.0.0 to acme/helm-charts: it is pushed, but", "Retry")
	v.Charts.SetPagesMode(githubsim.PagesBuild)
	v.follow(`button[value="acme/controller"]`)
	v.Quiet()
	v.Wait()
	v.open("/failures").lacks("acme/controller")

	v.Commit(v.Charts, story.Maintainer, "main", story.Files{config.Path: "accept: []\n"})
	v.Land("Bump", story.Files{"charts/more-2/Chart.yaml": "apiVersion: v2\nname: more-2\nversion: 2.0.0\n"})
	v.open("/failures").fits("consent", "does not accept this")
	if yaml := v.evaluate(`document.querySelector("pre.copy").innerText`); !strings.HasPrefix(yaml, "accept:\n  - ") {
		t.Errorf("the YAML is %q", yaml)
	}
}

func TestChartsThatLagMostComeFirst(t *testing.T) {
	t.Parallel()
	b, w := newTab(t), newWorld(t)
	for name, releases := range map[string]int{"a": 0, "b": 1, "c": 2} {
		repo := w.project(name, name, "1.0.0", "1.0.0", "")
		for i := range releases {
			w.release(repo, fmt.Sprint("v1.0.", i+1), "")
		}
	}
	w.start()
	b.logIn(w)
	b.do(chromedp.SetValue("select[name=order]", "lag", chromedp.ByQuery))
	b.follow("button")
	if order := b.evaluate(`[...document.querySelectorAll(".name strong")].map(e => e.innerText)`); order != "c,b,a" {
		t.Errorf("the order is %s", order)
	}
}

func TestCatalogueFollowsTheIndex(t *testing.T) {
	v := newVisit(t, story.Setting{PagesOff: true, Consent: "accept: [{repo: acme/controller, charts: [controller], catalogue: true}]\n"})
	site := v.Sim.URL() + "/pages/acme/helm-charts"
	catalogue := func() *tab {
		v.Wait()
		v.do(network.ClearBrowserCache(), chromedp.Navigate(site+"/index.html"))
		return v.tab
	}
	v.Push(story.Files{config.Path: withPages("catalogue: true")})
	v.Charts.EnablePages("gh-pages", "/")
	catalogue().shows("helm repo add acme "+site+" --force-update", "helm repo update acme", "--version 0.10.2")

	pr := v.ReleaseBreaking("v0.18.0").Proposal().Approve()
	for i := range 5 {
		v.LandVersion(fmt.Sprint("0.12.0-rc.", i+1))
	}
	catalogue().fits("catalogue", "--version 0.11.0", "0.11.0 May break 0.18.0", "0.12.0-rc.5")
	pr.Comment(story.Maintainer, "/yank It loses data")
	catalogue().shows("--version 0.10.2")
	v.lacks("0.11.0")
}
