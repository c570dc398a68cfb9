package number

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const renovate = "renovate[bot]"

func TestBotThatMovesTheAppHidesNoBreak(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	pr := w.ReleaseBreaking("v1.0.0").Proposal().WantVersion("2.0.0")
	w.LandWith(renovate, renovate, "Update the controller", "", world.At("1.2.0", "1.0.0"))
	pr.WantNeedsPerson("above auto-approve").WantChart("2.0.0", "1.0.0").WantBody("| App | 0.17.0 | **1.0.0**", "--legacy")
	w.WantStable()
}

func TestAppThatWasMovedByHandIsReleasedAndCountedOnce(t *testing.T) {
	w := world.Stable(t)
	pr := w.ReleaseBreaking("v0.18.0").Proposal()
	moved := w.OpenPull(w.Repo, "Update the controller", nil, world.At("1.2.0", "0.18.0"))
	w.Quiet()
	moved.WantCheck("success", "2.0.0 or higher")
	moved.Merge(githubsim.Squash)
	pr.WantOpen().WantChart("2.0.0", "0.18.0")
	w.Release("v0.18.1")
	pr.WantChart("2.0.0", "0.18.1").WantBody("| App | 0.17.0 |", "--legacy").Approve().WantMerged()
	w.Release("v0.18.2").Proposal().WantChart("2.0.1", "0.18.2")
}

// raced approves 1.2.1, and has a pull request land during its merge.
func raced(w *world.World, title string, changes world.Files) world.Pull {
	pr := w.Release("v0.17.1").Proposal()
	ahead := w.OpenPull(w.Repo, title, nil, changes)
	w.Sim.Before(http.MethodPut, world.MergePath, func() {
		if _, err := ahead.Pull.Merge(world.Maintainer, githubsim.Squash); err != nil {
			w.Error(err)
		}
	})
	return pr.Approve().WantMerged()
}

func TestHeldVersionIsNoBaseline(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	held := raced(w, "feat!: rename replicas", w.Renamed())
	pr := w.Release("v0.17.2").Proposal().WantVersion("2.0.0").WantBody("| 1.2.0 | **2.0.0**", "rename replicas", "value-removed")
	pr.WantNeedsPerson("above auto-approve")
	w.WantPublished("controller", "1.2.0")

	pr.Approve().WantMerged()
	held.Approve().WantSaid("never published", "2.0.0")
	w.RestartEmpty()
	w.WantPublished("controller", "1.2.0", "2.0.0")
	w.WantStable()
}

func TestHeldChangeThatBreaksNothingNeedsAPersonToo(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	raced(w, "fix: a typo", world.Readme("Words"))
	w.Release("v0.17.2").Proposal().WantVersion("1.2.2").WantNeedsPerson("merged as 1.2.1")
	w.WantPublished("controller", "1.2.0")
}

const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n" +
	"  names: {kind: Thing, plural: things}\n  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]\n"

func TestRevertIsCountedAgainstWhatWasPublished(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	w.Land("Add a CRD", world.Files{world.ExtraFile: crd})
	w.Release("v0.18.0").Proposal().WantVersion("1.3.0").Approve().WantMerged()
	w.Land("Go back", world.At("1.2.0", "0.17.0").With(world.Files{world.ExtraFile: ""}))
	w.WantNoProposal()

	w.Land("docs: a typo", world.Readme("Words"))
	w.Proposal().WantBody("| 1.3.0 | **2.0.0**", "crd-removed", "app goes back from 0.18.0 to 0.17.0").WantNeedsPerson("above auto-approve")
	w.WantPublished("controller", "1.2.0", "1.3.0")
}

func TestDowngradeOfTheAppNeedsAPerson(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	w.Release("v1.0.0").Proposal().Approve().WantMerged()
	w.Land("Revert the release", world.At("1.2.0", "0.17.0"))
	pr := w.Release("v0.17.1").Proposal().WantChart("3.0.0", "0.17.1").WantBody("| App | 1.0.0 | **0.17.1**", "goes back from 1.0.0 to 0.17.1")
	pr.WantNeedsPerson("above auto-approve")
}

func TestGraduationKeepsTheCandidatesBreaks(t *testing.T) {
	w := world.Stable(t, "channel: rc", world.Automatic, "changelog: true", "artifacthub: true")
	w.Land("Rename replicas", w.Renamed())
	w.ReleaseBreaking("v0.18.0-rc.1").Proposal().WantVersion("2.0.0-rc.1").Approve().WantMerged()
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.18.0-rc.2", Prerelease: true}).Proposal().WantBody("| 2.0.0-rc.1 | **2.0.0-rc.2** (patch)")
	w.Wait()
	w.WantNoProposal()

	pr := w.Release("v0.18.0").Proposal().WantBody("| 1.2.0 | **2.0.0** (breaking)").WantNeedsPerson("above auto-approve")
	section, _, _ := strings.Cut(pr.File("charts/controller/CHANGELOG.md"), "## 2.0.0-rc.2")
	w.WantIn(section, "--legacy", "move it to `count`", "Rename replicas")
	w.WantIn(pr.File(world.ChartFile), "Breaking: in the app, The flag --legacy is gone.", "name: v0.18.0-rc.1")
	w.WantNotIn(section, "Release chart")
}

func TestYankedBreakComesBackAsABreak(t *testing.T) {
	w := world.Stable(t, world.Immediately, world.Automatic)
	w.Land("Rename replicas", w.Renamed())
	mistake := w.Proposal()
	mistake.Comment(world.Maintainer, "/bump patch")
	mistake.WantVersion("1.2.1").Approve().WantMerged().Comment(world.Maintainer, "/yank it breaks")
	w.WantPublished("controller", "1.2.0")
	w.WantNoProposal()

	w.Release("v0.17.1").Proposal().WantBody("| 1.2.0 | **2.0.0**", "value-removed").WantNeedsPerson("above auto-approve")
}

func TestStepAfterAYankedMajorIsNoLargerThanNeeded(t *testing.T) {
	w := world.Stable(t, world.Automatic)
	w.ReleaseBreaking("v0.18.0").Proposal().Approve().WantMerged().Comment(world.Maintainer, "/yank it crashes")
	w.Release("v0.18.1").Proposal().WantChart("2.0.1", "0.18.1").WantBody("| 1.2.0 | **2.0.1** (breaking)", "--legacy")
}

// stamp publishes the chart as a pipeline would that stamps its versions, with some files changed.
func stamp(w *world.World, version, app string, changes world.Files) {
	u, helm := world.NewTerminal(w.T), testenv.Program(w.T, "helm")
	u.Run(fmt.Sprintf("git clone -q '%s' clone; mkdir out", w.Repo.GitDir()))
	for name, text := range changes {
		u.Write("clone/"+name, text)
	}
	u.Run(fmt.Sprintf("'%[1]s' package clone/charts/controller -d out --version %s --app-version %s; '%[1]s' repo index out", helm, version, app))
	archive := "controller-" + version + ".tgz"
	_, err := w.Charts.CommitOrphan(world.Maintainer, "gh-pages", "Publish", githubsim.Text(world.Files{"index.yaml": u.Run("cat out/index.yaml"), archive: u.Run("cat out/" + archive)}))
	w.Must(err)
}

func TestNextVersionIsAboveThoseThatAPipelineStamped(t *testing.T) {
	setting := world.StableSetting()
	setting.Before = func(w *world.World) { stamp(w, "1.5.0", "0.17.0", nil) }
	w := world.New(t, setting)
	w.WantIn(w.Check(w.Repo.Head("main"), "chartwright/release").Summary, "has 1.5.0 already")
	w.Release("v0.17.1").Proposal().WantChart("1.5.1", "0.17.1").WantBody("| 1.5.0 | **1.5.1**", "not from the branch's 1.2.0").Approve()
	w.WantPublished("controller", "1.5.0", "1.5.1")
	w.WantStable()
}

func TestBaselineIsTheArchiveWhereItDiffersFromItsCommit(t *testing.T) {
	setting := world.StableSetting()
	setting.Before = func(w *world.World) { stamp(w, "1.2.0", "0.17.0", world.Files{world.ExtraFile: crd}) }
	setting.Config = "# not yet\n"
	w := world.New(t, setting)
	w.Land("Adopt Chartwright", world.Files{config.Path: world.BaseConfig})
	w.Release("v0.17.1").Proposal().WantVersion("2.0.0").WantBody("crd-removed")
	w.WantStable()
}

func TestChartThatComesBackKeepsItsPendingChanges(t *testing.T) {
	original := world.ChartYAML("1.2.0", "0.17.0")
	for name, away := range map[string]string{"renamed": strings.Replace(original, "name: controller", "name: other", 1), "removed": ""} {
		t.Run(name, func(t *testing.T) {
			w := world.Stable(t)
			w.Land("feat!: seconds, not minutes", world.Readme("Seconds"))
			w.Release("v0.17.1").Proposal().WantVersion("2.0.0")
			w.Land("Take it away", world.Files{world.ChartFile: away})
			w.Land("Bring it back", world.Files{world.ChartFile: original})
			w.Proposal().WantVersion("2.0.0").WantBody("seconds, not minutes")
			w.WantNotIn(w.Status().Summary, "other content")
		})
	}
}

func TestRevertedProposalIsDeclinedInSilence(t *testing.T) {
	setting := world.StableSetting(world.Immediately, "changelog: true")
	setting.Config += "  - pages: {repo: acme/helm-charts, dir: mirror}\n"
	setting.Consent = world.BaseConsent + "    into: [gh-pages, \"gh-pages:mirror\"]\n"
	w := world.New(t, setting)
	w.Land("fix: a typo", world.Readme("Words"))
	w.Proposal().Approve().WantMerged()
	revert := w.Land("Revert the release", world.Files{world.ChartFile: world.ChartYAML("1.2.0", "0.17.0"), "charts/controller/CHANGELOG.md": ""})
	if said := revert.Said(); len(said) > 0 {
		t.Errorf("the App said %q", said)
	}
	w.WantStatus("")
	w.WantNoProposal()
	w.Land("fix: another", world.Readme("More words"))
	w.Proposal().WantBody("| 1.2.1 | **1.2.2**")
}

func TestLevelIsRightForEachDestination(t *testing.T) {
	setting := world.StableSetting(world.Immediately)
	setting.Config += "  - pages: {repo: acme/helm-charts, branch: guarded, pull-request: true, url: 'https://charts.example.com'}\n"
	setting.Consent = world.BaseConsent + "    into: [gh-pages, guarded]\n"
	setting.Before = func(w *world.World) {
		_, err := w.Charts.CommitOrphan(world.Maintainer, "guarded", "Start", githubsim.Text(world.Files{".nojekyll": "\n"}))
		w.Must(err)
	}
	w := world.New(t, setting)
	w.Pull(w.Charts.Pulls()[0]).Merge(githubsim.Squash)
	// Users of one destination get the new value, while the other's pull request waits.
	added := world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "extra: 1\n", world.ExtraFile: strings.Replace(world.ConfigMap("extra"), ".Values.replicas", ".Values.extra", 1)}
	w.Land("Add a value", added)
	w.Proposal().WantVersion("1.3.0").Approve().WantMerged()
	w.Land("docs: a typo", world.Readme("Words"))
	pr := w.Proposal().WantBody("| 1.2.0 | **1.3.1** (minor)")

	w.Land("Take it out again", world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0"), world.ExtraFile: ""})
	pr.WantVersion("2.0.0").WantBody("value-removed")
}

func TestReusedNumberWithOtherContentIsNoRevert(t *testing.T) {
	w := world.Stable(t)
	w.Land("Release", world.At("1.2.1", "0.17.0"))
	w.Land("Go back", world.At("1.2.0", "0.17.0").With(world.Files{world.ConfigTemplate: world.ConfigMap("config") + "# one\n"}))
	w.Land("Go on", world.At("1.2.1", "0.17.0").With(world.Files{world.ConfigTemplate: world.ConfigMap("config") + "# two\n"})).
		WantSaid("already published with other content", "templates/config.yaml")
}

func TestRevertMayKeepWhatCameAfterIt(t *testing.T) {
	w := world.Stable(t)
	w.Land("Release", world.At("1.2.1", "0.18.0"))
	noted := func(tag string) world.Files {
		return world.Files{world.ValuesFile: "# A note.\n" + world.ValuesYAML(tag)}
	}
	w.Land("Add a note", noted("v0.18.0"))
	w.Land("Revert the release", world.At("1.2.0", "0.17.0").With(noted("v0.17.0"))).WantNotSaid("other content")
	w.WantStatus("")
}
