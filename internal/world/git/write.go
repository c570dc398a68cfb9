package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Identity is a commit's author.
type Identity struct{ Name, Email string }

// SignOff returns the trailer that a Developer Certificate of Origin check looks for.
func (i Identity) SignOff() string { return fmt.Sprintf("Signed-off-by: %s <%s>", i.Name, i.Email) }

// WriteFile stores content, exactly as it is, as a regular file.
func (r *Repo) WriteFile(ctx context.Context, content io.Reader) (Object, error) {
	id, err := r.runForOID(ctx, call{
		args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, stdin: content,
		config: []setting{{"core.looseCompression", "1"}},
	})
	return Object{ModeFile, id}, err
}

// WriteDir stores files, keyed by their paths, as a directory.
func (r *Repo) WriteDir(ctx context.Context, files map[string][]byte) (Object, error) {
	objects := map[string]Object{}
	for name, data := range files {
		object, err := r.WriteFile(ctx, bytes.NewReader(data))
		if err != nil {
			return Object{}, err
		}
		objects[name] = object
	}
	tree, err := r.writeTree(ctx, ".", "", objects)
	return Object{ModeTree, tree}, err
}

// WriteCommit stores a commit that puts objects at paths on top of parent.
func (r *Repo) WriteCommit(ctx context.Context, parent *Snapshot, objects map[string]Object, author Identity, message string) (OID, error) {
	tree, err := r.writeTree(ctx, ".", parent.root, objects)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", string(tree)}
	if parent.Commit != "" {
		args = append(args, "-p", string(parent.Commit))
	}
	return r.runForOID(ctx, call{args: args, stdin: strings.NewReader(message), env: []string{
		"GIT_AUTHOR_NAME=" + author.Name, "GIT_AUTHOR_EMAIL=" + author.Email,
		"GIT_COMMITTER_NAME=" + author.Name, "GIT_COMMITTER_EMAIL=" + author.Email,
	}})
}

func (r *Repo) writeTree(ctx context.Context, dir string, base OID, objects map[string]Object) (OID, error) {
	old, err := r.readTree(ctx, base)
	if err != nil {
		return "", err
	}
	entries := make(map[string]Object, len(old))
	for _, entry := range old {
		entries[entry.name] = entry.Object
	}
	below := map[string]map[string]Object{}
	for name, object := range objects {
		first, rest, nested := strings.Cut(name, "/")
		switch {
		case first == "" || first == "." || first == ".." || strings.EqualFold(first, ".git"):
			return "", fault.Fixable("%s cannot be stored in git; rename it", path.Join(dir, name))
		case !nested:
			entries[name] = object
		case below[first] == nil:
			below[first] = map[string]Object{rest: object}
		default:
			below[first][rest] = object
		}
	}
	for name, objects := range below {
		if mode := entries[name].Mode; mode != "" && mode != ModeTree {
			return "", fault.Fixable("%s is not a directory; move it away, or publish to another directory", path.Join(dir, name))
		}
		tree, err := r.writeTree(ctx, path.Join(dir, name), entries[name].ID, objects)
		if err != nil {
			return "", err
		}
		entries[name] = Object{ModeTree, tree}
	}
	var listing bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry, kind := entries[name], "blob"
		switch entry.Mode {
		case ModeTree:
			kind = "tree"
		case ModeSubmodule:
			kind = "commit"
		default:
		}
		fmt.Fprintf(&listing, "%s %s %s\t%s\x00", entry.Mode, kind, entry.ID, name)
	}
	return r.runForOID(ctx, call{args: []string{"mktree", "-z", "--missing"}, stdin: &listing})
}

// ErrConflict means that two sides changed the same lines.
var ErrConflict = errors.New("the changes conflict")

// MergeText combines the changes that two sides made to a file.
func (r *Repo) MergeText(ctx context.Context, ancestor, ours, theirs []byte) ([]byte, error) {
	dir, err := os.MkdirTemp(r.dir, "merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, data := range [][]byte{ours, ancestor, theirs} {
		name := filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(name, data, 0o600); err != nil {
			return nil, err
		}
		args = append(args, name)
	}
	merged, err := r.run(ctx, call{args: args})
	var failed *Error
	if errors.As(err, &failed) {
		return nil, ErrConflict
	}
	return merged, err
}
