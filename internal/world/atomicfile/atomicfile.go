// Package atomicfile replaces files so that a reader, or a crash, sees the old
// content or the new and never a part.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Staged is new content that is on disk, but not yet in place.
type Staged struct{ temp, target string }

const stagedPrefix = ".chartwright-staged-"

// IsStaged reports whether a file's name is that of staged content, which a killed process leaves behind.
func IsStaged(name string) bool { return strings.HasPrefix(name, stagedPrefix) }

// Stage writes content beside name, with the permissions that name has. A link is followed, not replaced.
func Stage(name string, content func(io.Writer) error) (Staged, error) {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	file, err := os.CreateTemp(filepath.Dir(name), stagedPrefix+"*")
	if err != nil {
		return Staged{}, &fs.PathError{Op: "write", Path: name, Err: errors.Unwrap(err)}
	}
	buffer := bufio.NewWriterSize(file, 256<<10)
	if err = content(buffer); err == nil {
		err = errors.Join(buffer.Flush(), file.Chmod(mode), file.Sync())
	}
	staged := Staged{file.Name(), name}
	if err = errors.Join(err, file.Close()); err != nil {
		staged.Discard()
	}
	return staged, err
}

// Commit puts the content in place.
func (s Staged) Commit() error {
	err := os.Rename(s.temp, s.target)
	if err != nil {
		s.Discard()
	}
	return err
}

// Discard removes content that was not committed.
func (s Staged) Discard() { _ = os.Remove(s.temp) }

// Write stages and commits.
func Write(name string, content func(io.Writer) error) error {
	staged, err := Stage(name, content)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// Bytes returns data as content.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
