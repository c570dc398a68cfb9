package service

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/app/doctor"
	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

func unconfigured(before func(*world.World)) world.Setting {
	return world.Setting{Service: func(o *server.Options) { o.Onboard = true }, Before: func(w *world.World) {
		w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: ""})
		before(w)
	}}
}

func TestOnboardingSaysWhatWouldHappen(t *testing.T) {
	w := world.New(t, unconfigured(func(w *world.World) {
		w.Must(w.Repo.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
		w.Repo.EnablePages("gh-pages", "/")
		w.Sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: `/pulls$`, Status: http.StatusBadGateway})
	}))
	w.Resync()
	offer := w.Proposal().WantBody("branch gh-pages of acme/controller", "| controller | `0.10.2` | A proposal at once, for `v0.18.0`")
	w.WantIn(offer.File(config.Path), "values.yaml:image.tag")
	w.RestartEmpty()
	w.WantStable()
	if w.Repo.Head("gh-pages") != "" || len(w.Repo.Pulls()) != 1 || len(w.Charts.Pulls()) != 0 {
		t.Fatal("more happened than one offer")
	}
	offer.Merge(githubsim.Squash).WantSaid("controller 0.10.2", "is published")
	w.Proposal().WantChart("0.11.0", "0.18.0")
}

func TestOnboardingQuotesTheReplay(t *testing.T) {
	w := world.New(t, unconfigured(func(w *world.World) {
		w.Commit(w.Repo, world.Maintainer, "main", world.At("0.10.3", "0.17.0"))
		w.Commit(w.Repo, world.Maintainer, "main", w.Renamed().With(world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")}))
	}))
	w.Proposal().WantBody("Of 2 releases, 1 shipped a break as a patch and 1 took the step", "0.10.4, would have been 0.11.0", "chartwright replay")
}

func TestOnboardingWarnsOfAPlaceholder(t *testing.T) {
	w := world.New(t, unconfigured(func(w *world.World) {
		w.Commit(w.Repo, world.Maintainer, "main", world.At("v0.0.0", "0.17.0"))
		w.Repo.EnablePages("gh-pages", "/")
	}))
	w.Proposal().WantBody("To check", "looks like a placeholder").Merge(githubsim.Squash)
	if w.Repo.Head("gh-pages") != "" {
		t.Fatal("the placeholder is published")
	}
}

func TestOnboardingIsOfferedOnce(t *testing.T) {
	w := world.New(t, unconfigured(func(w *world.World) {
		_, err := w.Stranger("other/app", world.Plain("app")).Fork("acme")
		w.Must(err)
	}))
	offer := w.Proposal()
	offer.Close()
	w.Push(world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.RestartEmpty()
	w.WantNoProposal()
	if writes := w.Writes(0); slices.ContainsFunc(writes, func(r githubsim.Request) bool { return strings.Contains(r.Path, "/acme/app/") }) {
		t.Errorf("a fork got an offer: %v", writes)
	}
	w.Must(offer.Reopen(world.Maintainer))
	w.Push(world.Files{config.Path: world.BaseConfig})
	w.WantNoProposal()
	offer.WantBody("has a configuration now")
}

func TestDoctorNamesEachFix(t *testing.T) {
	w := world.New(t, world.Setting{})
	app := w.Sim.App()
	options := server.Options{GitHub: github.Options{URL: w.Sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.Sim.Now}}
	wantFailure := func(check doctor.Check, parts ...string) {
		t.Helper()
		w.Quiet()
		before := len(w.Sim.Requests())
		d, err := server.Diagnose(t.Context(), options, false, nil)
		w.Must(err)
		i := slices.IndexFunc(d.Findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed && (f.Check == check || check == "") })
		if (i < 0) != (check == "") || len(w.Writes(before)) > 0 {
			t.Fatalf("want a failure of %q, and no write; got %+v", check, d.Findings)
		}
		if i >= 0 {
			w.WantIn(d.Findings[i].Detail, parts...)
		}
	}
	wantFailure("")

	w.Sim.SetWebhookURL(w.Running.URL() + "/hook")
	w.Charts.DisablePages()
	w.Commit(w.Repo, world.Maintainer, "main", world.Files{"main.go": "package app\n"})
	wantFailure(doctor.Deliveries, "404", "ending in /webhooks")
	wantFailure(doctor.Pages, "Pages is off", "deploy from branch gh-pages")

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: "accept: []\n"})
	wantFailure(doctor.Consent, "accept:\n  - repo: acme/controller")
	w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: world.Following("acme/nowhere")})
	wantFailure(doctor.Consent, "share:")
	w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: strings.Replace(world.BaseConfig, "image.tag", "tag", 1)})
	wantFailure(doctor.Configuration, "matches nothing")

	w.Sim.Inject(githubsim.Fault{Path: `controller\.git/`, Status: http.StatusBadGateway})
	wantFailure(doctor.Git, "proxy")
	w.Sim.SetAppPermissions("acme", map[string]string{"metadata": "read", "contents": "read"})
	wantFailure(doctor.Permissions, "Contents (write)", "accept the App's new permissions")
	w.Sim.Suspend("acme", true)
	wantFailure(doctor.Installation, "unsuspend")
	options.GitHub.AppID++
	wantFailure(doctor.Credentials, "private key")
}
