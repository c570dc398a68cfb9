package upstream

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestChartsRepositoryMustAccept(t *testing.T) {
	for name, s := range map[string]world.Setting{
		"no list":            {Consent: "# empty\n"},
		"another repository": {Consent: "accept:\n  - repo: acme/other\n    charts: [controller]\n"},
		"another chart":      {Consent: "accept:\n  - repo: acme/controller\n    charts: [other]\n"},
		"another id":         {Consent: world.BaseConsent + "    id: 999999\n"},
		"another directory":  {Consent: world.BaseConsent + "    into: [gh-pages:stable]\n"},
		"not the sources":    {Config: strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, sources: main}", 1)},
		"not its main":       {Config: strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, branch: main}", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			w := world.New(t, s)
			w.WantStatus("failure", "acme/helm-charts does not accept this", "- repo: acme/controller")
			pr := w.Release("v0.18.0").Proposal().WantBody("will not accept it")
			pr.Approve().WantOpen().WantSaid("would not accept the release")
			pr.Merge(githubsim.Squash).WantSaid("does not accept this")

			if log, _ := w.Charts.Log("main"); len(log) != 1 || w.Charts.Head("gh-pages") != "" {
				t.Error("the charts repository was written to")
			}
		})
	}
}

func TestConsentThatArrivesLaterFinishesTheRelease(t *testing.T) {
	w := world.New(t, world.Setting{Consent: "# empty\n"})
	pr := w.Release("v0.18.0").Proposal().Approve().WantOpen()

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent})
	w.Quiet()
	pr.WantMerged()
	w.WantPublished("controller", "0.10.2", "0.11.0")
}

func TestRenamedRepositoryInheritsNoConsent(t *testing.T) {
	w := world.New(t, world.Setting{Config: "charts: [charts/controller]\npublish: [{pages: acme/helm-charts}]\n"})
	w.Must(w.Repo.Rename("renamed"))
	w.Land("Release", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")}).WantSaid("does not accept this", "- repo: acme/renamed")
	w.WantPublished("controller", "0.10.2")
}

func TestAnotherOrganisationNeedsTheOperatorsConsent(t *testing.T) {
	w := world.New(t, world.Setting{
		ChartsName: "partner/helm-charts", Config: strings.Replace(world.BaseConfig, "acme/helm-charts", "partner/helm-charts", 1),
		Before: func(w *world.World) { w.Sim.Install("partner") },
	})
	w.WantPublished("controller")
	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent + "typo: true\n"})
	w.Quiet()
	if runs := w.Charts.CheckRuns(w.Charts.Head("main")); len(runs) > 0 {
		t.Errorf("an owner that is not allowed was served: %+v", runs)
	}

	w.Commit(w.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent})
	w.Service = func(o *server.Options) { o.GitHub.Owners = []string{"acme", "Partner"} }
	w.RestartEmpty()
	w.Release("v0.18.0").Proposal().Approve().WantSaid("helm repo add partner ")
}

func TestAppInAnotherRepository(t *testing.T) {
	w := world.New(t, world.SeparateApp("acme/controller", false))
	change := w.AppChange("Drop a flag", "major")
	w.Release("v0.17.1").Proposal().WantChart("1.0.0", "0.17.1").WantBody("acme/controller#1 Drop a flag", change.Info().URL).Approve()

	w.Land("Tune the chart", world.Files{world.ValuesFile: world.ValuesYAML("v0.17.1") + "# tuned\n"})
	w.Proposal().WantChart("1.0.1", "0.17.1")
}

func TestPublicAppWithoutTheAppIsFoundByTheResync(t *testing.T) {
	w := world.New(t, world.SeparateApp("upstream/controller", false))
	w.Release("v0.18.0").WantNoProposal()
	w.Resync()
	w.Proposal().WantChart("0.11.0", "0.18.0")
}

func TestPrivateAppIsReadAndQuotedOnlyWithConsent(t *testing.T) {
	w := world.New(t, world.SeparateApp("acme/controller", true))
	w.AppChange("Codename Falcon", "major")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "## Breaking changes\n- Falcon replaces the agent\n"})
	w.Release("falcon-preview").WantNoProposal()
	w.WantStatus("failure", "the releases of acme/controller cannot be read", "share:\n  - acme/chart")

	w.Commit(w.App, world.Maintainer, "main", world.Files{config.Path: "share: [acme/chart]\n"})
	pr := w.Proposal().WantChart("1.0.0", "0.17.1")
	w.WantNotIn(strings.ToLower(pr.Info().Body+w.Status().Summary), "falcon", "acme/controller")

	w.Commit(w.App, world.Maintainer, "main", world.Files{config.Path: "share: [{repo: acme/chart, quote: true}]\n"})
	w.Proposal().WantBody("Codename Falcon")
}

func TestPrivateRepositoryReleases(t *testing.T) {
	w := world.New(t, world.Setting{Private: true})
	w.Release("v0.18.0").Proposal().Approve().WantSaid("is published")
}
