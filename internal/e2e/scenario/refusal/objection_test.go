package refusal

import (
	"net/http"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// withCI opens a proposal whose CI runs until the returned function is called.
func withCI(w *world.World, tag string) (pr world.Pull, pass func()) {
	pr = w.Release(tag).Proposal()
	w.Repo.SetCheck(pr.Info().HeadSHA, "ci", "in_progress", "")
	return pr, func() {
		w.Repo.SetCheck(pr.Info().HeadSHA, "ci", "completed", "success")
		w.Wait()
	}
}

func TestSecondMaintainersObjectionHolds(t *testing.T) {
	w := world.Stable(t)
	pr, pass := withCI(w, "v0.17.1")
	pr.Approve().Comment(world.Colleague, "No, this corrupts data\n/approve cancel")
	pass()
	pr.Approve().Comment(world.Maintainer, "/hold cancel")
	pr.WantOpen().WantSaid("Waiting for `colleague`, who objected")

	w.Release("v0.17.2")
	pr.Approve().WantOpen().Comment(world.Colleague, "/hold cancel")
	pr.WantMerged()
}

func TestApprovalThatIsTakenBackStopsEarlierOnes(t *testing.T) {
	w := world.Stable(t)
	pr, pass := withCI(w, "v0.17.1")
	pr.Approve().Comment(world.Colleague, "/approve")
	pr.Comment(world.Colleague, "/remove-approve")
	pass()
	pr.WantOpen().WantSaid("`colleague` took an approval back").Approve().WantMerged()
}

func TestHoldStopsAnAutomaticApproval(t *testing.T) {
	w := world.Stable(t, world.Automatic)
	pr := w.Release("v0.17.1").Proposal()
	w.Pause()
	pr.Comment(world.Colleague, "/hold until Monday")
	pr.Comment(world.Outsider, "/hold cancel")
	w.Settle()
	w.Wait()
	pr.WantOpen().WantSaid("Held by `colleague`").WantSaid("`outsider`: commands here count only")
	pr.Label(world.Colleague, "Do-Not-Merge/hold")
	pr.Comment(world.Maintainer, "/hold cancel")
	pr.WantOpen().WantSaid("it has the label `Do-Not-Merge/hold`")
	w.WantStable()
	w.Must(pr.Unlabel(world.Colleague, "Do-Not-Merge/hold"))
	w.Quiet()
	pr.WantMerged()
}

func TestHoldBesideAnApprovalCounts(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").Proposal()
	pr.WantReactions(pr.Comment(world.Maintainer, "/approve\n/hold"), "+1")
	pr.Approve().WantOpen().Comment(world.Maintainer, "/unhold")
	pr.WantMerged()
}

func TestHoldThatComesDuringTheMergeStopsThePublication(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").Proposal()
	w.Sim.Before(http.MethodPut, world.MergePath, func() {
		if _, err := pr.Pull.Comment(world.Colleague, "/hold"); err != nil {
			t.Error(err)
		}
	})
	pr.Approve().WantMerged().WantSaid("is merged, but not published", "Held by `colleague`")
	w.WantPublished("controller", "1.2.0")
	pr.Comment(world.Colleague, "/hold cancel")
	w.WantPublished("controller", "1.2.0", "1.2.1")
	pr.WantNotSaid("not published")
}

func TestFreezeStopsMergingAndPublishing(t *testing.T) {
	w := world.Stable(t)
	w.Push(world.Files{config.Path: world.BaseConfig + "freeze: until the audit ends\n"})
	pr := w.Release("v0.17.1").Proposal().Approve().WantOpen().WantSaid("releases are frozen", "until the audit ends")
	w.WantStatus("neutral", "until the audit ends")
	pr.Merge(githubsim.Squash)
	w.WantPublished("controller", "1.2.0")
	w.WantStable()

	w.Push(world.Files{config.Path: world.BaseConfig + "freeze: false\n"})
	w.WantPublished("controller", "1.2.0", "1.2.1")
}

func TestAdvisoryCheckHoldsNoMerge(t *testing.T) {
	setting := world.StableSetting()
	setting.Config += "approval: {advisory-checks: ['codecov/*'], blocking-labels: []}\n"
	w := world.New(t, setting)
	pr, pass := withCI(w, "v0.17.1")
	w.Repo.SetStatus(pr.Info().HeadSHA, "codecov/patch", "failure")
	pr.Label(world.Colleague, "do-not-merge/hold")
	pr.Approve().WantOpen().WantSaid("once these checks finish: `ci`.")
	pass()
	pr.WantMerged()
}

func TestApprovalLapsesWhenTheLevelRises(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr, pass := withCI(w, "v0.18.0")
	head := pr.Info().HeadSHA
	pr.Comment(world.Maintainer, "/approve "+head)
	w.Must(w.App.EditRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0", Body: world.BreakingNotes}))
	pass()
	w.RestartEmpty()
	pr.WantOpen().WantBody("(breaking)").WantSaid("has risen to **breaking**")
	if pr.Info().HeadSHA != head {
		t.Fatal("the head has moved, so this shows nothing")
	}
	w.WantStable()
	pr.Approve().WantMerged()
}

func TestMistypedChoiceWithholdsTheApprovalBesideIt(t *testing.T) {
	w := world.Stable(t)
	pr := w.Release("v0.17.1").Proposal()
	for _, body := range []string{"/bump mayor\n/approve", "/approve\n/version 2", "/approve\n/version 1.0.0", "/bmup major\n/approve"} {
		pr.Comment(world.Maintainer, body)
		said := pr.WantOpen().Said()
		w.WantIn(said[len(said)-1], "beside it does not count")
	}
	pr.Approve().WantMerged()
}
