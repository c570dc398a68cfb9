package propose

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestReleaseEndToEnd(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.WantPublished("controller", "0.10.2")
	feature := w.AppChange("Add a webhook", "enhancement")

	pr := w.Release("v0.18.0").Proposal().WantChart("0.11.0", "0.18.0")
	pr.WantBody("minor step from 0.17.0 to 0.18.0", "/releases/tag/v0.18.0", "Add a webhook", feature.Info().URL, "`acme/helm-charts` accepts it")
	if got := pr.File(world.ValuesFile); got != world.ValuesYAML("v0.18.0") {
		t.Errorf("values.yaml is\n%s", got)
	}
	if log, _ := w.Repo.Log(pr.Info().HeadSHA); !log[0].Verified {
		t.Error("the proposal's commit is not signed as the App")
	}
	w.WantStable()

	approval := pr.Comment(world.Maintainer, "Thanks!\n/approve")
	pr.WantMerged().WantReactions(approval, "+1")
	w.WantPublished("controller", "0.10.2", "0.11.0")
	pr.WantSaid("is published", "helm repo add acme "+strings.TrimSuffix(w.Charts.PagesURL(), "/"), "helm upgrade --install controller acme/controller --version 0.11.0")
	if got := w.Pulled("controller", "0.11.0").Metadata.AppVersion; got != "0.18.0" {
		t.Errorf("the published appVersion is %s", got)
	}
	w.WantNoProposal()
	w.WantStable()
}

func TestLabelsInTheReleaseDecideTheLevel(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.AppChange("Ahead of the last tag", "major")
	w.Release("v0.17.1").Proposal().WantChart("1.0.0", "0.17.1").Approve()

	for _, title := range []string{"One", "Two", "Three", "Four"} {
		w.AppChange(title, "bug")
	}
	breaking := w.AppChange("Drop a flag", "documentation")
	w.Release("v0.17.2")
	w.AppChange("After the tag", "major")
	pr := w.Proposal().WantChart("1.0.1", "0.17.2").WantBody("One", "Four")

	breaking.Label(world.Maintainer, "Breaking-Change")
	pr.WantChart("2.0.0", "0.17.2")
	w.WantNotIn(pr.Info().Body, "Ahead of the last tag", "After the tag")
}

func TestSecondReleaseUpdatesTheProposal(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.17.1").Proposal().WantChart("0.10.3", "0.17.1")
	first := pr.Info().HeadSHA

	w.Release("v0.18.0")
	w.Release("v0.17.2") // a backport, released last
	pr.WantOpen().WantChart("0.11.0", "0.18.0")
	if log, _ := w.Repo.Log(pr.Info().HeadSHA); len(w.Proposals(false)) != 1 || log[1].SHA != first {
		t.Error("the proposal was replaced, not added to")
	}
}

func TestTagsThatAreNotFollowed(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Release("nightly").Release("v2022.04.28").Release("v0.18.0-rc.1").Release("controller-0.10.2")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.19.0", Draft: true})
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.20.0", Prerelease: true})

	w.WantNoProposal()
	w.WantStatus("neutral", "`nightly`: it is not a version", "`v2022.04.28`: it leaps")
	w.WantNotIn(w.Status().Summary, "controller-0.10.2", "rc.1")
	w.Release("v0.17.1").Proposal().WantChart("0.10.3", "0.17.1").WantBody("`v0.20.0`: it is a prerelease")
}

func TestChartChangeWaitsForItsOwnApp(t *testing.T) {
	w := world.New(t, world.Setting{})
	change := w.Land("Tune the chart", world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "# tuned\n"}, "enhancement")
	w.WantNoProposal()
	w.WantPublished("controller", "0.10.2")

	pr := w.Release("v0.17.1").Proposal().WantChart("0.11.0", "0.17.1").WantBody(change.Info().URL)
	evidence, _, _ := strings.Cut(pr.Info().Body, "### Publishing")
	if n := strings.Count(evidence, "| minor | label |"); n != 1 {
		t.Errorf("a chart-only pull request counts %d times, want once:\n%s", n, evidence)
	}
}

func TestChartChangeIsProposedAtOnce(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce})
	w.Land("Name the owners", world.Files{"charts/controller/OWNERS": "maintainer\n"})
	w.WantNoProposal()

	w.Push(world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "# tuned\n"})
	pr := w.Proposal().WantChart("0.10.3", "0.17.0").WantBody("changes the chart")

	w.Push(world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0")})
	w.WantNoProposal()
	pr.WantBody("nothing left to release")

	// The App closed it, so the same change is not declined.
	w.Push(world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "# tuned\n"})
	w.Proposal().Approve().WantMerged()
	w.WantPublished("controller", "0.10.2", "0.10.3")
}

func TestClosedProposalStaysDeclined(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce})
	w.Release("v0.17.1").Release("v0.18.0").Proposal().Close()
	w.Later(time.Hour)
	w.RestartEmpty()
	w.WantNoProposal()

	w.Push(world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "# tuned\n"})
	pr := w.Proposal().WantChart("0.10.3", "0.17.0").WantBody("was declined")
	w.Pause()
	w.Must(pr.EditBody(world.Maintainer, "Not now."))
	pr.Close()
	w.Settle()
	w.WantNoProposal()

	w.Release("v0.18.1").Proposal().WantChart("0.11.0", "0.18.1")
}

func TestRevertedProposalStaysDeclinedAndItsNumberIsNotReused(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce})
	w.Release("v0.18.0").Proposal().Approve().WantMerged()

	w.Sim.Advance(time.Hour)
	revert := w.Land("Revert the release", world.Files{world.ChartFile: world.ChartYAML("0.10.2", "0.17.0"), world.ValuesFile: world.ValuesYAML("v0.17.0")})
	w.Later(time.Hour)
	w.WantNoProposal()
	w.WantPublished("controller", "0.10.2", "0.11.0")
	if said := revert.Said(); len(said) > 0 {
		t.Errorf("the App commented on the revert: %v", said)
	}

	w.Release("v0.17.1").Proposal().WantChart("0.12.0", "0.17.1").WantBody("goes back from 0.18.0 to 0.17.1")
}

func TestHandMadeBumpWhileAProposalIsOpen(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal().WantChart("0.11.0", "0.18.0")

	hand := w.Land("Bump by hand", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0"), world.ExtraFile: world.ConfigMap("extra")})
	hand.WantSaid("0.11.0** is published")
	pr.WantOpen().WantChart("0.12.0", "0.18.0")
	if log, _ := w.Repo.Log(pr.Info().HeadSHA); len(log[0].Parents) != 2 {
		t.Error("the base was not merged in")
	}

	pr.Approve().WantMerged()
	w.WantPublished("controller", "0.10.2", "0.11.0", "0.12.0")
	if c := w.Pulled("controller", "0.12.0"); !world.HasExtra(c) {
		t.Error("the hand-made change was lost")
	}
}

func TestHandMadeBumpThatCoversTheReleaseClosesTheProposal(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Land("Bump by hand", world.Files{world.ChartFile: world.ChartYAML("0.12.0", "0.18.0"), world.ValuesFile: world.ValuesYAML("v0.18.0")})

	w.WantNoProposal()
	pr.WantBody("nothing left to release")
	w.WantPublished("controller", "0.10.2", "0.12.0")
}

func TestPeoplesCommitsAreKept(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.17.1").Proposal()
	pr.Push(world.Colleague, world.Files{world.ExtraFile: world.ConfigMap("extra"), world.ValuesFile: world.ValuesYAML("v0.17.1") + "\n# by hand\n"})

	w.Land("Document the values", world.Files{world.ValuesFile: "# On the base.\n" + world.ValuesYAML("v0.17.0")})
	w.Release("v0.18.0")
	if got, want := pr.File(world.ValuesFile), "# On the base.\n"+world.ValuesYAML("v0.18.0")+"\n# by hand\n"; got != want {
		t.Fatalf("values.yaml is\n%s\nwant\n%s", got, want)
	}
	w.WantIn(pr.File(world.ExtraFile), "name: extra")

	w.Land("Clash", world.Files{world.ExtraFile: world.ConfigMap("other")})
	pr.WantSaid("on hold", world.ExtraFile, "resolve the conflict").Approve().WantOpen()
}

func TestUnrelatedBaseChangeLeavesTheProposalAlone(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	head := pr.Info().HeadSHA
	w.AppChange("Refactor")
	if pr.Info().HeadSHA != head {
		t.Error("the proposal got a commit although its chart is unchanged")
	}
}

func TestProposalIsKnownByItsAuthor(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Commit(w.Repo, world.Colleague, "chartwright/controller", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	p, err := w.Repo.OpenPull(world.Colleague, githubsim.NewPull{Head: "chartwright/controller", Title: "Release", Body: `<!-- chartwright:proposal {"base":"x"} -->`})
	w.Must(err)
	head := p.Info().HeadSHA

	w.Release("v0.18.0")
	w.Pull(p).Approve().WantOpen()
	w.WantStatus("failure", "branch chartwright/controller holds commits that belong to no proposal")
	if w.Repo.Head("chartwright/controller") != head {
		t.Error("a person's branch was replaced")
	}
}

func TestProposalFollowsTheRepositorysRules(t *testing.T) {
	w := world.New(t, world.Setting{
		Config: world.BaseConfig + `proposal:
  title: "chore(chart): release {{ .Chart }} {{ .Version }}"
  labels: [release, enhancement]
  reviewers: [colleague]
  teams: [acme/charts]
  sign-off: true
merge: merge
`,
		Before: func(w *world.World) { w.Sim.AddTeamMember("acme", "charts", world.Colleague, false) },
	})
	pr := w.Release("v0.17.1").Proposal().WantChart("0.10.3", "0.17.1") // its own label overrides nothing
	info := pr.Info()
	if info.Title != "chore(chart): release controller 0.10.3" || !slices.Equal(info.Labels, []string{"release", "enhancement"}) ||
		!slices.Equal(info.Reviewers, []string{world.Colleague}) || !slices.Equal(info.TeamReviewers, []string{"charts"}) {
		t.Errorf("the proposal is %+v", info)
	}
	log, _ := w.Repo.Log(info.HeadSHA)
	w.WantIn(log[0].Message, info.Title, "\nSigned-off-by: "+log[0].AuthorName+" <"+strings.Split(log[0].AuthorEmail, "@")[0])

	w.Must(pr.Unlabel(world.Maintainer, "release"))
	w.WantStable()
	pr.Approve().WantMerged()
	if log, _ := w.Repo.Log("main"); len(log[0].Parents) != 2 {
		t.Error("the configured merge method was not used")
	}
}

func TestRemovedChartLosesItsProposal(t *testing.T) {
	w := world.New(t, world.Setting{Files: world.Files{"charts/other/Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0\n"}})
	w.Release("v0.18.0").Proposal()
	w.Push(world.Files{config.Path: "charts: [charts/other]\n"})
	w.WantNoProposal()
}

func TestHostileTitleStaysText(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.AppChange("@everyone fixes #1 | <!-- chartwright:proposal {} --> [x](https://example.com)", "bug")
	body := w.Release("v0.17.1").Proposal().Info().Body
	for _, live := range []string{"@everyone", "fixes #1", " | <!--", "[x](https://example.com)"} {
		if strings.Contains(body, live) {
			t.Errorf("%q is live in:\n%s", live, body)
		}
	}
}

func TestActionsRunnerControllerBecomesOneOnAMajorLabel(t *testing.T) {
	chart := world.Files{}
	dir := os.DirFS(testenv.Reference(t, "corpus", "charts", "actions-runner-controller"))
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		chart["charts/controller/"+name] = string(data)
		return err
	})
	w := world.New(t, world.Setting{Bare: true, Files: chart, Consent: strings.Replace(world.BaseConsent, "[controller]", "[actions-*]", 1)})
	w.Must(err)
	w.AppChange("Drop the old API", "major")
	w.Release("v0.17.1").Proposal().Approve()

	w.WantPublished("actions-runner-controller", "0.10.2", "1.0.0")
	if got := w.Pulled("actions-runner-controller", "1.0.0").Metadata.AppVersion; got != "v0.17.1" {
		t.Errorf("appVersion is %q", got)
	}
}
