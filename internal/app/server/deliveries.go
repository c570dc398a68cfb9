package server

import (
	"context"
	"net/http"

	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/webhooks"
)

// WebhookPath is where GitHub delivers.
const WebhookPath = "/webhooks"

// deliveries returns their handler, which waits for the database and never for GitHub.
func (s *Service) deliveries() http.Handler {
	o := s.options
	return webhooks.Handler{Secret: o.WebhookSecret, Secrets: o.WebhookSecrets, Store: s.keep, Installation: s.reinstall, Log: o.Log}
}

// keep stores a delivery, leaving out the owners that are not served: anyone can install a public App.
func (s *Service) keep(ctx context.Context, delivery webhooks.Delivery) error {
	if !queue.IsNews(delivery, s.app) {
		return nil
	}
	var repos []config.RepoName
	for _, name := range delivery.Repositories {
		var repo config.RepoName
		if repo.UnmarshalText([]byte(name)) == nil && s.app.MayServe(repo.Owner()) {
			repos = append(repos, repo)
		}
	}
	if len(repos) == 0 {
		return nil
	}
	if queue.IsRerun(delivery, s.app) {
		if err := s.store.Ask(ctx, repos[0], forge.OID(delivery.Check.Commit)); err != nil {
			return err
		}
	}
	return s.Notify(ctx, delivery.ID, repos, delivery.Watched)
}

// reinstall answers a change to an installation. Only a resync can tell what a suspension, or its end, has touched.
func (s *Service) reinstall(ctx context.Context, delivery webhooks.Delivery) error {
	if !s.app.MayServe(delivery.Account) {
		return nil
	}
	if delivery.Event == "installation" {
		s.app.ForgetOwner(delivery.Account)
	}
	return s.RequestResync(ctx)
}
