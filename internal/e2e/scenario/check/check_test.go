package check

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// renamedValue is a breaking change: users who set replicas are no longer heard.
func renamedValue(version string) world.Files {
	changes := world.Files{
		world.ValuesFile:     strings.Replace(world.ValuesYAML("v0.17.0"), "replicas", "count", 1),
		world.ConfigTemplate: strings.Replace(world.ConfigMap("config"), ".Values.replicas", ".Values.count", 1),
	}
	if version != "" {
		changes[world.ChartFile] = world.ChartYAML(version, "0.17.0")
	}
	return changes
}

func TestCheckPassesWhenNoChartChanged(t *testing.T) {
	w := world.New(t, world.Setting{Config: strings.Replace(world.BaseConfig, "    pins:", "    exempt: [README.md]\n    changes: at-once\n    pins:", 1) + "require-bump: true\n"})
	pr := w.OpenPull(w.Repo, "Docs", nil, world.Files{"main.go": "package app\n", "charts/controller/OWNERS": "me\n", "charts/controller/README.md": "Hello\n"})
	pr.WantCheck("success", "No chart has changed")
	pr.Merge(githubsim.Squash)
	w.WantNoProposal()
}

func TestCheckFailsOnTooSmallABump(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Pause()
	pr := w.OpenPull(w.Repo, "Rename a value", []string{"bug"}, renamedValue("0.10.3"))
	pr.Label(world.Maintainer, "patch") // before the check said anything
	w.Sim.Advance(time.Minute)
	w.Settle()
	run := pr.WantCheck("failure", "too small a bump from 0.10.2 for a breaking change; set it to 0.11.0", "value-removed")
	if marks := run.Annotations; len(marks) != 1 || marks[0].Path != world.ChartFile || marks[0].Line != 3 {
		t.Errorf("the annotations are %+v", marks)
	}
	w.Later(time.Minute)
	pr.WantCheck("failure")

	pr.Push(world.Colleague, world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")})
	pr.WantCheck("success", "is enough for a breaking change")
	w.WantStable()
}

func TestCheckFailsOnAVersionThatIsTakenOrGoesBack(t *testing.T) {
	w := world.New(t, world.Setting{})
	back := w.OpenPull(w.Repo, "Back", nil, world.Files{world.ChartFile: world.ChartYAML("0.10.1", "0.17.0")})
	back.WantCheck("failure", "0.10.1 is not above 0.10.2")

	late := w.OpenPull(w.Repo, "Late", nil, world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	late.WantCheck("success")
	w.Land("First", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0"), world.ExtraFile: world.ConfigMap("extra")})
	late.WantCheck("failure", "0.10.3 is not above 0.10.3")

	foreign := "entries:\n  controller:\n  - {name: controller, version: 0.12.0, apiVersion: v2, urls: [x.tgz]}\n"
	w.Commit(w.Charts, world.Colleague, "gh-pages", world.Files{"index.yaml": "apiVersion: v1\n" + foreign})
	w.Quiet()
	w.OpenPull(w.Repo, "Taken", nil, world.Files{world.ChartFile: world.ChartYAML("0.12.0", "0.17.0")}).WantCheck("failure", "already published to acme/helm-charts")
}

func TestMissingBumpWaitsUnlessOneIsRequired(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Rename a value", nil, renamedValue(""))
	pr.WantCheck("success", "breaking change, which the next proposal releases as 0.11.0")
	w.Push(world.Files{config.Path: world.BaseConfig + "require-bump: true\n"})
	pr.WantCheck("failure", "but no bump; set its version to 0.11.0")
}

func TestCheckCountsWhatLandedWithoutABump(t *testing.T) {
	w := world.New(t, world.Setting{})
	behind := w.OpenPull(w.Repo, "Older", nil, world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	w.Land("Rename a value", renamedValue(""))
	behind.WantCheck("failure", "set it to 0.11.0")
	w.OpenPull(w.Repo, "Newer", nil, world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")}).WantCheck("failure", "set it to 0.11.0")
}

func TestCheckDoesNotBlameAPullRequestForBeingBehind(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Comment", nil, world.Files{world.ConfigTemplate: "# A comment.\n" + world.ConfigMap("config")})
	w.Land("Add a value", world.Files{
		world.ChartFile: world.ChartYAML("0.11.0", "0.17.0"), world.ValuesFile: world.ValuesYAML("v0.17.0") + "name: a\n", world.ExtraFile: world.ConfigMap("{{ .Values.name }}"),
	})
	pr.WantCheck("success", "a patch change")
}

func TestCheckHonoursAnOverrideUntilHigherEvidenceArrives(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "feat: add a resource", nil, world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0"), world.ExtraFile: world.ConfigMap("extra")})
	pr.WantCheck("failure", "for a minor change")
	pr.Comment(world.Outsider, "/bump patch")
	pr.Label(world.Maintainer, "bug")
	pr.WantCheck("failure")

	pr.Comment(world.Maintainer, "/bump patch")
	pr.Push(world.Colleague, world.Files{"main.go": "package app\n"})
	pr.WantCheck("success", "patch set by maintainer's comment")
	pr.Push(world.Colleague, world.Files{world.ExtraFile: ""})
	pr.Push(world.Colleague, renamedValue("0.10.3"))
	pr.WantCheck("failure", "for a breaking change")

	pr.Label(world.Maintainer, "semver:patch")
	pr.WantCheck("success", `maintainer's label "semver:patch"`)
	w.WantStable()
}

func TestForksAreChecked(t *testing.T) {
	w := world.New(t, world.Setting{})
	fork, err := w.Repo.Fork(world.Outsider)
	w.Must(err)
	changes := renamedValue("0.10.3")
	changes[config.Path] = "charts: []\n" // only the default branch's counts
	w.Commit(fork, world.Outsider, "topic", changes)
	p, err := w.Repo.OpenPull(world.Outsider, githubsim.NewPull{Head: "topic", From: fork, Title: "Rename"})
	w.Must(err)
	w.Pull(p).WantCheck("failure", "value-removed")
}

func TestMergeGroupsAreAnswered(t *testing.T) {
	w := world.New(t, world.Setting{Before: func(w *world.World) { w.Repo.Protect("main", githubsim.Protection{MergeQueue: true}) }})
	group, err := w.Repo.RequestMergeGroup(w.OpenPull(w.Repo, "Rename", nil, renamedValue("0.10.3")).Pull)
	w.Must(err)
	w.WantCheck(group, "failure", "too small a bump")

	pr := w.Release("v0.18.0").Proposal().Approve().WantSaid("put in the merge queue")
	w.WantStable()
	pr.WantCheck("success", "is proposed")
	group, err = w.Repo.RequestMergeGroup(pr.Pull)
	w.Must(err)
	w.WantCheck(group, "success", "is proposed")
	pr.Merge(githubsim.Squash)
	w.WantPublished("controller", "0.10.2", "0.11.0")
}

func TestChangedConfigurationIsValidated(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.BaseConfig + "lnt: off\n"})
	w.OpenPull(w.Repo, "Unrelated", nil, world.Files{"main.go": "package app\n"}).WantCheck("neutral", "is invalid")

	pr := w.OpenPull(w.Repo, "Fix", nil, world.Files{config.Path: world.BaseConfig + "lint: of\n"})
	if marks := pr.WantCheck("failure", `"of" is not one of`).Annotations; len(marks) != 1 || marks[0].Line != 7 {
		t.Errorf("the annotations are %+v", marks)
	}
	pr.Push(world.Colleague, world.Files{config.Path: strings.Replace(world.BaseConfig, "image.tag", "tag", 1)})
	pr.WantCheck("failure", "matches nothing")
	pr.Push(world.Colleague, world.Files{config.Path: world.BaseConfig})
	pr.WantCheck("neutral")
}

func TestRunawayTemplateLeavesTheServiceAnswering(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Grow", nil, world.Files{world.ExtraFile: `{{ $s := "xxxxxxxx" }}{{ range until 64 }}{{ $s = print $s $s }}{{ end }}`})
	pr.WantCheck("success", "could not be analysed at all", "memory")

	reply, err := http.Get(w.Running.URL() + "/healthz")
	w.Must(err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("health is %s", reply.Status)
	}
	w.Release("v0.18.0").Proposal().Approve().WantMerged()
}

func TestOverrideBesideAnotherBotsCommandCounts(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Rename a value", nil, renamedValue("0.10.3"))
	pr.WantCheck("failure")
	pr.WantReactions(pr.Comment(world.Maintainer, "/bump patch\n/retry"), "+1")
	pr.WantCheck("success", "is enough for a patch change")
}
