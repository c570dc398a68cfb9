package number

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func opened(w *world.World, title string, changes world.Files) world.Pull {
	w.Helper()
	pull := w.OpenPull(w.Repo, title, nil, changes)
	w.Quiet()
	w.Sim.Advance(time.Minute)
	return pull
}

func TestCheckReadsTheAppsNotesAndAPersonMayMergeOverIt(t *testing.T) {
	setting := world.StableSetting()
	setting.Config = strings.Replace(setting.Config, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, releases: {mirror: true}}", 1)
	setting.Consent = world.BaseConsent + "    releases: true\n"
	w := world.New(t, setting)
	proposal := w.ReleaseBreaking("v0.18.0").Proposal()
	pull := opened(w, "Release 1.3.0", world.At("1.3.0", "0.18.0"))
	pull.WantCheck("failure", "set it to 2.0.0", fmt.Sprint("the open proposal #", proposal.Number()), "--legacy")

	pull.Merge(githubsim.Squash).WantSaid("is published").WantSaid("its number does not show", "--legacy")
	w.WantPublished("controller", "1.2.0", "1.3.0")
	w.WantIn(w.Charts.Releases()[1].Body, "Breaking: ", "--legacy")
	w.WantNoProposal()
	w.WantStable()
}

func TestCheckRefusesAPinThatMovesAlone(t *testing.T) {
	w := world.Stable(t)
	w.ReleaseBreaking("v0.18.0")
	pin := world.Files{world.ValuesFile: world.ValuesYAML("v0.18.0")}
	opened(w, "Move the image", pin.With(world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")})).WantCheck("failure", "set it to 2.0.0", "--legacy")
	opened(w, "Move the image", pin.With(world.Files{world.ChartFile: world.ChartYAML("2.0.0", "0.17.0")})).WantCheck("failure", "holds v0.18.0, but appVersion is 0.17.0")
	opened(w, "Move the image", pin).WantCheck("success", "but appVersion is 0.17.0")
}

func TestHoldOnAMergedBreakOffersTheRightNumber(t *testing.T) {
	w := world.Stable(t)
	held := raced(w, "feat!: rename replicas", w.Renamed())
	held.WantSaid("is not published yet", "rename replicas", "**breaking**", "offers `2.0.0`", "/approve "+held.Info().MergeCommit)
	offer := w.Proposal().WantVersion("2.0.0")
	held.Comment(world.Maintainer, "/bump breaking")
	held.WantSaid("To release it as `2.0.0`")
	w.WantPublished("controller", "1.2.0")
	w.WantStable()

	held.Comment(world.Maintainer, "/approve "+held.Info().MergeCommit)
	held.WantSaid("is published").WantSaid("its number does not show", "value-removed")
	w.WantPublished("controller", "1.2.0", "1.2.1")
	if offer.Info().Open {
		t.Error("the offer stays open")
	}
	w.WantStable()
}

func TestBreakThatNobodyWasShownWaits(t *testing.T) {
	bumped := world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")}
	for name, land := range map[string]func(*world.World){
		"pushed":          func(w *world.World) { w.Push(w.Renamed().With(bumped)) },
		"merged by a bot": func(w *world.World) { w.LandWith(renovate, renovate, "Update", "", w.Renamed().With(bumped)) },
		"merged before the check": func(w *world.World) {
			w.Pause()
			w.Land("Tidy", w.Renamed().With(bumped))
			w.Settle()
		},
		"overtaken after the check": func(w *world.World) {
			pull := opened(w, "Release", bumped)
			pull.WantCheck("success")
			w.Pause()
			w.Land("Tidy", w.Renamed())
			pull.Merge(githubsim.Squash)
			w.Settle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.Stable(t, "auto-approve: major")
			land(w)
			pr := w.Proposal().WantVersion("2.0.0").WantNeedsPerson("merged as 1.2.1")
			w.WantPublished("controller", "1.2.0")
			pr.Approve()
			w.WantPublished("controller", "1.2.0", "2.0.0")
			w.WantStable()
		})
	}
}

func TestBreakThatIsTakenBackNeedsNoMajorStep(t *testing.T) {
	w := world.Stable(t, world.Immediately)
	w.Push(w.Renamed().With(world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")}))
	w.Land("Keep the old name", world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0"), world.ConfigTemplate: world.ConfigMap("config")})
	w.Proposal().WantVersion("1.2.2").Approve()
	w.WantPublished("controller", "1.2.0", "1.2.2")
}

func TestOverrideOnAPersonsPullRequestCoversWhatItSaw(t *testing.T) {
	w := world.Stable(t)
	pull := opened(w, "Tidy", w.Renamed().With(world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0")}))
	pull.Comment(world.Maintainer, "/bump patch")
	pull.WantCheck("success")
	pull.Push(world.Colleague, world.Files{world.ChartFile: world.ChartYAML("1.2.1", "0.17.0") + "kubeVersion: '>=1.30.0'\n"})
	failed := pull.WantCheck("failure", "set it to 2.0.0")
	pull.Comment(world.Maintainer, "/dismiss "+w.EvidenceID(failed.Summary, "kubeVersion")+" older clusters never worked")
	pull.WantCheck("success")

	_, err := pull.Pull.Merge(renovate, githubsim.Squash)
	w.Must(err)
	w.Quiet()
	w.WantPublished("controller", "1.2.0", "1.2.1")
}

func TestWildNumberGetsAWarning(t *testing.T) {
	w := world.Stable(t)
	opened(w, "docs: typo", world.Readme("Words").With(world.Files{world.ChartFile: world.ChartYAML("9.0.0", "0.17.0")})).WantCheck("success", "1.2.1 would do", "publishes 9.0.0 for good")
	modest := opened(w, "docs: typo", world.Readme("Words").With(world.Files{world.ChartFile: world.ChartYAML("1.3.0", "0.17.0")}))
	w.WantNotIn(modest.WantCheck("success").Summary, "for good")
}
