// Package gitdb keeps the simulator's bare repositories.
//
// Every object is stored loose, so it can be read and written without starting
// a process; git itself runs only to speak the pack protocol and to merge the
// lines of a file. Commits and trees are loaded whole and kept, which makes
// history and diffs plain walks over memory that cannot fail.
//
// Unless a method says otherwise, the caller serialises access.
package gitdb

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ZeroSHA stands for a ref that does not exist.
const ZeroSHA = "0000000000000000000000000000000000000000"

// ErrNotFound means that there is no object of the wanted kind by that name.
var ErrNotFound = errors.New("no such object")

// Objects is the object store of a repository and all its forks.
type Objects struct {
	gitDir  string
	commits map[string]*Commit
	trees   map[string]*Tree
	blobs   map[string][]byte
	// A compressor costs about a megabyte to set up.
	deflate *zlib.Writer
}

func newObjects(gitDir string) *Objects {
	return &Objects{
		gitDir:  gitDir,
		commits: map[string]*Commit{},
		trees:   map[string]*Tree{},
		blobs:   map[string][]byte{},
		deflate: zlib.NewWriter(io.Discard),
	}
}

// IsSHA reports whether s is a full object name.
func IsSHA(s string) bool {
	return len(s) == len(ZeroSHA) && strings.Trim(s, "0123456789abcdef") == ""
}

// Blob returns a file's content, which the caller must not change.
func (o *Objects) Blob(sha string) ([]byte, error) {
	if data, ok := o.blobs[sha]; ok {
		return data, nil
	}
	data, err := o.read("blob", sha)
	if err != nil {
		return nil, err
	}
	o.blobs[sha] = data
	return data, nil
}

// WriteBlob stores a file's content and returns its name.
func (o *Objects) WriteBlob(data []byte) (string, error) {
	return o.write("blob", data)
}

func (o *Objects) path(sha string) string {
	return filepath.Join(o.gitDir, "objects", sha[:2], sha[2:])
}

func (o *Objects) read(kind, sha string) ([]byte, error) {
	missing := fmt.Errorf("%s %s: %w", kind, sha, ErrNotFound)
	if !IsSHA(sha) {
		return nil, missing
	}
	packed, err := os.ReadFile(o.path(sha))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	}
	if err != nil {
		return nil, err
	}
	inflate, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, sha, err)
	}
	raw, err := io.ReadAll(inflate)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, sha, err)
	}
	header, data, _ := bytes.Cut(raw, []byte{0})
	if !bytes.HasPrefix(header, []byte(kind+" ")) {
		return nil, missing
	}
	return data, nil
}

func (o *Objects) write(kind string, data []byte) (string, error) {
	raw := append(fmt.Appendf(nil, "%s %d\x00", kind, len(data)), data...)
	sum := sha1.Sum(raw)
	sha := hex.EncodeToString(sum[:])
	if _, err := os.Stat(o.path(sha)); err == nil {
		return sha, nil
	}
	var packed bytes.Buffer
	o.deflate.Reset(&packed)
	if _, err := o.deflate.Write(raw); err != nil {
		return "", err
	}
	if err := o.deflate.Close(); err != nil {
		return "", err
	}
	return sha, replaceFile(o.gitDir, o.path(sha), packed.Bytes())
}

// replaceFile writes by renaming, because git may be reading the repository.
func replaceFile(gitDir, path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	staged := filepath.Join(gitDir, "staged")
	if err := os.WriteFile(staged, data, 0o644); err != nil {
		return err
	}
	return os.Rename(staged, path)
}
