package service

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestEveryWebhookDropped(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Sim.SetDeliveries(githubsim.Drop)
	w.Release("v0.18.0").WantNoProposal()

	w.Resync()
	pr := w.Proposal().Approve().WantOpen()
	w.Resync()
	pr.WantMerged()
	w.WantOneRelease()
}

func TestEveryWebhookRepeated(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Sim.SetDeliveries(githubsim.Duplicate)
	w.Release("v0.18.0").Proposal().Approve()
	w.WantOneRelease()
}

func TestDeliveryDuringALookCausesAnother(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.17.1").Proposal()
	// The look has read the releases by then, and writes nothing that would bring a delivery.
	w.Sim.Before(http.MethodGet, `/commits/\w+/check-runs$`, func() {
		w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
		w.Must(w.Sim.Flush(w.Context()))
	})
	w.Look()
	pr.WantChart("0.11.0", "0.18.0")
}

func TestServerErrorAtEachWrite(t *testing.T) {
	for _, write := range []githubsim.Fault{
		{Method: http.MethodPost, Path: `/git/commits$`},
		{Method: http.MethodPost, Path: `/git/refs$`},
		{Method: http.MethodPost, Path: `/pulls$`},
		{Method: http.MethodPost, Path: `/reactions$`},
		{Method: http.MethodPut, Path: world.MergePath},
		{Method: http.MethodPost, Path: world.PushPath},
		{Method: http.MethodPost, Path: `/issues/\d+/comments$`},
	} {
		for when, after := range map[string]bool{"before the effect": false, "after the effect": true} {
			t.Run(write.Path+" "+when, func(t *testing.T) {
				w := world.New(t, world.Setting{})
				fault := write
				fault.Status, fault.AfterEffect = http.StatusBadGateway, after
				w.Sim.Inject(fault)
				w.Release("v0.18.0").Resync()
				w.Proposal().Approve()
				w.Resync()

				w.WantOneRelease()
				if !slices.ContainsFunc(w.Sim.Requests(), func(r githubsim.Request) bool { return r.Status == fault.Status }) {
					t.Error("the fault was never met")
				}
			})
		}
	}
}

func TestFailedLookIsRetriedByItself(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Sim.Inject(githubsim.Fault{Method: http.MethodGet, Path: `/releases$`, Status: http.StatusServiceUnavailable})
	opened := make(chan struct{})
	w.Sim.Before(http.MethodPost, `/pulls$`, func() { close(opened) })
	w.Release("v0.18.0")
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
			w := world.New(t, world.Setting{})
			fault.Method, fault.Path = http.MethodGet, `/releases$`
			w.Sim.Inject(fault)
			w.Release("v0.18.0")

			before := len(w.Sim.Requests())
			w.Sim.Advance(fault.RetryAfter / 2)
			w.AppChange("A reason to look")
			if asked := w.Sim.Requests()[before:]; len(asked) > 0 {
				t.Fatalf("the App did not wait: %v", asked)
			}
			w.Later(fault.RetryAfter/2 + 2*time.Minute)
			w.Proposal()
			w.WantStatus("")
		})
	}
}

func TestTokensAreRenewed(t *testing.T) {
	w := world.New(t, world.Setting{Private: true})
	pr := w.Release("v0.18.0").Proposal()
	w.Later(3 * time.Hour)
	w.Sim.ExpireTokens()
	pr.Approve()
	w.Resync()
	w.WantOneRelease()
}

func TestLosingTheDatabaseLosesNoReleaseAndRepeatsNothing(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.SetPagesMode(githubsim.PagesOnRequest)
	w.Release("v0.18.0").Proposal().Approve().WantNotSaid("is published")

	w.Sim.Advance(2 * time.Minute)
	w.RestartEmpty()
	w.WantOneRelease()
	before := len(w.Sim.Requests())
	w.RestartEmpty()
	if writes := w.Writes(before); len(writes) > 0 {
		t.Errorf("a new database caused %v", writes)
	}
}

func TestIdleResyncIsConditional(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Release("v0.18.0").Proposal()
	w.Resync()
	before := len(w.Sim.Requests())
	w.Resync()
	for _, r := range w.Sim.Requests()[before:] {
		if strings.Contains(r.Path, "/repos") && r.Status != http.StatusNotModified && !strings.HasSuffix(r.Path, "/installation/repositories") || strings.Contains(r.Path, ".git/") {
			t.Errorf("an idle resync cost %v", r)
		}
	}
}

func TestMissingPermissionIsReported(t *testing.T) {
	w := world.New(t, world.Setting{Before: func(w *world.World) {
		w.Sim.Install("acme")
		w.Sim.SetAppPermissions("acme", map[string]string{"metadata": "read", "contents": "write", "pull_requests": "read", "checks": "write", "pages": "read"})
	}})
	w.Release("v0.18.0")
	w.WantStatus("failure", "could not open the pull request", "give the App the permission pull_requests=write")
}

func TestLogsCarryDeliveryAndRepository(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Release("v0.18.0").Proposal()
	for _, entry := range w.Logs.AllEntries() {
		if line, _ := entry.String(); entry.Message == "proposed 0.11.0" {
			w.WantIn(line, "repository=acme/controller", "delivery=")
			w.WantNotIn(line, "delivery=resync")
			return
		}
	}
	t.Error("the proposal was not logged")
}

func TestOwnErrorIsShownWithoutItsText(t *testing.T) {
	w := world.New(t, world.Setting{})
	mirrors := filepath.Join(w.Data, "git")
	w.Must(errors.Join(os.RemoveAll(mirrors), os.WriteFile(mirrors, nil, 0o600)))
	w.Look()
	w.WantStatus("failure", "an error of its own")
	w.WantNotIn(w.Status().Summary, w.Data)

	w.Must(os.Remove(mirrors))
	w.Resync()
	w.WantStatus("success")
	w.Logs.Reset()
}

func TestReusedNumberNeverOvertakesTheFirst(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Stop()
	w.Sim.SetDeliveries(githubsim.Drop)
	first := w.Commit(w.Repo, world.Maintainer, "main", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	w.Commit(w.Repo, world.Maintainer, "main", world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")})
	w.Commit(w.Repo, world.Maintainer, "main", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0"), world.ExtraFile: world.ConfigMap("extra")})
	w.Sim.Advance(time.Minute)
	w.Sim.Inject(githubsim.Fault{Path: first + `/check-runs$`, Status: http.StatusServiceUnavailable})
	w.Start()
	w.Resync()
	w.Resync()
	if world.HasExtra(w.Pulled("controller", "0.10.3")) {
		t.Error("0.10.3 is the later commit's")
	}
}

func TestAnnouncementOutlastsAnOutageAndTheDatabase(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Commit(w.Charts, world.Maintainer, "gh-pages", world.Files{"index.yaml": "<<<<<<< HEAD\n"})
	w.RestartEmpty()
	w.WantStatus("failure", "damaged")
	if run := w.Check(w.Repo.Head("main"), "chartwright/release"); run.Conclusion != "success" {
		t.Errorf("the announcement became: %s", run.Summary)
	}
}
