package scenario

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// wantOneRelease checks that 0.11.0 is out, with one proposal, one answer and one announcement.
func (w *world) wantOneRelease() {
	w.Helper()
	w.wantPublished("controller", "0.10.2", "0.11.0")
	all := w.proposals(false)
	if len(all) != 1 || len(all[0].said()) != 1 {
		w.Fatalf("there are %d proposals, and the App said on the first: %v", len(all), all[0].said())
	}
	all[0].wantSaid("is published")
	w.wantStable()
}

func TestEveryWebhookDropped(t *testing.T) {
	w := newWorld(t, setting{})
	w.sim.SetDeliveries(githubsim.Drop)
	w.release("v0.18.0").wantNoProposal()

	w.resync()
	pr := w.proposal().approve().wantOpen()
	w.resync()
	pr.wantMerged()
	w.wantOneRelease()
}

func TestEveryWebhookRepeated(t *testing.T) {
	w := newWorld(t, setting{})
	w.sim.SetDeliveries(githubsim.Duplicate)
	w.release("v0.18.0").proposal().approve()
	w.wantOneRelease()
}

func TestDeliveryDuringALookCausesAnother(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.17.1").proposal()
	// The look has read the releases by then, and writes nothing that would bring a delivery.
	w.sim.Before(http.MethodGet, `/commits/\w+/check-runs$`, func() {
		w.must(w.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
		w.must(w.sim.Flush(w.Context()))
	})
	w.look()
	pr.wantChart("0.11.0", "0.18.0")
}

func TestServerErrorAtEachWrite(t *testing.T) {
	for _, write := range []githubsim.Fault{
		{Method: http.MethodPost, Path: `/git/commits$`},
		{Method: http.MethodPost, Path: `/git/refs$`},
		{Method: http.MethodPost, Path: `/pulls$`},
		{Method: http.MethodPost, Path: `/reactions$`},
		{Method: http.MethodPut, Path: mergePath},
		{Method: http.MethodPost, Path: pushPath},
		{Method: http.MethodPost, Path: `/issues/\d+/comments$`},
	} {
		for when, after := range map[string]bool{"before the effect": false, "after the effect": true} {
			t.Run(write.Path+" "+when, func(t *testing.T) {
				w := newWorld(t, setting{})
				fault := write
				fault.Status, fault.AfterEffect = http.StatusBadGateway, after
				w.sim.Inject(fault)
				w.release("v0.18.0").resync()
				w.proposal().approve()
				w.resync()

				w.wantOneRelease()
				if !slices.ContainsFunc(w.sim.Requests(), func(r githubsim.Request) bool { return r.Status == fault.Status }) {
					t.Error("the fault was never met")
				}
			})
		}
	}
}

func TestFailedLookIsRetriedByItself(t *testing.T) {
	w := newWorld(t, setting{})
	w.sim.Inject(githubsim.Fault{Method: http.MethodGet, Path: `/releases$`, Status: http.StatusServiceUnavailable})
	opened := make(chan struct{})
	w.sim.Before(http.MethodPost, `/pulls$`, func() { close(opened) })
	w.release("v0.18.0")
	select {
	case <-opened:
	case <-time.After(2 * time.Minute):
		t.Fatal("no retry came")
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	for name, fault := range map[string]githubsim.Fault{
		"primary 403":                {RateLimit: githubsim.PrimaryLimit, Status: http.StatusForbidden, RetryAfter: 20 * time.Minute},
		"primary 429":                {RateLimit: githubsim.PrimaryLimit, Status: http.StatusTooManyRequests, RetryAfter: 20 * time.Minute},
		"secondary 403":              {RateLimit: githubsim.SecondaryLimit, Status: http.StatusForbidden, RetryAfter: 20 * time.Minute},
		"secondary 429, no duration": {RateLimit: githubsim.SecondaryLimit, Status: http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setting{})
			fault.Method, fault.Path = http.MethodGet, `/releases$`
			w.sim.Inject(fault)
			w.release("v0.18.0")

			before := len(w.sim.Requests())
			w.sim.Advance(fault.RetryAfter / 2)
			w.appChange("A reason to look")
			if asked := w.sim.Requests()[before:]; len(asked) > 0 {
				t.Fatalf("the App did not wait: %v", asked)
			}
			w.later(fault.RetryAfter/2 + 2*time.Minute)
			w.proposal()
			w.wantStatus("")
		})
	}
}

func TestTokensAreRenewed(t *testing.T) {
	w := newWorld(t, setting{private: true})
	pr := w.release("v0.18.0").proposal()
	w.later(3 * time.Hour)
	w.sim.ExpireTokens()
	pr.approve()
	w.resync()
	w.wantOneRelease()
}

func TestLosingTheDatabaseLosesNoReleaseAndRepeatsNothing(t *testing.T) {
	w := newWorld(t, setting{})
	w.charts.SetPagesMode(githubsim.PagesOnRequest)
	w.release("v0.18.0").proposal().approve().wantNotSaid("is published")

	w.sim.Advance(2 * time.Minute)
	w.restartEmpty()
	w.wantOneRelease()
	before := len(w.sim.Requests())
	w.restartEmpty()
	if writes := w.writes(before); len(writes) > 0 {
		t.Errorf("a new database caused %v", writes)
	}
}

func TestIdleResyncIsConditional(t *testing.T) {
	w := newWorld(t, setting{})
	w.release("v0.18.0").proposal()
	w.resync()
	before := len(w.sim.Requests())
	w.resync()
	for _, r := range w.sim.Requests()[before:] {
		if strings.Contains(r.Path, "/repos") && r.Status != http.StatusNotModified && !strings.HasSuffix(r.Path, "/installation/repositories") || strings.Contains(r.Path, ".git/") {
			t.Errorf("an idle resync cost %v", r)
		}
	}
}

func TestMissingPermissionIsReported(t *testing.T) {
	w := newWorld(t, setting{before: func(w *world) {
		w.sim.Install("acme")
		w.sim.SetAppPermissions("acme", map[string]string{"metadata": "read", "contents": "write", "pull_requests": "read", "checks": "write", "pages": "read"})
	}})
	w.release("v0.18.0")
	w.wantStatus("failure", "could not open the pull request", "give the App the permission pull_requests=write")
}

func TestLogsCarryDeliveryAndRepository(t *testing.T) {
	w := newWorld(t, setting{})
	w.release("v0.18.0").proposal()
	for _, entry := range w.logs.AllEntries() {
		if line, _ := entry.String(); entry.Message == "proposed 0.11.0" {
			w.wantIn(line, "repository=acme/controller", "delivery=")
			w.wantNotIn(line, "delivery=resync")
			return
		}
	}
	t.Error("the proposal was not logged")
}

func TestOwnErrorIsShownWithoutItsText(t *testing.T) {
	w := newWorld(t, setting{})
	mirrors := filepath.Join(w.data, "git")
	w.must(errors.Join(os.RemoveAll(mirrors), os.WriteFile(mirrors, nil, 0o600)))
	w.look()
	w.wantStatus("failure", "an error of its own")
	w.wantNotIn(w.status().Summary, w.data)

	w.must(os.Remove(mirrors))
	w.resync()
	w.wantStatus("success")
	w.logs.Reset()
}

func TestReusedNumberNeverOvertakesTheFirst(t *testing.T) {
	w := newWorld(t, setting{})
	w.stop()
	w.sim.SetDeliveries(githubsim.Drop)
	first := w.commit(w.repo, maintainer, "main", files{chartFile: chartYAML("0.10.3", "0.17.0")})
	w.commit(w.repo, maintainer, "main", files{chartFile: chartYAML("0.10.4", "0.17.0")})
	w.commit(w.repo, maintainer, "main", files{chartFile: chartYAML("0.10.3", "0.17.0"), extraFile: configMap("extra")})
	w.sim.Advance(time.Minute)
	w.sim.Inject(githubsim.Fault{Path: first + `/check-runs$`, Status: http.StatusServiceUnavailable})
	w.start()
	w.resync()
	w.resync()
	if hasExtra(w.pulled("controller", "0.10.3")) {
		t.Error("0.10.3 is the later commit's")
	}
}

func TestAnnouncementOutlastsAnOutageAndTheDatabase(t *testing.T) {
	w := newWorld(t, setting{})
	w.commit(w.charts, maintainer, "gh-pages", files{"index.yaml": "<<<<<<< HEAD\n"})
	w.restartEmpty()
	w.wantStatus("failure", "damaged")
	if run := w.check(w.repo.Head("main"), "chartwright/release"); run.Conclusion != "success" {
		t.Errorf("the announcement became: %s", run.Summary)
	}
}
