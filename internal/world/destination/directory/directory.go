// Package directory keeps a chart repository in a local directory.
package directory

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Directory is an index file with the archives beside it.
type Directory struct{ IndexFile string }

func (d Directory) String() string { return d.IndexFile }

func (d Directory) path(name string) string {
	return filepath.Join(filepath.Dir(d.IndexFile), filepath.FromSlash(name))
}

// Open implements destination.Store. Other Chartwright processes wait until the view is closed.
func (d Directory) Open(ctx context.Context) (destination.View, error) {
	if err := os.MkdirAll(d.path("."), 0o755); err != nil {
		return nil, err
	}
	// Locking the directory itself leaves no file for a web server to serve.
	lock := flock.New(d.path("."), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(d.IndexFile + ".lock")
	}
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return &view{Directory: d, lock: lock}, nil
}

type view struct {
	Directory
	lock *flock.Flock
	// index and read are the file that Index opened, and how it was then.
	index *os.File
	read  fs.FileInfo
}

func (v *view) Close() error { return v.lock.Unlock() }

func (v *view) Index(context.Context) (_ io.ReadSeekCloser, err error) {
	if v.index, err = os.Open(v.IndexFile); err != nil {
		return nil, err
	}
	if v.read, err = v.index.Stat(); err == nil && !v.read.Mode().IsRegular() {
		err = fault.Fixable("%s is not a regular file; name the index file itself", v.IndexFile)
	} else if err == nil && v.read.Size() > destination.MaxFileBytes {
		err = fault.Fixable("%s is over the limit of %d MiB; move some charts to another directory, with an index of its own", v.IndexFile, destination.MaxFileBytes>>20)
	}
	if err != nil {
		return nil, errors.Join(err, v.index.Close())
	}
	return v.index, nil
}

func (v *view) Has(_ context.Context, name string) (bool, error) {
	_, err := os.Lstat(v.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (v *view) Read(_ context.Context, name string) ([]byte, error) {
	if info, err := os.Stat(v.path(name)); err == nil && info.Size() > destination.MaxFileBytes {
		return nil, fault.Fixable("%s is over the limit of %d MiB", v.path(name), destination.MaxFileBytes>>20)
	}
	return os.ReadFile(v.path(name))
}

func (v *view) Archives(context.Context) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(v.path(".")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && destination.IsArchive(name):
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func (v *view) Write(_ context.Context, change destination.Change) error {
	for _, name := range change.Names() {
		if err := os.MkdirAll(filepath.Dir(v.path(name)), 0o755); err != nil {
			return err
		}
		if err := atomicfile.Write(v.path(name), atomicfile.Bytes(change.Files[name])); err != nil {
			return err
		}
	}
	if change.Index == nil {
		return nil
	}
	staged, err := atomicfile.Stage(v.IndexFile, change.Index)
	if err != nil {
		return err
	}
	if v.changed() {
		staged.Discard()
		return destination.ErrLostRace
	}
	if v.index != nil {
		_ = v.index.Close() // Windows does not replace an open file
	}
	return staged.Commit()
}

// changed notices another tool, which takes no lock.
func (v *view) changed() bool {
	now, err := os.Stat(v.IndexFile)
	if v.read == nil || err != nil {
		return (v.read == nil) != (err != nil)
	}
	return !os.SameFile(now, v.read) || now.Size() != v.read.Size() || !now.ModTime().Equal(v.read.ModTime())
}
