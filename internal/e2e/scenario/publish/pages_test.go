package publish

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestSubdirectoriesCatalogueAndSourcesEachNeedAGrant(t *testing.T) {
	const places = "    into: [\"gh-pages:stable\", \"gh-pages:stable/packages\", \"main:charts\"]\n"
	w := world.New(t, world.Setting{
		Config:  world.PublishingTo("pages: {repo: acme/helm-charts, dir: stable, archives: packages, catalogue: true, sources: main}"),
		Consent: world.BaseConsent + places,
	})
	w.WantStatus("failure", "does not accept this", `"gh-pages:stable/packages"`, "catalogue: true")
	if w.Charts.Head("gh-pages") != "" {
		t.Fatal("gh-pages was written")
	}

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent + places + "    catalogue: true\n"})
	w.LandVersion("0.11.0").WantInstallable(world.NewTerminal(t), "/helm-charts/stable")
	w.Read(w.Charts, "gh-pages", "stable/packages/controller-0.11.0.tgz")
	w.WantIn(w.Read(w.Charts, "gh-pages", "stable/README.md"), "0.11.0", "0.10.2", "/helm-charts/stable")
	w.WantIn(w.Read(w.Charts, "gh-pages", "stable/index.html"), "0.11.0")
	w.WantIn(w.Read(w.Charts, "main", world.ChartFile), "0.11.0")
	w.WantNoFetch()
}

func TestProtectedBranchGetsOnePullRequest(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.PublishingTo(chartsPages)})
	w.Charts.Protect("gh-pages", githubsim.Protection{RequirePullRequest: true})
	first := w.LandVersion("0.11.0").WantSaid("is not available", "set pull-request: true")

	w.Push(world.Files{config.Path: world.PublishingTo("pages: {repo: acme/helm-charts, pull-request: true}")})
	first.WantSaid("is merged", w.Charts.Pulls()[0].Info().URL).WantNotSaid("is not available").WantNotSaid("is published")
	w.WantNoFetch()

	second := w.LandVersion("0.12.0")
	offers := w.Charts.Pulls()
	if len(offers) != 2 || offers[0].Info().Open {
		t.Fatalf("of %d pull requests, the first is %+v; want it replaced by a second", len(offers), offers[0].Info())
	}
	offer := w.Pull(offers[1])
	offer.Close()
	w.Resync()
	second.WantSaid("closed without merging")
	w.Must(offer.Reopen(world.Maintainer))

	// However long the pull request waited, the site gets its time to build.
	w.Later(time.Hour)
	w.Charts.SetPagesMode(githubsim.PagesHang)
	offer.Merge(githubsim.Squash)
	second.WantNotSaid("users cannot get it").WantNotSaid("is published")
	w.Charts.SetPagesMode(githubsim.PagesBuild)
	w.Resync()
	w.WantPublished("controller", "0.10.2", "0.11.0", "0.12.0")
	first.WantSaid("is published").WantNotSaid("is merged")
	second.WantInstallable(world.NewTerminal(t), "/helm-charts")
}

func TestIndexPullRequestIsNoProposal(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: strings.Replace(world.BaseConfig, chartsPages, "pages: {repo: acme/controller, pull-request: true}", 1),
		Before: func(w *world.World) { w.Repo.EnablePages("gh-pages", "/") },
	})
	pr := w.Release("v0.18.0").Proposal().Approve().WantMerged()
	w.WantStable()
	w.Proposal().WantBody("Merging this updates").Merge(githubsim.Squash)
	pr.WantSaid("is published")
	w.WantNoProposal()
}

func TestPrivateChartsRepositoryGetsLinesThatWork(t *testing.T) {
	w := world.New(t, world.Setting{Private: true, Config: world.PublishingTo("pages: {repo: acme/controller, releases: {}}")})
	w.WantStatus("failure", "acme/controller is private", "releases.mirror")

	pr := w.Land("Keep the archives", world.Files{config.Path: world.PublishingTo("pages: {repo: acme/controller, releases: {mirror: true}}"), world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")})
	pr.WantInstallable(world.NewTerminal(t, "GITHUB_TOKEN="+w.Sim.PersonalToken(world.Colleague)), "/raw/acme/controller/gh-pages")
}

func TestYankedVersionStaysOut(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal().Approve()
	var yanked strings.Builder
	w.Must(index.Yank(&yanked, strings.NewReader(w.Read(w.Charts, "gh-pages", "index.yaml")), "controller", "0.11.0", "loses data", w.Sim.Now()))
	w.Commit(w.Charts, world.Maintainer, "gh-pages", world.Files{"index.yaml": yanked.String()})
	w.Quiet()
	w.RestartEmpty()
	w.WantPublished("controller", "0.10.2")
	pr.WantNotSaid("is not available")

	w.LandVersion("0.11.1")
	w.LandVersion("0.11.0").WantSaid("was yanked", "loses data")
	w.WantPublished("controller", "0.10.2", "0.11.1")
	w.WantStatus("")
	w.WantNoFetch()
}

func TestWarningsAreShownAndStopNothing(t *testing.T) {
	w := world.New(t, world.Setting{})
	// One megabyte under many names makes a large site out of a small repository.
	remote := strings.Replace(w.Charts.CloneURL(), "://", "://x-access-token:$TOKEN@", 1)
	world.NewTerminal(t, "TOKEN="+w.Sim.PersonalToken(world.Maintainer)).Run(fmt.Sprintf(`
		git clone -q -b gh-pages '%s' site && cd site
		blob=$(head -c 1000000 /dev/zero | git hash-object -w --stdin)
		seq 810 | sed "s/^/100644 $blob\tlarge-/" | git update-index --index-info
		git push -q "%s" $(git -c user.name=M -c user.email=m@example.com commit-tree -p HEAD -m Grow $(git write-tree)):gh-pages`, w.Charts.GitDir(), remote))

	w.LandVersion("0.11.0+1").WantSaid("needs attention", "holds 810 MB").WantSaid("is published")
	warning := w.Check(w.Push(world.Files{world.ChartFile: world.ChartYAML("0.11.0+2", "0.17.0")}), "chartwright/warning")
	if warning.Conclusion != "neutral" {
		t.Errorf("a push without a pull request got %+v", warning)
	}
	w.WantIn(warning.Summary, "holds 810 MB", "Helm cannot tell which is newer")
	w.WantStatus("")
	w.WantStable()
}

func TestNewMirrorGetsTheContentThatTheVersionHas(t *testing.T) {
	const archive = "controller-0.10.2.tgz"
	w := world.New(t, world.Setting{Consent: world.BaseConsent + "    into: [gh-pages, \"gh-pages:mirror\"]\n"})
	w.Land("Add a file", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Push(world.Files{config.Path: world.BaseConfig + "  - pages: {repo: acme/helm-charts, dir: mirror}\n"})
	if w.Read(w.Charts, "gh-pages", "mirror/"+archive) != w.Read(w.Charts, "gh-pages", archive) {
		t.Error("the mirror has another archive of the same version")
	}
	w.WantStable()
}

func TestNewMirrorGetsWhatAnotherToolPublished(t *testing.T) {
	w := world.New(t, world.Setting{Config: "# not yet\n", Before: func(w *world.World) {
		// That tool packages whatever the chart holds, long after the commit that set its version.
		w.Commit(w.Repo, world.Maintainer, "main", world.Files{world.ExtraFile: world.ConfigMap("extra")})
		w.ReleaseAsChartReleaser()
	}})
	w.Land("Switch", world.Files{config.Path: world.BaseConfig + "  - pages: {repo: acme/controller, releases: {}}\n"})
	if theirs := w.Repo.Releases()[1].Assets[0].Data; w.Read(w.Charts, "gh-pages", "controller-0.10.2.tgz") != string(theirs) {
		t.Error("the mirror has another archive of the same version")
	}
	w.WantStable()
}
