package simulation

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
)

// service is the whole App, as `serve` starts it.
type service struct {
	w *world

	mu   sync.Mutex
	life *life
}

// life lasts from one start to the next.
type life struct {
	*server.Service
	// ctx ends when the service begins to stop.
	ctx context.Context
	end func()
}

func (s *service) now() *life {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.life
}

func (s *service) start() {
	ctx, cancel := context.WithCancel(s.w.ctx)
	log := silentLog()
	log.AddHook(logHook{s.w, ctx})
	running := must(server.Start(s.w.ctx, server.Options{
		GitHub: s.w.gitHubOptions(), WebhookSecret: []byte(s.w.sim.App().WebhookSecret), Listen: "127.0.0.1:0",
		DataDir: s.w.dataDir(), Resync: time.Hour, Workers: 2, Log: log,
	}))
	defer s.run()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.life = &life{running, ctx, sync.OnceFunc(func() {
		cancel()
		// With no time to drain, the looks are cancelled, and the error says so.
		_ = running.Shutdown(ctx)
	})}
}

func (s *service) abort() { go s.now().end() }

func (s *service) stop() { s.now().end() }

func (s *service) webhookURL() string { return s.now().URL() + server.WebhookPath }

func (s *service) receive(req *http.Request) int {
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func (s *service) resync() {
	// A listing that fails is made up for by the next resync.
	_ = s.now().ResyncNow(s.now().ctx)
}

func (s *service) mark(repository string) {
	check(s.now().Notify(s.w.ctx, "simulation", []config.RepoName{config.RepoName(repository)}, false))
}

func (s *service) run() {
	l := s.now()
	if err := l.Idle(l.ctx); l.ctx.Err() == nil {
		check(err)
	}
	check(s.w.ctx.Err())
}

// logHook brings the service's errors into the story, until it begins to stop.
type logHook struct {
	w     *world
	alive context.Context
}

func (logHook) Levels() []logrus.Level { return logrus.AllLevels }

func (h logHook) Fire(entry *logrus.Entry) error {
	if err := entry.Data[logrus.ErrorKey]; err != nil && h.alive.Err() == nil {
		h.w.guard(func() {
			if h.w.tell("    %s: %.200q", entry.Message, err); entry.Level <= logrus.ErrorLevel {
				h.w.fail("P6", "the App met an error of its own: %s: %v", entry.Message, err)
			}
		})
	}
	return nil
}
