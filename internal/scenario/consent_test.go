package scenario

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/server"
)

func TestChartsRepositoryMustAccept(t *testing.T) {
	for name, s := range map[string]setting{
		"no list":            {consent: "# empty\n"},
		"another repository": {consent: "accept:\n  - repo: acme/other\n    charts: [controller]\n"},
		"another chart":      {consent: "accept:\n  - repo: acme/controller\n    charts: [other]\n"},
		"another id":         {consent: baseConsent + "    id: 999999\n"},
		"another directory":  {consent: baseConsent + "    into: [gh-pages:stable]\n"},
		"not the sources":    {config: strings.Replace(baseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, sources: main}", 1)},
		"not its main":       {config: strings.Replace(baseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, branch: main}", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, s)
			w.wantStatus("failure", "acme/helm-charts does not accept this", "- repo: acme/controller")
			pr := w.release("v0.18.0").proposal().wantBody("will not accept it")
			pr.approve().wantOpen().wantSaid("would not accept the release")
			pr.merge(githubsim.Squash).wantSaid("does not accept this")

			if log, _ := w.charts.Log("main"); len(log) != 1 || w.charts.Head("gh-pages") != "" {
				t.Error("the charts repository was written to")
			}
		})
	}
}

func TestConsentThatArrivesLaterFinishesTheRelease(t *testing.T) {
	w := newWorld(t, setting{consent: "# empty\n"})
	pr := w.release("v0.18.0").proposal().approve().wantOpen()

	w.commit(w.charts, maintainer, "main", files{config.Path: baseConsent})
	w.quiet()
	pr.wantMerged()
	w.wantPublished("controller", "0.10.2", "0.11.0")
}

func TestRenamedRepositoryInheritsNoConsent(t *testing.T) {
	w := newWorld(t, setting{config: "charts: [charts/controller]\npublish: [{pages: acme/helm-charts}]\n"})
	w.must(w.repo.Rename("renamed"))
	w.land("Release", files{chartFile: chartYAML("0.11.0", "0.17.0")}).wantSaid("does not accept this", "- repo: acme/renamed")
	w.wantPublished("controller", "0.10.2")
}

func TestAnotherOrganisationNeedsTheOperatorsConsent(t *testing.T) {
	w := newWorld(t, setting{
		chartsName: "partner/helm-charts", config: strings.Replace(baseConfig, "acme/helm-charts", "partner/helm-charts", 1),
		before: func(w *world) { w.sim.Install("partner") },
	})
	w.wantPublished("controller")
	w.commit(w.charts, maintainer, "main", files{config.Path: baseConsent + "typo: true\n"})
	w.quiet()
	if runs := w.charts.CheckRuns(w.charts.Head("main")); len(runs) > 0 {
		t.Errorf("an owner that is not allowed was served: %+v", runs)
	}

	w.commit(w.charts, maintainer, "main", files{config.Path: baseConsent})
	w.service = func(o *server.Options) { o.GitHub.Owners = []string{"acme", "Partner"} }
	w.restartEmpty()
	w.release("v0.18.0").proposal().approve().wantSaid("helm repo add partner ")
}

func separateApp(name string, private bool) setting {
	return setting{
		home:    "acme/chart",
		config:  strings.Replace(baseConfig, "app: acme/controller", "app: "+name, 1),
		consent: strings.Replace(baseConsent, "acme/controller", "acme/chart", 1),
		before: func(w *world) {
			w.app = w.newRepo(name, private)
			w.commit(w.app, maintainer, "main", files{"main.go": "package main\n"})
			w.must(w.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		},
	}
}

func TestAppInAnotherRepository(t *testing.T) {
	w := newWorld(t, separateApp("acme/controller", false))
	change := w.appChange("Drop a flag", "major")
	w.release("v0.17.1").proposal().wantChart("1.0.0", "0.17.1").wantBody("acme/controller#1 Drop a flag", change.Info().URL).approve()

	w.land("Tune the chart", files{valuesFile: valuesYAML("v0.17.1") + "# tuned\n"})
	w.proposal().wantChart("1.0.1", "0.17.1")
}

func TestPublicAppWithoutTheAppIsFoundByTheResync(t *testing.T) {
	w := newWorld(t, separateApp("upstream/controller", false))
	w.release("v0.18.0").wantNoProposal()
	w.resync()
	w.proposal().wantChart("0.11.0", "0.18.0")
}

func TestPrivateAppIsReadAndQuotedOnlyWithConsent(t *testing.T) {
	w := newWorld(t, separateApp("acme/controller", true))
	w.appChange("Codename Falcon", "major")
	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "## Breaking changes\n- Falcon replaces the agent\n"})
	w.release("falcon-preview").wantNoProposal()
	w.wantStatus("failure", "the releases of acme/controller cannot be read", "share:\n  - acme/chart")

	w.commit(w.app, maintainer, "main", files{config.Path: "share: [acme/chart]\n"})
	pr := w.proposal().wantChart("1.0.0", "0.17.1")
	w.wantNotIn(strings.ToLower(pr.Info().Body+w.status().Summary), "falcon", "acme/controller")

	w.commit(w.app, maintainer, "main", files{config.Path: "share: [{repo: acme/chart, quote: true}]\n"})
	w.proposal().wantBody("Codename Falcon")
}

func TestPrivateRepositoryReleases(t *testing.T) {
	w := newWorld(t, setting{private: true})
	w.release("v0.18.0").proposal().approve().wantSaid("is published")
}
