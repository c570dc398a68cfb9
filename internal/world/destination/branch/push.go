package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// API is the part of GitHub that makes signed commits.
type API interface {
	RequiresSignatures(ctx context.Context, branch string) (bool, error)
	CreateCommit(ctx context.Context, message string, parents []git.OID, tree git.OID, edits []github.FileEdit) (git.OID, error)
	CreateBranch(ctx context.Context, branch string, commit git.OID) error
	AdvanceBranch(ctx context.Context, branch string, commit git.OID) error
}

// RefusedError is a push that the server turned down by a rule, which no retry can help.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

func (b Branch) commit(ctx context.Context, tip *git.Snapshot, objects map[string]git.Object, message string) (git.OID, error) {
	if b.SignOff {
		message += "\n\n" + b.Author.SignOff()
	}
	return b.Repo.WriteCommit(ctx, tip, objects, b.Author, message+"\n")
}

// lockPauses lie between the tries at a branch that is locked and does not move. No push holds a lock for longer.
var lockPauses = []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, 1500 * time.Millisecond, 3 * time.Second}

// push commits objects on top of tip. A push that fails is a lost race if the
// branch has moved, which includes a push whose answer was lost.
func (b Branch) push(ctx context.Context, tip *git.Snapshot, objects map[string]git.Object, message string) error {
	commit, err := b.commit(ctx, tip, objects, message)
	if err != nil {
		return err
	}
	for tries := 0; ; tries++ {
		err := b.send(ctx, tip, commit, string(b.Place.Branch), false)
		if err == nil {
			return nil
		}
		// The API words a lost race as it does a rule.
		if (!fault.IsFixable(err) || errors.As(err, new(*github.Refusal))) && !wire.Hangs(err) {
			if now, readErr := b.fetch(ctx); readErr == nil && now.Commit != tip.Commit {
				return fmt.Errorf("%w: %s", destination.ErrLostRace, err.Error())
			}
		}
		switch {
		case fault.IsFixable(err):
			return fmt.Errorf("%s: %w", b.Name, RefusedError{err})
		case !errors.As(err, new(git.LockedError)):
			return fmt.Errorf("%s: %w", b.Name, err)
		case tries == len(lockPauses):
			stale := fault.Fixable("branch %s of %s is locked, though nobody is pushing to it; on the server, remove the file refs/heads/%[1]s.lock, which a killed git has left", b.Place.Branch, b.Name)
			return fault.Passing(stale, time.Minute)
		}
		if err := wire.Sleep(ctx, lockPauses[tries]); err != nil {
			return err
		}
	}
}

// send puts a commit, whose parent is tip, on a branch. Where it must be signed, GitHub makes the same commit anew.
func (b Branch) send(ctx context.Context, tip *git.Snapshot, commit git.OID, branch string, signed bool) (refusal error) {
	if !signed {
		refusal = b.Repo.Push(ctx, commit, branch)
		if !fault.IsFixable(refusal) || !strings.Contains(refusal.Error(), "verified signatures") || b.API == nil {
			return refusal
		}
	}
	api, err := b.API(ctx)
	if err != nil {
		return cmp.Or(refusal, err)
	}
	if commit, err = b.remake(ctx, api, tip, commit); err != nil {
		return err
	}
	if tip.Commit == "" || branch != string(b.Place.Branch) {
		return api.CreateBranch(ctx, branch, commit)
	}
	return api.AdvanceBranch(ctx, branch, commit)
}

func (b Branch) remake(ctx context.Context, api API, tip *git.Snapshot, id git.OID) (git.OID, error) {
	commit, err := b.Repo.ReadCommit(ctx, id)
	if err != nil {
		return "", err
	}
	changes, err := b.Repo.Diff(ctx, cmp.Or(tip.Commit, git.EmptyTree), id)
	if err != nil {
		return "", err
	}
	edits := make([]github.FileEdit, len(changes))
	for i, change := range changes {
		edits[i] = github.FileEdit{Path: change.Path, Object: change.New}
		if change.New.ID == "" {
			continue
		}
		data, err := b.Repo.ReadBlob(ctx, change.New.ID)
		if err != nil {
			return "", err
		}
		edits[i].Data = append([]byte{}, data...)
	}
	root, _ := tip.Object(".") // the root needs no reading
	return api.CreateCommit(ctx, commit.Message, commit.Parents, root.ID, edits)
}

// requiresSignatures asks beforehand, for a commit that meets the rule only when its pull request is merged.
func (b Branch) requiresSignatures(ctx context.Context) (bool, error) {
	if b.API == nil {
		return false, nil
	}
	api, err := b.API(ctx)
	if err != nil {
		return false, err
	}
	return api.RequiresSignatures(ctx, string(b.Place.Branch))
}
