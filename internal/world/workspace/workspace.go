// Package workspace is the part of the local disk that a chart may read: the
// git work tree around it.
package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Workspace is a directory tree that nothing read through FS can leave. It is not safe for concurrent use.
type Workspace struct {
	FS fs.FS
	// Root is the tree's place on disk, and Dir the path in it that Open was given.
	Root, Dir string
	// InGit is set if Root is a git work tree.
	InGit bool
	// Unread says why git cannot read the work tree, so that FS has only what is on the disk.
	Unread error

	root  *os.Root
	clone *clone
}

// Open returns the work tree that holds dir. Outside of git there is no
// repository to stay inside, so the tree is the current directory if it holds
// dir, or else dir's parent, and links may only lead to a chart's files.
func Open(ctx context.Context, dir string) (*Workspace, error) {
	abs, err := realPath(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Fixable("%s does not exist; check the path", dir)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(abs); err == nil && !info.IsDir() {
		return nil, fault.Fixable("%s is not a directory; name the directory that holds Chart.yaml", dir)
	}
	w := &Workspace{}
	w.Root, w.InGit = workTree(abs)
	if !w.InGit {
		w.Root = filepath.Dir(abs)
		if here, err := realPath("."); err == nil && here != abs && Below(here, abs) != "" {
			w.Root = here
		}
	}
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	w.Dir = Below(w.Root, abs)
	if !w.InGit {
		w.FS = chartLinksOnly{w.root.FS().(fs.ReadLinkFS)}
	}
	return w, nil
}

// OpenRoot returns the work tree that holds dir or, outside of git, dir itself as a repository's root.
func OpenRoot(ctx context.Context, dir string) (*Workspace, error) {
	abs, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: "."}
	w.Root, w.InGit = workTree(abs)
	if !w.InGit {
		w.Root = abs
	}
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Workspace) open(ctx context.Context) (err error) {
	if w.root, err = os.OpenRoot(w.Root); err != nil {
		return err
	}
	w.FS = w.root.FS()
	if w.InGit {
		if w.clone, w.Unread = openClone(ctx, w.Root, w.FS); w.Unread == nil {
			w.FS = w.clone
		}
	}
	return nil
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

func workTree(dir string) (string, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// Below returns the slash-separated path from dir to name, or "" if name is not in dir.
func Below(dir, name string) string {
	dir, dirErr := filepath.Abs(dir)
	name, nameErr := filepath.Abs(name)
	rel, err := filepath.Rel(dir, name)
	if errors.Join(dirErr, nameErr, err) != nil || !filepath.IsLocal(rel) {
		return ""
	}
	return filepath.ToSlash(rel)
}

// Uncommitted returns the paths at which the tree differs from its last commit, if it has one.
func (w *Workspace) Uncommitted(ctx context.Context) ([]string, error) {
	if w.clone == nil {
		return nil, nil
	}
	head := w.clone.git.Resolve(ctx, "HEAD")
	if head == "" {
		return nil, nil
	}
	return w.clone.git.Changed(ctx, head)
}

// Close releases the tree.
func (w *Workspace) Close() {
	if w.clone != nil {
		w.clone.close()
	}
	_ = w.root.Close()
}

// chartLinksOnly refuses a link whose target is in no chart.
type chartLinksOnly struct{ fs.ReadLinkFS }

func (c chartLinksOnly) ReadLink(name string) (string, error) {
	target, err := c.ReadLinkFS.ReadLink(name)
	if err != nil || path.IsAbs(target) {
		return target, err
	}
	for dir := path.Join(path.Dir(name), target); fs.ValidPath(dir) && dir != "."; dir = path.Dir(dir) {
		if _, err := c.Lstat(path.Join(dir, "Chart.yaml")); err == nil {
			return target, nil
		}
	}
	return "", fault.Fixable("%s is a symbolic link that leaves the chart, and no git repository holds them both; copy the file into the chart", name)
}
