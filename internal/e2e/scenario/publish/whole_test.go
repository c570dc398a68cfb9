package publish

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestChartThatNobodyCouldInstallIsNeverPublished(t *testing.T) {
	const template = "charts/controller/templates/more.yaml"
	w := world.New(t, world.Setting{})
	broken := world.At("1.0.0", "0.17.0").With(world.Files{template: "{{ if true }}\n"})
	pr := w.OpenPull(w.Repo, "Add more", nil, broken)
	pr.WantCheck("failure", "templates/more.yaml: line 2 does not parse")
	pr.Close()

	w.Land("Add more all the same", broken).WantSaid("nobody could install the chart")
	w.WantPublished("controller", "0.10.2")
	proposal := w.Release("v0.17.1").Proposal().WantBody("does not parse").Approve().WantOpen().WantSaid("lint fails")

	w.Land("Mend it", world.Files{template: "{{ if true }}{{ end }}\n"})
	proposal.Approve().WantMerged()
	w.WantPublished("controller", "0.10.2", "1.0.1")
	w.WantStatus("")
}

func TestPushedVersionShowsItsFindings(t *testing.T) {
	w := world.New(t, world.Setting{})
	commit := w.Push(world.At("0.11.0", "0.17.0").With(world.Files{"charts/controller/templates/more.yaml": world.ConfigMap("More")}))
	w.WantPublished("controller", "0.10.2", "0.11.0")
	w.WantIn(w.Check(commit, "chartwright/lint").Summary, `ConfigMap/More: metadata.name is "More"`)
}

func TestPointerOfGitLFSIsNeverPublished(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\nsize 12345\n"
	w := world.New(t, world.Setting{})
	w.Land("Add a model", world.At("0.11.0", "0.17.0").With(world.Files{"charts/controller/files/model.bin": pointer})).WantSaid("files/model.bin", "Git LFS")
	w.WantPublished("controller", "0.10.2")
}

func TestAppWithRebuildsIsFollowedAndNeverBack(t *testing.T) {
	w := world.New(t, world.Setting{})
	for _, step := range [][3]string{
		{"v0.17.0.9", "0.10.3", "v0.17.0.9"},
		{"v0.17.0.10+dist1", "0.10.4", "v0.17.0.10_dist1"},
		{"v0.17.0.10+dist2", "0.10.5", "v0.17.0.10_dist2"},
	} {
		pr := w.Release(step[0]).Proposal().WantChart(step[1], step[0][1:])
		w.WantIn(pr.File(world.ValuesFile), "tag: "+step[2]+"\n")
		pr.Approve().WantMerged().WantAnnounced("controller " + step[1])
	}
	w.Release("v0.17.0.10").WantNoProposal()

	w.Release("v0.17.0.10+dist3").Proposal().Close()
	w.RestartEmpty()
	w.WantNoProposal()
	w.Release("v0.17.0.10+dist4").Proposal().WantChart("0.10.6", "0.17.0.10+dist4")
}
