package scenario

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/testenv"
)

const changelogFile = "charts/controller/CHANGELOG.md"

func withChartSettings(configuration, lines string) string {
	return strings.Replace(configuration, "    pins:", lines+"    pins:", 1)
}

func TestAnalysisRaisesAProposalThatLabelsCallAPatch(t *testing.T) {
	w := newWorld(t, setting{config: atOnce})
	w.land("Tidy the values", renamedValue(""), "bug")
	pr := w.proposal().wantChart("0.11.0", "0.17.0").wantBody("| breaking | analysis | replicas")

	w.push(files{config.Path: withChartSettings(atOnce, "    silence: [{rule: value-removed, reason: nobody set it}, {rule: value-added, reason: the same}]\n")})
	pr.wantChart("0.10.3", "0.17.0").wantBody("value-removed is silenced: nobody set it")
}

func TestAnalysisSeesPeoplesCommitsOnTheProposal(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.17.1").proposal()
	pr.push(colleague, files{configTemplate: strings.Replace(configMap("config"), "{{ .Values.replicas | quote }}", "one", 1), valuesFile: strings.Replace(valuesYAML("v0.17.1"), "replicas: 1\n", "", 1)})
	pr.wantChart("0.11.0", "0.17.1")
	w.wantStable()
}

func TestVersionInASelectorBreaksEveryUpgrade(t *testing.T) {
	labels := "{version: {{ .Chart.Version | quote }} }"
	w := newWorld(t, setting{files: files{extraFile: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec:\n  selector: {matchLabels: " + labels + "}\n  template: {metadata: {labels: " + labels + "}}\n"}})
	w.release("v0.17.1").proposal().wantChart("0.11.0", "0.17.1").wantBody("selector-changed")
	w.wantStable()
}

func TestReleaseNotes(t *testing.T) {
	w := newWorld(t, setting{
		config: strings.Replace(withChartSettings(baseConfig, "    changelog: true\n    artifacthub: true\n"), "app: acme/controller", "app: {repo: acme/controller, link: true}", 1),
		files:  files{changelogFile: "# Changes\n\nAll of them.\n\n## [0.10.2] - 2026-01-01\n\n- The first.\n"},
	})
	w.appChange("feat(api): add a field")
	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.1"})
	w.land("Rename replicas to count", renamedValue(""), "enhancement")
	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.2-rc.1", Prerelease: true, Body: "## Breaking changes\n- @all: the [flag](https://example.com) is gone, which closes #1\n"})
	pr := w.releaseWith(githubsim.NewRelease{Tag: "v0.17.2", Body: "Fixes."}).proposal()
	w.wantStable()

	stable := func(text string) string {
		text = regexp.MustCompile(`"base":"\w+"`).ReplaceAllString(text, `"base":"…"`)
		return strings.NewReplacer(w.sim.URL(), "https://github.example.com", "\u200b", "·").Replace(text)
	}
	testenv.Golden(t, "testdata/proposal.md", stable(pr.Info().Body)+"\n")
	testenv.Golden(t, "testdata/CHANGELOG.md", stable(pr.file(changelogFile)))
	testenv.Golden(t, "testdata/Chart.yaml", stable(pr.file(chartFile)))

	pr.approve().wantMerged()
	w.wantIn(w.pulled("controller", "0.11.0").Metadata.Annotations["artifacthub.io/changes"], "Breaking: ")
	w.restartEmpty()
	for _, release := range w.repo.Releases() {
		if release.Tag == "v0.17.2" && (!strings.HasPrefix(release.Body, "Fixes.\n") || strings.Count(release.Body, "[controller 0.11.0]("+pr.Info().URL) != 1) {
			t.Errorf("the app's release says:\n%s", release.Body)
		}
	}
}

func TestChangelogEditedOnTheProposalIsKept(t *testing.T) {
	w := newWorld(t, setting{config: withChartSettings(baseConfig, "    changelog: true\n")})
	pr := w.release("v0.17.1").proposal()
	w.wantIn(pr.file(changelogFile), "# Changelog\n\n## 0.10.3\n", "v0.17.1")
	pr.push(colleague, files{changelogFile: "# Changelog\n\n## 0.10.3\n\nIn my own words.\n"})

	w.release("v0.18.0")
	if got := pr.file(changelogFile); got != "# Changelog\n\n## 0.11.0\n\nIn my own words.\n" {
		t.Errorf("the changelog is\n%s", got)
	}
	w.wantStable()
}

func TestPrivateAppsTextStaysOutOfThePublishedChart(t *testing.T) {
	s := separateApp("acme/controller", true)
	s.private = true
	s.config = strings.Replace(withChartSettings(s.config, "    changelog: true\n    artifacthub: true\n"), "app: acme/controller", "app: {repo: acme/controller, link: true}", 1)
	w := newWorld(t, s)
	w.commit(w.app, maintainer, "main", files{config.Path: "share: [acme/chart]\n"})
	w.appChange("feat!: Falcon")
	pr := w.releaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "BREAKING CHANGE: Falcon lands"}).proposal().wantBody("Falcon lands")

	published := pr.file(changelogFile) + pr.file(chartFile)
	w.wantIn(published, "The app has breaking changes.", "0.17.1")
	w.wantNotIn(published, "Falcon", "acme/controller")
	pr.approve().wantSaid("is published").wantSaid("got no link", "edit-releases: true")
	for _, release := range w.app.Releases() {
		w.wantNotIn(release.Body, "Helm chart")
	}
}
