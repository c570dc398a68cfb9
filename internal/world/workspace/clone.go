package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/links"
	"github.com/chartwright/chartwright/internal/world/git"
)

// clone is a work tree as its next commit would have it, however it was checked out: with the files that a
// sparse checkout leaves out, with links where git wrote text, and without the line ends that git converted.
// A submodule that is not checked out has fs.ModeIrregular, as in a git.Snapshot.
type clone struct {
	ctx  context.Context // fs.FS has no place for one
	dir  string
	disk fs.FS
	git  *git.Checkout
	head *git.Snapshot
	// skipped holds what is read from head if the disk lacks it, with the directories above.
	skipped   map[string]bool
	textLinks map[string]bool
	// submodules holds nil for one that is not opened yet.
	submodules map[string]*clone
	// converted holds the files whose line ends git converts, for each directory that it was asked about.
	converted map[string][]string
}

func openClone(ctx context.Context, dir string, disk fs.FS) (*clone, error) {
	checkout, err := git.OpenCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	c := &clone{
		ctx: ctx, dir: dir, disk: disk, git: checkout,
		skipped: map[string]bool{}, textLinks: map[string]bool{}, submodules: map[string]*clone{}, converted: map[string][]string{},
	}
	index, err := checkout.Index(ctx)
	for _, entry := range index {
		for name := entry.Path; entry.Skipped && name != "." && !c.skipped[name]; name = path.Dir(name) {
			c.skipped[name] = true
		}
		switch entry.Mode {
		case git.ModeSymlink:
			c.textLinks[entry.Path] = true
		case git.ModeSubmodule:
			c.submodules[entry.Path] = nil
		default:
		}
	}
	if len(c.textLinks) > 0 && !checkout.WritesLinksAsText(ctx) {
		clear(c.textLinks)
	}
	if len(c.skipped) > 0 && err == nil {
		c.head, err = checkout.Snapshot(ctx, checkout.Resolve(ctx, "HEAD"))
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *clone) close() {
	c.git.Close()
	for _, submodule := range c.submodules {
		if submodule != nil {
			submodule.close()
		}
	}
}

// owner returns the clone that tracks a path, which may be a submodule's, and the path there.
func (c *clone) owner(name string) (*clone, string, error) {
	for dir, submodule := range c.submodules {
		inner, below := strings.CutPrefix(name, dir+"/")
		if !below {
			continue
		}
		if submodule == nil {
			if checkedOut, _ := fs.Lstat(c.disk, path.Join(dir, ".git")); checkedOut == nil {
				break
			}
			disk, err := fs.Sub(c.disk, dir)
			if err == nil {
				submodule, err = openClone(c.ctx, filepath.Join(c.dir, filepath.FromSlash(dir)), disk)
			}
			if err != nil {
				return nil, "", err
			}
			c.submodules[dir] = submodule
		}
		return submodule.owner(inner)
	}
	return c, name, nil
}

// isLeftOut reports whether a path is one that only the last commit has.
func (c *clone) isLeftOut(name string) bool {
	if !c.skipped[name] {
		return false
	}
	_, err := fs.Lstat(c.disk, name)
	return errors.Is(err, fs.ErrNotExist)
}

// Lstat implements fs.ReadLinkFS.
func (c *clone) Lstat(name string) (fs.FileInfo, error) {
	c, name, err := c.owner(name)
	if err != nil {
		return nil, err
	}
	if c.isLeftOut(name) {
		return c.head.Lstat(name)
	}
	info, err := fs.Lstat(c.disk, name)
	if _, isSubmodule := c.submodules[name]; isSubmodule && (err != nil || info.IsDir()) {
		if entries, _ := fs.ReadDir(c.disk, name); len(entries) == 0 {
			return standIn{path.Base(name), fs.ModeIrregular}, nil
		}
	}
	if err == nil && c.textLinks[name] && info.Mode().IsRegular() {
		return standIn{info.Name(), fs.ModeSymlink | 0o777}, nil
	}
	return info, err
}

// ReadLink implements fs.ReadLinkFS.
func (c *clone) ReadLink(name string) (string, error) {
	c, name, err := c.owner(name)
	if err != nil {
		return "", err
	}
	if c.isLeftOut(name) {
		return c.head.ReadLink(name)
	}
	target, err := fs.ReadLink(c.disk, name)
	if err != nil && c.textLinks[name] {
		text, err := fs.ReadFile(c.disk, name)
		return string(text), err
	}
	return filepath.ToSlash(target), err
}

// follow returns where a path leads, if the disk alone cannot tell.
func (c *clone) follow(name string) string {
	if len(c.skipped)+len(c.textLinks)+len(c.submodules) > 0 && fs.ValidPath(name) {
		if found, err := links.Follow(c, name); err == nil {
			return found.Path
		}
	}
	return name
}

// Open implements fs.FS.
func (c *clone) Open(name string) (fs.File, error) {
	c, name, err := c.owner(c.follow(name))
	if err != nil {
		return nil, err
	}
	if c.isLeftOut(name) {
		return c.head.Open(name)
	}
	file, err := c.disk.Open(name)
	if err != nil {
		return nil, err
	}
	return c.withCommittedLineEnds(name, file), nil
}

// ReadDir implements fs.ReadDirFS.
func (c *clone) ReadDir(name string) ([]fs.DirEntry, error) {
	c, name, err := c.owner(c.follow(name) + "/") // a submodule's own directory is read from it
	if err != nil {
		return nil, err
	}
	name = path.Clean(name)
	var entries []fs.DirEntry
	if !c.isLeftOut(name) {
		if entries, err = fs.ReadDir(c.disk, name); err != nil {
			return nil, err
		}
	}
	if c.skipped[name] || name == "." && c.head != nil {
		committed, err := fs.ReadDir(c.head, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		entries = append(entries, slices.DeleteFunc(committed, func(e fs.DirEntry) bool { return !c.isLeftOut(path.Join(name, e.Name())) })...)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return c.differsOnDisk(path.Join(name, e.Name())) })
	for _, special := range c.differingIn(name) {
		if info, err := c.Lstat(special); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// differsOnDisk reports whether the disk may show a path as another kind of file than it is.
func (c *clone) differsOnDisk(name string) bool {
	_, isSubmodule := c.submodules[name]
	return isSubmodule || c.textLinks[name]
}

func (c *clone) differingIn(dir string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.submodules)), maps.Keys(c.textLinks))
	return slices.DeleteFunc(names, func(name string) bool { return path.Dir(name) != dir })
}

// standIn is the fs.FileInfo of a link or a submodule that the disk does not show as one.
type standIn struct {
	name string
	mode fs.FileMode
}

func (s standIn) Name() string       { return s.name }
func (s standIn) Size() int64        { return 0 }
func (s standIn) Mode() fs.FileMode  { return s.mode }
func (s standIn) ModTime() time.Time { return time.Time{} }
func (s standIn) IsDir() bool        { return false }
func (s standIn) Sys() any           { return nil }
