package cli

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/workspace"
)

// project is a checkout with its configuration.
type project struct {
	*workspace.Workspace
	config *config.File
}

// openProject reads the configuration of the work tree that holds dir, or of dir itself outside of git.
func openProject(dir string) (*project, error) {
	tree, err := workspace.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(tree.Root, filepath.FromSlash(config.Path))
	p := &project{Workspace: tree}
	if _, err = os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		err = fault.Fixable("%s has no %s; add one", tree.Root, config.Path)
	} else {
		p.config, err = readConfig(file, config.Path)
	}
	if err != nil {
		tree.Close()
		return nil, err
	}
	return p, nil
}

func readConfig(file, name string) (*config.File, error) {
	data, err := readFile(file, config.MaxBytes)
	if err != nil {
		return nil, err
	}
	return config.Parse(name, data)
}

// chartFile returns the content of a chart's Chart.yaml, and its path.
func (p *project) chartFile(dir string) (string, []byte, error) {
	name := path.Join(dir, "Chart.yaml")
	data, err := fs.ReadFile(p.FS, name)
	return name, data, err
}
