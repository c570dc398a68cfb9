package gitdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrConflict means that two sides cannot be merged without a person.
var ErrConflict = errors.New("merge conflict")

// Merge applies to ours what changed between base and theirs. It does not
// follow renames: an edit to a file that the other side moved is a conflict.
func (o *Objects) Merge(base, ours, theirs *Tree) (*Tree, error) {
	merged := ours.List()
	for _, change := range Diff(base, theirs) {
		entry, err := o.mergeEntry(change.Old, merged[change.Path], change.New)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", change.Path, err)
		case entry == Entry{}:
			delete(merged, change.Path)
		default:
			merged[change.Path] = entry
		}
	}
	tree, err := o.WriteTree(merged)
	if errors.Is(err, ErrBadPath) {
		return nil, fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return tree, err
}

// pick resolves a value that at most one side changed.
func pick[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func (o *Objects) mergeEntry(base, ours, theirs Entry) (Entry, error) {
	if entry, ok := pick(base, ours, theirs); ok {
		return entry, nil
	}
	for _, side := range []Entry{base, ours, theirs} {
		if side.Mode != Regular && side.Mode != Executable {
			return Entry{}, ErrConflict
		}
	}
	mode, _ := pick(base.Mode, ours.Mode, theirs.Mode)
	if sha, ok := pick(base.SHA, ours.SHA, theirs.SHA); ok {
		return Entry{Mode: mode, SHA: sha}, nil
	}
	sha, err := o.mergeLines(base.SHA, ours.SHA, theirs.SHA)
	return Entry{Mode: mode, SHA: sha}, err
}

func (o *Objects) mergeLines(base, ours, theirs string) (string, error) {
	dir, err := os.MkdirTemp(o.gitDir, "merge")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for _, sha := range []string{ours, base, theirs} {
		data, err := o.Blob(sha)
		if err != nil {
			return "", err
		}
		if isBinary(data) {
			return "", ErrConflict
		}
		file := filepath.Join(dir, sha)
		if err := os.WriteFile(file, data, 0o600); err != nil {
			return "", err
		}
		args = append(args, file)
	}
	merged, err := runGit(context.Background(), o.gitDir, "", nil, args...)
	// Up to 127, the exit status is the number of conflicts.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return "", ErrConflict
	}
	if err != nil {
		return "", err
	}
	return o.WriteBlob(merged)
}
