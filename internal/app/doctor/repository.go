package doctor

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// fail records an error, if there is one. A maintainer's has its fix in it.
func (d *Doctor) fail(check Check, name config.RepoName, err error) bool {
	switch {
	case fault.IsFixable(err):
		d.find(check, string(name), Failed, "%v", err)
	case err != nil:
		d.find(check, string(name), Failed, "%v; run this again, and if it stays, %s", err, reachFix)
	}
	return err != nil
}

// checkRepository says nothing of one without a configuration, unless it was asked for by name.
func (d *Doctor) checkRepository(ctx context.Context, name config.RepoName, named bool) {
	hub, err := d.GitHub.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) {
		err = fault.Fixable("%w; check its name, install the App on it, and have its owner in --owners", err)
	}
	if d.fail(Installation, name, err) {
		return
	}
	quiet := logrus.New()
	quiet.SetOutput(io.Discard)
	repo := &source.Repository{GitHub: hub, Home: hub.Name, Branch: hub.DefaultBranch, Log: quiet, Now: time.Now}
	repo.Config, err = hub.Config(ctx)
	if d.fail(Configuration, name, err) {
		return
	}
	switch {
	case repo.Config == nil && named:
		d.find(Configuration, string(name), Failed, "it has no %s; merge the App's pull request that adds one, or run chartwright init", config.Path)
	case repo.Config == nil:
	case len(repo.Config.Charts) == 0:
		d.find(Configuration, string(name), OK, "it is valid, and releases no chart")
	default:
		d.checkCharts(ctx, repo)
	}
}

func (d *Doctor) checkCharts(ctx context.Context, repo *source.Repository) {
	name := repo.GitHub.Name
	var err error
	repo.Git, err = d.Job.Mirrors.Open(ctx, source.MirrorKey(repo.GitHub), repo.GitHub.Remote())
	if d.fail(Git, name, err) {
		return
	}
	defer repo.Git.Close()
	tip, err := repo.Git.Fetch(ctx, repo.Branch)
	if d.fail(Git, name, err) || d.fail(Git, name, repo.Load(ctx, tip)) {
		return
	}
	before := len(d.Findings)
	for _, err := range repo.Problems {
		d.fail(Configuration, name, err)
	}
	if len(repo.Config.Publish) == 0 {
		d.find(Configuration, string(name), Warned, "it publishes nowhere; add a destination under publish")
	}
	destinations, projects := d.Job.Destinations(repo), &upstream.Set{App: d.GitHub, Home: repo.GitHub}
	var charts []string
	for _, c := range repo.Charts {
		if !d.fail(Configuration, name, c.Broken) && !d.fail(Configuration, name, repo.Graph.Circle(c.Name)) {
			d.checkChart(ctx, c, destinations, projects)
			charts = append(charts, c.Name)
		}
	}
	if len(d.Findings) == before {
		d.find(Configuration, string(name), OK, "git, consent and destinations work for %s", strings.Join(charts, ", "))
	}
}

func (d *Doctor) checkChart(ctx context.Context, c *source.Chart, destinations publish.Destinations, projects *upstream.Set) {
	name := c.Repo.GitHub.Name
	if selection, err := planner.Follow(ctx, c, projects); selection.Chart.Name == "" {
		d.fail(Configuration, name, err)
	} else {
		d.fail(Consent, name, err)
	}
	// No destination has this version, so each says only whether it would take a new one.
	previews, err := destinations.Preview(ctx, destination.Version{Chart: c.Name, Version: "0.0.0-doctor"})
	d.fail(Consent, name, err)
	for i, preview := range previews {
		switch {
		case preview.Refusal != "":
			d.find(Consent, string(name), Failed, "%s", preview.Refusal)
		case preview.Warning != "" && c.Repo.Config.Publish[i].Pages != nil:
			d.find(Pages, string(name), Failed, "%s", preview.Warning)
		case preview.Warning != "":
			d.find(Configuration, string(name), Failed, "%s", preview.Warning)
		}
	}
}
