// Package chart turns a chart's files into a reproducible archive, and compares archives.
package chart

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Metadata is the content of Chart.yaml, as Helm reads it.
type Metadata = helmchart.Metadata

// Source is a chart directory, held in memory with its file:// dependencies.
type Source struct {
	Dir      string
	Metadata *Metadata

	tree  *tree
	local map[string]*Source // by the repository as written in Chart.yaml
	paths []string
	// pointer and converted are its walker's.
	pointer   string
	converted bool

	// A look asks for the fingerprint many times, and the files never change once they are read.
	hashed      sync.Once
	fingerprint string
}

// Read loads the chart in dir. fsys is the whole repository, since links and
// file:// dependencies may lead anywhere inside it. If there is no such chart,
// the error wraps fs.ErrNotExist.
func Read(fsys fs.FS, dir string) (*Source, error) {
	t, err := resolve(fsys, ".", dir)
	if err != nil {
		return nil, fmt.Errorf("no chart at %s: %w", dir, err)
	}
	s, err := readSource(fsys, t, &budget{}, nil)
	if err != nil {
		return nil, err
	}
	if err := checkName(s.Metadata); err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(dir, chartFile), err)
	}
	s.Dir = path.Clean(dir)
	return s, nil
}

// readSource reads the chart at t, which the charts in the directories dependents wait for.
func readSource(fsys fs.FS, t target, b *budget, dependents []string) (*Source, error) {
	if !t.info.IsDir() {
		return nil, fault.Fixable("%s is a file; name the directory that holds Chart.yaml", t.path)
	}
	if _, err := resolve(fsys, t.path, chartFile); err != nil {
		return nil, fmt.Errorf("no chart at %s: %w", t.path, err)
	}
	w := walker{fsys: fsys, budget: b, files: fileSet{}, paths: t.links}
	if err := w.loadRules(t.path); err != nil {
		return nil, err
	}
	if err := w.walk(t.path, ""); err != nil {
		return nil, err
	}
	if _, ok := w.files[chartFile]; !ok {
		return nil, fault.Fixable("%s: a rule excludes Chart.yaml; remove it (a rule that starts with ! excludes everything else)", path.Join(t.path, ".helmignore"))
	}
	own, err := newTree(t.path, w.files, b, 0)
	if err != nil && w.pointer != "" {
		return nil, pointerError(w.pointer)
	} else if err != nil {
		return nil, err
	}
	s := &Source{Dir: t.path, Metadata: own.metadata, tree: own, local: map[string]*Source{}, paths: w.paths, pointer: w.pointer, converted: w.converted}
	for _, dep := range own.metadata.Dependencies {
		if err := s.readLocal(fsys, dep, b, append(slices.Clip(dependents), t.path)); err != nil {
			return nil, s.dependencyError(dep, err)
		}
	}
	// A copy that `helm dependency build` left behind must not hide the directory's present state.
	for _, local := range s.local {
		own.subcharts = slices.DeleteFunc(own.subcharts, func(sub *tree) bool { return sub.metadata.Name == local.Metadata.Name })
	}
	return s, nil
}

func (s *Source) readLocal(fsys fs.FS, dep *helmchart.Dependency, b *budget, dependents []string) error {
	name, ok := strings.CutPrefix(dep.Repository, "file://")
	if !ok || s.local[dep.Repository] != nil {
		return nil
	}
	vendored := s.tree.find(dep.Name, dep.Version)
	t, err := resolve(fsys, s.Dir, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && vendored != nil:
		return nil // a chart that was unpacked from an archive
	case errors.Is(err, fs.ErrNotExist):
		return fault.Fixable("%v; correct the path", err) // not wrapped: the chart itself does exist
	case err != nil:
		return err
	case vendored != nil && path.Dir(t.path) == path.Join(s.Dir, subchartDir) && len(vendored.missing()) == 0:
		return nil
	case slices.Contains(dependents, t.path):
		return fault.Fixable("the file:// dependencies form a circle (%s -> %s); remove one", strings.Join(dependents, " -> "), t.path)
	case len(dependents) > maxNesting:
		return fault.Fixable("file:// dependencies nest more than %d deep; flatten them", maxNesting)
	}
	local, err := readSource(fsys, t, b, dependents)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Fixable("%v; correct the path", err)
	}
	if err != nil {
		return err
	}
	s.local[dep.Repository] = local
	s.paths = append(s.paths, local.paths...)
	return nil
}

func (s *Source) dependencyError(dep *helmchart.Dependency, err error) error {
	return fmt.Errorf("%s: dependency %s: %w", path.Join(s.Dir, s.tree.dependencyFile()), cmp.Or(dep.Alias, dep.Name), err)
}

func (s *Source) dependencyNames() []string {
	var names []string
	for _, dep := range s.tree.metadata.Dependencies {
		names = append(names, dep.Name)
	}
	for _, local := range s.local {
		names = append(names, local.dependencyNames()...)
	}
	return names
}

// Paths returns the sorted repository paths of everything that decides the
// archive: packaged files, links and their targets, and file:// dependencies' files.
func (s *Source) Paths() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.paths)))
}

// Fingerprint is a hash of the names and bytes that would be packaged. Remote
// dependencies count only as Chart.yaml and Chart.lock name them.
func (s *Source) Fingerprint() string {
	s.hashed.Do(func() { s.fingerprint = s.hash() })
	return s.fingerprint
}

func (s *Source) hash() string {
	hash := sha256.New()
	files := s.tree.flatten()
	for _, name := range files.names() {
		fmt.Fprintf(hash, "file %q %d\n%s", name, len(files[name]), files[name])
	}
	for _, repository := range slices.Sorted(maps.Keys(s.local)) {
		fmt.Fprintf(hash, "dependency %s\n", s.local[repository].Fingerprint())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// CIValues returns a chart's ci/*-values.yaml files by their names within the
// chart, even if .helmignore keeps them out of the archive.
func CIValues(fsys fs.FS, dir string) (map[string][]byte, error) {
	ci, err := resolve(fsys, ".", path.Join(dir, "ci"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !ci.info.IsDir() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, ci.path)
	if err != nil {
		return nil, readError(ci.path, err)
	}
	w := walker{fsys: fsys, budget: &budget{}, files: fileSet{}}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "-values.yaml") {
			continue
		}
		t, err := resolve(fsys, ci.path, entry.Name())
		if err == nil {
			w.files["ci/"+entry.Name()], err = w.read(t)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(ci.path, entry.Name()), err)
		}
	}
	return w.files, nil
}
