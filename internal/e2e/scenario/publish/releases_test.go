package publish

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestReleasesInAnotherRepositoryNeedItsGrant(t *testing.T) {
	var store *githubsim.Repo
	w := world.New(t, world.Setting{
		Config: world.PublishingTo("pages: {repo: acme/helm-charts, releases: acme/downloads}"),
		Before: func(w *world.World) {
			store = w.NewRepo("acme/downloads", false)
			store.SetImmutableReleases(true)
			w.Commit(store, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent})
		},
	})
	w.WantStatus("failure", "acme/downloads does not accept this", "releases: true")
	w.WantReleases(store)
	if w.Charts.Head("gh-pages") != "" {
		t.Fatal("gh-pages was written")
	}

	w.Commit(store, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent + "    releases: true\n"})
	w.Quiet()
	// An upload is cut off, and then the release is made but its entry is not.
	w.Sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: `/assets$`, Status: http.StatusBadGateway})
	w.Sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: world.PushPath, Status: http.StatusBadGateway})
	pr := w.LandVersion("0.11.0")
	w.Resync()
	pr.WantInstallable(world.NewTerminal(t), "/helm-charts")
	w.WantReleases(store, "controller-0.10.2 latest controller-0.10.2.tgz", "controller-0.11.0 controller-0.11.0.tgz")
	w.WantIn(w.Read(w.Charts, "gh-pages", "index.yaml"), store.Releases()[1].Assets[0].URL)
	w.WantNoFetch()
}

func TestRefusalTellsNothingOfAPrivateRepository(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.PublishingTo("pages: {repo: acme/helm-charts, releases: acme/secret}")})
	absent := w.Status().Summary
	w.Commit(w.NewRepo("acme/secret", true), world.Maintainer, "main", world.Files{config.Path: "falcon: true\n"})
	w.Resync()
	w.WantStatus("failure", "acme/secret does not accept this")
	if present := w.Status().Summary; present != absent {
		t.Errorf("without the repository the check says\n%s\nand with it\n%s", absent, present)
	}
}

func TestManifestsAreRenderedInTheSandbox(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.PublishingTo("pages: {repo: acme/controller, releases: {manifests: true}}")})
	const flood = `{{ repeat 40000000 "#" }}`
	w.Land("Run away", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0"), world.ExtraFile: flood}).WantSaid("is not available", "MiB of output")

	w.WantReleases(w.Repo, "v0.17.0 latest", "controller-0.10.2 controller-0.10.2.tgz controller-0.10.2.yaml")
	w.WantIn(string(w.Repo.Releases()[1].Assets[1].Data), "image: example.com/controller:v0.17.0")
}

func TestSwitchFromChartReleaser(t *testing.T) {
	var old string
	w := world.New(t, world.Setting{Config: "# not yet\n", Before: func(w *world.World) { old = w.ReleaseAsChartReleaser() }})
	site := w.Repo.Head("gh-pages")
	// That tool lets a chart change under a version that is out.
	w.Land("Edit without a bump", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	adoption := w.Land("Switch", world.Files{config.Path: strings.Replace(world.BaseConfig, chartsPages, "pages: {repo: acme/controller, releases: {}}", 1)})
	if w.Repo.Head("gh-pages") != site || len(adoption.Said()) > 0 {
		t.Fatalf("the adopted version was not left alone; the App said %q", adoption.Said())
	}

	proposal := w.Release("v0.18.0").Proposal()
	w.Pause()
	proposal.Merge(githubsim.Squash)
	w.Land("A later edit", world.Files{"main.go": "package main // later\n"})
	w.Settle()
	proposal.WantInstallable(world.NewTerminal(t), "/acme/controller").WantInstallable(world.NewTerminal(t), "/acme/controller", "--version 0.10.2")

	// The app keeps "latest", and the chart's tag is on the commit that was packaged.
	w.WantReleases(w.Repo, "v0.17.0", "controller-0.10.2 controller-0.10.2.tgz", "v0.18.0 latest", "controller-0.11.0 controller-0.11.0.tgz")
	if log, _ := w.Repo.Log("controller-0.11.0"); log[0].SHA != proposal.Info().MergeCommit {
		t.Errorf("the tag is on %q", log[0].Message)
	}
	_, entry, _ := strings.Cut(old, "  controller:\n")
	entry, _, _ = strings.Cut(entry, "generated:")
	w.WantIn(w.Read(w.Repo, "gh-pages", "index.yaml"), entry, "/releases/download/controller-0.11.0/controller-0.11.0.tgz")
	if tree, _ := w.Repo.ReadTree("gh-pages"); len(tree) != 2 || string(tree["README.md"]) != "By hand\n" {
		t.Errorf("gh-pages holds %q", tree)
	}
	w.WantNoProposal()
	w.WantNoFetch()
}
