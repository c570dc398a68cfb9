package scenario

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/server"
)

const pushPath = `/helm-charts\.git/git-receive-pack$`

func TestRebaseMergeWhoseBumpIsNotItsLastCommit(t *testing.T) {
	w := newWorld(t, setting{config: atOnce})
	w.pause()
	pr := w.openPull(w.repo, "Add a resource", nil, files{chartFile: chartYAML("0.11.0", "0.17.0")}, files{extraFile: configMap("extra")}).merge(githubsim.Rebase)
	w.settle()

	if !hasExtra(w.pulled("controller", "0.11.0")) {
		t.Error("the commit after the bump is not in the archive")
	}
	pr.wantSaid("is published")
	w.wantNoProposal()
}

func TestQuickMergesBothShipInOnePushAndLaterEditsDoNotLeakIn(t *testing.T) {
	w := newWorld(t, setting{})
	w.pause()
	first := w.land("First", files{chartFile: chartYAML("0.10.3", "0.17.0")})
	second := w.land("Second", files{chartFile: chartYAML("0.10.4", "0.17.0")})
	w.land("No bump", files{extraFile: configMap("extra")})
	w.settle()

	w.wantPublished("controller", "0.10.2", "0.10.3", "0.10.4")
	first.wantSaid("0.10.3** is published")
	second.wantSaid("0.10.4** is published")
	if hasExtra(w.pulled("controller", "0.10.4")) {
		t.Error("an edit without a bump is in the archive")
	}
	if log, _ := w.charts.Log("gh-pages"); len(log) != 2 {
		t.Errorf("gh-pages has %d commits, want 2", len(log))
	}
}

func TestVersionsCountFromTheConfiguration(t *testing.T) {
	w := newWorld(t, setting{config: "# nothing yet\n"})
	w.push(files{chartFile: chartYAML("0.10.3", "0.17.0")})
	adoption := w.land("Adopt Chartwright", files{config.Path: baseConfig})

	w.wantPublished("controller", "0.10.3")
	adoption.wantSaid("0.10.3** is published")
}

func TestPublishedVersionNeverChanges(t *testing.T) {
	w := newWorld(t, setting{})
	w.land("Release", files{chartFile: chartYAML("0.11.0", "0.17.0")})
	published := w.charts.Head("gh-pages")

	again := w.land("Reuse a number", files{chartFile: chartYAML("0.10.2", "0.17.0"), extraFile: configMap("extra")})
	again.wantSaid("already published with other content", "templates/extra.yaml")
	w.wantStatus("failure", "a published version never changes")
	if w.charts.Head("gh-pages") != published {
		t.Error("gh-pages changed")
	}
	w.wantStable()
}

const foreignEntry = "  foreign:\n  - name: foreign\n    version: 1.0.0\n    apiVersion: v2\n    urls: [https://example.com/foreign-1.0.0.tgz]\n"

func TestAnotherWritersEntryIsKept(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	var theirs string
	w.sim.Before(http.MethodPost, pushPath, func() {
		index := strings.Replace(w.read(w.charts, "gh-pages", "index.yaml"), "generated:", foreignEntry+"generated:", 1)
		theirs = w.commit(w.charts, colleague, "gh-pages", files{"index.yaml": index})
	})
	pr.approve()

	w.wantPublished("controller", "0.10.2", "0.11.0")
	if log, _ := w.charts.Log("gh-pages"); log[1].SHA != theirs || !w.index().Has("foreign", "1.0.0") {
		t.Error("the other writer's commit or entry is lost")
	}
}

func TestEntryThatAnotherWriterDroppedComesBack(t *testing.T) {
	w := newWorld(t, setting{})
	stale := w.read(w.charts, "gh-pages", "index.yaml")
	pr := w.release("v0.18.0").proposal().approve()

	w.commit(w.charts, colleague, "gh-pages", files{"index.yaml": stale})
	w.quiet()
	w.wantPublished("controller", "0.10.2", "0.11.0")
	pr.wantSaid("is published")
}

func TestUnreadableIndexIsNeverReplaced(t *testing.T) {
	w := newWorld(t, setting{})
	good := w.read(w.charts, "gh-pages", "index.yaml")
	damaged := w.commit(w.charts, colleague, "gh-pages", files{"index.yaml": "<<<<<<< HEAD\n" + good})

	pr := w.land("Release", files{chartFile: chartYAML("0.11.0", "0.17.0")})
	pr.wantSaid("is not available", "index.yaml on branch gh-pages of acme/helm-charts is left as it is")
	if w.charts.Head("gh-pages") != damaged {
		t.Fatal("gh-pages changed")
	}

	w.commit(w.charts, colleague, "gh-pages", files{"index.yaml": good})
	w.quiet()
	pr.wantSaid("is published").wantNotSaid("is not available")
}

func TestAnnouncementWaitsForTheSite(t *testing.T) {
	w := newWorld(t, setting{})
	w.charts.SetPagesMode(githubsim.PagesHang)
	pr := w.release("v0.18.0").proposal().approve()
	w.wantPublished("controller", "0.10.2", "0.11.0")
	pr.wantNotSaid("is published").wantNotSaid("is not available")

	w.later(30 * time.Minute)
	pr.wantNotSaid("is published").wantSaid("users cannot get it")

	w.charts.SetPagesMode(githubsim.PagesBuild)
	w.later(30 * time.Minute)
	pr.wantSaid("is published").wantNotSaid("users cannot get it")
}

func TestBuildThatNeverStartsIsRequested(t *testing.T) {
	w := newWorld(t, setting{})
	w.charts.SetPagesMode(githubsim.PagesOnRequest)
	pr := w.release("v0.18.0").proposal().approve().wantNotSaid("is published")
	w.later(2 * time.Minute)
	pr.wantSaid("is published")
}

func TestFailedBuildIsReportedAndRetried(t *testing.T) {
	w := newWorld(t, setting{})
	w.charts.SetPagesMode(githubsim.PagesFail)
	pr := w.release("v0.18.0").proposal().approve().wantSaid("the Pages build of acme/helm-charts failed")
	w.wantStable()

	w.charts.SetPagesMode(githubsim.PagesBuild)
	retry := pr.comment(maintainer, "/retry")
	pr.wantSaid("is published").wantReactions(retry, "+1")
}

func TestPagesOffIsReported(t *testing.T) {
	w := newWorld(t, setting{pagesOff: true})
	w.wantStatus("failure", "GitHub Pages is off for acme/helm-charts", "/settings/pages")
	pr := w.release("v0.18.0").proposal().wantBody("GitHub Pages is off").approve().wantSaid("GitHub Pages is off")

	w.charts.EnablePages("main", "/")
	w.resync()
	pr.wantSaid("serves / of branch main")
	w.charts.EnablePages("gh-pages", "/")
	w.later(2 * time.Minute)
	pr.wantSaid("is published")
	w.wantStatus("success")
}

func TestProtectedPagesBranchIsNotRetriedAsARace(t *testing.T) {
	w := newWorld(t, setting{})
	w.charts.Protect("gh-pages", githubsim.Protection{RequirePullRequest: true})
	pr := w.release("v0.18.0").proposal().approve().wantSaid("the push to branch gh-pages was refused", "GH006")

	before := len(w.sim.Requests())
	w.resync()
	if pushes := w.writes(before); len(pushes) != 1 {
		t.Errorf("one look made %v, want one push", pushes)
	}
	w.charts.Protect("gh-pages", githubsim.Protection{})
	pr.comment(maintainer, "/retry")
	pr.wantSaid("is published")
}

func TestSourcesGoToTheChartsRepositoryToo(t *testing.T) {
	w := newWorld(t, setting{
		config:  strings.Replace(baseConfig, "pages: acme/helm-charts", "pages: {repo: acme/helm-charts, sources: main}", 1),
		consent: baseConsent + "    into: [gh-pages, \"main:charts\"]\n",
		files:   files{extraFile: configMap("extra")},
	})
	w.land("Drop a resource", files{extraFile: "", chartFile: chartYAML("0.11.0", "0.17.0")})

	tree, err := w.charts.ReadTree("main")
	w.must(err)
	if string(tree[chartFile]) != chartYAML("0.11.0", "0.17.0") || tree[extraFile] != nil || tree[config.Path] == nil {
		t.Errorf("main holds %q", tree)
	}
	w.wantStable()
}

func TestChartThatHelmCannotLoadIsNotPublished(t *testing.T) {
	w := newWorld(t, setting{})
	broken := w.land("Break the values", files{chartFile: chartYAML("0.11.0", "0.17.0"), valuesFile: "image: [\n"})
	broken.wantSaid("is not available", "values.yaml")

	worse := w.land("Break the version", files{chartFile: chartYAML("banana", "0.17.0")})
	worse.wantSaid("Helm cannot load this chart", chartFile+":3:10")
	w.wantPublished("controller", "0.10.2")

	w.land("Repair", files{chartFile: chartYAML("0.11.1", "0.17.0"), valuesFile: valuesYAML("v0.17.0")})
	w.wantPublished("controller", "0.10.2", "0.11.1")
	w.wantStatus("")
}

func TestLintIsShownAndBlocksOnlyIfConfigured(t *testing.T) {
	w := newWorld(t, setting{files: files{"charts/controller/values.schema.json": `{"required": ["licenceKey"]}`}})
	w.release("v0.17.1").proposal().wantBody("### Lint", "licenceKey").approve().wantMerged()

	w.push(files{config.Path: baseConfig + "lint: block\n"})
	w.release("v0.17.2").proposal().approve().wantOpen().wantSaid("lint fails")
	w.land("Bump by hand", files{chartFile: chartYAML("0.12.0", "0.17.2")}).wantSaid("lint fails")
	w.wantPublished("controller", "0.10.2", "0.10.3")
}

func TestBadConfigurationStopsEverythingUntilItIsFixed(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.push(files{config.Path: strings.Replace(baseConfig, "pins:", "pin:", 1)})
	w.wantStatus("failure", `.github/chartwright.yaml:4:5: unknown key "pin" in charts[0]; did you mean "pins"?`)
	if marks := w.status().Annotations; len(marks) != 1 || marks[0].Path != config.Path || marks[0].Line != 4 {
		t.Errorf("the annotations are %+v", marks)
	}
	pr.approve().wantOpen()
	w.land("Bump by hand", files{chartFile: chartYAML("0.10.3", "0.17.0")})
	w.land("And again", files{chartFile: chartYAML("0.10.4", "0.17.0")})
	w.wantPublished("controller", "0.10.2")

	w.push(files{config.Path: baseConfig})
	w.wantPublished("controller", "0.10.2", "0.10.3", "0.10.4", "0.11.0")
}

func TestPinThatMatchesNothingIsReported(t *testing.T) {
	w := newWorld(t, setting{config: strings.Replace(baseConfig, "image.tag", "image.version", 1)})
	w.release("v0.18.0").wantNoProposal()
	w.wantStatus("failure", "pin values.yaml:image.version matches nothing")
}

func TestLinksAndFileDependenciesStayInsideTheRepository(t *testing.T) {
	w := newWorld(t, setting{config: atOnce, files: files{
		"LICENSE":                        "The licence.\n",
		"lib/common/Chart.yaml":          "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n",
		"lib/common/templates/_name.tpl": `{{ define "name" }}a{{ end }}`,
	}})
	link := func(version, target, dependency string) {
		w.pause()
		_, err := w.repo.Commit(maintainer, "main", "Link", githubsim.Files{
			"charts/controller/LICENSE": {Link: target},
			chartFile:                   {Data: []byte(chartYAML(version, "0.17.0") + "dependencies:\n- {name: common, version: 1.0.0, repository: 'file://" + dependency + "'}\n")},
		})
		w.must(err)
		w.sim.Advance(time.Minute)
		w.settle()
	}
	link("0.11.0", "../../../../../../etc/hostname", "../../lib/common")
	w.wantIn(w.check(w.repo.Head("main"), "chartwright/release").Summary, "is not available", "charts/controller/LICENSE")
	link("0.12.0", "../../LICENSE", "../../../common")
	w.wantIn(w.check(w.repo.Head("main"), "chartwright/release").Summary, "dependency common: the path leads out of the repository")
	link("0.13.0", "../../LICENSE", "../../lib/common")

	w.wantPublished("controller", "0.10.2", "0.13.0")
	c := w.pulled("controller", "0.13.0")
	if len(c.Dependencies()) != 1 || string(c.Files[len(c.Files)-1].Data) != "The licence.\n" {
		t.Errorf("the archive has %d subcharts, and files %v", len(c.Dependencies()), c.Files)
	}
	w.land("Change the library", files{"lib/common/templates/_name.tpl": `{{ define "name" }}b{{ end }}`})
	w.proposal().wantBody("Change the library")
}

func TestDependenciesReachPrivateAddressesOnlyIfAllowed(t *testing.T) {
	var requests atomic.Int64
	internal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	t.Cleanup(internal.Close)
	w := newWorld(t, setting{})
	dependent := chartYAML("0.11.0", "0.17.0") + "dependencies:\n- {name: common, version: 1.0.0, repository: '" + internal.URL + "'}\n"
	w.land("Depend", files{chartFile: dependent}).wantSaid("--allow-network")
	if requests.Load() > 0 {
		t.Fatal("a private address was reached")
	}

	w.service = func(o *server.Options) { o.Network.AllowHosts = []string{"127.0.0.1"} }
	w.restartEmpty()
	if requests.Load() == 0 {
		t.Error("the allowed address was not reached")
	}
}

func TestMovedChartKeepsItsHistory(t *testing.T) {
	w := newWorld(t, setting{})
	pr := w.release("v0.18.0").proposal()
	w.pause()
	w.land("First", files{chartFile: chartYAML("0.10.3", "0.17.0")})
	w.land("Second", files{chartFile: chartYAML("0.10.4", "0.17.0")})
	tree, err := w.repo.ReadTree("main")
	w.must(err)
	move := files{config.Path: strings.Replace(baseConfig, "charts/controller", "helm/controller", 1)}
	for name, data := range tree {
		if inChart, ok := strings.CutPrefix(name, "charts/"); ok {
			move[name], move["helm/"+inChart] = "", string(data)
		}
	}
	moved := w.land("Move the chart", move)
	w.settle()

	w.wantPublished("controller", "0.10.2", "0.10.3", "0.10.4")
	moved.wantNotSaid("is published")
	w.wantIn(pr.file("helm/controller/Chart.yaml"), chartYAML("0.11.0", "0.18.0"))
	pr.approve().wantMerged().wantSaid("is published")
}
