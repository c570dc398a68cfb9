package target

import (
	"context"
	"errors"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/github"
)

const (
	// BuildDelay is how long a push is given to start a Pages build by itself.
	BuildDelay = time.Minute
	// Overdue allows for a build's limit of ten minutes, and ten more in GitHub's cache.
	Overdue = 20 * time.Minute
)

// FollowBuild is for a version that the site has not served since its push, that long ago. It asks for another
// Pages build if one is missing or stuck, or if someone wants a retry, and reports one that failed.
func (p *Pages) FollowBuild(ctx context.Context, waited time.Duration, retry bool) error {
	repo, err := p.github(ctx, p.settings.Repo)
	if errors.Is(err, ErrNoAPI) {
		return nil
	} else if err != nil {
		return err
	}
	site, err := p.site(ctx, repo)
	if errors.Is(err, github.ErrNotFound) || site.Workflow {
		return nil // something else serves the branch
	}
	var build github.Build
	if err == nil {
		build, err = repo.LatestBuild(ctx)
	}
	if err != nil && !fault.IsFixable(err) {
		return err
	}
	tip, err := repo.BranchTip(ctx, string(p.settings.Branch))
	if err != nil {
		return err
	}
	current, age := build.Commit == tip, p.deps.Now().Sub(build.Started)
	stuck := !current && waited > BuildDelay && age > BuildDelay || current && !build.Failed && age > Overdue
	if (retry || stuck) && !p.askedForBuild {
		// The permission is optional, and the advice for a site that stays behind names it.
		p.askedForBuild, p.Rebuilds = true, repo.RequestBuild(ctx) == nil
	}
	if current && build.Failed {
		return fault.Fixable("it is pushed, but the Pages build of %s failed: %s\nMend the cause, which %s/deployments shows, and then ask for a retry", p.settings.Repo, build.Message, repo.URL)
	}
	return nil
}
