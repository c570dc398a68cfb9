package publish

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/github"
)

// link adds a line to the app's release that points to the first chart version to carry it, if that is configured.
func (p *Publisher) link(ctx context.Context, s *inTransit, install destination.Install) error {
	c, release := s.chart, s.release
	if c.App == nil || !c.App.Link {
		return nil
	}
	app, err := p.Projects.Open(ctx, c.App.Repo)
	if err != nil {
		return err
	}
	if editable, err := p.Projects.MayEdit(ctx, app); err != nil {
		return err
	} else if !editable {
		return fault.Fixable("the releases of %s cannot be given a link to chart %s. See that %s, and put this in its %s:\nshare:\n  - {repo: %s, edit-releases: true}",
			c.App.Repo, c.Name, p.Repo.GitHub.Reach(), config.Path, p.Repo.GitHub.Name)
	}
	identity, err := c.IdentityAt(ctx, release.Commit)
	if err != nil {
		return err
	}
	version := c.AppVersion(identity.AppVersion)
	releases, err := app.Versions(ctx, plan.Feed{Upstream: &config.Upstream{From: config.FromReleases}})
	if err != nil {
		return err
	}
	tag := c.App.Track().Select(version, releases, nil).CurrentTag
	if tag == "" {
		return nil
	}
	var pullURL string
	if release.Pull != nil && (app.Home || !p.Repo.GitHub.Private) {
		pullURL = release.Pull.URL
	}
	return app.AppendToRelease(ctx, tag, github.Topic("chart "+c.Name), notes.ReleaseLink(install.Chart, install.Version.Version, install.URL, pullURL))
}
