package inactions

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/runner"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
)

func TestWholeReleaseWithTheWorkflowsToken(t *testing.T) {
	a := newActions(t, world.Setting{})
	a.run().want("done: publish controller 0.10.2 to acme/controller", "done: announce controller 0.10.2")

	a.Release("v0.18.0")
	opened := a.react().want("done: open a proposal: ", "waits: #1: it needs an approval")
	pr := a.Proposal().WantChart("0.11.0", "0.18.0")
	pr.WantCheck("success", "is proposed")
	a.WantIn(opened.outputs, `proposals=[{"pull":1,`, "published=[]\n", "version=\n")

	a.passCI(pr)
	tested := a.react()
	pr.WantOpen().Approve()
	merged := a.react().want("done: merge #1. Approved by maintainer.", "done: publish controller 0.11.0")
	pr.WantMerged().WantAnnounced("controller 0.11.0")
	a.WantIn(merged.outputs, "chart=controller\n", "version=0.11.0\n", `published=[{"chart":"controller","version":"0.11.0","destination":"acme/controller"`)
	a.WantIn(merged.summary, "**Done**", "helm upgrade --install controller")
	pr.WantInstallable(a.terminal(), "acme/controller")
	a.terminal().Run(fmt.Sprintf("%s pull controller --version 0.11.0 --repo %s; test -s controller-0.11.0.tgz", testenv.Program(t, "helm"), a.Repo.PagesURL()))

	idle := a.wantIdle().want("nothing to do")
	calls := opened.calls + tested.calls + merged.calls
	t.Logf("a release took %d + %d + %d calls, and a run with nothing to do %d", opened.calls, tested.calls, merged.calls, idle.calls)
	if calls > 120 || idle.calls > 15 {
		t.Errorf("a release took %d calls and an idle run %d, want at most 120 and 15", calls, idle.calls)
	}
}

func TestApprovalWaitsUntilCIIsAllowedToStart(t *testing.T) {
	a := newActions(t, world.Setting{})
	pr := a.propose("v0.18.0").Approve()
	a.react().want("waits: #1: its checks, waiting for someone to approve the run: CI")
	a.Sim.Advance(time.Hour)
	a.run()
	pr.WantOpen().WantSaid("`CI` waits for someone to approve its run")

	a.passCI(pr)
	a.react()
	pr.WantMerged().WantAnnounced("controller 0.11.0")
}

func TestHeadThatStartedNoWorkflowIsNotMerged(t *testing.T) {
	a := newActions(t, world.Setting{Files: world.Files{".github/workflows/docs.yaml": "on: {pull_request: {paths: [docs/**]}}\n"}})
	a.Repo.SetActions(githubsim.Actions{OpensPulls: true, LikeEnterpriseServer: true})
	pr := a.propose("v0.18.0").Approve()
	a.react().want("not started: CI")
	pr.WantOpen().WantSaid("`CI` has not run", "Close and reopen").WantNotSaid("docs.yaml")

	pr.Close()
	a.Must(pr.Reopen(world.Maintainer))
	a.Sim.Advance(2 * time.Minute)
	a.react()
	pr.WantMerged()
}

func TestSeparateChartsRepository(t *testing.T) {
	for name, give := range map[string]func(*actions){
		"an App's key": (*actions).asApp,
		"a token":      func(a *actions) { a.env = []string{"CHARTWRIGHT_TOKEN=" + a.Sim.PersonalToken(world.Maintainer)} },
	} {
		t.Run(name, func(t *testing.T) {
			a := newActions(t, world.Setting{Config: world.BaseConfig, Consent: "accept: []\n"})
			a.run().wantFailure("acme/helm-charts does not accept this", "CHARTWRIGHT_TOKEN")
			give(a)
			a.run().wantFailure("acme/helm-charts does not accept this", "- repo: acme/controller")
			a.WantPublished("controller")

			a.Commit(a.Charts, world.Maintainer, "main", world.Files{config.Path: world.BaseConsent})
			pr := a.propose("v0.18.0")
			if waits := pr.Runs()[0].Info().Conclusion == "action_required"; waits == (pr.Info().Author == world.Bot) {
				t.Errorf("%s opened it, and its CI is %+v", pr.Info().Author, pr.Runs()[0].Info())
			}
			a.release(pr)
			pr.WantInstallable(a.terminal(), "acme/helm-charts").WantAnnounced("controller 0.11.0")
			a.WantPublished("controller", "0.10.2", "0.11.0")
			a.wantIdle()
		})
	}
}

func TestIndexOnTheDefaultBranch(t *testing.T) {
	a := newActions(t, world.Setting{Config: strings.Replace(toItself, "pages: acme/controller", "pages: {repo: acme/controller, branch: main, dir: docs}", 1)})
	a.Repo.EnablePages("main", "/docs")
	pr := a.propose("v0.18.0")
	a.release(pr)
	pr.WantInstallable(a.terminal(), "acme/controller")
	a.WantIn(a.Read(a.Repo, "main", "docs/index.yaml"), "controller-0.10.2.tgz", "controller-0.11.0.tgz")
	a.run()
	a.wantIdle()
}

func TestDryRunSaysWhatARunDoesAndWritesNothing(t *testing.T) {
	a := newActions(t, world.Setting{})
	dry := func(parts ...string) {
		t.Helper()
		before := len(a.Sim.Requests())
		a.run("--dry-run").want(parts...)
		if writes := a.Writes(before); len(writes) > 0 {
			t.Fatalf("a dry run wrote %v", writes)
		}
	}
	dry("would publish controller 0.10.2 to acme/controller")
	a.run()
	a.Release("v0.18.0")
	dry("would open a proposal: ")
	a.react()
	pr := a.Proposal()
	pr.Comment(world.Outsider, "/approve")
	dry("would comment on #1: ")
	a.passCI(pr)
	pr.Approve()
	dry("would react to maintainer's comment on #1 with :+1:", "would merge #1. Approved by maintainer.")
	a.react()
	pr.Comment(world.Maintainer, "/yank it is broken")
	dry("would yank controller 0.11.0 from acme/controller")
	a.WantPublished("controller", "0.10.2", "0.11.0")

	// A maintainer can look with their own token, and do no more with it.
	a.env = []string{"GITHUB_TOKEN=" + a.Sim.PersonalToken(world.Maintainer)}
	dry("would yank controller 0.11.0")
	a.run().wantFailure("GITHUB_TOKEN is maintainer's own", "--dry-run")
}

func TestRunWaitsForWhatEndsByItselfWithinItsBound(t *testing.T) {
	a := newActions(t, world.Setting{Config: withKeys(world.Automatic), Workflows: []githubsim.Workflow{}, Files: world.Files{ciPath: "on: workflow_dispatch\n"}})
	a.run().want()
	// GitHub's documents say that this token's push starts no build.
	a.Repo.SetPagesMode(githubsim.PagesOnRequest)
	a.Release("v0.17.1")
	run := func(bound time.Duration) (report runner.Report, waited time.Duration) {
		token, end := a.Repo.WorkflowToken(a.granted)
		defer end()
		repos, err := github.NewRun(github.RunOptions{URL: a.Sim.URL(), Home: "acme/controller", Token: token, Workflow: a.listens.Name})
		a.Must(err)
		log, _ := test.NewNullLogger()
		report = runner.Runner{Wait: bound, Job: release.Job{
			Repos: repos, Mirrors: git.NewCache(t.TempDir()), Cache: release.NewCache(), Inspector: inspect.New(chart.Builder{}, render.Sandbox{}),
			HTTP: http.DefaultClient, Log: log, Now: a.Sim.Now,
		}, Pause: func(_ context.Context, d time.Duration, _ string) error {
			a.Sim.Advance(d)
			waited += d
			return nil
		}}.Run(t.Context(), "acme/controller")
		a.Must(errors.Join(report.Last.Errors...))
		return report, waited
	}
	if report, waited := run(30 * time.Second); waited > 30*time.Second || len(report.Waits()) != 1 {
		t.Fatalf("after %s it waits for %v", waited, report.Waits())
	}
	pr, used := a.Proposal(), a.Repo.WorkflowRequests()
	report, waited := run(10 * time.Minute)
	pr.WantMerged().WantAnnounced("controller 0.10.3")
	t.Logf("it waited %s, and used %d of the hour's requests", waited, a.Repo.WorkflowRequests()-used)
	if len(report.Published) != 1 || report.Published[0].Install == "" || waited < 2*time.Minute {
		t.Errorf("after %s it has published %+v", waited, report.Published)
	}
}

// manyCharts returns n charts that follow nothing.
func manyCharts(n int) world.Files {
	files := world.Files{}
	for i := range n {
		maps.Copy(files, world.Plain(fmt.Sprint("chart", i)))
	}
	return files
}

func TestIdleRunDoesNotGrowWithChartsReleasesOrPullRequests(t *testing.T) {
	a := newActions(t, world.Setting{Config: "lint: off\n" + world.PublishingTo("pages: acme/controller"), Bare: true, Files: manyCharts(20)})
	a.run().want()
	for i := range 6 {
		name := fmt.Sprint("chart", i)
		file := "charts/" + name + "/Chart.yaml"
		a.Land("Release "+name, world.Files{file: strings.Replace(world.Plain(name)[file], "1.0.0", "1.0.1", 1)})
		a.OpenPull(a.Repo, "Change "+name, nil, world.Files{"charts/" + name + "/README.md": "More\n"})
	}
	a.run().want("done: announce chart5 1.0.1")
	if idle := a.wantIdle(); idle.calls > 15 {
		t.Errorf("it took %d calls, want at most 15", idle.calls)
	}

	// The memory only spares requests.
	a.terminal().Run(fmt.Sprintf("git init -q; git push -q %s :%s", a.pushURL(), runner.MemoryRef))
	before := len(a.Sim.Requests())
	a.run().want("nothing to do")
	if writes := slices.DeleteFunc(a.Writes(before), func(r githubsim.Request) bool { return strings.HasSuffix(r.Path, "/git-receive-pack") }); len(writes) > 0 {
		t.Errorf("without its memory it wrote %v", writes)
	}
}

// pushURL has the token of some other workflow.
func (a *actions) pushURL() string {
	token, _ := a.Repo.WorkflowToken(map[string]string{"contents": "write"})
	return strings.Replace(a.Repo.CloneURL(), "://", "://x-access-token:"+token+"@", 1)
}

func TestReleaseOfACommitWithOtherWorkflows(t *testing.T) {
	// The version was set before Chartwright's own workflow was added.
	a := newActions(t, world.Setting{Config: strings.Replace(toItself, "pages: acme/controller", "pages: {repo: acme/controller, releases: {}}", 1), Before: servesItself})
	a.Sim.Inject(githubsim.Fault{Method: http.MethodPost, Path: `/git/refs$`, Status: http.StatusForbidden, Times: -1})
	set := strings.TrimSpace(a.terminal().Run("git -C '" + a.Repo.GitDir() + "' log -1 --format=%H main -- " + world.ChartFile))
	a.run().wantFailure("push the tag yourself: git push origin " + set + ":refs/tags/controller-0.10.2")

	a.Sim.ClearFaults()
	a.run().want("done: announce controller 0.10.2")
	a.WantIn(a.terminal().Run("git -C '"+a.Repo.GitDir()+"' rev-parse controller-0.10.2"), set)

	a.Release("v0.18.0")
	a.react()
	pr := a.Proposal()
	a.release(pr)
	pr.Comment(world.Maintainer, "/yank It eats data")
	a.react().want("done: yank controller 0.11.0 from acme/controller", "done: comment on #1: ", "yanked")
}

func TestRunTellsOfWhatPublishesNoVersion(t *testing.T) {
	a := newActions(t, world.Setting{})
	a.run().want()
	a.OpenPull(a.Repo, "Explain more", nil, world.Files{"charts/controller/README.md": "More\n"})
	a.react().want("done: report chartwright/check as success on commit ")

	a.Push(world.Files{config.Path: strings.Replace(toItself, "pages: acme/controller", "pages: {repo: acme/controller, catalogue: true, sources: {branch: sources}}", 1)})
	a.react().want("done: update the catalogue at acme/controller", "done: update the released sources at acme/controller")
	a.wantIdle().want("nothing to do")
}

func TestDryRunOutsideAWorkflow(t *testing.T) {
	a := newActions(t, world.Setting{})
	pr := a.propose("v0.18.0")
	a.passCI(pr)
	pr.Approve()
	u := a.terminal("GITHUB_TOKEN=" + a.Sim.PersonalToken(world.Maintainer))
	a.WantIn(u.Run("chartwright run --dry-run --repository acme/controller"), "would merge #1")
	pr.WantOpen()

	// Nor does the App wait for someone to start Chartwright's workflow.
	a.serve()
	pr.WantMerged()
}

func TestDryRunKnowsThatNothingWouldServeTheChart(t *testing.T) {
	a := newActions(t, world.Setting{Config: strings.Replace(toItself, "pages: acme/controller", "pages: {repo: acme/controller}", 1)})
	a.run("--dry-run").wantFailure("GitHub Pages is off")
}
