package propose

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// combine returns the edits that turn onto into the proposal: what people
// changed between fork and head, with the plan's values set on top.
// It leaves in t.outdated the files that are not yet like that at head.
func (t *turn) combine(ctx context.Context, fork, onto, head git.OID) (files []github.FileEdit, err error) {
	changes, err := t.Repo.Git.Diff(ctx, fork, head)
	if err != nil {
		return nil, err
	}
	target, err := t.Repo.Git.Snapshot(ctx, onto)
	if err != nil {
		return nil, err
	}
	origin, err := t.Repo.Git.Snapshot(ctx, fork)
	if err != nil {
		return nil, err
	}
	t.regenerated, t.outdated = nil, nil
	plans := t.state.Plans()
	planned := plans.Files()
	for _, file := range planned {
		if !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == file }) {
			object, err := origin.Object(file)
			if err != nil {
				return nil, err
			}
			changes = append(changes, git.Change{Path: file, Old: object, New: object})
		}
	}
	for _, change := range changes {
		theirs, err := target.Object(change.Path)
		if err != nil {
			return nil, err
		}
		combine := t.combineFile
		if !t.pull.touched[change.Path] || plans.Replaces(change.Path) {
			combine = t.remakeFile
		}
		edit, asAtHead, err := combine(ctx, change, theirs, slices.Contains(planned, change.Path))
		// What a bot has generated, it can generate again from the base's.
		if errors.Is(err, git.ErrConflict) && !t.pull.byHand[change.Path] {
			if !t.generates(change.Path) { // of those the description tells
				t.regenerated = append(t.regenerated, change.Path)
			}
			edit, asAtHead, err = t.remakeFile(ctx, change, theirs, slices.Contains(planned, change.Path))
		}
		if errors.Is(err, git.ErrConflict) {
			return nil, fault.Fixable("%s was changed both on %s and by hand on %s; resolve the conflict on %[3]s", change.Path, t.Repo.Branch, t.state.Group.Branch)
		}
		if err != nil {
			return nil, err
		}
		if !asAtHead {
			t.outdated = append(t.outdated, change.Path)
		}
		if edit.Data != nil || edit.Object != theirs {
			files = append(files, edit)
		}
	}
	return files, nil
}

// remakeFile makes a file that holds nobody's work from the base's, so that nothing stays of an earlier plan.
func (t *turn) remakeFile(ctx context.Context, change git.Change, theirs git.Object, planned bool) (edit github.FileEdit, asAtHead bool, err error) {
	edit = github.FileEdit{Path: change.Path, Object: theirs}
	if !planned {
		return edit, change.New == theirs, nil
	}
	var raw [2][]byte
	for i, object := range []git.Object{theirs, change.New} {
		if !object.IsFile() {
			continue
		}
		if raw[i], err = t.Repo.Git.ReadBlob(ctx, object.ID); err != nil {
			return edit, false, err
		}
		raw[i] = append([]byte{}, raw[i]...)
	}
	data, err := t.state.Plans().Apply(change.Path, raw[0])
	switch {
	case err != nil:
		return edit, false, err
	case data == nil:
		return github.FileEdit{Path: change.Path}, change.New.ID == "", nil
	case raw[1] != nil && bytes.Equal(data, raw[1]):
		return github.FileEdit{Path: change.Path, Object: change.New}, true, nil
	case raw[0] == nil || !bytes.Equal(data, raw[0]):
		edit.Data = data
	}
	return edit, false, nil
}

// combineFile merges one file three ways. The plan's values are first set on
// all three sides, so that they never conflict.
func (t *turn) combineFile(ctx context.Context, change git.Change, theirs git.Object, planned bool) (edit github.FileEdit, asAtHead bool, err error) {
	edit = github.FileEdit{Path: change.Path, Object: change.New}
	if change.Old == change.New {
		edit.Object = theirs
	}
	if !planned && (theirs == change.Old || theirs == change.New) {
		return edit, true, nil
	}
	var raw, set [3][]byte
	for i, object := range []git.Object{change.Old, change.New, theirs} {
		switch {
		case object.IsFile():
			if raw[i], err = t.Repo.Git.ReadBlob(ctx, object.ID); err != nil {
				return edit, false, err
			}
		case object.ID != "" || !planned || change.Old.ID != "":
			return edit, false, git.ErrConflict
		}
		// An old revision may lack a pin that was added since; the result is checked below.
		if set[i], err = t.state.Plans().Apply(change.Path, raw[i]); err != nil {
			set[i] = raw[i]
		}
	}
	merged := set[1]
	switch {
	case bytes.Equal(set[0], set[1]):
		merged = set[2]
	case !bytes.Equal(set[0], set[2]):
		if merged, err = t.Repo.Git.MergeText(ctx, set[0], set[1], set[2]); err != nil {
			return edit, false, err
		}
	}
	if merged, err = t.state.Plans().Apply(change.Path, merged); err != nil {
		return edit, false, err
	}
	switch {
	case bytes.Equal(merged, raw[1]):
		return github.FileEdit{Path: change.Path, Object: change.New}, true, nil
	case bytes.Equal(merged, raw[2]):
		edit.Object = theirs
	default:
		edit.Data = append([]byte{}, merged...)
	}
	return edit, false, nil
}

// mustHoldNoStrayBump refuses the App's bump of a chart that has left the proposal. It stays only in a file that a person has edited too.
func (t *turn) mustHoldNoStrayBump(ctx context.Context) error {
	for _, c := range t.Repo.Charts {
		bumps := func(r git.Revision) bool {
			return t.Repo.GitHub.Bot.Made(r, t.pull.Author) && !r.Merge && changes(r, c.File())
		}
		if !t.pull.touched[c.File()] || !slices.ContainsFunc(t.pull.commits, bumps) || slices.Contains(t.charts, c) {
			continue
		}
		proposed, err := c.IdentityAt(ctx, t.state.Pull.Head)
		if err != nil {
			return err
		}
		if c.Broken == nil && proposed.Version.Above(c.Version) {
			return fault.Fixable("%s is no longer released here, but its edited %s still says %s; set that back to %s on %s, or close the pull request", c.Name, c.File(), proposed.Version, c.Version, t.state.Group.Branch)
		}
	}
	return nil
}
