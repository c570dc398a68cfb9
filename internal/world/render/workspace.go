package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// writeConfined writes a chart into the scratch directory, because Helm lints only directories.
func writeConfined(files map[string][]byte) (dir string, err error) {
	if dir, err = filepath.Abs("chart"); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()

	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name == ".helmignore" {
			continue // it has done its work, and would now hide files of unpacked subcharts
		}
		if err := writeFile(root, name, files[name]); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func writeFile(root *os.Root, name string, data []byte) error {
	err := root.MkdirAll(path.Dir(name), 0o700)
	if err == nil {
		err = root.WriteFile(name, data, 0o600)
	}
	for _, unusable := range []error{fs.ErrExist, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL} {
		if errors.Is(err, unusable) {
			return fault.Fixable("%q cannot be unpacked (%v); rename it", name, unusable)
		}
	}
	if err != nil {
		return fmt.Errorf("unpack the chart: %w", err)
	}
	return nil
}
