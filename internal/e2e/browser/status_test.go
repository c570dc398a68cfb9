package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// logIn answers the challenge once. The browser then remembers the password.
func (b *tab) logIn(w *world) {
	b.do(chromedp.Navigate(withPassword(w.service.URL(), password)+"/status"), chromedp.Navigate(w.service.URL()))
}

func TestStatusPages(t *testing.T) {
	t.Parallel()
	b, w := newTab(t), newWorld(t)
	gateway := w.project("gateway", "gateway", "2.4.1", "1.8.0", "")
	billing := w.project("billing", "billing-api", "0.9.3", "3.2.0", "")
	scheduler := w.project("scheduler", "scheduler", "1.3.0", "0.14.2", "")
	search := w.project("search", "search-indexer", "4.0.2", "7.1.0", "min-age: 7d")
	metrics := w.project("metrics", "metrics-agent", "0.5.0", "2.0.1", "")
	w.sim.Advance(26*time.Hour + 13*time.Minute)
	w.merge(gateway, "Add rate limits for each route", files{"limits.go": ""}, "enhancement")
	w.release(gateway, "v1.9.0", "")
	w.release(billing, "v3.2.1", "")
	w.sim.Advance(21*time.Hour + 29*time.Minute)
	w.release(billing, "v3.3.0", "")
	w.release(search, "v7.2.0", "")
	w.sim.Advance(47*time.Hour + 8*time.Minute)
	w.release(scheduler, "v0.14.3", "")
	w.start()
	scheduler.SetCheck(proposalOf(scheduler).Info().HeadSHA, "integration-tests", "in_progress", "")
	w.approve(scheduler)
	w.approve(gateway)
	good, err := metrics.ReadFile("main", config.Path)
	must(t, err)
	w.commit(metrics, "main", files{config.Path: strings.Replace(string(good), "publish:", "pubish:", 1)})
	w.settle()

	b.logIn(w)
	b.isStyled()
	b.shows("1 failed job",
		"gateway acme/gateway 2.5.0 2.5.0 1.9.0 up to date nothing seen",
		"billing-api acme/billing 0.9.3 0.9.3 3.2.0 → 3.3.0 2 behind, since", "approval #1 proposes 0.10.0",
		"checks #1 proposes 1.3.1 running: integration-tests", "7.1.0 → 7.2.0 1 behind", "minimum age until", "2.0.1 up to date a fix")
	if os.Getenv("CHARTWRIGHT_TEST_UPDATE") != "" {
		if size := b.photograph(filepath.Join(testenv.ModuleRoot(), "docs", "status.png")); size > 150_000 {
			t.Errorf("the picture has %d bytes", size)
		}
	}
	b.fill("q", "GATE")
	b.follow("button")
	b.shows("1 chart ")
	b.follow("td a")
	b.shows("Proposed as a minor release in #2", "Add rate limits for each route", "Merged with the approval of maintainer",
		"Published to acme/gateway", "Served by acme/gateway", "Pushed without a pull request")

	// The repair's delivery is lost, so only the button can bring it to light.
	w.sim.SetDeliveries(githubsim.Drop)
	w.commit(metrics, "main", files{config.Path: string(good)})
	w.settle()
	b.follow(`header a[href$="failures"]`)
	b.shows("acme/metrics since", "pubish")
	b.follow("td button")
	b.shows("will be looked at again")
	w.settle()
	b.follow(".notice a")
	b.shows("No job has failed.")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const (
		name  = `"'><img src=planted onerror=alert(1)>&x=#`
		title = `</a><script>alert("title")</script><img src=/planted>`
		notes = `<iframe src=/planted onload=alert(2)>`
		tag   = `v9"><svg/onload=alert(3)>`
		key   = `</pre><img src=/planted onerror=alert(4)>`
	)
	b, w := newTab(t), newWorld(t)
	named := w.project("named", name, "1.0.0", "1.0.0", "")
	quoted := w.project("quoted", "quoted", "1.0.0", "1.0.0", "prefix: '"+tag+"'")
	w.release(quoted, tag+"1.0.0", "")
	w.sim.Advance(time.Hour)
	w.merge(quoted, title, files{"main.go": ""}, "enhancement")
	w.release(quoted, tag+"1.1.0", "## Breaking changes\n- Gone: "+notes)
	w.release(named, "v1.0.1", "")
	w.commit(w.project("broken", "broken", "1.0.0", "1.0.0", ""), "main", files{config.Path: "'" + key + "': 1\n"})
	w.start()

	inert := func(texts ...string) {
		t.Helper()
		b.shows(texts...)
		if planted := b.evaluate(`[...document.querySelectorAll("script, img, iframe, svg, [onerror], [onload], a:not([href^='/status'], [href^='http'])")].map(e => e.outerHTML)`); planted != "" {
			t.Errorf("the page has %s", planted)
		}
	}
	b.logIn(w)
	inert(name)
	if link := b.evaluate(`[...document.querySelectorAll("a")].map(a => decodeURIComponent(a.href))`); !strings.Contains(link, tag) {
		t.Errorf("no link leads to the tag: %s", link)
	}
	b.fill("q", name)
	b.follow("button")
	inert("1 chart ")
	b.follow("td a")
	inert(name + " Repository acme/named")
	b.do(chromedp.Navigate(w.service.URL() + "/status/chart?repository=acme/quoted&chart=quoted"))
	inert(title, notes)
	b.follow(`header a[href$="failures"]`)
	inert(key)

	b.mu.Lock()
	defer b.mu.Unlock()
	for _, address := range b.requests {
		if path, _, _ := strings.Cut(address, "?"); strings.Contains(path, "planted") {
			t.Errorf("the browser asked for %s", address)
		}
	}
	if len(b.dialogs) > 0 || len(b.requests) == 0 {
		t.Errorf("there were dialogs %q, and %d requests", b.dialogs, len(b.requests))
	}
}
