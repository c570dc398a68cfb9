package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const mergePath = `/pulls/\d+/merge$`

func TestOutsiderCannotApprove(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()

	pr.comment(outsider, "/approve")
	again := pr.comment(outsider, "/approve "+pr.Info().HeadSHA)
	pr.comment(contributor, "/approve")
	pr.comment("other-app[bot]", "/approve")
	pr.review(outsider, "APPROVED")

	pr.wantOpen().wantSaid("`outsider`: commands here count only from people with the write role").wantReactions(again, "confused")
	w.wantPublished("controller", "0.10.2")
	w.wantStable()
}

func TestLatePushVoidsApproval(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()

	w.pause()
	pr.comment(maintainer, "/approve")
	pr.push(colleague, files{extraFile: configMap("extra")})
	w.settle()

	pr.wantOpen().wantSaid("changed after this approval")
	w.wantPublished("controller", "0.10.2")
	pr.approve().wantMerged()
}

func TestPushDuringTheMergeRequestVoidsApproval(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.sim.Before(http.MethodPut, mergePath, func() {
		w.sim.Advance(2 * time.Second)
		w.commit(w.repo, colleague, pr.Info().HeadRef, files{extraFile: configMap("extra")})
	})

	pr.approve().wantOpen().wantSaid("earlier approvals no longer count")
	w.wantPublished("controller", "0.10.2")
}

func TestApprovalRightAfterAnUpdateMustNameTheCommit(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	old := pr.Info().HeadSHA

	w.pause()
	head := pr.push(colleague, files{extraFile: configMap("extra")})
	w.sim.Advance(5 * time.Second)
	_, err := pr.Comment(maintainer, "/approve")
	w.must(err)
	w.settle()
	pr.wantOpen().wantSaid("less than 30 seconds before it", "/approve "+head)

	pr.comment(maintainer, "/approve "+old)
	pr.wantOpen().wantSaid("not the commit to approve")
	pr.comment(maintainer, "/approve "+head[:8])
	pr.wantMerged()
}

func TestForcePushDoesNotInheritAReview(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.must(w.repo.SetBranch(colleague, "prepared", pr.Info().HeadSHA))
	prepared := w.commit(w.repo, colleague, "prepared", files{extraFile: configMap("extra")})
	pr.push(colleague, files{"notes.txt": "seen\n"})

	w.pause()
	pr.review(maintainer, "APPROVED")
	w.sim.Advance(time.Minute)
	w.must(w.repo.SetBranch(colleague, pr.Info().HeadRef, prepared)) // an older commit, which the review now names
	w.settle()
	pr.wantOpen().wantSaid("earlier approvals no longer count")
}

func TestWithoutAnActivityLogOnlyAFullSHAApproves(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.sim.Inject(githubsim.Fault{Method: http.MethodGet, Path: `/activity$`, Status: http.StatusNotFound, Times: -1})

	pr.approve().wantOpen().wantSaid("Waiting for GitHub's activity log")
	pr.comment(maintainer, "/approve "+pr.Info().HeadSHA)
	pr.wantMerged()
}

func TestQuotedAndEditedCommentsDoNotApprove(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	pr.comment(maintainer, "> /approve\n\n```\n/approve\n```\nShall I /approve it?")
	id := pr.comment(maintainer, "Looks odd.")
	if len(pr.wantOpen().said()) > 0 {
		t.Errorf("the App answered a comment with no command: %v", pr.said())
	}

	w.sim.Advance(time.Minute)
	w.must(pr.EditComment(colleague, id, "/approve"))
	w.quiet()
	pr.wantOpen().wantSaid("An edited comment does not count")
}

func TestApprovalWaitsForChecksAndCanBeTakenBack(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	head := pr.Info().HeadSHA
	w.repo.SetCheck(head, "e2e", "in_progress", "")
	w.repo.SetStatus(head, "ci/lint", "pending")

	pr.approve().wantOpen().wantSaid("once these checks finish", "`ci/lint`, `e2e`")
	w.repo.SetCheck(head, "e2e", "completed", "success")
	w.repo.SetStatus(head, "ci/lint", "failure")
	w.quiet()
	pr.wantOpen().wantSaid("these checks have failed: `ci/lint`")

	cancel := pr.comment(maintainer, "/approve cancel")
	w.repo.SetStatus(head, "ci/lint", "success")
	w.quiet()
	pr.wantOpen().wantNotSaid("Approved").wantReactions(cancel, "+1")

	pr.review(colleague, "APPROVED")
	pr.wantMerged()
}

func TestPermissionCountsAtTheMerge(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.repo.SetCheck(pr.Info().HeadSHA, "e2e", "queued", "")
	pr.comment(colleague, "/approve")

	w.repo.Grant(colleague, "read")
	w.repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.quiet()
	pr.wantOpen()
}

func TestNamedApproversAndHowMany(t *testing.T) {
	w := newWorld(t, setting{
		config: baseConfig + "approval:\n  users: [Contributor]\n  teams: [acme/charts]\n  count: 2\n  require-prefix: true\n",
		before: func(w *world) {
			w.sim.AddTeamMember("acme", "charts", colleague, false)
			w.sim.AddTeamMember("acme", "charts", outsider, true)
		},
	})
	pr := w.release("v0.18.0").proposal().wantBody("`/chartwright approve`")
	pr.comment(maintainer, "/chartwright approve") // an admin, but not named
	pr.comment(outsider, "/chartwright approve")   // only invited
	pr.comment(colleague, "/approve")              // another bot's command
	pr.comment(contributor, "/chartwright approve")
	pr.comment(contributor, "/chartwright approve")
	pr.wantOpen().wantSaid("1 of the 2 approvals")

	pr.comment(colleague, "/chartwright approve")
	pr.wantMerged()
}

func TestHigherPermissionLevel(t *testing.T) {
	w := newWorld(t, setting{config: baseConfig + "approval: {permission: maintain}\n"})
	pr := w.release("v0.18.0").proposal()
	pr.comment(colleague, "/approve")
	pr.wantOpen()

	w.repo.Grant(colleague, "maintain")
	w.resync()
	pr.wantMerged()
}

func TestRequestedChangesHoldTheMerge(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	pr.review(colleague, "CHANGES_REQUESTED")
	pr.approve().wantOpen().wantSaid("`colleague`, who asked for changes")

	w.must(pr.DismissReviews(maintainer, colleague))
	w.quiet()
	pr.wantMerged()
}

func TestBranchProtectionIsRelayed(t *testing.T) {
	w := newWorld(t, setting{before: func(w *world) {
		w.repo.Protect("main", githubsim.Protection{Ruleset: true, RequiredReviews: 1, MergeMethods: []githubsim.MergeMethod{githubsim.MergeCommit}})
	}})
	pr := w.release("v0.18.0").proposal()
	pr.approve().wantOpen().wantSaid("GitHub refused the merge", "submit an approving review")

	pr.review(maintainer, "APPROVED")
	pr.wantMerged().wantNotSaid("refused")
	w.wantPublished("controller", "0.10.2", "0.11.0")
}

func TestHiddenLinearHistoryFallsBackToAnotherMethod(t *testing.T) {
	w := newWorld(t, setting{
		config: baseConfig + "merge: merge\n",
		before: func(w *world) { w.repo.Protect("main", githubsim.Protection{LinearHistory: true}) },
	})
	w.release("v0.18.0").proposal().approve().wantMerged()
}

func TestOwnUpdateFromTheBaseKeepsApproval(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.appChange("Refactor")
	w.repo.Protect("main", githubsim.Protection{RequiredChecks: []string{"e2e"}, Strict: true})
	approved := pr.Info().HeadSHA
	w.repo.SetCheck(approved, "e2e", "completed", "success")

	if pr.approve().wantOpen().Info().HeadSHA == approved {
		t.Fatal("the proposal was not brought up to date")
	}
	w.repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.quiet()
	pr.wantMerged()
}

func TestChartChangeOnTheBaseVoidsApproval(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.pause()
	pr.approve()
	w.sim.Advance(time.Minute)
	w.land("Add a resource", files{extraFile: configMap("extra")})
	w.settle()

	pr.wantOpen()
	w.wantIn(pr.file(extraFile), "name: extra")
}

func TestChartThatChangedDuringTheMergeWaitsForApproval(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.sim.Before(http.MethodPut, mergePath, func() { w.commit(w.repo, colleague, "main", files{extraFile: configMap("extra")}) })

	pr.approve().wantMerged().wantSaid("not the one that was approved")
	w.restartEmpty()
	pr.comment(outsider, "/approve")
	w.wantPublished("controller", "0.10.2")

	w.resync()
	w.sim.SetDeliveries(githubsim.Drop)
	pr.approve()
	w.resync()
	pr.wantSaid("is published").wantNotSaid("not the one that was approved")
	w.wantPublished("controller", "0.10.2", "0.11.0")
}

func TestRetargetedOrDraftProposalIsNotMerged(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.commit(w.repo, maintainer, "production", files{"deploy.txt": "x\n"})
	w.must(pr.Retarget(colleague, "production"))
	pr.approve().wantOpen().wantSaid("on hold", "changed to production")

	// Against that base, the approver was shown another diff.
	w.must(pr.Retarget(colleague, "main"))
	w.quiet()
	pr.wantOpen().wantNotSaid("on hold").wantSaid("changed after this approval")

	w.must(pr.SetDraft(colleague, true))
	pr.approve().wantOpen().wantSaid("it is a draft")
}

func TestProposalMergedWithTheButtonIsPublished(t *testing.T) {
	w := newWorld(t, setting{})
	w.release("v0.18.0").proposal().merge(githubsim.MergeCommit).wantSaid("is published")
	w.wantPublished("controller", "0.10.2", "0.11.0")
	w.release("v0.18.1").proposal().wantChart("0.11.1", "0.18.1") // on the branch that was left behind
}

func TestRewindingTheBaseVoidsApproval(t *testing.T) {
	w := newWorld(t, setting{})
	before := w.repo.Head("main")
	w.push(files{configTemplate: "# Regretted.\n" + configMap("config")})
	pr := w.release("v0.18.0").proposal()
	w.repo.SetCheck(pr.Info().HeadSHA, "e2e", "queued", "")
	pr.approve()

	w.sim.Advance(time.Minute)
	w.must(w.repo.SetBranch(maintainer, "main", before))
	w.repo.SetCheck(pr.Info().HeadSHA, "e2e", "completed", "success")
	w.quiet()
	pr.wantOpen().wantSaid("earlier approvals no longer count")
}

func TestCancelDuringTheLookStopsTheMerge(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.sim.Before(http.MethodGet, `/rules/branches/main$`, func() {
		_, err := pr.Comment(maintainer, "/approve cancel")
		w.must(err)
	})
	pr.approve().wantOpen()
}
