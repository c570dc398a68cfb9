package chart

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/links"
)

// target is what a path leads to once every link in it is followed.
type target struct {
	path  string
	info  fs.FileInfo
	links []string
}

// resolve follows name from the directory base, which has no links in it.
func resolve(fsys fs.FS, base, name string) (target, error) {
	if isAbsolute(name) {
		return target{}, fault.Fixable("%s is an absolute path; use a relative one that stays inside the repository", name)
	}
	found, err := links.Resolve(packageable{fsys}, base, name)
	if refusal, ok := errors.AsType[*links.Refusal](err); ok {
		err = linkError(refusal)
	}
	return target{found.Path, found.Entry, found.Links}, err
}

func linkError(refusal *links.Refusal) error {
	switch refusal.Reason {
	case links.Outside:
		return fault.Fixable("the path leads out of the repository; copy what it names into the repository")
	case links.Circle:
		return fault.Fixable("the symbolic link %s leads in a circle; remove it", refusal.Path)
	case links.Absolute:
		return fault.Fixable("the symbolic link %s is absolute; use a relative one that stays inside the repository", refusal.Path)
	default:
		return readError(refusal.Path, fs.ErrInvalid)
	}
}

// packageable is a links.Tree that refuses what can never be part of an archive.
type packageable struct{ fsys fs.FS }

func (p packageable) Lstat(name string) (info fs.FileInfo, isLink bool, err error) {
	if isGitDir(path.Base(name)) {
		return nil, false, fault.Fixable("the path leads into .git, which is never packaged; remove it")
	}
	info, err = fs.Lstat(p.fsys, name)
	if err != nil {
		return nil, false, readError(name, err)
	}
	if isSubmodule(info.Mode()) {
		return nil, false, submoduleError(name)
	}
	return info, info.Mode()&fs.ModeSymlink != 0, nil
}

// ReadLink also refuses a link that only Windows takes for absolute, so that every system packs the same files.
func (p packageable) ReadLink(name string, _ fs.FileInfo) (string, error) {
	destination, err := fs.ReadLink(p.fsys, name)
	if err != nil {
		return "", readError(name, err)
	}
	if isAbsolute(destination) {
		return "", &links.Refusal{Reason: links.Absolute, Path: name}
	}
	return destination, nil
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || len(name) > 2 && (name[1:3] == `:\` || name[1:3] == ":/")
}

func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

func isSubmodule(mode fs.FileMode) bool { return mode&fs.ModeIrregular != 0 }

func submoduleError(name string) error {
	return fault.Fixable("%s is a git submodule, whose files are not here. In a clone, run git submodule update --init --recursive, or set submodules: recursive in the workflow. "+
		"The App cannot read a submodule: for it, make that a chart dependency, copy its files or list it in .helmignore", name)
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
