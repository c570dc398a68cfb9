package awkward

import (
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

type workflows = []githubsim.Workflow

var lintThenInstall = githubsim.Workflow{Name: "CI", Stages: [][]string{{"lint"}, {"install (1.33)", "install (1.34)"}}}

// releasedManifest is what the first release's setup asked for: no check events, and no Actions.
func releasedManifest(w *world.World) {
	w.Sim.UseManifest(githubsim.Manifest{
		Events: []string{"repository", "push", "release", "pull_request", "pull_request_review", "issue_comment", "status", "page_build"},
		Permissions: map[string]string{
			"metadata": "read", "contents": "write", "pull_requests": "write", "issues": "write", "checks": "write", "statuses": "read", "pages": "read",
		},
	})
}

// underBothManifests plays a story for an App that can tell workflows apart and hears of their end, and for one that cannot.
func underBothManifests(t *testing.T, all workflows, story func(*world.World, world.Pull)) {
	t.Parallel()
	for name, before := range map[string]func(*world.World){"present": nil, "released": releasedManifest} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, world.Setting{Workflows: all, Before: before})
			story(w, w.Release("v0.18.0").Proposal())
		})
	}
}

func TestFailureThatALaterRunSupersedesHoldsNothing(t *testing.T) {
	titles := githubsim.Workflow{Name: "Titles", Stages: [][]string{{"title"}}, Also: []string{"labeled"}}
	titles.Fails = func(run githubsim.RunInfo, _ string) bool { return run.Number == 1 }
	underBothManifests(t, workflows{titles}, func(w *world.World, pr world.Pull) {
		pr.Runs()[0].Finish()
		pr.Approve().WantOpen().WantSaid("these checks have failed: `title`")
		pr.Label(world.Maintainer, "area/charts")
		pr.Runs()[1].Finish()
		w.Resync()
		pr.WantMerged().WantNotSaid("have failed")
	})
}

func TestCancelledMatrixThatKeepsItsUnexpandedNameHoldsNothing(t *testing.T) {
	ci := lintThenInstall
	ci.Also, ci.CancelInProgress = []string{"labeled"}, true
	underBothManifests(t, workflows{ci}, func(_ *world.World, pr world.Pull) {
		pr.Runs()[0].Step()
		pr.Label(world.Maintainer, "area/charts")
		pr.Runs()[1].Finish()
		pr.Approve().WantMerged()
	})
}

func TestPassDoesNotHideAnotherWorkflowsJobOfTheSameName(t *testing.T) {
	unit := githubsim.Workflow{Name: "Unit", Stages: [][]string{{"test"}}, Fails: func(run githubsim.RunInfo, _ string) bool { return run.Attempt == 1 }}
	underBothManifests(t, workflows{unit, {Name: "Docs", Stages: [][]string{{"test"}}}}, func(w *world.World, pr world.Pull) {
		pr.Runs()[0].Finish()
		pr.Runs()[1].Finish()
		pr.Approve().WantOpen().WantSaid("these checks have failed: `test`")
		pr.Runs()[0].Rerun()
		pr.Runs()[0].Finish()
		w.Resync()
		pr.WantMerged()
	})
}

func TestNoMergeBetweenTwoJobs(t *testing.T) {
	underBothManifests(t, workflows{lintThenInstall}, func(w *world.World, pr world.Pull) {
		run := pr.Runs()[0]
		for pr.Approve(); run.Info().Status != "completed"; run.Step() {
			w.Look()
			pr.WantOpen().WantSaid("It is merged once")
		}
		w.Resync()
		pr.WantMerged()
	})
}

func TestWorkflowThatHasNotStartedHoldsTheMerge(t *testing.T) {
	guarded := lintThenInstall
	guarded.NeedsApproval = true
	w := world.New(t, world.Setting{Workflows: workflows{guarded, {Name: "Docs", Stages: [][]string{{"docs"}}}}})
	pr := w.Release("v0.18.0").Proposal()
	ci, docs := pr.Runs()[0], pr.Runs()[1]
	docs.Finish()
	pr.Approve().WantOpen().WantSaid("`CI` waits for someone to approve its run")
	ci.Approve()
	ci.Finish()
	docs.Rerun()
	docs.FailToStart()
	w.Quiet()
	pr.WantOpen().WantSaid("these checks have failed: `Docs`")
	docs.Rerun()
	docs.Finish()
	w.Quiet()
	pr.WantMerged()
}

func TestQuickApprovalWaitsForTheChecksToStart(t *testing.T) {
	w := world.New(t, world.Setting{Workflows: workflows{}})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Advance(5 * time.Second)
	_, err := pr.Pull.Comment(world.Maintainer, "/approve")
	w.Must(err)
	w.Quiet()
	pr.WantOpen()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "queued", "")
	w.Wait()
	pr.WantOpen().WantSaid("once these checks finish: `e2e`")
}

func TestEndOfAnotherAppsCheckIsNoEcho(t *testing.T) {
	w := world.New(t, world.Setting{Workflows: workflows{}})
	pr := w.Release("v0.18.0").Proposal()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "in_progress", "")
	pr.Approve().WantOpen()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.Quiet()
	pr.WantMerged()
}

func TestChecksOfOtherBranchesCauseNoLook(t *testing.T) {
	w := world.New(t, world.Setting{Workflows: workflows{lintThenInstall}})
	pr := w.OpenPull(w.Repo, "Change the app", nil, world.Files{"main.go": "package app\n"})
	w.Quiet()
	before := len(w.Sim.Requests())
	pr.Runs()[0].Finish()
	w.Quiet()
	if calls := w.Calls(before); len(calls) > 0 {
		t.Errorf("the checks of a person's pull request cost %v", calls)
	}
}

func TestFailureThatHasExpiredStillHolds(t *testing.T) {
	w := world.New(t, world.Setting{Workflows: workflows{}})
	pr := w.Release("v0.18.0").Proposal()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "failure")
	pr.Approve().WantOpen()
	pr.Comment(world.Maintainer, "/hold")
	w.Later(githubsim.Retention)
	w.Repo.SetStatus(pr.Info().HeadSHA, "cla", "success")
	pr.Comment(world.Maintainer, "/hold cancel")
	pr.WantOpen().WantSaid("GitHub no longer lists `e2e`", "`/retry`")
	w.WantStable()
	pr.Comment(world.Maintainer, "/retry")
	pr.WantMerged()
}

func TestAnnouncementOutlastsItsCheckRun(t *testing.T) {
	w := world.New(t, world.Setting{})
	commit := w.Push(world.At("0.10.3", "0.17.0"))
	w.WantIn(w.Check(commit, "chartwright/release").Summary, "is published")
	w.Later(githubsim.Retention)
	w.RestartEmpty()
	if again := w.Check(commit, "chartwright/release"); again.Name != "" {
		t.Errorf("it was announced again: %s", again.Summary)
	}
}

func TestRerunButtonGivesANewResult(t *testing.T) {
	w := world.New(t, world.Setting{})
	pushed := w.Push(world.At("0.10.3", "0.17.0"))
	pr := w.OpenPull(w.Repo, "Rename", nil, w.Renamed().With(world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")}))
	pr.WantCheck("failure")
	for _, commit := range []string{pr.Info().HeadSHA, pushed} {
		before := w.Check(commit, "chartwright/")
		count := len(w.Repo.CheckRuns(commit))
		w.Must(w.Repo.Rerun(world.Maintainer, commit, before.Name))
		w.Quiet()
		after := w.Check(commit, "chartwright/")
		if len(w.Repo.CheckRuns(commit)) != count+1 || after.Summary != before.Summary || len(after.Annotations) != len(before.Annotations) {
			t.Errorf("%s has the runs %v", before.Name, w.Repo.CheckRuns(commit))
		}
	}
	w.WantStable()
}
