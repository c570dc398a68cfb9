package number

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestBackportDoesNotCarryLaterChartChangesByItself(t *testing.T) {
	w := world.Stable(t, "auto-approve: minor")
	w.Must(w.Repo.SetBranch(world.Maintainer, "release-0.17", w.Repo.Head("main")))
	flag := w.Land("feat: add --new-flag", world.Files{"main.go": "package main // new\n", world.ExtraFile: world.ConfigMap("extra")})
	w.Commit(w.Repo, world.Maintainer, "release-0.17", world.Files{"fix.go": "package main\n"})
	pr := w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Target: "release-0.17"}).Proposal()
	pr.WantBody(fmt.Sprintf("%d is not in v0.17.1", flag.Number()), "maintenance line").WantNeedsPerson("is not in v0.17.1")

	w.Release("v0.18.0").Wait()
	pr.WantMerged()
}

func TestBreakingChangeFooterCounts(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic, "changelog: true")
	w.LandWith(world.Colleague, world.Maintainer, "fix: tighten the default", "BREAKING CHANGE: unauthenticated clients are refused.", world.Readme("Tight"), "bug")
	pr := w.Proposal().WantVersion("2.0.0").WantNeedsPerson("above auto-approve")
	w.WantIn(pr.File("charts/controller/CHANGELOG.md"), "Before you upgrade", "unauthenticated clients are refused.")
}

func TestDependencysLabelIsNotTheCharts(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.AppChange("Bump actions/checkout from 4 to 5", "dependencies", "major")
	w.WantNotIn(w.Release("v0.17.1").Proposal().WantVersion("0.10.3").Info().Body, "Breaking")
}

func TestRevertedBreakIsNotAnnounced(t *testing.T) {
	w := world.Stable(t, "changelog: true")
	inApp := w.AppChange("feat!: drop the old API")
	w.LandWith(world.Colleague, world.Maintainer, `Revert "feat!: drop the old API"`, fmt.Sprint("Reverts acme/controller#", inApp.Number()), world.Files{"main.go": "package main\n"})
	renamed := w.Renamed()
	inChart := w.Land("feat!: rename replicas", renamed)
	revert := w.LandWith(world.Colleague, world.Maintainer, `Revert "feat!: rename replicas"`, fmt.Sprint("Reverts acme/controller#", inChart.Number()),
		world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0"), world.ConfigTemplate: world.ConfigMap("config")})
	w.Land("fix: a typo", world.Readme("Words"))
	pr := w.Release("v0.17.1").Proposal().WantVersion("1.2.1")
	w.WantNotIn(pr.File("charts/controller/CHANGELOG.md"), "rename", "old API")

	w.LandWith(world.Colleague, world.Maintainer, `Revert "Revert "feat!: rename replicas""`, fmt.Sprint("Reverts acme/controller#", revert.Number()), renamed)
	pr.WantVersion("2.0.0").WantBody("feat!: rename replicas")
}

func TestFeaturesCanShipAsPatchesWhileABreakStillStops(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic, "features: patch")
	w.Land("feat: a manual", world.Readme("Words"))
	w.Release("v0.18.0").Wait()
	w.WantPublished("controller", "1.2.0", "1.2.1")
	w.Land("feat: a better name", w.Renamed())
	w.Proposal().WantVersion("2.0.0").WantNeedsPerson("above auto-approve")
}

func TestCappedNotesKeepTheirWarning(t *testing.T) {
	setting := world.StableSetting()
	setting.Config = strings.Replace(setting.Config, "app: acme/controller", "app: {repo: acme/controller, notes: minor}", 1)
	w := world.New(t, setting)
	w.ReleaseBreaking("v0.17.1").Proposal().WantVersion("1.3.0").WantBody("Before you upgrade", "--legacy").Approve().WantSaid("is published").WantNotSaid("known to break")
}

func TestBackportThatABotMovesToCarriesNoLaterChangesEither(t *testing.T) {
	w := world.Stable(t, world.Automatic)
	w.Must(w.Repo.SetBranch(world.Maintainer, "release-0.17", w.Repo.Head("main")))
	w.Land("fix: pass --new-flag", world.Readme("New"))
	pr := w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Target: "release-0.17"}).Proposal()
	w.LandWith("renovate[bot]", "renovate[bot]", "Update the app", "", world.At("1.2.0", "0.17.1"))
	pr.WantNeedsPerson("not in v0.17.1")
}
