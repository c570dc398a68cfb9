package workspace

import (
	"io/fs"
	"path"
	"path/filepath"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
)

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
		w.removeLeftovers(path.Dir(file.Path))
	}
	for _, file := range files {
		data, err := w.forDisk(file)
		if err != nil {
			return err
		}
		if file.Data == nil {
			continue
		}
		if err := w.root.MkdirAll(filepath.Dir(filepath.FromSlash(file.Path)), 0o755); err != nil {
			return err
		}
		next, err := atomicfile.Stage(filepath.Join(w.Root, filepath.FromSlash(file.Path)), atomicfile.Bytes(data))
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

// forDisk returns a file's content as git would check it out. It refuses a place where git would not see the edit.
func (w *Workspace) forDisk(file File) ([]byte, error) {
	if w.clone == nil {
		return file.Data, nil
	}
	c, name, err := w.clone.owner(file.Path)
	if err != nil {
		return nil, err
	}
	if c.isLeftOut(name) || c.isLeftOut(path.Dir(name)) {
		return nil, fault.Fixable("%s is outside the sparse checkout, so nothing was written; run git sparse-checkout add %s", file.Path, path.Dir(name))
	}
	return c.withDiskLineEnds(name, file.Data)
}

// removeLeftovers clears away what a killed Write had staged. Packaging passes over any that stay.
func (w *Workspace) removeLeftovers(dir string) {
	entries, _ := fs.ReadDir(w.root.FS(), dir)
	for _, entry := range entries {
		if atomicfile.IsStaged(entry.Name()) {
			_ = w.root.Remove(filepath.Join(filepath.FromSlash(dir), entry.Name()))
		}
	}
}
