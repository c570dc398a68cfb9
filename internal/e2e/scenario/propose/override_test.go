package propose

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestCommandsOverrideTheEvidence(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()

	pr.Comment(world.Outsider, "/bump major")
	pr.WantChart("0.11.0", "0.18.0").WantSaid("count only from")

	down := pr.Comment(world.Maintainer, "/bump patch")
	pr.WantChart("0.10.3", "0.18.0").WantBody("patch set by maintainer's comment, where the evidence says minor").WantReactions(down, "+1")

	pr.Comment(world.Maintainer, "/version 0.10.1")
	pr.WantChart("0.10.3", "0.18.0").WantSaid("must be above `0.10.2`")
	pr.Comment(world.Maintainer, "/bump sideways")
	pr.WantSaid("`/bump` takes")

	pr.Comment(world.Colleague, "/chartwright version 2.5.0")
	pr.WantChart("2.5.0", "0.18.0").Approve().WantMerged()
	w.WantPublished("controller", "0.10.2", "2.5.0")
}

func TestLabelOverridesOnlyFromAnApprover(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	pr.Label(world.Contributor, "major")
	pr.WantChart("0.11.0", "0.18.0")

	pr.Label(world.Maintainer, "semver:patch")
	pr.WantChart("0.10.3", "0.18.0").WantBody(`maintainer's label "semver:patch"`)
	w.Must(pr.Unlabel(world.Maintainer, "semver:patch"))
	w.Proposal().WantChart("0.11.0", "0.18.0")
}

func TestOverrideLapsesWhenHigherEvidenceArrives(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	pr.Comment(world.Maintainer, "/bump patch")

	w.Release("v0.18.1")
	pr.WantChart("0.10.3", "0.18.1")
	w.Release("v1.0.0")
	pr.WantChart("1.0.0", "1.0.0").WantBody("has lapsed")

	pr.Comment(world.Maintainer, "/bump minor")
	pr.WantChart("0.11.0", "1.0.0")
	w.WantStable()
}

func TestVersionWrittenByHandOnTheProposalIsKept(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	head := pr.Push(world.Colleague, world.Files{world.ChartFile: world.ChartYAML("0.20.0", "0.18.0")})
	if pr.WantChart("0.20.0", "0.18.0").Info().HeadSHA != head {
		t.Error("the App added a commit")
	}
}

func TestRebasedProposalPublishesOnlyItsLastVersion(t *testing.T) {
	w := world.New(t, world.Setting{Before: func(w *world.World) { w.Repo.AllowMerges(githubsim.Rebase) }})
	pr := w.Release("v1.0.0").Proposal().WantChart("1.0.0", "1.0.0")
	pr.Comment(world.Maintainer, "/bump minor")
	pr.Approve().WantMerged()
	w.WantPublished("controller", "0.10.2", "0.11.0")

	// 1.0.0 is on the branch, but never was the chart's version.
	next := w.Release("v1.0.1").Proposal().WantChart("0.11.1", "1.0.1")
	w.OpenPull(w.Repo, "Bump by hand", nil, world.Files{world.ChartFile: world.ChartYAML("0.12.0", "1.0.0")}).Merge(githubsim.Rebase)
	next.WantChart("0.12.1", "1.0.1").Approve().WantMerged()
}
