package simulation

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/runner"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// runEvents must each occur in a long series of stories that runs play.
var runEvents = []event{
	withWorkflowToken, withAppKey, movedOver, overlapped, ran, killed, mergedApproved, mergedAutomatic, published, announced,
	runApproved, failedAfter, rateLimited, deliveryLost,
}

const (
	withWorkflowToken event = "story under a workflow's token"
	withAppKey        event = "story of runs with an App's key"
	movedOver         event = "move between the App and runs"
	overlapped        event = "run in the middle of another"
	ran               event = "run"
)

// runScript is how a story's runs go. It is zero if only the App plays it.
type runScript struct {
	inRuns, appKey bool
	// moves is set if the App and the runs take turns.
	moves bool
}

// newRunScript takes a story of faults or, for every third seed, one of numbers.
func newRunScript(seed int) script {
	s := newScript(seed)
	if seed%3 == 0 {
		s = newNumbersScript(seed / 3)
	}
	r := rand.New(rand.NewPCG(uint64(seed), 3))
	s.whole, s.runScript = false, runScript{true, r.IntN(4) == 0, r.IntN(4) == 0}
	// Under a workflow's token only a person joins a queue.
	s.queue = s.queue && s.appKey
	var steps []step
	for _, next := range s.steps {
		if next.act == nil && r.IntN(3) == 0 {
			steps = append(steps, step{pick(r, overlap, overlap, kill), r.Uint64()})
		}
		if next.act == nil && s.moves && r.IntN(2) == 0 {
			steps = append(steps, step{moveOver, r.Uint64()})
		}
		steps = append(steps, next)
	}
	s.steps = steps
	return s
}

// overlap has a whole other run come between some request of a run, or of the App, and its reply.
func overlap(w *world, r *rand.Rand) {
	requests, writes := 1+r.IntN(50), 1+r.IntN(5)
	w.intrudes = pick(r,
		func(githubsim.Exchange) bool { requests--; return requests == 0 },
		func(e githubsim.Exchange) bool {
			if !e.Reads {
				writes--
			}
			return writes == 0
		},
	)
}

func moveOver(w *world, _ *rand.Rand) {
	w.unlocked(w.app.stop)
	if _, inRuns := w.app.(*workflowRuns); inRuns {
		w.app = &loop{w: w}
	} else {
		w.app = &workflowRuns{w: w}
	}
	w.did(movedOver)
	w.start()
}

// chooseEngine is called once the story's repositories exist.
func (w *world) chooseEngine() {
	if !w.inRuns {
		return
	}
	w.did(map[bool]event{false: withWorkflowToken, true: withAppKey}[w.appKey])
	w.app = &workflowRuns{w: w}
}

// workflowRuns is `chartwright run` in each publisher's workflow. Each run remembers nothing, and has a token of its own.
type workflowRuns struct {
	w      *world
	ctx    context.Context
	cancel context.CancelFunc
	// waiting holds the repositories that have a run waiting in their concurrency group.
	waiting []string
}

func (r *workflowRuns) start() {
	r.ctx, r.cancel = context.WithCancel(r.w.ctx)
	r.waiting = nil
	r.resync()
}

func (r *workflowRuns) abort()             { r.cancel() }
func (r *workflowRuns) stop()              { r.cancel() }
func (r *workflowRuns) webhookURL() string { return "/" }

// receive starts a run for an event of a publisher itself. What a workflow's token did starts none, but the end of a workflow does.
func (r *workflowRuns) receive(req *http.Request) int {
	var payload struct {
		Repository struct {
			FullName string `json:"full_name"`
		}
		Sender struct{ Login string }
	}
	check(json.NewDecoder(req.Body).Decode(&payload))
	if name := req.Header.Get("X-GitHub-Event"); name == "check_suite" || name != "check_run" && payload.Sender.Login != githubsim.ActionsBot {
		r.mark(payload.Repository.FullName)
	}
	return http.StatusAccepted
}

// resync is the schedule.
func (r *workflowRuns) resync() {
	for _, repo := range r.w.publishing() {
		r.mark(repo.FullName())
	}
}

func (r *workflowRuns) mark(repository string) {
	if !slices.Contains(r.waiting, repository) {
		r.waiting = append(r.waiting, repository)
	}
}

func (r *workflowRuns) run() {
	waiting := r.waiting
	r.waiting = nil
	for _, repo := range r.w.publishing() {
		if slices.Contains(waiting, repo.FullName()) && r.ctx.Err() == nil {
			r.w.runOnce(r.ctx, repo)
		}
	}
	check(r.w.ctx.Err())
}

func (w *world) publishing() (repos []*githubsim.Repo) {
	w.guard(func() { repos = slices.Clone(w.publishers) })
	return repos
}

var granted = map[string]string{
	"contents": "write", "pull-requests": "write", "issues": "write", "checks": "write", "statuses": "read", "actions": "read",
}

// runOnce is called without the world's lock.
func (w *world) runOnce(ctx context.Context, repo *githubsim.Repo) {
	// A story's minutes hold more runs than a real repository's would.
	if repo.WorkflowRequests() > 800 {
		w.sim.Advance(time.Hour)
	}
	repo.SetActions(githubsim.Actions{OpensPulls: true})
	token, end := repo.WorkflowToken(granted)
	defer end()
	name := config.RepoName(repo.FullName())
	options := github.RunOptions{URL: w.sim.URL(), Home: name, Token: token, OtherToken: w.sim.InstallationToken("acme"), Workflow: "Chartwright"}
	if app := w.sim.App(); w.appKey {
		options.AppID, options.PrivateKey, options.OtherToken = app.ID, app.PrivateKey, ""
	}
	repos := must(github.NewRun(options))
	defer repos.Close()
	sites, dir := netguard.Policy{AllowHosts: []string{"127.0.0.1"}}.Client(), must(os.MkdirTemp(w.dir, "run-"))
	defer os.RemoveAll(dir)
	defer sites.CloseIdleConnections()
	report := runner.Runner{
		Job: release.Job{
			Repos: repos, Mirrors: git.NewCache(dir), Inspector: inspector, HTTP: sites, Cache: release.NewCache(),
			Credentials: w.credentials, Log: silentLog(), Now: w.sim.Now,
		},
		Wait: 20 * time.Second, Pause: func(context.Context, time.Duration, string) error { return nil },
	}.Run(ctx, name)
	if ctx.Err() != nil {
		return
	}
	w.guard(func() {
		w.counts[ran]++
		for _, err := range report.Last.Errors {
			_, passing := fault.RetryAfter(err)
			if w.tell("    the run in %s says: %.200q", name, volatile.ReplaceAllString(err.Error(), "…")); !passing && !fault.IsFixable(err) {
				w.fail("P6", "a run met an error of its own: %v", err)
			}
		}
	})
}

// mayHaveForgotten reports whether a record of a version on its way can have been lost.
func (w *world) mayHaveForgotten() bool {
	return w.counts[dataDeleted] > 0 || w.inRuns && w.counts[movedOver]+w.counts[overlapped]+w.counts[failedBefore] > 0
}

// isOurs reports whether an account is Chartwright's.
func isOurs(login string) bool { return login == bot || login == githubsim.ActionsBot }
