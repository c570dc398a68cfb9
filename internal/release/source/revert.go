package source

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Reverts reports whether a release that has an earlier version again only takes back what followed that, and brings nothing of its own.
func (c *Chart) Reverts(ctx context.Context, change history.VersionChange, release Release) (bool, error) {
	versions := c.History.Versions
	i := slices.IndexFunc(versions, func(other history.VersionChange) bool { return other.Commit == change.Commit })
	j := slices.IndexFunc(versions[i+1:], func(other history.VersionChange) bool { return other.Version.String() == change.Version.String() })
	if j < 1 {
		return false, nil
	}
	left, err := c.Release(ctx, versions[i+j])
	if err != nil {
		return false, err
	}
	before, err := c.Repo.parentOf(ctx, versions[i+j].Commit)
	if err != nil {
		return false, err
	}
	after, err := c.Repo.Snapshot(ctx, left.Commit)
	if err != nil {
		return false, err
	}
	parent, err := c.Repo.parentOf(ctx, change.Commit)
	if err != nil {
		return false, err
	}
	own, err := c.Repo.Git.Diff(ctx, parent.Commit, release.Commit)
	for _, file := range own {
		// Setting only the number back is a revert too, whatever else Chart.yaml keeps.
		if !c.Has(file.Path) || file.Path == c.File() {
			continue
		}
		if undone, err := c.Repo.undoes(ctx, file, before, after); !undone || err != nil {
			return false, err
		}
	}
	return true, err
}

// parentOf returns the files before a commit, which has a parent.
func (r *Repository) parentOf(ctx context.Context, id git.OID) (*git.Snapshot, error) {
	commit, err := r.Git.ReadCommit(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.Snapshot(ctx, commit.Parents[0])
}

// undoes reports whether a change leaves a file as git's revert of the step from before to after would.
func (r *Repository) undoes(ctx context.Context, change git.Change, before, after *git.Snapshot) (bool, error) {
	then, err := before.Object(change.Path)
	if then.ID == change.New.ID || err != nil {
		return err == nil, err
	}
	left, err := after.Object(change.Path)
	if err != nil {
		return false, err
	}
	var texts [4][]byte
	for i, object := range []git.Object{left, change.Old, then, change.New} {
		if !object.IsFile() {
			return false, nil
		}
		if texts[i], err = r.Git.ReadBlob(ctx, object.ID); err != nil {
			return false, err
		}
	}
	reverted, err := r.Git.MergeText(ctx, texts[0], texts[1], texts[2])
	if errors.Is(err, git.ErrConflict) {
		return false, nil
	}
	return bytes.Equal(reverted, texts[3]), err
}
