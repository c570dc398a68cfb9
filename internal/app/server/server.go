// Package server puts the service together, and gives it its HTTP side.
package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/app/setup"
	"github.com/chartwright/chartwright/internal/app/status"
	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/netguard"
)

// Options configures the service.
type Options struct {
	GitHub        github.Options
	WebhookSecret []byte
	// WebhookSecrets, if set, returns more secrets, and is asked at each delivery.
	WebhookSecrets func() [][]byte
	// StatusPassword, if set, opens the status pages, and is asked at each request.
	StatusPassword func() []byte
	Listen         string
	// MetricsListen, if set, is where Prometheus can scrape.
	MetricsListen string
	DataDir       string
	// DatabaseURL names a Postgres database. With none, SQLite is used in DataDir.
	DatabaseURL string
	// MirrorBytes, if positive, bounds the git mirrors that are kept.
	MirrorBytes int64
	// PaceWrites keeps each installation under GitHub's secondary rate limits.
	PaceWrites bool
	// Onboard offers a configuration to each repository that has charts and none.
	Onboard     bool
	Credentials credentials.Set
	// Network says which private addresses charts' dependencies and destinations
	// may be at. Its authorities are trusted for GitHub too.
	Network netguard.Policy
	Resync  time.Duration
	Workers int
	// Lease is as in queue.Options.
	Lease time.Duration
	Log   logrus.FieldLogger
}

// Service is a running App.
type Service struct {
	*queue.Queue

	options       Options
	app           *github.App
	store         *store.Store
	mirrors       *git.Cache
	metrics       *metrics
	public, stats *endpoint
	failed        chan error
	stopping      atomic.Bool
	stopTidying   context.CancelFunc
	tidying       sync.WaitGroup
}

// Start starts the workers and the listeners.
func Start(ctx context.Context, o Options) (_ *Service, err error) {
	s := &Service{options: o, failed: make(chan error, 2)}
	s.metrics = newMetrics(s)
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	for _, warning := range o.Credentials.Warnings {
		o.Log.Warn(warning)
	}
	if s.store, err = store.Open(ctx, store.Options{Dir: o.DataDir, URL: o.DatabaseURL, Announced: s.metrics.announced}); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.public.close(), s.stats.close(), s.store.Close())
		}
	}()
	if s.mirrors, err = newMirrors(o); err != nil {
		return nil, err
	}
	if s.public, err = listen(ctx, o.Listen); err != nil {
		return nil, err
	}
	if o.MetricsListen != "" {
		if s.stats, err = listen(ctx, o.MetricsListen); err != nil {
			return nil, err
		}
	}
	s.Queue, err = queue.Start(ctx, queue.Options{
		Store: s.store, Look: s.looker().Look, Repositories: s.app.Repositories, Suspended: s.app.Suspended,
		Resync: o.Resync, Workers: o.Workers, Lease: o.Lease, Observe: s.metrics.ended, Log: o.Log,
	})
	if err != nil {
		return nil, err
	}
	s.public.serve(s.routes(), s.failed)
	s.stats.serve(s.metrics.handler(), s.failed)
	s.startTidying(ctx)
	return s, nil
}

func (s *Service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(WebhookPath, s.metrics.count(s.deliveries()))
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", s.ready)
	setup.Done{App: s.app.Page, Status: s.options.StatusPassword != nil}.Register(mux)
	status.Pages{Store: s.store, Password: s.options.StatusPassword, Retry: s.retry, Log: s.options.Log}.Register(mux)
	return mux
}

func (s *Service) retry(ctx context.Context, repo config.RepoName) error {
	if err := s.store.Ask(ctx, repo, ""); err != nil {
		return err
	}
	return s.Notify(ctx, "retry", []config.RepoName{repo}, false)
}

// connect makes the App. GitHub being down is no reason not to start: deliveries can be stored meanwhile.
func (s *Service) connect(ctx context.Context) (err error) {
	o := s.options.GitHub
	o.TLS = s.options.Network.Authorities.TLS()
	if s.options.PaceWrites {
		o.Pace = s.reserveWrite
	}
	if s.app, err = github.NewApp(o); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, owner, err := s.app.Identify(ctx); errors.Is(err, github.ErrBadCredentials) || errors.Is(err, github.ErrNotFound) {
		return fmt.Errorf("%w; check the App's id, its private key, the GitHub URL and this machine's clock", err)
	} else if err != nil {
		s.options.Log.WithError(err).Warn("could not reach GitHub")
	} else if owner == "" && len(o.Owners) == 0 {
		return github.ErrNoOwners
	}
	return nil
}

// reserveWrite counts writes in the database, since GitHub counts all replicas' together.
func (s *Service) reserveWrite(ctx context.Context, installation int64, patience time.Duration) (wait time.Duration, reserved bool, err error) {
	err = s.store.Update(ctx, func(tx store.Tx) (err error) {
		wait, reserved, err = tx.ReserveWrite(ctx, installation, patience)
		return err
	})
	return wait, reserved, err
}

// URL returns the address that the service listens on.
func (s *Service) URL() string { return s.public.url() }

// MetricsURL returns where the metrics are, or "".
func (s *Service) MetricsURL() string {
	if s.stats == nil {
		return ""
	}
	return s.stats.url() + "/metrics"
}

// Failed delivers the error if a listener stops by itself.
func (s *Service) Failed() <-chan error { return s.failed }

// Shutdown lets running looks finish until ctx ends. Meanwhile the service is not
// ready, but stores the deliveries that still reach it, since GitHub sends none twice.
func (s *Service) Shutdown(ctx context.Context) error {
	s.stopping.Store(true)
	s.stopTidying()
	drained := s.Drain(ctx)
	s.public.shutdown(ctx)
	s.stats.shutdown(ctx)
	s.Close()
	s.tidying.Wait()
	s.app.Close()
	return errors.Join(drained, s.store.Close())
}
