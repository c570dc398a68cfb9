// Package links follows symbolic links one name at a time. It never lets the
// file system follow one, so a commit and a disk give the same answer, and
// nothing outside the tree is ever looked at.
package links

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// maxLinks is how many links Linux follows for one path.
const maxLinks = 40

// Tree is what a path is resolved in. It is only asked about valid paths whose directories hold no link.
type Tree[Entry any] interface {
	Lstat(name string) (entry Entry, isLink bool, err error)
	ReadLink(name string, link Entry) (string, error)
}

// Target is what a path leads to.
type Target[Entry any] struct {
	// Path has no link in it.
	Path  string
	Entry Entry
	// Links are the paths of the links that were followed, in that order.
	Links []string
}

// Reason says why a path cannot be followed.
type Reason string

// The reasons.
const (
	Outside  Reason = "leads out of the tree"
	Absolute Reason = "is an absolute link"
	Circle   Reason = "leads in a circle"
	Unusable Reason = "is not a valid path"
)

// Refusal is the error for a path that cannot be followed. Callers put it in their own words.
type Refusal struct {
	Reason Reason
	// Path is the link or the step at which the resolver gave up.
	Path string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s %s", r.Path, r.Reason) }

// Resolve follows name from the directory base, which must have no link in it.
// An error is either a *Refusal or the tree's own, unchanged.
func Resolve[Entry any](tree Tree[Entry], base, name string) (Target[Entry], error) {
	var none Target[Entry]
	found := Target[Entry]{Path: base}
	for pending := strings.Split(name, "/"); len(pending) > 0; {
		next := path.Join(found.Path, pending[0])
		pending = pending[1:]
		switch {
		case next == "..":
			return none, &Refusal{Outside, next}
		case !fs.ValidPath(next):
			return none, &Refusal{Unusable, next}
		}
		entry, isLink, err := tree.Lstat(next)
		if err != nil {
			return none, err
		}
		if !isLink {
			found.Path, found.Entry = next, entry
			continue
		}
		found.Links = append(found.Links, next)
		if len(found.Links) > maxLinks {
			return none, &Refusal{Circle, next}
		}
		destination, err := tree.ReadLink(next, entry)
		if err != nil {
			return none, err
		}
		if path.IsAbs(destination) {
			return none, &Refusal{Absolute, next}
		}
		pending = append(strings.Split(destination, "/"), pending...)
	}
	return found, nil
}

// Follow resolves name from the root of a file system.
func Follow(fsys fs.FS, name string) (Target[fs.FileInfo], error) {
	return Resolve(fileSystem{fsys}, ".", name)
}

type fileSystem struct{ fsys fs.FS }

func (f fileSystem) Lstat(name string) (fs.FileInfo, bool, error) {
	info, err := fs.Lstat(f.fsys, name)
	return info, err == nil && info.Mode()&fs.ModeSymlink != 0, err
}

func (f fileSystem) ReadLink(name string, _ fs.FileInfo) (string, error) {
	return fs.ReadLink(f.fsys, name)
}
