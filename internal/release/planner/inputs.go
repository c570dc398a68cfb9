package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
)

// readInputs reads what only a release that is due needs.
func (c *Chart) readInputs(ctx context.Context, s plan.Selection) (_ plan.Selection, err error) {
	in := &c.inputs
	in.Given, in.Copies = c.Given, nil
	if in.Digests, err = c.readDigests(ctx, s); err != nil {
		return s, err
	}
	if s, err = c.readBaselines(ctx, s); err != nil {
		return s, err
	}
	if s.App.Arriving().Tag != "" && s.WaitForApp {
		if in.NotInApp, err = c.Upstreams.Lacking(ctx, s.App, in.Baselines[0].Changes); err != nil {
			return s, err
		}
	}
	if s.App.Moves() && len(s.Copy) > 0 {
		if in.Copies, err = c.readCopies(ctx, s); err != nil {
			return s, err
		}
	}
	if in.Lock, err = c.readLock(c.Files, s); err != nil || !s.Changelog {
		return s, err
	}
	name := "CHANGELOG.md"
	entries, _ := fs.ReadDir(c.Files, s.Dir) // the chart has been read from there
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return notes.IsChangelog(e.Name()) }); i >= 0 {
		name = entries[i].Name()
	}
	in.Changelog, err = source.ReadOptionalFile(c.Files, path.Join(s.Dir, name))
	return s, err
}

// maxUnready bounds the questions to a registry. If so many releases lack their image, its name is wrong.
const maxUnready = 10

// unready is the error of a release whose image is not in its registry.
type unready struct {
	error
	image plan.PinnedImage
}

func (u unready) Unwrap() error { return u.error }

func (c *Chart) readDigests(ctx context.Context, s plan.Selection) (map[string]string, error) {
	images, err := s.Digests()
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, image := range images {
		digests[image.Name], err = c.Upstreams.Digest(ctx, image.Name)
		if _, missing := errors.AsType[missingImage](err); missing && image.Feed != nil {
			err = unready{err, image}
		}
		if err != nil {
			return nil, fmt.Errorf("pin %s: %w", image.Pin, err)
		}
	}
	return digests, nil
}

func (c *Chart) readLock(files fs.FS, s plan.Selection) (lock plan.Lock, err error) {
	if len(s.Dependencies) == 0 {
		return lock, nil
	}
	name := path.Join(c.Source.Dir, s.Dependencies[0].File)
	if lock.Declaring, err = source.ReadFile(files, name); err != nil {
		return lock, err
	}
	lock.Declared, lock.At = lock.Declaring.Data, cmp.Or(c.Source.History.Last().Time, s.Now)
	locked, err := source.ReadOptionalFile(files, strings.TrimSuffix(name, ".yaml")+".lock")
	if locked.Data != nil {
		lock.File = locked
	}
	return lock, err
}

// readCopies reads the files of the app's new tag, and finds the copies of those that only its present tag has.
func (c *Chart) readCopies(ctx context.Context, s plan.Selection) (copies []plan.Copy, err error) {
	release, _ := s.App.Target()
	app, err := c.Upstreams.AppFiles(ctx, s.App)
	if err != nil {
		return nil, err
	}
	targets, err := plan.CopyTargets(s.Copy, app.Sizes, release.Tag)
	if err != nil {
		return nil, err
	}
	for _, target := range slices.Concat(slices.Sorted(maps.Keys(targets)), plan.GoneCopies(s.Copy, app.Present, targets)) {
		var copied plan.Copy
		if copied.File, err = c.copyTarget(target); err != nil {
			return nil, err
		}
		if originals, kept := targets[target]; kept {
			contents := make([][]byte, len(originals.Files))
			for i, from := range originals.Files {
				if contents[i], err = app.Read(from); err != nil {
					return nil, err
				}
			}
			copied.Content = originals.Content(contents)
		}
		copies = append(copies, copied)
	}
	return copies, nil
}

// copyTarget reads a file of the chart that a copy writes or removes. It follows no link, which could lead the app's files out of the chart.
func (c *Chart) copyTarget(target string) (plan.File, error) {
	dir := path.Clean(c.Request.Dir)
	file := path.Join(dir, target)
	for name := file; name != dir; name = path.Dir(name) {
		info, err := fs.Lstat(c.Files, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return plan.File{}, err
		case name == file && !info.Mode().IsRegular(), name != file && !info.IsDir():
			return plan.File{}, fault.Fixable("%s is a link, or of another kind than the copy needs; remove it, or copy elsewhere", name)
		}
	}
	if !config.IsWritable(file) {
		return plan.File{}, fault.Fixable("the app's file would be copied to %s, which git or GitHub reads; narrow the copy in %s", file, config.Path)
	}
	return source.ReadOptionalFile(c.Files, file)
}
