package gitdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// With gc off, nothing ever moves an object or a ref into a pack.
const config = `[core]
	repositoryformatversion = 0
	bare = true
[gc]
	auto = 0
[pack]
	threads = 1
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
`

// ErrBadRef means that git could not hold a ref of that name.
var ErrBadRef = errors.New("invalid ref name")

// Ref is a ref's value. The zero value is an absent ref.
type Ref struct {
	// SHA differs from the commit's for an annotated tag.
	SHA    string
	Commit *Commit
}

// At returns a ref that points straight at c.
func At(c *Commit) Ref { return Ref{SHA: c.SHA, Commit: c} }

// Repository is a bare repository whose refs are mirrored in memory, so nothing
// else may write to its directory.
type Repository struct {
	*Objects

	dir  string
	refs map[string]Ref
}

// Create makes an empty repository. If shared is not nil, the repository keeps
// its objects there, as a fork does.
func Create(dir, defaultBranch string, shared *Objects) (*Repository, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	for _, sub := range []string{"refs", "objects/info"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, err
		}
	}
	files := map[string]string{"config": config, "HEAD": "ref: refs/heads/" + defaultBranch + "\n"}
	if shared == nil {
		shared = newObjects(dir)
	} else {
		files["objects/info/alternates"] = filepath.Join(shared.gitDir, "objects") + "\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	return &Repository{Objects: shared, dir: dir, refs: map[string]Ref{}}, nil
}

// Dir returns the repository's directory.
func (r *Repository) Dir() string { return r.dir }

// Empty reports whether the repository has no ref.
func (r *Repository) Empty() bool { return len(r.refs) == 0 }

// Ref returns the value of a ref, given its full name.
func (r *Repository) Ref(name string) Ref { return r.refs[name] }

// RefNames returns the full names that start with prefix, sorted.
func (r *Repository) RefNames(prefix string) []string {
	names := slices.Sorted(maps.Keys(r.refs))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// Tips returns the commit of every ref.
func (r *Repository) Tips() []*Commit {
	var tips []*Commit
	for _, ref := range r.refs {
		tips = append(tips, ref.Commit)
	}
	return tips
}

// CheckRefName applies git's rules for names, and its rule that no ref is a directory of another.
func (r *Repository) CheckRefName(name string) error {
	parts := strings.Split(name, "/")
	bad := len(parts) < 3 || parts[0] != "refs" || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", c) }) ||
		slices.ContainsFunc(parts, func(p string) bool { return p == "" || p[0] == '.' || strings.HasSuffix(p, ".lock") })
	if bad {
		return fmt.Errorf("%w: %q", ErrBadRef, name)
	}
	for other := range r.refs {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return fmt.Errorf("%w: '%s' exists; cannot create '%s'", ErrBadRef, other, name)
		}
	}
	return nil
}

// SetRef moves a ref, or deletes it when given the zero value.
func (r *Repository) SetRef(name string, to Ref) error {
	if err := r.CheckRefName(name); err != nil {
		return err
	}
	file := filepath.Join(r.dir, filepath.FromSlash(name))
	if to.Commit != nil {
		if err := replaceFile(r.dir, file, []byte(to.SHA+"\n")); err != nil {
			return err
		}
		r.refs[name] = to
		return nil
	}
	if err := os.Remove(file); err != nil {
		return err
	}
	delete(r.refs, name)
	// An empty directory would block a later ref of its name.
	dir := filepath.Dir(file)
	for filepath.Dir(dir) != r.dir && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
	return nil
}

// Advertise returns the first answer to a fetch. The protocol is the value of
// the Git-Protocol header. It is safe for concurrent use.
func (r *Repository) Advertise(ctx context.Context, protocol string) ([]byte, error) {
	return runGit(ctx, r.dir, protocol, nil, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
}

// UploadPack answers one round of a fetch. Even with an error, the output may
// hold git's own explanation for the client. It is safe for concurrent use.
func (r *Repository) UploadPack(ctx context.Context, protocol string, request []byte) ([]byte, error) {
	return runGit(ctx, r.dir, protocol, request, "upload-pack", "--stateless-rpc", ".")
}

// Unpack stores the objects of a pushed pack. It is safe for concurrent use.
func (o *Objects) Unpack(ctx context.Context, pack []byte) error {
	_, err := runGit(ctx, o.gitDir, "", pack, "unpack-objects", "-q")
	return err
}

// runGit inherits only PATH, so that the user's git settings cannot matter.
func runGit(ctx context.Context, gitDir, protocol string, stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = gitDir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_DIR=" + gitDir,
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_PROTOCOL=" + protocol,
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
