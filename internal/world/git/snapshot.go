package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Snapshot is a commit's files as an fs.FS. Symbolic links are followed only
// while they stay inside it, and a submodule has fs.ModeIrregular.
type Snapshot struct {
	// Commit is empty for the snapshot of a branch that does not exist yet.
	Commit OID

	ctx  context.Context // fs.FS has no place for one
	repo *Repo
	root OID
}

// Snapshot returns the files of a commit that was fetched, or no files for "".
func (r *Repo) Snapshot(ctx context.Context, commit OID) (*Snapshot, error) {
	s := &Snapshot{Commit: commit, ctx: ctx, repo: r}
	if commit == "" {
		return s, nil
	}
	c, err := r.ReadCommit(ctx, commit)
	s.root = c.Tree
	return s, err
}

// Object returns what the path holds, following no link.
func (s *Snapshot) Object(name string) (Object, error) {
	object := Object{ModeTree, s.root}
	if name == "." {
		return object, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if object.Mode != ModeTree {
			return Object{}, nil
		}
		entries, err := s.repo.readTree(s.ctx, object.ID)
		i, found := slices.BinarySearchFunc(entries, part, func(e treeEntry, name string) int { return strings.Compare(e.name, name) })
		if err != nil || !found {
			return Object{}, err
		}
		object = entries[i].Object
	}
	return object, nil
}

// Prefetch brings every blob below dir in one request, where reading them would make one each.
func (s *Snapshot) Prefetch(dir string, more ...OID) error {
	object, err := s.Object(dir)
	if err != nil {
		return err
	}
	var blobs []OID
	seen := map[OID]bool{}
	for queue := []Object{object}; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case seen[next.ID]:
		case next.Mode == ModeTree:
			entries, err := s.repo.readTree(s.ctx, next.ID)
			if err != nil {
				return err
			}
			for _, entry := range entries {
				queue = append(queue, entry.Object)
			}
		case next.IsFile(), next.Mode == ModeSymlink:
			blobs = append(blobs, next.ID)
		}
		seen[queue[0].ID] = true
	}
	return s.repo.FetchBlobs(s.ctx, append(blobs, more...))
}

// ReadLink implements fs.ReadLinkFS.
func (s *Snapshot) ReadLink(name string) (string, error) {
	object, err := s.resolve("readlink", name, false)
	if err != nil {
		return "", err
	}
	return s.linkTarget(object)
}

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) { return s.stat("lstat", name, false) }

// Stat implements fs.StatFS.
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) { return s.stat("stat", name, true) }

func (s *Snapshot) stat(op, name string, follow bool) (fs.FileInfo, error) {
	object, err := s.resolve(op, name, follow)
	if err != nil {
		return nil, err
	}
	return node{s, treeEntry{path.Base(name), object}, 0}.Info()
}

// Open implements fs.FS.
func (s *Snapshot) Open(name string) (fs.File, error) {
	object, err := s.resolve("open", name, true)
	if err != nil {
		return nil, err
	}
	n := node{s, treeEntry{path.Base(name), object}, 0}
	switch {
	case object.Mode == ModeTree:
		entries, err := s.repo.readTree(s.ctx, object.ID)
		return &directory{n, entries}, err
	case object.IsFile():
		return &file{node: n}, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
}

// node is both the fs.DirEntry and, once its size is known, the fs.FileInfo of a tree entry.
type node struct {
	snapshot *Snapshot
	entry    treeEntry
	size     int64
}

func (n node) Name() string               { return n.entry.name }
func (n node) Size() int64                { return n.size }
func (n node) ModTime() time.Time         { return time.Time{} }
func (n node) IsDir() bool                { return n.entry.Mode == ModeTree }
func (n node) Sys() any                   { return nil }
func (n node) Type() fs.FileMode          { return n.Mode().Type() }
func (n node) Stat() (fs.FileInfo, error) { return n.Info() }
func (n node) Close() error               { return nil }

func (n node) Mode() fs.FileMode {
	switch n.entry.Mode {
	case ModeTree:
		return fs.ModeDir | 0o755
	case ModeSymlink:
		return fs.ModeSymlink | 0o777
	case ModeSubmodule:
		return fs.ModeIrregular
	case ModeExecutable:
		return 0o755
	default:
		return 0o644
	}
}

func (n node) Info() (fs.FileInfo, error) {
	var err error
	if n.entry.IsFile() {
		n.size, err = n.snapshot.repo.BlobSize(n.snapshot.ctx, n.entry.ID)
	}
	return n, err
}

// file reads its blob on first use, so that a caller can refuse it by its size.
type file struct {
	node
	data *bytes.Reader
}

func (f *file) Read(p []byte) (int, error) {
	if f.data == nil {
		data, err := f.snapshot.repo.ReadBlob(f.snapshot.ctx, f.entry.ID)
		if err != nil {
			return 0, err
		}
		f.data = bytes.NewReader(data)
	}
	return f.data.Read(p)
}

type directory struct {
	node
	rest []treeEntry
}

func (d *directory) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.Name(), Err: errors.Join(fs.ErrInvalid, errors.New("is a directory"))}
}

func (d *directory) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries := make([]fs.DirEntry, n)
	for i, entry := range d.rest[:n] {
		entries[i] = node{d.snapshot, entry, 0}
	}
	d.rest = d.rest[n:]
	return entries, nil
}
