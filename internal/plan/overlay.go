package plan

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"testing/fstest"
)

// Over returns a revision of the repository as it would be with the plans' values set.
func (b Batch) Over(repo fs.ReadLinkFS) (fs.ReadLinkFS, error) {
	o := overlay{repo, fstest.MapFS{}, map[string]bool{}}
	for _, file := range b.Files() {
		data, err := fs.ReadFile(repo, file)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			data, err = b.Apply(file, data)
		}
		if err != nil {
			return nil, err
		}
		if o.removed[file] = data == nil; data != nil {
			o.written[file] = &fstest.MapFile{Data: data, Mode: 0o644}
		}
	}
	return o, nil
}

// overlay is a file system with some files written or removed.
type overlay struct {
	fs.ReadLinkFS
	written fstest.MapFS
	removed map[string]bool
}

// layer returns the file system that has a path.
func (o overlay) layer(name string) fs.ReadLinkFS {
	if _, planned := o.removed[name]; planned {
		return o.written
	}
	if _, err := o.ReadLinkFS.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return o.written
	}
	return o.ReadLinkFS
}

func (o overlay) Open(name string) (fs.File, error) { return o.layer(name).Open(name) }

func (o overlay) Lstat(name string) (fs.FileInfo, error) { return o.layer(name).Lstat(name) }

// ReadDir implements fs.ReadDirFS, which is how a chart's directories are read.
func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	below, err := fs.ReadDir(o.layer(name), name)
	if err != nil {
		return nil, err
	}
	above, _ := o.written.ReadDir(name) // it may have nothing there
	byName := map[string]fs.DirEntry{}
	for _, entry := range append(below, above...) {
		if !o.removed[path.Join(name, entry.Name())] {
			byName[entry.Name()] = entry
		}
	}
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, byName[name])
	}
	return entries, nil
}
