package publish

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestRebaseMergeWhoseBumpIsNotItsLastCommit(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce})
	w.Pause()
	pr := w.OpenPull(w.Repo, "Add a resource", nil, world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")}, world.Files{world.ExtraFile: world.ConfigMap("extra")}).Merge(githubsim.Rebase)
	w.Settle()

	if !world.HasExtra(w.Pulled("controller", "0.11.0")) {
		t.Error("the commit after the bump is not in the archive")
	}
	pr.WantSaid("is published")
	w.WantNoProposal()
}

func TestQuickMergesBothShipInOnePushAndLaterEditsDoNotLeakIn(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Pause()
	first := w.Land("First", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	second := w.Land("Second", world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")})
	w.Land("No bump", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Settle()

	w.WantPublished("controller", "0.10.2", "0.10.3", "0.10.4")
	first.WantSaid("0.10.3** is published")
	second.WantSaid("0.10.4** is published")
	if world.HasExtra(w.Pulled("controller", "0.10.4")) {
		t.Error("an edit without a bump is in the archive")
	}
	if log, _ := w.Charts.Log("gh-pages"); len(log) != 2 {
		t.Errorf("gh-pages has %d commits, want 2", len(log))
	}
}

func TestVersionsCountFromTheConfiguration(t *testing.T) {
	w := world.New(t, world.Setting{Config: "# nothing yet\n"})
	w.Push(world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	adoption := w.Land("Adopt Chartwright", world.Files{config.Path: world.BaseConfig})

	w.WantPublished("controller", "0.10.3")
	adoption.WantSaid("0.10.3** is published")
}

func TestPublishedVersionNeverChanges(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Land("Release", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")})
	published := w.Charts.Head("gh-pages")

	again := w.Land("Reuse a number", world.Files{world.ChartFile: world.ChartYAML("0.10.2", "0.17.0"), world.ExtraFile: world.ConfigMap("extra")})
	again.WantSaid("already published with other content", "templates/extra.yaml")
	w.WantStatus("failure", "a published version never changes")
	if w.Charts.Head("gh-pages") != published {
		t.Error("gh-pages changed")
	}
	w.WantStable()
}

const foreignEntry = "  foreign:\n  - name: foreign\n    version: 1.0.0\n    apiVersion: v2\n    urls: [https://example.com/foreign-1.0.0.tgz]\n"

func TestAnotherWritersEntryIsKept(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	var theirs string
	w.Sim.Before(http.MethodPost, world.PushPath, func() {
		index := strings.Replace(w.Read(w.Charts, "gh-pages", "index.yaml"), "generated:", foreignEntry+"generated:", 1)
		theirs = w.Commit(w.Charts, world.Colleague, "gh-pages", world.Files{"index.yaml": index})
	})
	pr.Approve()

	w.WantPublished("controller", "0.10.2", "0.11.0")
	if log, _ := w.Charts.Log("gh-pages"); log[1].SHA != theirs || !w.Index().Has("foreign", "1.0.0") {
		t.Error("the other writer's commit or entry is lost")
	}
}

func TestEntryThatAnotherWriterDroppedComesBack(t *testing.T) {
	w := world.New(t, world.Setting{})
	stale := w.Read(w.Charts, "gh-pages", "index.yaml")
	pr := w.Release("v0.18.0").Proposal().Approve()

	w.Commit(w.Charts, world.Colleague, "gh-pages", world.Files{"index.yaml": stale})
	w.Quiet()
	w.WantPublished("controller", "0.10.2", "0.11.0")
	pr.WantSaid("is published")
}

func TestUnreadableIndexIsNeverReplaced(t *testing.T) {
	w := world.New(t, world.Setting{})
	good := w.Read(w.Charts, "gh-pages", "index.yaml")
	damaged := w.Commit(w.Charts, world.Colleague, "gh-pages", world.Files{"index.yaml": "<<<<<<< HEAD\n" + good})

	pr := w.Land("Release", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")})
	pr.WantSaid("is not available", "index.yaml on branch gh-pages of acme/helm-charts is left as it is")
	if w.Charts.Head("gh-pages") != damaged {
		t.Fatal("gh-pages changed")
	}

	w.Commit(w.Charts, world.Colleague, "gh-pages", world.Files{"index.yaml": good})
	w.Quiet()
	pr.WantSaid("is published").WantNotSaid("is not available")
}

func TestAnnouncementWaitsForTheSite(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.SetPagesMode(githubsim.PagesHang)
	pr := w.Release("v0.18.0").Proposal().Approve()
	w.WantPublished("controller", "0.10.2", "0.11.0")
	pr.WantNotSaid("is published").WantNotSaid("is not available")

	w.Later(30 * time.Minute)
	pr.WantNotSaid("is published").WantSaid("users cannot get it")

	w.Charts.SetPagesMode(githubsim.PagesBuild)
	w.Later(30 * time.Minute)
	pr.WantSaid("is published").WantNotSaid("users cannot get it")
}

func TestBuildThatNeverStartsIsRequested(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.SetPagesMode(githubsim.PagesOnRequest)
	pr := w.Release("v0.18.0").Proposal().Approve().WantNotSaid("is published")
	w.Later(2 * time.Minute)
	pr.WantSaid("is published")
}

func TestFailedBuildIsReportedAndRetried(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.SetPagesMode(githubsim.PagesFail)
	pr := w.Release("v0.18.0").Proposal().Approve().WantSaid("the Pages build of acme/helm-charts failed")
	w.WantStable()

	w.Charts.SetPagesMode(githubsim.PagesBuild)
	retry := pr.Comment(world.Maintainer, "/retry")
	pr.WantSaid("is published").WantReactions(retry, "+1")
}

func TestPagesOffIsReported(t *testing.T) {
	w := world.New(t, world.Setting{PagesOff: true})
	w.WantStatus("failure", "GitHub Pages is off for acme/helm-charts", "/settings/pages")
	pr := w.Release("v0.18.0").Proposal().WantBody("GitHub Pages is off").Approve().WantSaid("GitHub Pages is off")

	w.Charts.EnablePages("main", "/")
	w.Resync()
	pr.WantSaid("serves / of branch main")
	w.Charts.EnablePages("gh-pages", "/")
	w.Later(2 * time.Minute)
	pr.WantSaid("is published")
	w.WantStatus("success")
}

func TestProtectedPagesBranchIsNotRetriedAsARace(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.Protect("gh-pages", githubsim.Protection{RequirePullRequest: true})
	pr := w.Release("v0.18.0").Proposal().Approve().WantSaid("the push to branch gh-pages was refused", "GH006")

	before := len(w.Sim.Requests())
	w.Resync()
	if pushes := w.Writes(before); len(pushes) != 1 {
		t.Errorf("one look made %v, want one push", pushes)
	}
	w.Charts.Protect("gh-pages", githubsim.Protection{})
	pr.Comment(world.Maintainer, "/retry")
	pr.WantSaid("is published")
}

func TestSourcesGoToTheChartsRepositoryToo(t *testing.T) {
	w := world.New(t, world.Setting{
		Config:  strings.Replace(world.BaseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, sources: main}", 1),
		Consent: world.BaseConsent + "    into: [gh-pages, \"main:charts\"]\n",
		Files:   world.Files{world.ExtraFile: world.ConfigMap("extra")},
	})
	w.Land("Drop a resource", world.Files{world.ExtraFile: "", world.ChartFile: world.ChartYAML("0.11.0", "0.17.0")})

	tree, err := w.Charts.ReadTree("main")
	w.Must(err)
	if string(tree[world.ChartFile]) != world.ChartYAML("0.11.0", "0.17.0") || tree[world.ExtraFile] != nil || tree[config.Path] == nil {
		t.Errorf("main holds %q", tree)
	}
	w.WantStable()
}

func TestChartThatHelmCannotLoadIsNotPublished(t *testing.T) {
	w := world.New(t, world.Setting{})
	broken := w.Land("Break the values", world.Files{world.ChartFile: world.ChartYAML("0.11.0", "0.17.0"), world.ValuesFile: "image: [\n"})
	broken.WantSaid("is not available", "values.yaml")

	worse := w.Land("Break the version", world.Files{world.ChartFile: world.ChartYAML("banana", "0.17.0")})
	worse.WantSaid("Helm cannot load this chart", world.ChartFile+":3:10")
	w.WantPublished("controller", "0.10.2")

	w.Land("Repair", world.Files{world.ChartFile: world.ChartYAML("0.11.1", "0.17.0"), world.ValuesFile: world.ValuesYAML("v0.17.0")})
	w.WantPublished("controller", "0.10.2", "0.11.1")
	w.WantStatus("")
}

func TestLintIsShownAndBlocksOnlyIfConfigured(t *testing.T) {
	w := world.New(t, world.Setting{Files: world.Files{"charts/controller/values.schema.json": `{"properties": {"image": {"type": "string"}}}`}})
	w.Release("v0.17.1").Proposal().WantBody("## The install check", "'/image': got object").Approve().WantMerged()

	w.Push(world.Files{config.Path: world.BaseConfig + "lint: block\n"})
	w.Release("v0.17.2").Proposal().Approve().WantOpen().WantSaid("lint fails")
	w.Land("Bump by hand", world.Files{world.ChartFile: world.ChartYAML("0.12.0", "0.17.2")}).WantSaid("lint fails")
	w.WantPublished("controller", "0.10.2", "0.10.3")
}

func TestBadConfigurationStopsEverythingUntilItIsFixed(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Push(world.Files{config.Path: strings.Replace(world.BaseConfig, "pins:", "pin:", 1)})
	w.WantStatus("failure", `.github/chartwright.yaml:4:5: unknown key "pin" in charts[0]; did you mean "pins"?`)
	if marks := w.Status().Annotations; len(marks) != 1 || marks[0].Path != config.Path || marks[0].Line != 4 {
		t.Errorf("the annotations are %+v", marks)
	}
	pr.Approve().WantOpen()
	w.Land("Bump by hand", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	w.Land("And again", world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")})
	w.WantPublished("controller", "0.10.2")

	w.Push(world.Files{config.Path: world.BaseConfig})
	w.Wait()
	w.WantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0")
}

func TestPinThatMatchesNothingIsReported(t *testing.T) {
	w := world.New(t, world.Setting{Config: strings.Replace(world.BaseConfig, "image.tag", "image.version", 1)})
	w.Release("v0.18.0").WantNoProposal()
	w.WantStatus("failure", "pin values.yaml:image.version matches nothing")
}

func TestLinksAndFileDependenciesStayInsideTheRepository(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.AtOnce, Files: world.Files{
		"LICENSE":                        "The licence.\n",
		"lib/common/Chart.yaml":          "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n",
		"lib/common/templates/_name.tpl": `{{ define "name" }}a{{ end }}`,
	}})
	link := func(version, target, dependency string) {
		w.Pause()
		_, err := w.Repo.Commit(world.Maintainer, "main", "Link", githubsim.Files{
			"charts/controller/LICENSE": {Link: target},
			world.ChartFile:             {Data: []byte(world.ChartYAML(version, "0.17.0") + "dependencies:\n- {name: common, version: 1.0.0, repository: 'file://" + dependency + "'}\n")},
		})
		w.Must(err)
		w.Sim.Advance(time.Minute)
		w.Settle()
	}
	link("0.11.0", "../../../../../../etc/hostname", "../../lib/common")
	w.WantIn(w.Check(w.Repo.Head("main"), "chartwright/release").Summary, "is not available", "charts/controller/LICENSE")
	link("0.12.0", "../../LICENSE", "../../../common")
	w.WantIn(w.Check(w.Repo.Head("main"), "chartwright/release").Summary, "dependency common: the path leads out of the repository")
	link("0.13.0", "../../LICENSE", "../../lib/common")

	w.WantPublished("controller", "0.10.2", "0.13.0")
	c := w.Pulled("controller", "0.13.0")
	if len(c.Dependencies()) != 1 || string(c.Files[len(c.Files)-1].Data) != "The licence.\n" {
		t.Errorf("the archive has %d subcharts, and files %v", len(c.Dependencies()), c.Files)
	}
	w.Land("Change the library", world.Files{"lib/common/templates/_name.tpl": `{{ define "name" }}b{{ end }}`})
	w.Proposal().WantBody("Change the library")
}

func TestDependenciesReachPrivateAddressesOnlyIfAllowed(t *testing.T) {
	var requests atomic.Int64
	internal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	t.Cleanup(internal.Close)
	w := world.New(t, world.Setting{})
	dependent := world.ChartYAML("0.11.0", "0.17.0") + "dependencies:\n- {name: common, version: 1.0.0, repository: '" + internal.URL + "'}\n"
	w.Land("Depend", world.Files{world.ChartFile: dependent}).WantSaid("--allow-network")
	if requests.Load() > 0 {
		t.Fatal("a private address was reached")
	}

	w.Service = func(o *server.Options) { o.Network.AllowHosts = []string{"127.0.0.1"} }
	w.RestartEmpty()
	if requests.Load() == 0 {
		t.Error("the allowed address was not reached")
	}
}

func TestMovedChartKeepsItsHistory(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.Release("v0.18.0").Proposal()
	w.Pause()
	w.Land("First", world.Files{world.ChartFile: world.ChartYAML("0.10.3", "0.17.0")})
	w.Land("Second", world.Files{world.ChartFile: world.ChartYAML("0.10.4", "0.17.0")})
	tree, err := w.Repo.ReadTree("main")
	w.Must(err)
	move := world.Files{config.Path: strings.Replace(world.BaseConfig, "charts/controller", "helm/controller", 1)}
	for name, data := range tree {
		if inChart, ok := strings.CutPrefix(name, "charts/"); ok {
			move[name], move["helm/"+inChart] = "", string(data)
		}
	}
	moved := w.Land("Move the chart", move)
	w.Settle()

	w.WantPublished("controller", "0.10.2", "0.10.3", "0.10.4")
	moved.WantNotSaid("is published")
	w.WantIn(pr.File("helm/controller/Chart.yaml"), world.ChartYAML("0.11.0", "0.18.0"))
	pr.Approve().WantMerged().WantSaid("is published")
}

func TestRetryBesideAnApprovalCountsAfterTheMerge(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Charts.SetPagesMode(githubsim.PagesFail)
	pr := w.Release("v0.18.0").Proposal().Approve().WantSaid("the Pages build of acme/helm-charts failed")

	w.Charts.SetPagesMode(githubsim.PagesBuild)
	pr.WantReactions(pr.Comment(world.Maintainer, "/approve\n/retry"), "+1")
	pr.WantSaid("is published")
}
