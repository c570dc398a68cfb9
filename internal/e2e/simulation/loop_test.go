package simulation

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/netguard"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/webhooks"
)

// engine is the App. It is called without the world's lock.
type engine interface {
	// start asks for a resync, too.
	start()
	// abort cuts the running looks short, and does not wait. stop must follow.
	abort()
	stop()
	webhookURL() string
	receive(*http.Request) (status int)
	resync()
	mark(repository string)
	// run returns once every mark has been looked at.
	run()
}

var inspector = inspect.New(chart.Builder{HTTP: netguard.Policy{}.Client()}, render.Sandbox{})

func (w *world) gitHubOptions() github.Options {
	app := w.sim.App()
	return github.Options{URL: w.sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.sim.Now}
}

func silentLog() *logrus.Logger {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return log
}

// loop is the App without its queue: it looks at one marked repository after another.
type loop struct {
	w      *world
	ctx    context.Context
	cancel context.CancelFunc
	app    *github.App
	store  *store.Store
	sites  *http.Client
	looker *queue.Looker
	marks  []queue.Visit
	// retries holds when each look that failed is due again.
	retries map[config.RepoName]time.Time
}

func (l *loop) start() {
	l.ctx, l.cancel = context.WithCancel(l.w.ctx)
	l.app, l.store = must(github.NewApp(l.w.gitHubOptions())), must(store.Open(l.ctx, store.Options{Dir: l.w.dataDir()}))
	l.sites = netguard.Policy{AllowHosts: []string{l.app.Host()}}.Client()
	l.looker = queue.NewLooker(release.Job{
		Repos: l.app, Mirrors: git.NewCache(filepath.Join(l.w.dataDir(), "git")), Inspector: inspector, HTTP: l.sites, Cache: release.NewCache(), Now: l.w.sim.Now,
		Credentials: l.w.credentials,
	}, l.store, nil)
	l.marks, l.retries = nil, map[config.RepoName]time.Time{}
	l.resync()
}

func (l *loop) abort() { l.cancel() }

func (l *loop) stop() {
	l.cancel()
	l.app.Close()
	l.sites.CloseIdleConnections()
	check(l.store.Close())
}

func (l *loop) webhookURL() string { return "/" }

func (l *loop) receive(req *http.Request) int {
	reply := httptest.NewRecorder()
	webhooks.Handler{Secret: []byte(l.w.sim.App().WebhookSecret), Store: l.keep, Log: silentLog()}.ServeHTTP(reply, req)
	return reply.Code
}

func (l *loop) keep(ctx context.Context, d webhooks.Delivery) error {
	if !queue.IsNews(d, l.app) {
		return nil
	}
	for _, name := range d.Repositories {
		if l.mark(name); !d.Watched {
			continue
		}
		err := l.store.Update(ctx, func(tx store.Tx) error {
			watchers, err := tx.Watchers(ctx, []config.RepoName{config.RepoName(name)})
			for _, watcher := range slices.Sorted(slices.Values(watchers[name])) {
				l.add(watcher, false)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) resync() {
	// A listing that fails is made up for by the next resync.
	repos, _ := l.app.Repositories(l.ctx)
	for _, repo := range repos {
		l.add(repo.Name, true)
	}
}

func (l *loop) mark(repository string) { l.add(config.RepoName(repository), false) }

func (l *loop) add(repo config.RepoName, routine bool) {
	if i := slices.IndexFunc(l.marks, func(v queue.Visit) bool { return v.Repository == repo }); i >= 0 {
		l.marks[i].Routine = l.marks[i].Routine && routine
		return
	}
	l.marks = append(l.marks, queue.Visit{Repository: repo, Routine: routine, Log: silentLog()})
}

func (l *loop) run() {
	for _, repo := range keys(l.retries) {
		if l.retries[repo].Before(l.w.sim.Now()) {
			l.add(repo, false)
		}
	}
	for looks := 0; len(l.marks) > 0 && l.ctx.Err() == nil; looks++ {
		if looks == 50 {
			panic("each look calls for another")
		}
		visit := l.marks[0]
		l.marks = l.marks[1:]
		l.look(visit)
	}
	check(l.w.ctx.Err())
}

// volatile matches what differs between two runs of a seed: ports, times and hashes.
var volatile = regexp.MustCompile(`127\.0\.0\.1:\d+|\d\d:\d\d:\d\d\S*|\b[0-9a-f]{7,}\b|\b\d[\d.hm]*s\b`)

// patience is the least wait for a retry. It puts the retry into the App's next turn, however slow the machine.
const patience = pause / 2

func (l *loop) look(visit queue.Visit) {
	w, repo, before := l.w, visit.Repository, len(l.w.sim.Requests())
	delete(l.retries, repo)
	outcome := l.looker.Look(l.ctx, visit)
	if l.ctx.Err() != nil {
		return
	}
	if outcome.Again {
		l.add(repo, false)
	}
	w.guard(func() {
		w.counts[looked]++
		// Every full look at the chart's repository reads its configuration.
		full := slices.ContainsFunc(w.sim.Requests()[before:], func(r githubsim.Request) bool {
			return strings.HasSuffix(r.Path, "/acme/app/contents/"+configFile)
		})
		if visit.Routine && repo == "acme/app" && !full && len(outcome.Errors)+len(outcome.Retries()) == 0 {
			w.did(rested)
		}
		for _, h := range outcome.Retries() {
			w.tell("    the look at %s waits: %.200q", repo, volatile.ReplaceAllString(h.Detail, "…"))
			l.retries[repo] = w.sim.Now().Add(max(h.Retry, patience))
		}
		for _, err := range outcome.Errors {
			wait, passing := fault.RetryAfter(err)
			if w.tell("    the look at %s says: %.200q", repo, volatile.ReplaceAllString(err.Error(), "…")); passing {
				l.retries[repo] = w.sim.Now().Add(max(wait, patience))
			} else if !fault.IsFixable(err) {
				w.fail("P6", "the App met an error of its own: %v", err)
			}
		}
	})
}
