package git

import (
	"errors"
	"io/fs"
	"path"

	"github.com/chartwright/chartwright/internal/decide/links"
)

const maxLinkTarget = 4096

// resolve follows the links on the way to name, and name itself if last is set.
func (s *Snapshot) resolve(op, name string, last bool) (Object, error) {
	object, err := s.follow(name, last)
	if _, refused := errors.AsType[*links.Refusal](err); refused {
		err = fs.ErrInvalid
	}
	if err != nil {
		return Object{}, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return object, nil
}

func (s *Snapshot) follow(name string, last bool) (Object, error) {
	if !fs.ValidPath(name) {
		return Object{}, fs.ErrInvalid
	}
	tree := objectTree{s}
	// Few paths have a link in them, and the others need only one descent.
	if object, isLink, err := tree.Lstat(name); !errors.Is(err, fs.ErrNotExist) && (!isLink || !last) {
		return object, err
	}
	if last {
		found, err := links.Resolve(tree, ".", name)
		return found.Entry, err
	}
	dir, err := links.Resolve(tree, ".", path.Dir(name))
	if err != nil {
		return Object{}, err
	}
	object, _, err := tree.Lstat(path.Join(dir.Path, path.Base(name)))
	return object, err
}

// objectTree is a links.Tree of objects, since a file's fs.FileInfo has a size that may take a download to learn.
type objectTree struct{ snapshot *Snapshot }

func (t objectTree) Lstat(name string) (object Object, isLink bool, err error) {
	object, err = t.snapshot.Object(name)
	if err == nil && object == (Object{}) {
		err = fs.ErrNotExist
	}
	return object, object.Mode == ModeSymlink, err
}

func (t objectTree) ReadLink(_ string, link Object) (string, error) {
	return t.snapshot.linkTarget(link)
}

func (s *Snapshot) linkTarget(link Object) (string, error) {
	size, err := s.repo.BlobSize(s.ctx, link.ID)
	if err != nil {
		return "", err
	}
	if link.Mode != ModeSymlink || size > maxLinkTarget {
		return "", fs.ErrInvalid
	}
	target, err := s.repo.ReadBlob(s.ctx, link.ID)
	return string(target), err
}
