package scenario

import (
	"testing"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestCommandsOverrideTheEvidence(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()

	pr.comment(outsider, "/bump major")
	pr.wantChart("0.11.0", "0.18.0").wantSaid("count only from")

	down := pr.comment(maintainer, "/bump patch")
	pr.wantChart("0.10.3", "0.18.0").wantBody("patch set by maintainer's comment, where the evidence says minor").wantReactions(down, "+1")

	pr.comment(maintainer, "/version 0.10.1")
	pr.wantChart("0.10.3", "0.18.0").wantSaid("must be above `0.10.2`")
	pr.comment(maintainer, "/bump sideways")
	pr.wantSaid("`/bump` takes")

	pr.comment(colleague, "/chartwright version 2.5.0")
	pr.wantChart("2.5.0", "0.18.0").approve().wantMerged()
	w.wantPublished("controller", "0.10.2", "2.5.0")
}

func TestLabelOverridesOnlyFromAnApprover(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	pr.label(contributor, "major")
	pr.wantChart("0.11.0", "0.18.0")

	pr.label(maintainer, "semver:patch")
	pr.wantChart("0.10.3", "0.18.0").wantBody(`maintainer's label "semver:patch"`)
	w.must(pr.Unlabel(maintainer, "semver:patch"))
	w.proposal().wantChart("0.11.0", "0.18.0")
}

func TestOverrideLapsesWhenHigherEvidenceArrives(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	pr.comment(maintainer, "/bump patch")

	w.release("v0.18.1")
	pr.wantChart("0.10.3", "0.18.1")
	w.release("v1.0.0")
	pr.wantChart("1.0.0", "1.0.0").wantBody("has lapsed")

	pr.comment(maintainer, "/bump minor")
	pr.wantChart("0.11.0", "1.0.0")
	w.wantStable()
}

func TestVersionWrittenByHandOnTheProposalIsKept(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	head := pr.push(colleague, files{chartFile: chartYAML("0.20.0", "0.18.0")})
	if pr.wantChart("0.20.0", "0.18.0").Info().HeadSHA != head {
		t.Error("the App added a commit")
	}
}

func TestRebasedProposalPublishesOnlyItsLastVersion(t *testing.T) {
	w := newWorld(t, setting{before: func(w *world) { w.repo.AllowMerges(githubsim.Rebase) }})
	pr := w.release("v1.0.0").proposal().wantChart("1.0.0", "1.0.0")
	pr.comment(maintainer, "/bump minor")
	pr.approve().wantMerged()
	w.wantPublished("controller", "0.10.2", "0.11.0")

	// 1.0.0 is on the branch, but never was the chart's version.
	next := w.release("v1.0.1").proposal().wantChart("0.11.1", "1.0.1")
	w.openPull(w.repo, "Bump by hand", nil, files{chartFile: chartYAML("0.12.0", "1.0.0")}).merge(githubsim.Rebase)
	next.wantChart("0.12.1", "1.0.1").approve().wantMerged()
}
