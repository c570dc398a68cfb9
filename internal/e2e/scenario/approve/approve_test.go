package approve

import (
	"net/http"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestOutsiderCannotApprove(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()

	pr.Comment(world.Outsider, "/approve")
	again := pr.Comment(world.Outsider, "/approve "+pr.Info().HeadSHA)
	pr.Comment(world.Contributor, "/approve")
	pr.Comment("other-app[bot]", "/approve")
	pr.Review(world.Outsider, "APPROVED")

	pr.WantOpen().WantSaid("`outsider`: commands here count only from people with the write role").WantReactions(again, "confused")

	// The head's history is read only once someone who may approve has spoken.
	pr.Comment(world.Maintainer, "/hold")
	pr.Comment(world.Maintainer, "/unhold")
	pr.Comment(world.Outsider, "/approve")
	pr.WantOpen()
	w.WantPublished("controller", "0.10.2")
	w.WantStable()
}

func TestLatePushVoidsApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()

	w.Pause()
	pr.Comment(world.Maintainer, "/approve")
	pr.Push(world.Colleague, world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Settle()

	pr.WantOpen().WantSaid("changed after this approval")
	w.WantPublished("controller", "0.10.2")
	pr.Approve().WantMerged()
}

func TestPushDuringTheMergeRequestVoidsApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Before(http.MethodPut, world.MergePath, func() {
		w.Sim.Advance(2 * time.Second)
		w.Commit(w.Repo, world.Colleague, pr.Info().HeadRef, world.Files{world.ExtraFile: world.ConfigMap("extra")})
	})

	pr.Approve().WantOpen().WantSaid("earlier approvals no longer count")
	w.WantPublished("controller", "0.10.2")
}

func TestApprovalRightAfterAnUpdateMustNameTheCommit(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	old := pr.Info().HeadSHA

	w.Pause()
	head := pr.Push(world.Colleague, world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Sim.Advance(5 * time.Second)
	_, err := pr.Pull.Comment(world.Maintainer, "/approve")
	w.Must(err)
	w.Settle()
	pr.WantOpen().WantSaid("less than 30 seconds before it", "/approve "+head)

	pr.Comment(world.Maintainer, "/approve "+old)
	pr.WantOpen().WantSaid("not the commit to approve")
	pr.Comment(world.Maintainer, "/approve "+head[:8])
	pr.WantMerged()
}

func TestForcePushDoesNotInheritAReview(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Must(w.Repo.SetBranch(world.Colleague, "prepared", pr.Info().HeadSHA))
	prepared := w.Commit(w.Repo, world.Colleague, "prepared", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	pr.Push(world.Colleague, world.Files{"notes.txt": "seen\n"})

	w.Pause()
	pr.Review(world.Maintainer, "APPROVED")
	w.Sim.Advance(time.Minute)
	w.Must(w.Repo.SetBranch(world.Colleague, pr.Info().HeadRef, prepared)) // an older commit, which the review now names
	w.Settle()
	pr.WantOpen().WantSaid("earlier approvals no longer count")
}

func TestWithoutAnActivityLogOnlyAFullSHAApproves(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Inject(githubsim.Fault{Method: http.MethodGet, Path: `/activity$`, Status: http.StatusNotFound, Times: -1})

	pr.Approve().WantOpen().WantSaid("Waiting for GitHub's activity log")
	pr.Comment(world.Maintainer, "/approve "+pr.Info().HeadSHA)
	w.Wait()
	pr.WantMerged()
}

func TestQuotedAndEditedCommentsDoNotApprove(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	pr.Comment(world.Maintainer, "> /approve\n\n```\n/approve\n```\nShall I /approve it?")
	id := pr.Comment(world.Maintainer, "Looks odd.")
	if len(pr.WantOpen().Said()) > 0 {
		t.Errorf("the App answered a comment with no command: %v", pr.Said())
	}

	w.Sim.Advance(time.Minute)
	w.Must(pr.EditComment(world.Colleague, id, "/approve"))
	w.Quiet()
	pr.WantOpen().WantSaid("An edited comment does not count")
}

func TestApprovalWaitsForChecksAndCanBeTakenBack(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	head := pr.Info().HeadSHA
	w.Repo.SetCheck(head, "e2e", "in_progress", "")
	w.Repo.SetStatus(head, "ci/lint", "pending")

	pr.Approve().WantOpen().WantSaid("once these checks finish", "`ci/lint`, `e2e`")
	w.Repo.SetCheck(head, "e2e", "completed", "success")
	w.Repo.SetStatus(head, "ci/lint", "failure")
	w.Quiet()
	pr.WantOpen().WantSaid("these checks have failed: `ci/lint`")

	cancel := pr.Comment(world.Maintainer, "/approve cancel")
	w.Repo.SetStatus(head, "ci/lint", "success")
	w.Quiet()
	pr.WantOpen().WantNotSaid("Approved").WantReactions(cancel, "+1")

	pr.Review(world.Colleague, "APPROVED")
	pr.WantMerged()
}

func TestPermissionCountsAtTheMerge(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "queued", "")
	pr.Comment(world.Colleague, "/approve")

	w.Repo.Grant(world.Colleague, "read")
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.Quiet()
	pr.WantOpen()
}

func TestNamedApproversAndHowMany(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: world.BaseConfig + "approval:\n  users: [Contributor]\n  teams: [acme/charts]\n  count: 2\n  require-prefix: true\n",
		Before: func(w *world.World) {
			w.Sim.AddTeamMember("acme", "charts", world.Colleague, false)
			w.Sim.AddTeamMember("acme", "charts", world.Outsider, true)
		},
	})
	pr := w.Release("v0.18.0").Proposal().WantBody("`/chartwright approve`")
	pr.Comment(world.Maintainer, "/chartwright approve") // an admin, but not named
	pr.Comment(world.Outsider, "/chartwright approve")   // only invited
	pr.Comment(world.Colleague, "/approve")              // another bot's command
	pr.Comment(world.Contributor, "/chartwright approve")
	pr.Comment(world.Contributor, "/chartwright approve")
	pr.WantOpen().WantSaid("1 of the 2 approvals")

	pr.Comment(world.Colleague, "/chartwright approve")
	pr.WantMerged()
}

func TestHigherPermissionLevel(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.BaseConfig + "approval: {permission: maintain}\n"})
	pr := w.Release("v0.18.0").Proposal()
	pr.Comment(world.Colleague, "/approve")
	pr.WantOpen()

	w.Repo.Grant(world.Colleague, "maintain")
	w.Later(4 * time.Hour) // no delivery and no pulse shows a new role
	pr.WantMerged()
}

func TestRequestedChangesHoldTheMerge(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	pr.Review(world.Colleague, "CHANGES_REQUESTED")
	pr.Approve().WantOpen().WantSaid("`colleague`, who asked for changes")

	w.Must(pr.DismissReviews(world.Maintainer, world.Colleague))
	w.Quiet()
	pr.WantMerged()
}

func TestBranchProtectionIsRelayed(t *testing.T) {
	w := world.New(t, world.Setting{Before: func(w *world.World) {
		w.Repo.Protect("main", githubsim.Protection{Ruleset: true, RequiredReviews: 1, MergeMethods: []githubsim.MergeMethod{githubsim.MergeCommit}})
	}})
	pr := w.Release("v0.18.0").Proposal()
	pr.Approve().WantOpen().WantSaid("GitHub refused the merge", "submit an approving review")

	pr.Review(world.Maintainer, "APPROVED")
	pr.WantMerged().WantNotSaid("refused")
	w.WantPublished("controller", "0.10.2", "0.11.0")
}

func TestHiddenLinearHistoryFallsBackToAnotherMethod(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: world.BaseConfig + "merge: merge\n",
		Before: func(w *world.World) { w.Repo.Protect("main", githubsim.Protection{LinearHistory: true}) },
	})
	w.Release("v0.18.0").Proposal().Approve().WantMerged()
}

func TestOwnUpdateFromTheBaseKeepsApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.AppChange("Refactor")
	w.Repo.Protect("main", githubsim.Protection{RequiredChecks: []string{"e2e"}, Strict: true})
	approved := pr.Info().HeadSHA
	w.Repo.SetCheck(approved, "e2e", "completed", "success")

	if pr.Approve().WantOpen().Info().HeadSHA == approved {
		t.Fatal("the proposal was not brought up to date")
	}
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.Wait()
	pr.WantMerged()
}

func TestChartChangeOnTheBaseVoidsApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Pause()
	pr.Approve()
	w.Sim.Advance(time.Minute)
	w.Land("Add a resource", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Settle()

	pr.WantOpen()
	w.WantIn(pr.File(world.ExtraFile), "name: extra")
}

func TestChartThatChangedDuringTheMergeWaitsForApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Before(http.MethodPut, world.MergePath, func() {
		w.Commit(w.Repo, world.Colleague, "main", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	})

	pr.Approve().WantMerged().WantSaid("not the one that was approved")
	w.RestartEmpty()
	pr.Comment(world.Outsider, "/approve")
	w.WantPublished("controller", "0.10.2")

	w.Resync()
	w.Sim.SetDeliveries(githubsim.Drop)
	pr.Approve()
	w.Resync()
	pr.WantSaid("is published").WantNotSaid("not the one that was approved")
	w.WantPublished("controller", "0.10.2", "0.11.0")
}

func TestRetargetedOrDraftProposalIsNotMerged(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Commit(w.Repo, world.Maintainer, "production", world.Files{"deploy.txt": "x\n"})
	w.Must(pr.Retarget(world.Colleague, "production"))
	pr.Approve().WantOpen().WantSaid("on hold", "changed to production")

	// Against that base, the approver was shown another diff.
	w.Must(pr.Retarget(world.Colleague, "main"))
	w.Quiet()
	pr.WantOpen().WantNotSaid("on hold").WantSaid("changed after this approval")

	w.Must(pr.SetDraft(world.Colleague, true))
	pr.Approve().WantOpen().WantSaid("it is a draft")
}

func TestProposalMergedWithTheButtonIsPublished(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Release("v0.18.0").Proposal().Merge(githubsim.MergeCommit).WantSaid("is published")
	w.WantPublished("controller", "0.10.2", "0.11.0")
	w.Release("v0.18.1").Proposal().WantChart("0.11.1", "0.18.1") // on the branch that was left behind
}

func TestRewindingTheBaseVoidsApproval(t *testing.T) {
	w := world.New(t, world.Setting{})
	before := w.Repo.Head("main")
	w.Push(world.Files{world.ConfigTemplate: "# Regretted.\n" + world.ConfigMap("config")})
	pr := w.Release("v0.18.0").Proposal()
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "queued", "")
	pr.Approve()

	w.Sim.Advance(time.Minute)
	w.Must(w.Repo.SetBranch(world.Maintainer, "main", before))
	w.Repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.Quiet()
	pr.WantOpen().WantSaid("earlier approvals no longer count")
}

func TestCancelDuringTheLookStopsTheMerge(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Before(http.MethodGet, `/rules/branches/main$`, func() {
		_, err := pr.Pull.Comment(world.Maintainer, "/approve cancel")
		w.Must(err)
	})
	pr.Approve().WantOpen()
}
