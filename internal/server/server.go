// Package server puts the service together, and gives it its HTTP side.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/netguard"
	"github.com/chartwright/chartwright/internal/proposal"
	"github.com/chartwright/chartwright/internal/publish"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/store"
	"github.com/chartwright/chartwright/internal/worker"
	"github.com/chartwright/chartwright/webhooks"
)

// WebhookPath is where GitHub delivers.
const WebhookPath = "/webhooks"

// Options configures the service.
type Options struct {
	GitHub        github.Options
	WebhookSecret []byte
	Listen        string
	DataDir       string
	DatabaseURL   string
	Credentials   credentials.Set
	// Network says which private addresses charts' dependencies and destinations may be at.
	Network netguard.Policy
	Resync  time.Duration
	Workers int
	Log     logrus.FieldLogger
}

// Service is a running App.
type Service struct {
	*worker.Queue

	app      *github.App
	store    *store.Store
	http     *http.Server
	listener net.Listener
	failed   chan error
}

// Start starts the workers and the listener.
func Start(ctx context.Context, o Options) (_ *Service, err error) {
	s := &Service{failed: make(chan error, 1)}
	if s.app, err = github.NewApp(o.GitHub); err != nil {
		return nil, err
	}
	// GitHub being down is no reason not to start: deliveries can be stored meanwhile.
	if _, _, err := s.app.Identify(ctx); errors.Is(err, github.ErrBadCredentials) || errors.Is(err, github.ErrNotFound) {
		return nil, fmt.Errorf("%w; check the App's id, its private key, the GitHub URL and this machine's clock", err)
	} else if err != nil {
		o.Log.WithError(err).Warn("could not reach GitHub")
	}
	for _, warning := range o.Credentials.Warnings {
		o.Log.Warn(warning)
	}
	if s.store, err = store.Open(ctx, store.Options{Dir: o.DataDir, URL: o.DatabaseURL}); err != nil {
		return nil, err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", o.Listen); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.Queue, err = worker.Start(ctx, worker.Options{
		Store: s.store, Look: s.looker(o).Look, Repositories: s.app.Repositories,
		Resync: o.Resync, Workers: o.Workers, Log: o.Log,
	})
	if err != nil {
		return nil, errors.Join(err, s.listener.Close(), s.store.Close())
	}
	mux := http.NewServeMux()
	mux.Handle(WebhookPath, webhooks.Handler{Secret: o.WebhookSecret, Store: s.keep, Log: o.Log})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	go func() { s.failed <- s.http.Serve(s.listener) }()
	return s, nil
}

func (s *Service) looker(o Options) worker.Looker {
	// An Enterprise Server's Pages are on its own host or below it, often at a private address.
	sites := o.Network
	sites.AllowHosts = append(slices.Clone(sites.AllowHosts), s.app.Host(), "pages."+s.app.Host())
	var sandbox render.Sandbox
	return worker.Looker{Now: o.GitHub.Now, Checked: proposal.NewChecked(), Means: publish.Means{
		GitHub: s.app, Store: s.store, Mirrors: git.NewCache(filepath.Join(o.DataDir, "git")),
		Inspector: inspect.New(chart.Builder{HTTP: o.Network.Client()}, sandbox), Sandbox: sandbox,
		HTTP: sites.Client(), Credentials: o.Credentials, Memory: publish.NewMemory(),
	}}
}

// keep stores a delivery, leaving out the owners that are not served: anyone can install a public App.
func (s *Service) keep(ctx context.Context, delivery webhooks.Delivery) error {
	if s.isEcho(ctx, delivery) {
		return nil
	}
	var repos []config.RepoName
	for _, name := range delivery.Repositories {
		var repo config.RepoName
		if repo.UnmarshalText([]byte(name)) != nil {
			continue
		}
		// If that cannot be told now, the look tells it later.
		if served, err := s.app.Serves(ctx, repo.Owner()); served || err != nil {
			repos = append(repos, repo)
		}
	}
	if len(repos) == 0 {
		return nil
	}
	return s.Notify(ctx, delivery.ID, repos, delivery.Watched)
}

// isEcho reports whether a delivery only tells of the App's own words. Looking
// again could then go on for ever, if a look words a failure differently each time.
func (s *Service) isEcho(ctx context.Context, delivery webhooks.Delivery) bool {
	if !slices.Contains([]string{"issue_comment", "pull_request", "check_run", "check_suite"}, delivery.Event) {
		return false
	}
	slug, _, err := s.app.Identify(ctx)
	return err == nil && delivery.Sender == slug+"[bot]"
}

// URL returns the address that the service listens on.
func (s *Service) URL() string { return "http://" + s.listener.Addr().String() }

// Failed delivers the error if the listener stops by itself.
func (s *Service) Failed() <-chan error { return s.failed }

// Shutdown stops taking deliveries, and lets running looks finish until ctx ends.
func (s *Service) Shutdown(ctx context.Context) error {
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	defer s.app.Close()
	return errors.Join(s.Stop(ctx), s.store.Close())
}
