package source

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Release is a version with the commit to package for it.
type Release struct {
	Version bump.Version
	Commit  git.OID
	// Pull is nil if the version was pushed without one.
	Pull *github.Pull
	// Superseded is set for a version that only a commit in the middle of a rebased pull request had.
	Superseded bool
}

// Release finds the commit to package for a version: the last one of the pull request that brought it.
func (c *Chart) Release(ctx context.Context, change history.VersionChange) (release Release, err error) {
	release = Release{Version: change.Version, Commit: change.Commit}
	if release.Pull, err = c.Repo.PullFor(ctx, change.Commit, change.Time); err != nil {
		return Release{}, err
	}
	if release.Pull == nil || release.Pull.MergeCommit == change.Commit {
		return release, nil
	}
	release.Commit = release.Pull.MergeCommit
	final, err := c.IdentityAt(ctx, release.Commit)
	if fault.IsFixable(err) {
		return release, nil // packaging it will say what is wrong
	}
	release.Superseded = final.Version.String() != change.Version.String()
	return release, err
}

// LastCommit returns the commit that the chart's last version is packaged from.
func (c *Chart) LastCommit(ctx context.Context) (git.OID, error) {
	release, err := c.Release(ctx, c.History.Last())
	return release.Commit, err
}

// Floor returns the version that the chart's next one must be above: the highest that it has had, or that is published.
func (c *Chart) Floor(ctx context.Context, published history.Published) (bump.Version, error) {
	least, higher := c.History.Floor()
	if taken := c.History.HighestTaken(published); taken.Above(least) {
		least = taken
	}
	for _, change := range higher {
		if !change.Version.Above(least) {
			break
		}
		if release, err := c.Release(ctx, change); !release.Superseded || err != nil {
			return change.Version, err
		}
	}
	return least, nil
}
