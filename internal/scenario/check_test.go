package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const configTemplate = "charts/controller/templates/config.yaml"

// renamedValue is a breaking change: users who set replicas are no longer heard.
func renamedValue(version string) files {
	changes := files{
		valuesFile:     strings.Replace(valuesYAML("v0.17.0"), "replicas", "count", 1),
		configTemplate: strings.Replace(configMap("config"), ".Values.replicas", ".Values.count", 1),
	}
	if version != "" {
		changes[chartFile] = chartYAML(version, "0.17.0")
	}
	return changes
}

func (w *world) wantCheck(sha, conclusion string, parts ...string) githubsim.CheckRun {
	w.Helper()
	w.quiet()
	run := w.check(sha, "chartwright/check")
	if run.Conclusion != conclusion {
		w.Fatalf("the check is %q, want %q: %s", run.Conclusion, conclusion, run.Summary)
	}
	w.wantIn(run.Summary, parts...)
	return run
}

func (p pull) wantCheck(conclusion string, parts ...string) githubsim.CheckRun {
	p.w.Helper()
	return p.w.wantCheck(p.Info().HeadSHA, conclusion, parts...)
}

func TestCheckPassesWhenNoChartChanged(t *testing.T) {
	w := newWorld(t, setting{config: strings.Replace(baseConfig, "    pins:", "    exempt: [README.md]\n    changes: at-once\n    pins:", 1) + "require-bump: true\n"})
	pr := w.openPull(w.repo, "Docs", nil, files{"main.go": "package app\n", "charts/controller/OWNERS": "me\n", "charts/controller/README.md": "Hello\n"})
	pr.wantCheck("success", "No chart has changed")
	pr.merge(githubsim.Squash)
	w.wantNoProposal()
}

func TestCheckFailsOnTooSmallABump(t *testing.T) {
	w := newWorld(t, setting{})
	w.pause()
	pr := w.openPull(w.repo, "Rename a value", []string{"bug"}, renamedValue("0.10.3"))
	pr.label(maintainer, "patch") // before the check said anything
	w.sim.Advance(time.Minute)
	w.settle()
	run := pr.wantCheck("failure", "too small a bump from 0.10.2 for a breaking change; set it to 0.11.0", "value-removed")
	if marks := run.Annotations; len(marks) != 1 || marks[0].Path != chartFile || marks[0].Line != 3 {
		t.Errorf("the annotations are %+v", marks)
	}
	w.later(time.Minute)
	pr.wantCheck("failure")

	pr.push(colleague, files{chartFile: chartYAML("0.11.0", "0.17.0")})
	pr.wantCheck("success", "is enough for a breaking change")
	w.wantStable()
}

func TestCheckFailsOnAVersionThatIsTakenOrGoesBack(t *testing.T) {
	w := newWorld(t, setting{})
	back := w.openPull(w.repo, "Back", nil, files{chartFile: chartYAML("0.10.1", "0.17.0")})
	back.wantCheck("failure", "0.10.1 is not above 0.10.2")

	late := w.openPull(w.repo, "Late", nil, files{chartFile: chartYAML("0.10.3", "0.17.0")})
	late.wantCheck("success")
	w.land("First", files{chartFile: chartYAML("0.10.3", "0.17.0"), extraFile: configMap("extra")})
	late.wantCheck("failure", "0.10.3 is not above 0.10.3")

	foreign := "entries:\n  controller:\n  - {name: controller, version: 0.12.0, apiVersion: v2, urls: [x.tgz]}\n"
	w.commit(w.charts, colleague, "gh-pages", files{"index.yaml": "apiVersion: v1\n" + foreign})
	w.quiet()
	w.openPull(w.repo, "Taken", nil, files{chartFile: chartYAML("0.12.0", "0.17.0")}).wantCheck("failure", "already published to acme/helm-charts")
}

func TestMissingBumpWaitsUnlessOneIsRequired(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.openPull(w.repo, "Rename a value", nil, renamedValue(""))
	pr.wantCheck("success", "breaking change, which the next proposal releases as 0.11.0")
	w.push(files{config.Path: baseConfig + "require-bump: true\n"})
	pr.wantCheck("failure", "but no bump; set its version to 0.11.0")
}

func TestCheckCountsWhatLandedWithoutABump(t *testing.T) {
	w := newWorld(t, setting{})
	behind := w.openPull(w.repo, "Older", nil, files{chartFile: chartYAML("0.10.3", "0.17.0")})
	w.land("Rename a value", renamedValue(""))
	behind.wantCheck("failure", "set it to 0.11.0")
	w.openPull(w.repo, "Newer", nil, files{chartFile: chartYAML("0.10.4", "0.17.0")}).wantCheck("failure", "set it to 0.11.0")
}

func TestCheckDoesNotBlameAPullRequestForBeingBehind(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.openPull(w.repo, "Comment", nil, files{configTemplate: "# A comment.\n" + configMap("config")})
	w.land("Add a value", files{
		chartFile: chartYAML("0.11.0", "0.17.0"), valuesFile: valuesYAML("v0.17.0") + "name: a\n", extraFile: configMap("{{ .Values.name }}"),
	})
	pr.wantCheck("success", "a patch change")
}

func TestCheckHonoursAnOverrideUntilHigherEvidenceArrives(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.openPull(w.repo, "feat: add a resource", nil, files{chartFile: chartYAML("0.10.3", "0.17.0"), extraFile: configMap("extra")})
	pr.wantCheck("failure", "for a minor change")
	pr.comment(outsider, "/bump patch")
	pr.label(maintainer, "bug")
	pr.wantCheck("failure")

	pr.comment(maintainer, "/bump patch")
	pr.push(colleague, files{"main.go": "package app\n"})
	pr.wantCheck("success", "patch set by maintainer's comment")
	pr.push(colleague, files{extraFile: ""})
	pr.push(colleague, renamedValue("0.10.3"))
	pr.wantCheck("failure", "for a breaking change")

	pr.label(maintainer, "semver:patch")
	pr.wantCheck("success", `maintainer's label "semver:patch"`)
	w.wantStable()
}

func TestForksAreChecked(t *testing.T) {
	w := newWorld(t, setting{})
	fork, err := w.repo.Fork(outsider)
	w.must(err)
	changes := renamedValue("0.10.3")
	changes[config.Path] = "charts: []\n" // only the default branch's counts
	w.commit(fork, outsider, "topic", changes)
	p, err := w.repo.OpenPull(outsider, githubsim.NewPull{Head: "topic", From: fork, Title: "Rename"})
	w.must(err)
	pull{w, p}.wantCheck("failure", "value-removed")
}

func TestMergeGroupsAreAnswered(t *testing.T) {
	w := newWorld(t, setting{before: func(w *world) { w.repo.Protect("main", githubsim.Protection{MergeQueue: true}) }})
	group, err := w.repo.RequestMergeGroup(w.openPull(w.repo, "Rename", nil, renamedValue("0.10.3")).Pull)
	w.must(err)
	w.wantCheck(group, "failure", "too small a bump")

	pr := w.release("v0.18.0").proposal().approve().wantSaid("put in the merge queue")
	w.wantStable()
	pr.wantCheck("success", "is proposed")
	group, err = w.repo.RequestMergeGroup(pr.Pull)
	w.must(err)
	w.wantCheck(group, "success", "is proposed")
	pr.merge(githubsim.Squash)
	w.wantPublished("controller", "0.10.2", "0.11.0")
}

func TestChangedConfigurationIsValidated(t *testing.T) {
	w := newWorld(t, setting{config: baseConfig + "lnt: off\n"})
	w.openPull(w.repo, "Unrelated", nil, files{"main.go": "package app\n"}).wantCheck("neutral", "is invalid")

	pr := w.openPull(w.repo, "Fix", nil, files{config.Path: baseConfig + "lint: of\n"})
	if marks := pr.wantCheck("failure", `"of" is not one of`).Annotations; len(marks) != 1 || marks[0].Line != 7 {
		t.Errorf("the annotations are %+v", marks)
	}
	pr.push(colleague, files{config.Path: strings.Replace(baseConfig, "image.tag", "tag", 1)})
	pr.wantCheck("failure", "matches nothing")
	pr.push(colleague, files{config.Path: baseConfig})
	pr.wantCheck("neutral")
}

func TestRunawayTemplateLeavesTheServiceAnswering(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.openPull(w.repo, "Grow", nil, files{extraFile: `{{ $s := "xxxxxxxx" }}{{ range until 64 }}{{ $s = print $s $s }}{{ end }}`})
	pr.wantCheck("success", "could not be analysed at all", "memory")

	reply, err := http.Get(w.running.URL() + "/healthz")
	w.must(err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("health is %s", reply.Status)
	}
	w.release("v0.18.0").proposal().approve().wantMerged()
}
