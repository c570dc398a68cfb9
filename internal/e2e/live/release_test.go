package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	gh "github.com/google/go-github/v57/github"
	"github.com/sirupsen/logrus"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	os.Exit(m.Run())
}

func TestOnGitHub(t *testing.T) {
	setting := func(name string) string { return os.Getenv("CHARTWRIGHT_LIVE_" + name) }
	if setting("ORG") == "" {
		t.Skip("set CHARTWRIGHT_LIVE_ORG and the rest that the package's comment names")
	}
	account{
		url: cmp.Or(strings.TrimRight(setting("URL"), "/"), github.PublicURL), org: setting("ORG"), appID: must(strconv.ParseInt(setting("APP_ID"), 10, 64)),
		key: must(os.ReadFile(setting("KEY_FILE"))), token: strings.TrimSpace(string(must(os.ReadFile(setting("TOKEN_FILE"))))),
		now: time.Now, poll: 5 * time.Second, patience: 15 * time.Minute,
	}.drive(t)
}

// local starts a GitHub whose clock runs fast, and whose queue lands what it holds.
func local(t *testing.T) (*githubsim.Server, account) {
	sim := must(githubsim.Start(githubsim.Options{Dir: t.TempDir()}))
	sim.SetDeliveries(githubsim.Drop)
	sim.Install("scratch")
	var clock sync.WaitGroup
	clock.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			sim.Advance(2 * time.Second)
			for _, repo := range sim.Repos() {
				for _, pull := range slices.DeleteFunc(repo.Pulls(), func(p *githubsim.Pull) bool { return !p.Queued() }) {
					_, _ = pull.Merge(githubsim.QueueBot, "")
				}
			}
		}
	})
	t.Cleanup(func() { clock.Wait(); _ = sim.Close() })
	app := sim.App()
	return sim, account{sim.URL(), "scratch", sim.PersonalToken("owner"), app.ID, app.PrivateKey, sim.Now, 50 * time.Millisecond, time.Minute}
}

func TestOnTheLocalGitHub(t *testing.T) {
	sim, scratch := local(t)
	t.Run("release", scratch.drive)
	if left := sim.Repos(); len(left) > 0 {
		t.Errorf("%s is left", left[0].FullName())
	}
}

func TestOtherRepositoriesAreRefused(t *testing.T) {
	sim, scratch := local(t)
	s := must(scratch.open(t))
	must(sim.CreateRepo("scratch/precious", githubsim.RepoOptions{})).Grant("owner", "admin")
	if _, err := s.owner.Repositories.Delete(t.Context(), "scratch", "precious"); !errors.Is(err, errNotOurs) {
		t.Errorf("deleting another repository: %v", err)
	}
	if _, err := scratch.open(t); !errors.Is(err, errNotOurs) || len(sim.Repos()) != 2 {
		t.Errorf("opening an account that has repositories: %v", err)
	}
}

// The second job has no check run until the first has ended.
const ci = `name: CI
on: [pull_request, merge_group]
jobs:
  lint: {runs-on: ubuntu-latest, steps: [{run: sleep 70}]}
  test: {runs-on: ubuntu-latest, needs: lint, steps: [{run: sleep 20}]}
`

const queueRule = `{"name": "queue", "target": "branch", "enforcement": "active", "conditions": {"ref_name": {"include": ["refs/heads/main"], "exclude": []}},
"rules": [{"type": "merge_queue", "parameters": {"merge_method": "SQUASH", "grouping_strategy": "ALLGREEN", "check_response_timeout_minutes": 10,
"max_entries_to_build": 1, "max_entries_to_merge": 1, "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 0}}]}`

func (a account) drive(t *testing.T) {
	s, err := a.open(t)
	if err != nil {
		t.Fatal(err)
	}
	var first string
	s.await("the first commit", func() bool {
		ref, _, _ := s.owner.Git.GetRef(t.Context(), s.org, s.name, "heads/main")
		first = ref.GetObject().GetSHA()
		return first != ""
	})
	s.branch("gh-pages", first)
	s.write("gh-pages", ".nojekyll", "\n")
	if _, _, err := s.owner.Repositories.GetPagesInfo(t.Context(), s.org, s.name); err != nil { // that branch's name may turn it on
		call(s.owner.Repositories.EnablePages(t.Context(), s.org, s.name, &gh.Pages{Source: &gh.PagesSource{Branch: new("gh-pages"), Path: new("/")}}))
	}
	s.write("main", ".github/workflows/ci.yml", ci)
	s.write("main", "chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: 1.0.0\n")
	s.write("main", config.Path, fmt.Sprintf("charts: [{path: chart, app: %s/%s}]\npublish: [{pages: %[1]s/%[2]s}]\n", s.org, s.name))
	stop := s.serve()
	defer stop()

	direct := s.release("1.1.0")
	must(send[struct{}](s, s.owner, http.MethodPost, "./rulesets", queueRule))
	queued := s.release("1.2.0")
	stop()
	s.probe(first, direct, queued)
}

// serve runs the whole service, which polls.
func (s *scratch) serve() (stop func()) {
	log := logrus.New()
	log.SetOutput(s.t.Output())
	service := must(server.Start(s.t.Context(), server.Options{
		GitHub: github.Options{URL: s.url, AppID: s.appID, PrivateKey: s.key, Owners: []string{s.org}, Now: s.now},
		Listen: "127.0.0.1:0", DataDir: s.t.TempDir(), Resync: 4 * s.poll, Workers: 1, Log: log,
	}))
	ticks := time.NewTicker(4 * s.poll)
	ctx, cancel := context.WithCancel(s.t.Context())
	go func() {
		// Retries wait by the real clock, which the local GitHub's outruns.
		for ctx.Err() == nil {
			select {
			case <-ticks.C:
				_ = service.Notify(ctx, "live", []config.RepoName{config.RepoName(s.org + "/" + s.name)}, false)
			case <-ctx.Done():
			}
		}
	}()
	return sync.OnceFunc(func() {
		cancel()
		if err := service.Shutdown(context.Background()); err != nil {
			s.t.Error(err)
		}
	})
}

// release takes a version from the app's release to the site, and returns its merged proposal.
func (s *scratch) release(version string) (pull *gh.PullRequest) {
	ctx := s.t.Context()
	call(s.owner.Repositories.CreateRelease(ctx, s.org, s.name, &gh.RepositoryRelease{TagName: new("v" + version)}))
	s.await("the proposal of "+version, func() bool {
		for _, pull = range call(s.owner.PullRequests.List(ctx, s.org, s.name, nil)) {
			return strings.Contains(pull.GetTitle(), version)
		}
		return false
	})
	defer func() {
		if !pull.GetMerged() {
			for _, comment := range call(s.owner.Issues.ListComments(ctx, s.org, s.name, pull.GetNumber(), nil)) {
				s.t.Log(comment.GetUser().GetLogin(), "said:", comment.GetBody())
			}
		}
	}()
	s.await("its first job", func() bool {
		return call(s.owner.Checks.ListCheckRunsForRef(ctx, s.org, s.name, pull.GetHead().GetSHA(), &gh.ListCheckRunsOptions{CheckName: new("lint")})).GetTotal() > 0
	})
	call(s.owner.Issues.CreateComment(ctx, s.org, s.name, pull.GetNumber(), &gh.IssueComment{Body: new("/approve")}))
	s.await("the merge of "+version, func() bool {
		pull = call(s.owner.PullRequests.Get(ctx, s.org, s.name, pull.GetNumber()))
		return pull.GetMerged()
	})
	runs := call(s.owner.Checks.ListCheckRunsForRef(ctx, s.org, s.name, pull.GetHead().GetSHA(), nil)).CheckRuns
	if !slices.ContainsFunc(runs, func(run *gh.CheckRun) bool {
		return run.GetName() == "test" && run.GetConclusion() == "success" && !run.GetCompletedAt().After(pull.GetMergedAt().Time)
	}) {
		s.t.Errorf("%s was merged before its second job had passed", version)
	}
	lag := s.await("the lookup from a commit to its pull request", func() bool {
		return len(call(s.owner.PullRequests.ListPullRequestsWithCommit(ctx, s.org, s.name, pull.GetMergeCommitSHA(), nil))) > 0
	})
	s.found("How much later than its merge does a commit lead to its pull request?", lag)
	s.await("the announcement of "+version, func() bool {
		return slices.ContainsFunc(call(s.owner.Issues.ListComments(ctx, s.org, s.name, pull.GetNumber(), nil)), func(c *gh.IssueComment) bool {
			return strings.Contains(c.GetBody(), "**app "+version+"** is published")
		})
	})
	site := strings.TrimRight(call(s.owner.Repositories.GetPagesInfo(ctx, s.org, s.name)).GetHTMLURL(), "/")
	resp, err := http.Get(site + "/app-" + version + ".tgz")
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	if chart, err := loader.LoadArchive(io.LimitReader(resp.Body, 1<<20)); err != nil || chart.AppVersion() != version {
		s.t.Errorf("%s does not serve %s: %v", site, version, err)
	}
	return pull
}
