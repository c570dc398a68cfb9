package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/source"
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

// mustHaveLine checks the value of --line.
func (p *project) mustHaveLine(line config.Branch) error {
	if line != "" && !slices.Contains(p.config.Branches(), line) {
		return usage("--line: %s names no line on branch %s", config.Path, line)
	}
	return nil
}

// release loads a commit of the clone as the default branch, or as a line.
func (p *project) release(ctx context.Context, clone *git.Checkout, tip git.OID, line config.Branch) (*source.Repository, error) {
	repo := &source.Repository{Git: clone.Repo, Config: p.config, Now: time.Now}
	if line != "" {
		if err := p.mustHaveLine(line); err != nil {
			return nil, err
		}
		repo = repo.Line(line)
	}
	return repo, repo.Load(ctx, tip)
}
