package source

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"testing/fstest"

	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Overlay is a file system with some of its files replaced, added or removed.
type Overlay struct {
	below   fs.FS
	written fstest.MapFS
	// replaced holds every path that is not taken from below. One that written lacks is removed.
	replaced map[string]bool
}

// NewOverlay returns one that has no changes yet.
func NewOverlay(below fs.FS) Overlay { return Overlay{below, fstest.MapFS{}, map[string]bool{}} }

// Planned returns a revision of the repository as it would be with the plans' values set.
func Planned(revision fs.FS, plans plan.Batch) (Overlay, error) {
	o := NewOverlay(revision)
	for _, file := range plans.Files() {
		data, err := fs.ReadFile(revision, file)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			data, err = plans.Apply(file, data)
		}
		if err != nil {
			return o, err
		}
		o.Set(file, data, 0o644)
	}
	return o, nil
}

// Set gives a path its content, which for a link is its target. nil removes it.
func (o Overlay) Set(name string, data []byte, mode fs.FileMode) {
	o.replaced[name] = true
	if data != nil {
		o.written[name] = &fstest.MapFile{Data: data, Mode: mode}
	}
}

// layer returns the file system that has a path.
func (o Overlay) layer(name string) fs.FS {
	if o.replaced[name] {
		return o.written
	}
	if _, err := fs.Lstat(o.below, name); errors.Is(err, fs.ErrNotExist) {
		return o.written
	}
	return o.below
}

// Open implements fs.FS.
func (o Overlay) Open(name string) (fs.File, error) { return o.layer(name).Open(name) }

// Lstat implements fs.ReadLinkFS.
func (o Overlay) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(o.layer(name), name) }

// ReadLink implements fs.ReadLinkFS.
func (o Overlay) ReadLink(name string) (string, error) { return fs.ReadLink(o.layer(name), name) }

// ReadDir implements fs.ReadDirFS, which is how a chart's directories are read.
func (o Overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	below, err := fs.ReadDir(o.layer(name), name)
	if err != nil {
		return nil, err
	}
	byName := map[string]fs.DirEntry{}
	for _, entry := range below {
		if !o.replaced[path.Join(name, entry.Name())] {
			byName[entry.Name()] = entry
		}
	}
	above, _ := o.written.ReadDir(name) // it may have nothing there
	for _, entry := range above {
		byName[entry.Name()] = entry
	}
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, byName[name])
	}
	return entries, nil
}
