package chart

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/chartwright/chartwright/internal/fault"
)

const maxLinkHops = 40

// target is what a path leads to once every link in it is followed.
type target struct {
	path  string
	info  fs.FileInfo
	links []string
}

// resolve follows name from the directory base, which has no links in it. It
// never lets fsys follow a link, so the answer is the same for a commit as for a disk.
func resolve(fsys fs.FS, base, name string) (target, error) {
	t := target{path: base}
	if isAbsolute(name) {
		return t, fault.Fixable("%s is an absolute path; use a relative one that stays inside the repository", name)
	}
	for pending := strings.Split(name, "/"); len(pending) > 0; {
		part := pending[0]
		pending = pending[1:]
		if part == ".." && t.path == "." {
			return t, fault.Fixable("the path leads out of the repository; copy what it names into the repository")
		}
		if isGitDir(part) {
			return t, fault.Fixable("the path leads into .git, which is never packaged; remove it")
		}
		next := path.Join(t.path, part)
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return t, readError(next, err)
		}
		if isSubmodule(info.Mode()) {
			return t, submoduleError(next)
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			t.path, t.info = next, info
			continue
		}
		if t.links = append(t.links, next); len(t.links) > maxLinkHops {
			return t, fault.Fixable("the symbolic link %s leads in a circle; remove it", next)
		}
		destination, err := fs.ReadLink(fsys, next)
		if err != nil {
			return t, readError(next, err)
		}
		if isAbsolute(destination) {
			return t, fault.Fixable("the symbolic link %s is absolute; use a relative one that stays inside the repository", next)
		}
		pending = append(strings.Split(destination, "/"), pending...)
	}
	return t, nil
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || len(name) > 2 && (name[1:3] == `:\` || name[1:3] == ":/")
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

func isSubmodule(mode fs.FileMode) bool { return mode&fs.ModeIrregular != 0 }

func submoduleError(name string) error {
	return fault.Fixable("%s is a git submodule, whose files are not in this repository; make it a chart dependency, copy its files or list it in .helmignore", name)
}

// readError blames the maintainer only for what is wrong with their files.
func readError(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.Fixable("%s: %w", name, fs.ErrNotExist)
	case errors.Is(err, fs.ErrInvalid):
		return fault.Fixable("%s is not a usable path; rename it", name)
	default:
		return fmt.Errorf("read %s: %w", name, err)
	}
}
