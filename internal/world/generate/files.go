package generate

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// lay copies a repository's files. A submodule is left out.
func (r *Runner) lay(root *os.Root, files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		omitted := path.Base(name) == ".git" || slices.Contains(r.Omit, name)
		switch {
		case err != nil:
			return err
		case omitted && entry.IsDir():
			return fs.SkipDir
		case omitted:
			return nil
		case entry.IsDir():
			return root.MkdirAll(name, 0o755)
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(files, name)
			if err != nil {
				return err
			}
			return root.Symlink(target, name)
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return root.WriteFile(name, data, info.Mode().Perm()|0o600)
	})
}

type digest [sha256.Size]byte

// regularFiles follows no link, by which a command could have a file of the machine committed.
func regularFiles(tree fs.FS, dir string) (map[string]digest, error) {
	digests := map[string]digest{}
	return digests, fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		digests[name] = sha256.Sum256(data)
		return err
	})
}

func changes(tree fs.FS, before map[string]digest, chart config.Match) (out Output, err error) {
	after, err := regularFiles(tree, chart.Dir)
	if err != nil {
		return out, err
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		_, stays := after[name]
		switch {
		case before[name] == after[name]:
		case !chart.Generates(name):
			out.Others = append(out.Others, name)
		case !stays:
			out.Files = append(out.Files, plan.File{Path: name})
		default:
			data, err := fs.ReadFile(tree, name)
			if err != nil {
				return out, err
			}
			if len(data) > plan.MaxFileBytes {
				return out, fault.Fixable("%s was generated with over %d MiB, which Helm does not load; correct generate in %s", name, plan.MaxFileBytes>>20, config.Path)
			}
			out.Files = append(out.Files, plan.File{Path: name, Data: append([]byte{}, data...)})
		}
	}
	return out, nil
}
