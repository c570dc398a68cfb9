// Package branch keeps a chart repository on a git branch, such as gh-pages.
// An update is one commit, so archives and their entries arrive together.
package branch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Branch is a directory on a branch of a remote repository.
type Branch struct {
	Repo *git.Repo
	// Name stands for the remote in messages.
	Name    string
	Place   config.Place
	Author  git.Identity
	SignOff bool
	// Pulls, if set, takes each change to the index as a pull request.
	Pulls Pulls
	// API, if set, gives what makes a commit for a branch that requires signatures.
	API func(context.Context) (API, error)
	// Sender, if set, stands for a publisher whose every change holds all that it
	// still waits for, so that its newest pull request replaces its others.
	Sender string
	// Check, if set, may refuse a file that is about to be written.
	Check func(name string, size int64) error
	// Seen, if set, is where the branch was a moment ago.
	Seen git.OID

	asSeen bool
}

// AsSeen returns the branch for reading only. It is not fetched again if the mirror has the commit that was seen.
func (b Branch) AsSeen() Branch {
	b.asSeen = b.Seen != ""
	return b
}

func (b Branch) String() string {
	return fmt.Sprintf("%s on branch %s of %s", b.path("index.yaml"), b.Place.Branch, b.Name)
}

func (b Branch) path(name string) string { return path.Join(string(b.Place.Dir), name) }

// Open implements destination.Store. It downloads no file.
func (b Branch) Open(ctx context.Context) (destination.View, error) {
	tip, err := b.fetch(ctx)
	return view{b, tip}, err
}

// Listing returns what the index holds of the named charts, and the commit that it was read at.
func (b Branch) Listing(ctx context.Context, charts ...string) (*index.Listing, git.OID, error) {
	tip, err := b.AsSeen().fetch(ctx)
	if err != nil {
		return nil, "", err
	}
	listing, err := destination.List(ctx, b, view{b, tip}, charts...)
	return listing, tip.Commit, err
}

func (b Branch) fetch(ctx context.Context) (*git.Snapshot, error) {
	if b.asSeen {
		if has, _ := b.Repo.Has(ctx, b.Seen); has {
			return b.Repo.Snapshot(ctx, b.Seen)
		}
	}
	tip, err := b.Repo.FetchTip(ctx, string(b.Place.Branch))
	if err != nil && !errors.Is(err, git.ErrNoBranch) {
		return nil, fmt.Errorf("read %s: %w", b.Name, err)
	}
	return b.Repo.Snapshot(ctx, tip)
}

type view struct {
	Branch
	tip *git.Snapshot
}

func (v view) Close() error { return nil }

func (v view) Has(_ context.Context, name string) (bool, error) {
	object, err := v.tip.Object(v.path(name))
	return object.ID != "", err
}

func (v view) file(ctx context.Context, name string) (git.OID, error) {
	object, err := v.tip.Object(v.path(name))
	switch {
	case err != nil:
		return "", err
	case object.ID == "":
		return "", fs.ErrNotExist
	case !object.IsFile():
		return "", fault.Fixable("%s on branch %s of %s is not a regular file; make it one, or publish to another directory", v.path(name), v.Place.Branch, v.Name)
	}
	size, err := v.Repo.BlobSize(ctx, object.ID)
	if size > destination.MaxFileBytes {
		return "", fault.Fixable("%s on branch %s of %s is over the limit of %d MiB", v.path(name), v.Place.Branch, v.Name, destination.MaxFileBytes>>20)
	}
	return object.ID, err
}

func (v view) Index(ctx context.Context) (io.ReadSeekCloser, error) {
	blob, err := v.file(ctx, "index.yaml")
	if err != nil {
		return nil, err
	}
	return destination.Spool(func(w io.Writer) error { return v.Repo.CopyBlob(ctx, w, blob) })
}

func (v view) Read(ctx context.Context, name string) ([]byte, error) {
	blob, err := v.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return v.Repo.ReadBlob(ctx, blob)
}

func (v view) Archives(context.Context) ([]string, error) {
	var names []string
	root := v.path(".")
	err := fs.WalkDir(v.tip, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && destination.IsArchive(name) {
			names = append(names, strings.TrimPrefix(name, root+"/"))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Prefetch downloads files in one request, where reading them would make one each.
func (v view) Prefetch(ctx context.Context, names []string) error {
	blobs := make([]git.OID, len(names))
	for i, name := range names {
		object, err := v.tip.Object(v.path(name))
		if err != nil {
			return err
		}
		blobs[i] = object.ID
	}
	return v.Repo.FetchBlobs(ctx, blobs)
}

func (v view) Write(ctx context.Context, change destination.Change) error {
	contents := map[string]io.ReadSeeker{}
	for name, data := range change.Files {
		contents[v.path(name)] = bytes.NewReader(data)
	}
	if v.tip.Commit == "" {
		// On a branch that exists, this could stop a Jekyll site from being rendered.
		contents[".nojekyll"] = strings.NewReader("")
	}
	if change.Index != nil {
		patched, err := destination.Spool(change.Index)
		if err != nil {
			return err
		}
		defer patched.Close()
		contents[v.path("index.yaml")] = patched
	}
	objects := map[string]git.Object{}
	for name, content := range contents {
		if err := v.check(name, content); err != nil {
			return err
		}
		object, err := v.Repo.WriteFile(ctx, content)
		if err != nil {
			return err
		}
		objects[name] = object
	}
	// A pull request needs a branch to be merged into.
	if v.Pulls != nil && v.tip.Commit != "" {
		return v.propose(ctx, objects, change.Summary)
	}
	return v.push(ctx, v.tip, objects, change.Summary)
}

func (v view) check(name string, content io.Seeker) error {
	if v.Check == nil {
		return nil
	}
	size, err := content.Seek(0, io.SeekEnd)
	if err == nil {
		err = v.Check(name, size)
	}
	if err == nil {
		_, err = content.Seek(0, io.SeekStart)
	}
	return err
}
