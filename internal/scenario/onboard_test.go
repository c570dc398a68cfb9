package scenario

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/doctor"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/server"
)

func unconfigured(before func(*world)) setting {
	return setting{service: func(o *server.Options) { o.Onboard = true }, before: func(w *world) {
		w.commit(w.repo, maintainer, "main", files{config.Path: ""})
		before(w)
	}}
}

func TestOnboardingSaysWhatWouldHappen(t *testing.T) {
	w := newWorld(t, unconfigured(func(w *world) {
		w.must(w.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
		w.repo.EnablePages("gh-pages", "/")
		w.sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: `/pulls$`, Status: http.StatusBadGateway})
	}))
	w.resync()
	offer := w.proposal().wantBody("branch gh-pages of acme/controller", "| controller | `0.10.2` | A proposal at once, for `v0.18.0`")
	w.wantIn(offer.file(config.Path), "values.yaml:image.tag")
	w.restartEmpty()
	w.wantStable()
	if w.repo.Head("gh-pages") != "" || len(w.repo.Pulls()) != 1 || len(w.charts.Pulls()) != 0 {
		t.Fatal("more happened than one offer")
	}
	offer.merge(githubsim.Squash).wantSaid("controller 0.10.2", "is published")
	w.proposal().wantChart("0.11.0", "0.18.0")
}

func TestOnboardingIsOfferedOnce(t *testing.T) {
	w := newWorld(t, unconfigured(func(w *world) {
		_, err := w.stranger("other/app", plain("app")).Fork("acme")
		w.must(err)
	}))
	offer := w.proposal()
	offer.close()
	w.push(files{extraFile: configMap("extra")})
	w.restartEmpty()
	w.wantNoProposal()
	if writes := w.writes(0); slices.ContainsFunc(writes, func(r githubsim.Request) bool { return strings.Contains(r.Path, "/acme/app/") }) {
		t.Errorf("a fork got an offer: %v", writes)
	}
	w.must(offer.Reopen(maintainer))
	w.push(files{config.Path: baseConfig})
	w.wantNoProposal()
	offer.wantBody("has a configuration now")
}

func TestDoctorNamesEachFix(t *testing.T) {
	w := newWorld(t, setting{})
	app := w.sim.App()
	options := server.Options{GitHub: github.Options{URL: w.sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.sim.Now}}
	wantFailure := func(check doctor.Check, parts ...string) {
		t.Helper()
		w.quiet()
		before := len(w.sim.Requests())
		d, err := server.Diagnose(t.Context(), options, false, nil)
		w.must(err)
		i := slices.IndexFunc(d.Findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed && (f.Check == check || check == "") })
		if (i < 0) != (check == "") || len(w.writes(before)) > 0 {
			t.Fatalf("want a failure of %q, and no write; got %+v", check, d.Findings)
		}
		if i >= 0 {
			w.wantIn(d.Findings[i].Detail, parts...)
		}
	}
	wantFailure("")

	w.sim.SetWebhookURL(w.running.URL() + "/hook")
	w.charts.DisablePages()
	w.commit(w.repo, maintainer, "main", files{"main.go": "package app\n"})
	wantFailure(doctor.Deliveries, "404", "ending in /webhooks")
	wantFailure(doctor.Pages, "Pages is off", "deploy from branch gh-pages")

	w.commit(w.charts, maintainer, "main", files{config.Path: "accept: []\n"})
	wantFailure(doctor.Consent, "accept:\n  - repo: acme/controller")
	w.commit(w.repo, maintainer, "main", files{config.Path: following("acme/nowhere")})
	wantFailure(doctor.Consent, "share:")
	w.commit(w.repo, maintainer, "main", files{config.Path: strings.Replace(baseConfig, "image.tag", "tag", 1)})
	wantFailure(doctor.Configuration, "matches nothing")

	w.sim.Inject(githubsim.Fault{Path: `controller\.git/`, Status: http.StatusBadGateway})
	wantFailure(doctor.Git, "proxy")
	w.sim.SetAppPermissions("acme", map[string]string{"metadata": "read", "contents": "read"})
	wantFailure(doctor.Permissions, "Contents (write)", "accept the App's new permissions")
	w.sim.Suspend("acme", true)
	wantFailure(doctor.Installation, "unsuspend")
	options.GitHub.AppID++
	wantFailure(doctor.Credentials, "private key")
}
