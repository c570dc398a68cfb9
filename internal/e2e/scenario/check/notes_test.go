package check

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

const changelogFile = "charts/controller/CHANGELOG.md"

func withChartSettings(configuration, lines string) string {
	return strings.Replace(configuration, "    pins:", lines+"    pins:", 1)
}

func TestAnalysisRaisesAProposalThatLabelsCallAPatch(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce})
	w.Land("Tidy the values", renamedValue(""), "bug")
	pr := w.Proposal().WantChart("0.11.0", "0.17.0").WantBody("| breaking | analysis | replicas")

	w.Push(world.Files{config.Path: withChartSettings(world.AtOnce, "    silence: [{rule: value-removed, reason: nobody set it}, {rule: value-added, reason: the same}]\n")})
	pr.WantChart("0.10.3", "0.17.0").WantBody("value-removed is silenced: nobody set it")
}

func TestAnalysisSeesPeoplesCommitsOnTheProposal(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.17.1").Proposal()
	pr.Push(world.Colleague, world.Files{world.ConfigTemplate: strings.Replace(world.ConfigMap("config"), "{{ .Values.replicas | quote }}", "one", 1), world.ValuesFile: strings.Replace(world.ValuesYAML("v0.17.1"), "replicas: 1\n", "", 1)})
	pr.WantChart("0.11.0", "0.17.1")
	w.WantStable()
}

func TestVersionInASelectorBreaksEveryUpgrade(t *testing.T) {
	labels := "{version: {{ .Chart.Version | quote }} }"
	w := world.New(t, world.Setting{Files: world.Files{world.ExtraFile: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec:\n  selector: {matchLabels: " + labels + "}\n  template: {metadata: {labels: " + labels + "}}\n"}})
	w.Release("v0.17.1").Proposal().WantChart("0.11.0", "0.17.1").WantBody("selector-changed")
	w.WantStable()
}

func TestSampleProposalIsCurrent(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.AppChange("feat(api): add a timeout to each job")
	w.Land("Rename replicas to count", renamedValue(""), "enhancement")
	info := w.ReleaseWith(githubsim.NewRelease{Tag: "v0.18.0", Body: "## Breaking changes\n- The flag --legacy is gone.\n"}).Proposal().Info()
	_, shown, _ := strings.Cut(info.Body, "\n")
	shown = regexp.MustCompile(`\[([^\]]+)\]\(http[^)]+\)`).ReplaceAllString(strings.TrimSpace(strings.ReplaceAll(shown, "\u200b", "")), "$1")
	page := "# A sample proposal\n\nOn GitHub, each release and pull request in it is a link. [Releasing](releasing.md) explains it.\n\n---\n\n"
	testenv.Golden(t, filepath.Join(testenv.ModuleRoot(), "docs", "sample-proposal.md"), page+"## "+info.Title+"\n\n"+shown+"\n")

	readme, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "README.md"))
	w.Must(err)
	quoted := regexp.MustCompile(`(?m)^> (?:### )?(.+)`).FindAllStringSubmatch(string(readme), -1)
	if len(quoted) == 0 {
		t.Error("the README quotes no proposal")
	}
	for _, line := range quoted {
		w.WantIn(info.Title+"\n"+shown, line[1])
	}
}

func TestReleaseNotes(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: strings.Replace(withChartSettings(world.BaseConfig, "    changelog: true\n    artifacthub: true\n"), "app: acme/controller", "app: {repo: acme/controller, link: true}", 1),
		Files:  world.Files{changelogFile: "# Changes\n\nAll of them.\n\n## [0.10.2] - 2026-01-01\n\n- The first.\n"},
	})
	w.AppChange("feat(api): add a field")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1"})
	w.Land("Rename replicas to count", renamedValue(""), "enhancement")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.2-rc.1", Prerelease: true, Body: "## Breaking changes\n- @all: the [flag](https://example.com) is gone, which closes #1\n"})
	pr := w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.2", Body: "Fixes."}).Proposal()
	w.WantStable()

	stable := func(text string) string {
		text = regexp.MustCompile(`"(base|text)":"\w+"`).ReplaceAllString(text, `"$1":"…"`)
		text = strings.Replace(text, "[0.11.0] - "+date.FindString(text), "[0.11.0] - DATE", 1)
		return strings.NewReplacer(w.Sim.URL(), "https://github.example.com", "\u200b", "·").Replace(text)
	}
	testenv.Golden(t, "testdata/proposal.md", stable(pr.Info().Body)+"\n")
	testenv.Golden(t, "testdata/CHANGELOG.md", stable(pr.File(changelogFile)))
	testenv.Golden(t, "testdata/Chart.yaml", stable(pr.File(world.ChartFile)))

	pr.Approve().WantMerged()
	w.WantIn(w.Pulled("controller", "0.11.0").Metadata.Annotations["artifacthub.io/changes"], "Breaking: ")
	w.RestartEmpty()
	for _, release := range w.Repo.Releases() {
		if release.Tag == "v0.17.2" && (!strings.HasPrefix(release.Body, "Fixes.\n") || strings.Count(release.Body, "[controller 0.11.0]("+pr.Info().URL) != 1) {
			t.Errorf("the app's release says:\n%s", release.Body)
		}
	}
}

func TestChangelogEditedOnTheProposalIsKept(t *testing.T) {
	w := world.New(t, world.Setting{Config: withChartSettings(world.BaseConfig, "    changelog: true\n")})
	pr := w.Release("v0.17.1").Proposal()
	w.WantIn(pr.File(changelogFile), "# Changelog\n\n## 0.10.3\n", "v0.17.1")
	pr.Push(world.Colleague, world.Files{changelogFile: "# Changelog\n\n## 0.10.3\n\nIn my own words.\n"})

	w.Release("v0.18.0")
	if got := pr.File(changelogFile); got != "# Changelog\n\n## 0.11.0\n\nIn my own words.\n" {
		t.Errorf("the changelog is\n%s", got)
	}
	w.WantStable()
}

func TestPrivateAppsTextStaysOutOfThePublishedChart(t *testing.T) {
	s := world.SeparateApp("acme/controller", true)
	s.Private = true
	s.Config = strings.Replace(withChartSettings(s.Config, "    changelog: true\n    artifacthub: true\n"), "app: acme/controller", "app: {repo: acme/controller, link: true}", 1)
	w := world.New(t, s)
	w.Commit(w.App, world.Maintainer, "main", world.Files{config.Path: "share: [acme/chart]\n"})
	w.AppChange("feat!: Falcon")
	pr := w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "BREAKING CHANGE: Falcon lands"}).Proposal().WantBody("Falcon lands")

	published := pr.File(changelogFile) + pr.File(world.ChartFile)
	w.WantIn(published, "Breaking, in the app:** Read its notes.", "0.17.1")
	w.WantNotIn(published, "Falcon", "acme/controller")
	pr.Approve().WantSaid("is published").WantSaid("got no link", "edit-releases: true")
	for _, release := range w.App.Releases() {
		w.WantNotIn(release.Body, "Helm chart")
	}
}
