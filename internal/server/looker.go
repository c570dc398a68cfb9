package server

import (
	"slices"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/onboard"
	"github.com/chartwright/chartwright/internal/proposal"
	"github.com/chartwright/chartwright/internal/publish"
	"github.com/chartwright/chartwright/internal/render"
	"github.com/chartwright/chartwright/internal/worker"
)

func (s *Service) looker(o Options) worker.Looker {
	// An Enterprise Server's Pages are on its own host or below it, often at a private address.
	sites := o.Network
	sites.AllowHosts = append(slices.Clone(sites.AllowHosts), s.app.Host(), "pages."+s.app.Host())
	var sandbox render.Sandbox
	var onboarding *onboard.Host
	if o.Onboard {
		onboarding = onboard.New(s.app, s.mirrors)
	}
	return worker.Looker{Now: o.GitHub.Now, Onboarding: onboarding, Checked: proposal.NewChecked(), Recall: worker.NewRecall(), Means: publish.Means{
		GitHub: s.app, Store: s.store, Mirrors: s.mirrors,
		Inspector: inspect.New(chart.Builder{HTTP: o.Network.Client()}, sandbox), Sandbox: sandbox,
		HTTP: sites.Client(), Credentials: o.Credentials, Memory: publish.NewMemory(),
	}}
}
