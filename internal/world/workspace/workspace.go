// Package workspace is the part of the local disk that a chart may read: the
// git work tree around it.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
)

// Workspace is a directory tree that nothing read through FS can leave.
type Workspace struct {
	FS fs.FS
	// Root is the tree's place on disk, and Dir the path in it that Open was given.
	Root, Dir string
	// InGit is set if Root is a git work tree.
	InGit bool

	root *os.Root
}

// Open returns the work tree that holds dir. Outside of git there is no
// repository to stay inside, so the tree is the current directory if it holds
// dir, or else dir's parent, and links may only lead to a chart's files.
func Open(dir string) (*Workspace, error) {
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
	if w.root, err = os.OpenRoot(w.Root); err != nil {
		return nil, err
	}
	w.Dir, w.FS = Below(w.Root, abs), w.root.FS()
	if !w.InGit {
		w.FS = chartLinksOnly{w.root.FS().(fs.ReadLinkFS)}
	}
	return w, nil
}

// OpenRoot returns the work tree that holds dir or, outside of git, dir itself as a repository's root.
func OpenRoot(dir string) (*Workspace, error) {
	abs, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: "."}
	w.Root, w.InGit = workTree(abs)
	if !w.InGit {
		w.Root = abs
	}
	if w.root, err = os.OpenRoot(w.Root); err != nil {
		return nil, err
	}
	w.FS = w.root.FS()
	return w, nil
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

// Close releases the tree.
func (w *Workspace) Close() { _ = w.root.Close() }

// File is new content for a path in the tree. If that is nil, the file is removed.
type File struct {
	Path string
	Data []byte
}

// Write replaces files in order, having first made sure that each can be written. Removals come before the rest.
func (w *Workspace) Write(files []File) error {
	var staged []atomicfile.Staged
	defer func() {
		for _, file := range staged {
			file.Discard()
		}
	}()
	for _, file := range files {
		if file.Data == nil {
			continue
		}
		if err := w.root.MkdirAll(filepath.Dir(filepath.FromSlash(file.Path)), 0o755); err != nil {
			return err
		}
		next, err := atomicfile.Stage(filepath.Join(w.Root, filepath.FromSlash(file.Path)), atomicfile.Bytes(file.Data))
		if err != nil {
			return err
		}
		staged = append(staged, next)
	}
	for _, file := range files {
		if file.Data != nil {
			continue
		}
		if err := w.root.Remove(filepath.FromSlash(file.Path)); err != nil {
			return err
		}
	}
	for ; len(staged) > 0; staged = staged[1:] {
		if err := staged[0].Commit(); err != nil {
			return err
		}
	}
	return nil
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
