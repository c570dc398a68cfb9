package controls

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestFixBelowACandidateIsPointedOut(t *testing.T) {
	w := world.Stable(t, "channel: rc")
	stable := w.Repo.Head("main")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.18.0-rc.1", Prerelease: true}).Proposal().Approve().WantMerged()
	w.Release("v0.17.1").WantNoProposal()
	const line = "lines: [{branch: release-1.2, versions: 1.2.x, app: 0.17.x}]"
	w.WantStatus("neutral", "v0.17.1", strings.NewReplacer("[", `\[`, "]", `\]`).Replace(line))

	w.Must(w.Repo.SetBranch(world.Maintainer, "release-1.2", stable))
	w.Push(world.Files{config.Path: world.ChartWith("channel: rc", line)})
	w.Proposal().WantChart("1.2.1", "0.17.1")
	w.WantStatus("")
}

func TestNewsOfAPublishedVersionReachesItsProposal(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.18.0").Proposal().Approve().WantMerged()
	w.Must(w.App.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0", Body: world.BreakingNotes}))
	w.Quiet()
	pr.WantSaid("is now known to break", "--legacy", "/yank REASON")
	w.Must(w.App.DeleteRelease(world.Maintainer, "v0.18.0"))
	w.Quiet()
	pr.WantSaid("whose release has been withdrawn")
	w.Release("v0.17.1").WantStatus("neutral", "v0.17.1", "which has no release")
	w.WantStable()
}

func TestNoteIsKeptAndAnIdleLabelIsAnswered(t *testing.T) {
	w := world.Stable(t)
	w.Repo.Grant(world.Contributor, "triage")
	pr := w.ReleaseBreaking("v0.18.0").Proposal()
	w.Must(pr.EditBody(world.Maintainer, strings.ReplaceAll(pr.Info().Body+"\n\nApply the CRDs first.", "\n", "\r\n")))
	pr.Label(world.Contributor, "semver:patch")
	pr.WantVersion("2.0.0").WantSaid("`contributor`: the label `semver:patch` does nothing")
	w.Release("v0.18.1")
	pr.WantBody("**0.18.1**", "## Added by maintainers", "Apply the CRDs first.")
	if n := strings.Count(pr.Info().Body, "Apply the CRDs first."); n != 1 {
		t.Errorf("the note stands %d times in the description, want once", n)
	}
	w.WantStable()
}

func TestPlaceholderIsNotPublished(t *testing.T) {
	w := world.New(t, world.Setting{Config: "# not yet\n", Files: world.Files{world.ChartFile: world.ChartYAML("v0.0.0", "0.17.0")}})
	w.Land("Adopt Chartwright", world.Files{config.Path: world.BaseConfig}).WantSaid("only stands in for a version")
	w.WantPublished("controller")
	w.Release("v0.18.0").Proposal().Approve()
	w.WantPublished("controller", "v0.1.0")
}

func TestRegeneratedFileGivesWayToTheBases(t *testing.T) {
	const workflow, readme = "github-actions[bot]", "charts/controller/README.md"
	setting := world.StableSetting()
	setting.Files[readme] = "Version 1.2.0\n"
	w := world.New(t, setting)
	pr := w.Release("v0.17.1").Proposal()
	pr.Push(workflow, world.Readme("Version 1.2.1"))
	w.Land("Document a value", world.Readme("Version 1.2.0, with a value"))
	w.Release("v0.17.2")
	w.WantIn(pr.WantChart("1.2.1", "0.17.2").WantSaid("for the bot to generate it again", "`pins`").File(readme), "with a value")
	w.WantStatus("")

	pr.Push(world.Colleague, world.Readme("By hand"))
	w.Land("Document another", world.Readme("Version 1.2.0, with two values"))
	pr.WantSaid("resolve the conflict")
}
