package plan

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
)

// Files is a project at one of its tags.
type Files struct {
	// Sizes holds each regular file's size by its path.
	Sizes map[string]int64
	Read  func(file string) ([]byte, error)
}

// What one release may copy.
const (
	maxCopies    = 300
	maxCopyBytes = 30 << 20
)

// ownFiles are what a release sets or reads itself, which no copy may replace.
var ownFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"}

// takeCopies copies the files of the app's new tag, and removes the copies of those that only its present tag has.
func (p *Plan) takeCopies(ctx context.Context, repo fs.FS, history History, tag string) error {
	if len(p.req.Copy) == 0 {
		return nil
	}
	next, err := history.AppFiles(ctx, tag)
	if err != nil {
		return err
	}
	targets, err := copyTargets(p.req.Copy, next, tag)
	if err != nil {
		return err
	}
	p.copies = map[string][]byte{}
	for target, from := range targets {
		file, err := p.claim(repo, target)
		if err != nil {
			return err
		}
		data, err := next.Read(from)
		if err != nil {
			return err
		}
		p.copies[file] = append([]byte{}, data...)
	}
	if p.App.CurrentTag == "" || p.App.CurrentTag == tag {
		return nil
	}
	present, err := history.AppFiles(ctx, p.App.CurrentTag)
	for from := range present.Sizes {
		for _, rule := range p.req.Copy {
			target, copied := rule.Target(from)
			if !copied || targets[target] != "" || slices.Contains(ownFiles, target) {
				continue
			}
			file, err := p.claim(repo, target)
			if err != nil {
				return err
			}
			p.copies[file] = nil
		}
	}
	return err
}

// copyTargets returns the app's file for each path in the chart.
func copyTargets(rules []config.Copy, files Files, tag string) (map[string]string, error) {
	targets, total := map[string]string{}, int64(0)
	for _, rule := range rules {
		before := len(targets)
		for from, size := range files.Sizes {
			target, copied := rule.Target(from)
			if !copied {
				continue
			}
			if _, taken := targets[target]; taken || slices.Contains(ownFiles, target) {
				return nil, fault.Fixable("%s: copy from %s would replace Chart.yaml, a lock, .helmignore or another copy; narrow it, or choose another directory", config.Path, rule.From)
			}
			if targets[target], total = from, total+size; size > maxFileBytes || total > maxCopyBytes || len(targets) > maxCopies {
				return nil, fault.Fixable("%s: copy from %s takes more than %d files, %d MiB, or %d MiB in one file; narrow it", config.Path, rule.From, maxCopies, maxCopyBytes>>20, maxFileBytes>>20)
			}
		}
		if len(targets) == before {
			return nil, fault.Fixable("%s: copy from %s matches no file at the app's tag %s; correct it", config.Path, rule.From, tag)
		}
	}
	return targets, nil
}

// claim notes a file of the chart that a copy writes or removes. It follows no link, which could lead the app's files out of the chart.
func (p *Plan) claim(repo fs.FS, target string) (string, error) {
	file := path.Join(p.req.Dir, target)
	for name := file; name != path.Clean(p.req.Dir); name = path.Dir(name) {
		info, err := fs.Lstat(repo, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", err
		case name == file && info.Mode().IsRegular():
			_, err = p.state.load(repo, file)
			if err != nil {
				return "", err
			}
		case name == file || !info.IsDir():
			return "", fault.Fixable("%s is a link, or of another kind than the copy needs; remove it, or copy elsewhere", name)
		}
	}
	if !config.IsWritable(file) {
		return "", fault.Fixable("the app's file would be copied to %s, which git or GitHub reads; narrow the copy in %s", file, config.Path)
	}
	if _, known := p.state.files[file]; !known {
		p.state.files[file] = nil
	}
	return file, nil
}
