package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/links"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/git"
)

// ReadFile reads a file that a release sets something in, under its path with links followed.
func ReadFile(files fs.FS, name string) (plan.File, error) {
	found, err := links.Follow(files, name)
	file, info := found.Path, found.Entry
	switch {
	case errors.As(err, new(*links.Refusal)):
		return plan.File{}, fault.Fixable("%s leads out of the repository, or in a circle; point it at a file inside", name)
	case errors.Is(err, fs.ErrNotExist):
		return plan.File{}, fault.Fixable("%s does not exist; check the path", name)
	case err != nil:
		return plan.File{}, err
	case !info.Mode().IsRegular() || info.Size() > plan.MaxFileBytes:
		return plan.File{}, fault.Fixable("%s is not a regular file of at most %d MiB; check the path", name, plan.MaxFileBytes>>20)
	}
	data, err := fs.ReadFile(files, file)
	return plan.File{Path: file, Data: append([]byte{}, data...)}, err
}

// ReadOptionalFile is ReadFile for a file that may be missing.
func ReadOptionalFile(files fs.FS, name string) (plan.File, error) {
	if _, err := fs.Lstat(files, name); errors.Is(err, fs.ErrNotExist) {
		return plan.File{Path: name}, nil
	}
	return ReadFile(files, name)
}

// ReadIdentity reads the Chart.yaml in a directory.
func ReadIdentity(files fs.FS, dir string) (plan.Identity, error) {
	file, err := ReadFile(files, path.Join(dir, "Chart.yaml"))
	if err != nil {
		return plan.Identity{}, err
	}
	return plan.ReadIdentity(file.Path, file.Data)
}

// ReadChart reads the Chart.yaml in a directory, and its pins. If only a pin
// cannot be read, the chart with the others comes beside the first such error.
func ReadChart(files fs.FS, dir string, pins []config.Pin) (plan.Chart, error) {
	file, err := ReadFile(files, path.Join(dir, "Chart.yaml"))
	if err != nil {
		return plan.Chart{}, err
	}
	c, err := plan.NewChart(file)
	if err != nil {
		return plan.Chart{}, err
	}
	var first error
	for _, pin := range pins {
		file, err := ReadFile(files, path.Join(dir, string(pin.File)))
		if err != nil {
			err = fmt.Errorf("pin %s: %w", pin, err)
		} else {
			c, err = c.WithPin(pin, file)
		}
		if err != nil && !fault.IsFixable(err) {
			return plan.Chart{}, err
		}
		first = cmp.Or(first, err)
	}
	return c, first
}

// Prefetch brings a directory of a commit's files in one request. Other files need no fetching.
func Prefetch(files fs.FS, dir string) error {
	if snapshot, ok := files.(*git.Snapshot); ok {
		return snapshot.Prefetch(dir)
	}
	return nil
}
