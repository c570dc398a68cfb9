package refusal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const staleBot = "stale[bot]"

func TestDeclinedChangeNeedsAPersonWhenItRidesAlong(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	change := w.Land("Half a change", world.Readme("Half"))
	first := w.Proposal()
	w.Must(first.Pull.Close(world.Maintainer))
	w.Quiet()
	first.WantSaid("This is declined now", "any changes to the chart", "reopen")

	pr := w.Release("v0.17.1").Proposal().WantBody(fmt.Sprintf("%d, which was declined in proposal %d", change.Number(), first.Number()))
	pr.WantNeedsPerson("was declined").Approve().WantMerged()
	w.Release("v0.17.2").Wait()
	w.WantPublished("controller", "1.2.0", "1.2.1", "1.2.2")
}

func TestDeclinedReleaseNeedsAPersonOnlyWhenItRidesAlong(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	w.Must(w.Release("v0.17.1").Proposal().Pull.Close(world.Maintainer))
	w.Sim.Advance(time.Minute)
	w.Land("docs: a typo", world.Readme("Words"))
	w.Wait()
	w.WantPublished("controller", "1.2.0", "1.2.1")
	w.Release("v0.17.2").Proposal().WantNeedsPerson("v0.17.1 of the app, which was declined")
}

func TestBotsBumpDoesNotPublishWhatWasDeclined(t *testing.T) {
	w := world.Stable(t, world.Immediately)
	w.Land("Half a change", world.Readme("Half"))
	w.Proposal().Close()
	bump := w.LandWith("renovate[bot]", "renovate[bot]", "Update", "", world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")})
	bump.WantSaid("a bot merged it", "was declined")
	w.WantPublished("controller", "1.2.0")
	bump.Approve()
	w.WantPublished("controller", "1.2.0", "1.2.1")
}

func TestDeclinedNumberIsNotUsedUpByItself(t *testing.T) {
	var sidecar *githubsim.Repo
	configuration := strings.Replace(world.ChartWith("scheme: lockstep", world.Immediately, world.Automatic), "image.tag]", "image.tag, {file: values.yaml, path: sidecar, follows: acme/sidecar}]", 1)
	w := world.New(t, world.Setting{
		Config: configuration,
		Files:  world.Files{world.ChartFile: world.ChartYAML("0.17.0", "0.17.0"), world.ValuesFile: world.ValuesYAML("v0.17.0") + "sidecar: v1.0.0\n"},
		Before: func(w *world.World) { sidecar = w.Stranger("acme/sidecar", world.Files{"main.go": "package main\n"}) },
	})
	w.Must(sidecar.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v2.0.0"}))
	first := w.Release("v0.17.1").Proposal()
	first.Close()
	first.WantSaid("the app up to v0.17.1", "acme/sidecar up to v2.0.0")

	w.Sim.Advance(time.Minute)
	w.Must(sidecar.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v1.0.1"}))
	w.Quiet()
	w.Proposal().WantNeedsPerson("takes the number of the app's 0.17.1")
}

func TestBotsClosingIsNoDecision(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").Proposal()
	for _, wantOpen := range []bool{true, false} {
		w.Sim.Advance(time.Minute)
		w.Must(pr.Pull.Close(staleBot))
		w.Quiet()
		if pr.WantNotSaid("declined now"); pr.Info().Open != wantOpen {
			t.Fatalf("open is %t; the App said %q", pr.Info().Open, pr.Said())
		}
	}
	pr.Approve().WantSaid("has closed this again").WantSaid("This is closed")
	w.WantNoProposal()
	w.WantStable()
	w.Later(25 * time.Hour)
	pr.WantSaid("Reopened")
	w.Wait()
	w.WantPublished("controller", "1.2.0", "1.2.1")
}

func TestHoldOutlastsItsProposal(t *testing.T) {
	w := world.Stable(t, world.Automatic)
	pr := w.Release("v0.17.1").Proposal()
	w.Pause()
	pr.Comment(world.Maintainer, "/hold")
	w.Must(pr.Pull.Close(staleBot))
	w.Must(w.Repo.DeleteBranch(staleBot, pr.Info().HeadRef))
	w.Settle()
	w.Proposal().WantNeedsPerson(fmt.Sprint("held or objected to proposal ", pr.Number()))
}

func TestOverrideCoversOnlyTheEvidenceThatItSaw(t *testing.T) {
	w := world.Stable(t)
	w.AppChange("refactor!: rename an internal Go package")
	pr := w.Release("v0.17.1").Proposal().WantVersion("2.0.0")
	pr.Comment(world.Maintainer, "/bump patch")
	w.AppChange("fix: a crash")
	w.Release("v0.17.2")
	pr.WantVersion("1.2.1")

	w.AppChange("feat!: drop the v1alpha1 API")
	w.Release("v0.17.3")
	pr.WantVersion("2.0.0").WantSaid("has lapsed")
	pr.Comment(world.Maintainer, "/bump minor")
	pr.WantVersion("1.3.0")
	w.Must(w.App.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.1", Body: world.BreakingNotes}))
	w.Quiet()
	pr.WantVersion("2.0.0")
	w.WantStable()
}

// In the first format, a marker holds only the level that an override was made over.
func TestOverrideFromTheFirstFormatCoversWhatItsDescriptionListed(t *testing.T) {
	w := world.Stable(t)
	w.AppChange("refactor!: rename an internal Go package")
	pr := w.Release("v0.17.1").Proposal()
	pr.Comment(world.Maintainer, "/bump patch")
	age := func() {
		body := pr.Info().Body
		marker := proposal.ReadMarker(body)
		marker.Text, marker.Items, marker.Covers = "", "", nil
		_, text, _ := strings.Cut(body, "\n")
		w.Must(pr.EditBody(world.Maintainer, marker.Above(text)))
	}
	age()
	w.Release("v0.17.2")
	pr.WantVersion("1.2.1")

	age()
	w.Must(w.App.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.1", Body: world.BreakingNotes}))
	w.Quiet()
	pr.WantVersion("2.0.0").WantSaid("has lapsed")
}

func TestBotsBumpDoesNotPublishWhatWasDeclinedBesideALibrary(t *testing.T) {
	const needs = "dependencies:\n  - {name: common, version: '>=1.0.0', repository: 'file://../common'}\n"
	setting := world.StableSetting(world.Immediately)
	setting.Config = strings.Replace(setting.Config, "charts:\n", "charts:\n  - charts/common\n", 1)
	setting.Consent = "accept:\n  - {repo: acme/controller, charts: ['*']}\n"
	setting.Files[world.ChartFile] += needs
	setting.Files["charts/common/Chart.yaml"] = "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n"
	w := world.New(t, setting)
	w.Land("fix: a helper", world.Files{"charts/common/README.md": "Words\n"})
	w.Release("v0.17.1").Proposal().Close()
	bump := world.At("1.2.1", "0.17.1")
	bump[world.ChartFile] += needs
	w.LandWith("renovate[bot]", "renovate[bot]", "Update", "", bump).WantSaid("a bot merged it", "was declined")
	w.WantPublished("controller", "1.2.0")
}

func TestRevertToAHeldVersionDoesNotPublishIt(t *testing.T) {
	w := world.Stable(t, world.Immediately)
	w.Land("Half a change", world.Readme("Half"))
	w.Proposal().Close()
	held := w.LandWith("renovate[bot]", "renovate[bot]", "Update", "", world.At("1.2.1", "0.17.0"))
	w.Land("Release", world.At("1.2.2", "0.17.0"))
	w.Land("Revert the release", world.At("1.2.1", "0.17.0"))
	w.WantPublished("controller", "1.2.0", "1.2.2")
	held.Approve()
	w.WantPublished("controller", "1.2.0", "1.2.1", "1.2.2")
}
