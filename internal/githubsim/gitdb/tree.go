package gitdb

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Mode is a tree entry's mode, spelt as in GitHub's API.
type Mode string

// The modes that git knows.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
	Directory  Mode = "040000"
)

// ErrBadPath means that a path cannot be part of a tree.
var ErrBadPath = errors.New("malformed path")

// Entry is what a name in a tree stands for. The zero value is an absent entry.
type Entry struct {
	Mode Mode
	SHA  string
}

// Tree is a directory with everything below it loaded, except file contents.
// A nil Tree is empty.
type Tree struct {
	SHA     string
	Entries map[string]Entry

	subtrees map[string]*Tree
}

// Listing holds everything in a tree but its directories, by full path.
type Listing map[string]Entry

// Tree loads a tree. It fails if anything below it is missing.
func (o *Objects) Tree(sha string) (*Tree, error) {
	if t, ok := o.trees[sha]; ok {
		return t, nil
	}
	data, err := o.read("tree", sha)
	if err != nil {
		return nil, err
	}
	const shaSize = len(ZeroSHA) / 2
	t := &Tree{SHA: sha, Entries: map[string]Entry{}, subtrees: map[string]*Tree{}}
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < shaSize {
			return nil, fmt.Errorf("tree %s is cut short", sha)
		}
		mode, name, _ := strings.Cut(string(header), " ")
		entry := Entry{Mode: Mode(fmt.Sprintf("%06s", mode)), SHA: hex.EncodeToString(rest[:shaSize])}
		if entry.Mode == Directory {
			t.subtrees[name], err = o.Tree(entry.SHA)
		} else if entry.Mode != Submodule {
			_, err = os.Stat(o.path(entry.SHA))
		}
		if err != nil {
			return nil, err
		}
		t.Entries[name], data = entry, rest[shaSize:]
	}
	o.trees[sha] = t
	return t, nil
}

// Find returns the entry at a slash-separated path.
func (t *Tree) Find(name string) Entry {
	if t == nil {
		return Entry{}
	}
	if dir, rest, nested := strings.Cut(name, "/"); nested {
		return t.subtrees[dir].Find(rest)
	}
	return t.Entries[name]
}

// List returns a listing that the caller may change.
func (t *Tree) List() Listing {
	listing := Listing{}
	listing.Graft("", t)
	return listing
}

// Graft adds a tree's files under dir.
func (l Listing) Graft(dir string, t *Tree) {
	if t == nil {
		return
	}
	for name, entry := range t.Entries {
		if entry.Mode == Directory {
			l.Graft(path.Join(dir, name), t.subtrees[name])
		} else {
			l[path.Join(dir, name)] = entry
		}
	}
}

// Remove drops a file or a whole directory, and reports whether there was one.
func (l Listing) Remove(name string) bool {
	before, dir := len(l), name+"/"
	maps.DeleteFunc(l, func(p string, _ Entry) bool { return p == name || strings.HasPrefix(p, dir) })
	return len(l) < before
}

// Put sets a file, in place of whatever is in its way.
func (l Listing) Put(name string, entry Entry) {
	l.Remove(name)
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		delete(l, dir)
	}
	l[name] = entry
}

// WriteTree stores the trees that make up a listing.
func (o *Objects) WriteTree(listing Listing) (*Tree, error) {
	// Git sorts a directory as if its name ended in a slash, so keys here do.
	entries := map[string]Entry{}
	dirs := map[string]Listing{}
	for full, entry := range listing {
		name, rest, nested := strings.Cut(full, "/")
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00") {
			return nil, fmt.Errorf("%w: %q", ErrBadPath, full)
		}
		if !nested {
			entries[name] = entry
			continue
		}
		if dirs[name] == nil {
			dirs[name] = Listing{}
		}
		dirs[name][rest] = entry
	}
	for name, below := range dirs {
		if _, taken := entries[name]; taken {
			return nil, fmt.Errorf("%w: %q is both a file and a directory", ErrBadPath, name)
		}
		subtree, err := o.WriteTree(below)
		if err != nil {
			return nil, err
		}
		entries[name+"/"] = Entry{Mode: Directory, SHA: subtree.SHA}
	}
	var data []byte
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[key]
		data = fmt.Appendf(data, "%s %s\x00", strings.TrimPrefix(string(entry.Mode), "0"), strings.TrimSuffix(key, "/"))
		var err error
		if data, err = hex.AppendDecode(data, []byte(entry.SHA)); err != nil {
			return nil, err
		}
	}
	sha, err := o.write("tree", data)
	if err != nil {
		return nil, err
	}
	return o.Tree(sha)
}
