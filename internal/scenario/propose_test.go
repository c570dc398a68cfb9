package scenario

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/testenv"
)

func TestReleaseEndToEnd(t *testing.T) {
	w := newWorld(t, setting{})
	w.wantPublished("controller", "0.10.2")
	feature := w.appChange("Add a webhook", "enhancement")

	pr := w.release("v0.18.0").proposal().wantChart("0.11.0", "0.18.0")
	pr.wantBody("minor step from 0.17.0 to 0.18.0", "/releases/tag/v0.18.0", "Add a webhook", feature.Info().URL, "`acme/helm-charts` accepts it")
	if got := pr.file(valuesFile); got != valuesYAML("v0.18.0") {
		t.Errorf("values.yaml is\n%s", got)
	}
	if log, _ := w.repo.Log(pr.Info().HeadSHA); !log[0].Verified {
		t.Error("the proposal's commit is not signed as the App")
	}
	w.wantStable()

	approval := pr.comment(maintainer, "Thanks!\n/approve")
	pr.wantMerged().wantReactions(approval, "+1")
	w.wantPublished("controller", "0.10.2", "0.11.0")
	pr.wantSaid("is published", "helm repo add acme "+strings.TrimSuffix(w.charts.PagesURL(), "/"), "helm upgrade --install controller acme/controller --version 0.11.0")
	if got := w.pulled("controller", "0.11.0").Metadata.AppVersion; got != "0.18.0" {
		t.Errorf("the published appVersion is %s", got)
	}
	w.wantNoProposal()
	w.wantStable()
}

func TestLabelsInTheReleaseDecideTheLevel(t *testing.T) {
	w := newWorld(t, setting{})
	w.appChange("Before", "major")
	w.release("v0.17.1").proposal().wantChart("1.0.0", "0.17.1").approve()

	for _, title := range []string{"One", "Two", "Three", "Four"} {
		w.appChange(title, "bug")
	}
	breaking := w.appChange("Drop a flag", "documentation")
	w.release("v0.17.2")
	w.appChange("After the tag", "major")
	pr := w.proposal().wantChart("1.0.1", "0.17.2").wantBody("One", "Four")

	breaking.label(maintainer, "Breaking-Change")
	pr.wantChart("2.0.0", "0.17.2")
	w.wantNotIn(pr.Info().Body, "Before", "After the tag")
}

func TestSecondReleaseUpdatesTheProposal(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.17.1").proposal().wantChart("0.10.3", "0.17.1")
	first := pr.Info().HeadSHA

	w.release("v0.18.0")
	w.release("v0.17.2") // a backport, released last
	pr.wantOpen().wantChart("0.11.0", "0.18.0")
	if log, _ := w.repo.Log(pr.Info().HeadSHA); len(w.proposals(false)) != 1 || log[1].SHA != first {
		t.Error("the proposal was replaced, not added to")
	}
}

func TestTagsThatAreNotFollowed(t *testing.T) {
	w := newWorld(t, setting{})
	w.release("nightly").release("v2022.04.28").release("v0.18.0-rc.1").release("controller-0.10.2")
	w.releaseWith(githubsim.NewRelease{Tag: "v0.19.0", Draft: true})
	w.releaseWith(githubsim.NewRelease{Tag: "v0.20.0", Prerelease: true})

	w.wantNoProposal()
	w.wantStatus("neutral", "`nightly`: it is not a version", "`v2022.04.28`: it leaps")
	w.wantNotIn(w.status().Summary, "controller-0.10.2", "rc.1")
	w.release("v0.17.1").proposal().wantChart("0.10.3", "0.17.1").wantBody("`v0.20.0`: it is a prerelease")
}

func TestChartChangeWaitsForItsOwnApp(t *testing.T) {
	w := newWorld(t, setting{})
	change := w.land("Tune the chart", files{valuesFile: valuesYAML("v0.17.0") + "# tuned\n"}, "enhancement")
	w.wantNoProposal()
	w.wantPublished("controller", "0.10.2")

	pr := w.release("v0.17.1").proposal().wantChart("0.11.0", "0.17.1").wantBody(change.Info().URL)
	evidence, _, _ := strings.Cut(pr.Info().Body, "### Publishing")
	if n := strings.Count(evidence, "| minor | label |"); n != 1 {
		t.Errorf("a chart-only pull request counts %d times, want once:\n%s", n, evidence)
	}
}

func TestChartChangeIsProposedAtOnce(t *testing.T) {
	w := newWorld(t, setting{config: atOnce})
	w.land("Name the owners", files{"charts/controller/OWNERS": "maintainer\n"})
	w.wantNoProposal()

	w.push(files{valuesFile: valuesYAML("v0.17.0") + "# tuned\n"})
	pr := w.proposal().wantChart("0.10.3", "0.17.0").wantBody("changes the chart")

	w.push(files{valuesFile: valuesYAML("v0.17.0")})
	w.wantNoProposal()
	pr.wantBody("nothing left to release")

	// The App closed it, so the same change is not declined.
	w.push(files{valuesFile: valuesYAML("v0.17.0") + "# tuned\n"})
	w.proposal().approve().wantMerged()
	w.wantPublished("controller", "0.10.2", "0.10.3")
}

func TestClosedProposalStaysDeclined(t *testing.T) {
	w := newWorld(t, setting{config: atOnce})
	w.release("v0.17.1").release("v0.18.0").proposal().close()
	w.later(time.Hour)
	w.restartEmpty()
	w.wantNoProposal()

	w.push(files{valuesFile: valuesYAML("v0.17.0") + "# tuned\n"})
	pr := w.proposal().wantChart("0.10.3", "0.17.0").wantBody("was declined")
	w.pause()
	w.must(pr.EditBody(maintainer, "Not now."))
	pr.close()
	w.settle()
	w.wantNoProposal()

	w.release("v0.18.1").proposal().wantChart("0.11.0", "0.18.1")
}

func TestRevertedProposalStaysDeclinedAndItsNumberIsNotReused(t *testing.T) {
	w := newWorld(t, setting{config: atOnce})
	w.release("v0.18.0").proposal().approve().wantMerged()

	w.sim.Advance(time.Hour)
	revert := w.land("Revert the release", files{chartFile: chartYAML("0.10.2", "0.17.0"), valuesFile: valuesYAML("v0.17.0")})
	w.later(time.Hour)
	w.wantNoProposal()
	w.wantPublished("controller", "0.10.2", "0.11.0")
	if said := revert.said(); len(said) > 0 {
		t.Errorf("the App commented on the revert: %v", said)
	}

	w.release("v0.17.1").proposal().wantChart("0.11.1", "0.17.1")
}

func TestHandMadeBumpWhileAProposalIsOpen(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal().wantChart("0.11.0", "0.18.0")

	hand := w.land("Bump by hand", files{chartFile: chartYAML("0.11.0", "0.17.0"), extraFile: configMap("extra")})
	hand.wantSaid("0.11.0** is published")
	pr.wantOpen().wantChart("0.12.0", "0.18.0")
	if log, _ := w.repo.Log(pr.Info().HeadSHA); len(log[0].Parents) != 2 {
		t.Error("the base was not merged in")
	}

	pr.approve().wantMerged()
	w.wantPublished("controller", "0.10.2", "0.11.0", "0.12.0")
	if c := w.pulled("controller", "0.12.0"); !hasExtra(c) {
		t.Error("the hand-made change was lost")
	}
}

func TestHandMadeBumpThatCoversTheReleaseClosesTheProposal(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.land("Bump by hand", files{chartFile: chartYAML("0.12.0", "0.18.0"), valuesFile: valuesYAML("v0.18.0")})

	w.wantNoProposal()
	pr.wantBody("nothing left to release")
	w.wantPublished("controller", "0.10.2", "0.12.0")
}

func TestPeoplesCommitsAreKept(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.17.1").proposal()
	pr.push(colleague, files{extraFile: configMap("extra"), valuesFile: valuesYAML("v0.17.1") + "\n# by hand\n"})

	w.land("Document the values", files{valuesFile: "# On the base.\n" + valuesYAML("v0.17.0")})
	w.release("v0.18.0")
	if got, want := pr.file(valuesFile), "# On the base.\n"+valuesYAML("v0.18.0")+"\n# by hand\n"; got != want {
		t.Fatalf("values.yaml is\n%s\nwant\n%s", got, want)
	}
	w.wantIn(pr.file(extraFile), "name: extra")

	w.land("Clash", files{extraFile: configMap("other")})
	pr.wantSaid("on hold", extraFile, "resolve the conflict").approve().wantOpen()
}

func TestUnrelatedBaseChangeLeavesTheProposalAlone(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	head := pr.Info().HeadSHA
	w.appChange("Refactor")
	if pr.Info().HeadSHA != head {
		t.Error("the proposal got a commit although its chart is unchanged")
	}
}

func TestProposalIsKnownByItsAuthor(t *testing.T) {
	w := newWorld(t, setting{})
	w.commit(w.repo, colleague, "chartwright/controller", files{extraFile: configMap("extra")})
	p, err := w.repo.OpenPull(colleague, githubsim.NewPull{Head: "chartwright/controller", Title: "Release", Body: `<!-- chartwright:proposal {"base":"x"} -->`})
	w.must(err)
	head := p.Info().HeadSHA

	w.release("v0.18.0")
	pull{w, p}.approve().wantOpen()
	w.wantStatus("failure", "branch chartwright/controller holds commits that belong to no proposal")
	if w.repo.Head("chartwright/controller") != head {
		t.Error("a person's branch was replaced")
	}
}

func TestProposalFollowsTheRepositorysRules(t *testing.T) {
	w := newWorld(t, setting{
		config: baseConfig + `proposal:
  title: "chore(chart): release {{ .Chart }} {{ .Version }}"
  labels: [release, enhancement]
  reviewers: [colleague]
  teams: [acme/charts]
  sign-off: true
merge: merge
`,
		before: func(w *world) { w.sim.AddTeamMember("acme", "charts", colleague, false) },
	})
	pr := w.release("v0.17.1").proposal().wantChart("0.10.3", "0.17.1") // its own label overrides nothing
	info := pr.Info()
	if info.Title != "chore(chart): release controller 0.10.3" || !slices.Equal(info.Labels, []string{"release", "enhancement"}) ||
		!slices.Equal(info.Reviewers, []string{colleague}) || !slices.Equal(info.TeamReviewers, []string{"charts"}) {
		t.Errorf("the proposal is %+v", info)
	}
	log, _ := w.repo.Log(info.HeadSHA)
	w.wantIn(log[0].Message, info.Title, "\nSigned-off-by: "+log[0].AuthorName+" <"+strings.Split(log[0].AuthorEmail, "@")[0])

	w.must(pr.Unlabel(maintainer, "release"))
	w.wantStable()
	pr.approve().wantMerged()
	if log, _ := w.repo.Log("main"); len(log[0].Parents) != 2 {
		t.Error("the configured merge method was not used")
	}
}

func TestRemovedChartLosesItsProposal(t *testing.T) {
	w := newWorld(t, setting{files: files{"charts/other/Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0\n"}})
	w.release("v0.18.0").proposal()
	w.push(files{config.Path: "charts: [charts/other]\n"})
	w.wantNoProposal()
}

func TestHostileTitleStaysText(t *testing.T) {
	w := newWorld(t, setting{})
	w.appChange("@everyone fixes #1 | <!-- chartwright:proposal {} --> [x](https://example.com)", "bug")
	body := w.release("v0.17.1").proposal().Info().Body
	for _, live := range []string{"@everyone", "fixes #1", " | <!--", "[x](https://example.com)"} {
		if strings.Contains(body, live) {
			t.Errorf("%q is live in:\n%s", live, body)
		}
	}
}

func TestActionsRunnerControllerBecomesOneOnAMajorLabel(t *testing.T) {
	chart := files{}
	dir := os.DirFS(testenv.Reference(t, "corpus", "charts", "actions-runner-controller"))
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		chart["charts/controller/"+name] = string(data)
		return err
	})
	w := newWorld(t, setting{bare: true, files: chart, consent: strings.Replace(baseConsent, "[controller]", "[actions-*]", 1)})
	w.must(err)
	w.appChange("Drop the old API", "major")
	w.release("v0.17.1").proposal().approve()

	w.wantPublished("actions-runner-controller", "0.10.2", "1.0.0")
	if got := w.pulled("actions-runner-controller", "1.0.0").Metadata.AppVersion; got != "v0.17.1" {
		t.Errorf("appVersion is %q", got)
	}
}
