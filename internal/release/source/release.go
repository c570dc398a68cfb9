package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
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

// settling is how long GitHub is given to tie a new commit to the pull request that brought it.
const settling = 15 * time.Second

// PullFor returns the merged pull request that brought a commit to the release
// branch, or nil if it came without one. made is the commit's date.
func (r *Repository) PullFor(ctx context.Context, commit git.OID, made time.Time) (*github.Pull, error) {
	if pull, known := r.pulls[commit]; known || r.GitHub == nil {
		return pull, nil
	}
	pulls, err := r.GitHub.PullsWith(ctx, commit)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, err
	}
	var found *github.Pull
	for _, pull := range pulls {
		if !pull.Merged() || found != nil && found.Closed.Before(pull.Closed) {
			continue
		}
		// The base is not compared by name: it may have been renamed since.
		brought, err := r.brought(ctx, pull, commit)
		if err != nil {
			return nil, err
		}
		if brought {
			found = &pull
		}
	}
	if age := r.Now().Sub(made); found == nil && age.Abs() < settling && !r.Past {
		detail := fmt.Sprintf("commit %s is too new to be sure that no pull request brought it", commit.Short())
		return nil, hold.Hold{Reason: hold.Unsettled, Detail: detail, Retry: settling - age}.Stop()
	}
	r.pulls[commit] = found
	return found, nil
}

func (r *Repository) brought(ctx context.Context, pull github.Pull, commit git.OID) (bool, error) {
	if pull.MergeCommit == commit {
		return true, nil
	}
	if onBranch, err := r.Git.Contains(ctx, r.Tip.Commit, pull.MergeCommit); !onBranch || err != nil {
		return false, err
	}
	return r.Git.Contains(ctx, pull.MergeCommit, commit)
}
