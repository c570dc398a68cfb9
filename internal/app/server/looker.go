package server

import (
	"slices"

	"github.com/chartwright/chartwright/internal/app/onboard"
	"github.com/chartwright/chartwright/internal/app/queue"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/render"
)

// job returns the job as this service runs it, but for its ledger.
func (s *Service) job() release.Job {
	o := s.options
	// An Enterprise Server's Pages are on its own host or below it, often at a private address.
	sites := o.Network
	sites.AllowHosts = append(slices.Clone(sites.AllowHosts), s.app.Host(), "pages."+s.app.Host())
	var sandbox render.Sandbox
	return release.Job{
		Repos: s.app, Mirrors: s.mirrors, Inspector: inspect.New(chart.Builder{HTTP: o.Network.Client()}, sandbox), Sandbox: sandbox,
		HTTP: sites.Client(), Credentials: o.Credentials, Cache: release.NewCache(), Log: o.Log, Now: o.GitHub.Now,
	}
}

func (s *Service) looker() *queue.Looker {
	var onboarding *onboard.Host
	job := s.job()
	if s.options.Onboard {
		onboarding = onboard.New(s.app, s.mirrors, job.Inspector)
	}
	return queue.NewLooker(job, s.store, onboarding)
}
