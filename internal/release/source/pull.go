package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

const (
	// settling is how long GitHub is given to notice that a push has merged a pull request.
	settling = 15 * time.Second
	// unlogged is how long the activity log is given to show a commit.
	unlogged = 5 * time.Minute
	// indexed is the age from which the lookup from a commit to its pull request is believed. GitHub states no bound.
	indexed = 24 * time.Hour
	// recentlyClosed bounds the search among the closed pull requests.
	recentlyClosed = 300
)

// PullFor returns the merged pull request that brought a commit to the release
// branch, or nil if it came without one. made is the commit's date.
func (r *Repository) PullFor(ctx context.Context, commit git.OID, made time.Time) (*github.Pull, error) {
	if pull, known := r.pulls[commit]; known || r.GitHub == nil {
		return pull, nil
	}
	found, err := r.lookUp(ctx, commit)
	if found == nil && err == nil && !r.Past && r.Now().Sub(made) < indexed {
		found, err = r.search(ctx, commit, made)
	}
	if err == nil {
		r.pulls[commit] = found
	}
	return found, err
}

func (r *Repository) lookUp(ctx context.Context, commit git.OID) (found *github.Pull, err error) {
	pulls, err := r.GitHub.PullsWith(ctx, commit)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, err
	}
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

// search is for a commit that the lookup may not know yet, since its index is filled in the background.
// The activity log tells whether a pull request brought it, and the list of closed ones which.
func (r *Repository) search(ctx context.Context, commit git.OID, made time.Time) (*github.Pull, error) {
	push, err := r.arrival(ctx, commit)
	if err != nil {
		return nil, err
	}
	if push.Merge || push.After == "" {
		merged, _, err := r.GitHub.MergedPulls(ctx, cmp.Or(push.At, made).Add(-time.Minute), recentlyClosed)
		last := cmp.Or(git.OID(push.After), commit)
		if i := slices.IndexFunc(merged, func(pull github.Pull) bool { return pull.MergeCommit == last }); i >= 0 {
			return &merged[i], nil
		} else if err != nil {
			return nil, err
		}
	}
	grace, age := settling, r.Now().Sub(cmp.Or(push.At, made))
	switch {
	case push.Merge:
		grace = indexed
	case push.After == "" && len(*r.pushes) > 0:
		grace = unlogged
	}
	if age.Abs() >= grace {
		return nil, nil
	}
	detail := fmt.Sprintf("GitHub does not show yet whether a pull request brought commit %s", commit.Short())
	return nil, hold.Hold{Reason: hold.Unsettled, Detail: detail, Retry: min(grace-age, settling)}.Stop()
}

// arrival returns the entry of the activity log that brought a commit. It is zero if there is none yet, and long past if the log does not reach so far back.
func (r *Repository) arrival(ctx context.Context, commit git.OID) (first approval.Push, err error) {
	if r.pushes == nil {
		pushes, err := r.GitHub.Pushes(ctx, r.Branch)
		if err != nil {
			return first, err
		}
		r.pushes = &pushes
	}
	pushes := *r.pushes
	if i := slices.IndexFunc(pushes, func(push approval.Push) bool { return push.After == string(commit) && (push.FastForward || push.Merge) }); i >= 0 {
		return pushes[i], nil
	}
	// The log is newest first, so the entries that have the commit come before those that lack it. Some may be newer than the look.
	newest := max(0, slices.IndexFunc(pushes, func(push approval.Push) bool { return push.After == string(r.Tip.Commit) }))
	pushes = pushes[newest:]
	having := sort.Search(len(pushes), func(i int) bool {
		after := git.OID(pushes[i].After)
		has, hasErr := r.Git.Has(ctx, after)
		if has {
			has, hasErr = r.Git.Contains(ctx, after, commit)
		}
		err = cmp.Or(err, hasErr)
		return !has
	})
	if having == 0 || err != nil {
		return first, err
	}
	first = pushes[having-1]
	if having == len(pushes) && first.Merge {
		if earlier, err := r.Git.Contains(ctx, git.OID(first.Before), commit); earlier || err != nil {
			return approval.Push{After: first.Before, At: first.At.Add(-indexed)}, err
		}
	}
	return first, nil
}

// Pusher names who pushed a commit, if this look has read the activity log and that shows it.
func (r *Repository) Pusher(ctx context.Context, commit git.OID) string {
	if r.pushes == nil {
		return ""
	}
	push, _ := r.arrival(ctx, commit) // nothing rests on the name
	return push.By
}
