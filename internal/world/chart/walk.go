package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/ignore"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/atomicfile"
)

// walker collects the files of one chart directory.
type walker struct {
	fsys   fs.FS
	budget *budget
	rules  *ignore.Rules
	files  fileSet
	paths  []string
	inside []string // the directories being walked, to catch a link that leads back
	// pointer is the first file that stands in for one in Git LFS.
	pointer string
	// converted is set if a file was read with other line ends than it has on disk.
	converted bool
}

func (w *walker) loadRules(dir string) error {
	name := path.Join(dir, ignore.HelmIgnore)
	var data []byte
	t, err := resolve(w.fsys, dir, ignore.HelmIgnore)
	if err == nil {
		data, err = w.read(t)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return fault.Fixable("%s: Helm cannot read rules in UTF-16, and would ignore nothing; save the file as UTF-8", name)
	}
	if w.rules, err = ignore.Parse(bytes.NewReader(data)); err != nil {
		line := 1 + slices.IndexFunc(bytes.Split(data, []byte("\n")), func(rule []byte) bool {
			_, err := ignore.Parse(bytes.NewReader(rule))
			return err != nil
		})
		return fault.Fixable("%s:%d: %v; correct or remove this rule", name, line, err)
	}
	w.rules.AddDefaults()
	return nil
}

func (w *walker) read(t target) ([]byte, error) {
	if !t.info.Mode().IsRegular() {
		return nil, fault.Fixable("%s is not a regular file; remove it or list it in .helmignore", t.path)
	}
	if err := w.budget.spend(t.path, t.info.Size()); err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(w.fsys, t.path)
	if err != nil {
		return nil, readError(t.path, err)
	}
	w.paths = append(append(w.paths, t.links...), t.path)
	w.converted = w.converted || int64(len(data)) != t.info.Size()
	if w.pointer == "" && IsLFSPointer(data) {
		w.pointer = t.path
	}
	return data, nil
}

// walk reads the repository's directory dir, which the chart knows as prefix.
func (w *walker) walk(dir, prefix string) error {
	if err := w.budget.spend(dir, 0); err != nil {
		return err
	}
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		return readError(dir, err)
	}
	w.inside = append(w.inside, dir)
	for _, entry := range entries {
		if err := w.visit(dir, path.Join(prefix, entry.Name()), entry); err != nil {
			return err
		}
	}
	w.inside = w.inside[:len(w.inside)-1]
	return nil
}

func (w *walker) visit(dir, name string, entry fs.DirEntry) error {
	t := target{path: path.Join(dir, entry.Name())}
	place := t.path
	var err error
	switch {
	case isGitDir(entry.Name()), atomicfile.IsStaged(entry.Name()):
		return nil
	case entry.Type()&fs.ModeSymlink != 0:
		t, err = resolve(w.fsys, dir, entry.Name())
		switch {
		case fault.IsFixable(err) && (w.ignores(name, true) || w.ignores(name, false)):
			return nil
		case errors.Is(err, fs.ErrNotExist): // not wrapped: the chart itself does exist
			return fault.Fixable("%s: the symbolic link is broken (%v); repair it or list it in .helmignore", place, err)
		case err != nil:
			return fmt.Errorf("%s: cannot follow the symbolic link: %w", place, err)
		case w.ignores(name, t.info.IsDir()):
			return nil
		}
	case w.ignores(name, entry.IsDir() || isSubmodule(entry.Type())):
		return nil
	case isSubmodule(entry.Type()):
		return submoduleError(place)
	default:
		if t.info, err = entry.Info(); err != nil {
			return readError(place, err)
		}
	}
	if strings.Contains(name, `\`) {
		return fault.Fixable("%s: Helm takes a backslash for a directory separator; rename the file", place)
	}
	if !t.info.IsDir() {
		w.files[name], err = w.read(t)
		return err
	}
	if slices.Contains(w.inside, t.path) {
		return fault.Fixable("%s: a symbolic link leads in a circle; remove it or list it in .helmignore", place)
	}
	w.paths = append(w.paths, t.links...)
	return w.walk(t.path, name)
}

func (w *walker) ignores(name string, isDir bool) bool {
	return w.rules.Ignore(name, entryKind{isDir: isDir}) || isHiddenSubchart(name)
}

// entryKind answers the one question that Helm's rules ask of a file, which spares a stat of ignored files.
type entryKind struct {
	fs.FileInfo
	isDir bool
}

func (k entryKind) IsDir() bool { return k.isDir }
