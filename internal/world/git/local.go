package git

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Checkout is a person's clone, which is only read.
type Checkout struct {
	*Repo
	root string
	// boundary holds the commits at which a shallow clone ends. It is nil until it is read.
	boundary []string
}

// OpenCheckout opens the clone whose work tree is at root.
func OpenCheckout(ctx context.Context, root string) (*Checkout, error) {
	c := &Checkout{root: root}
	said, err := c.inWorkTree(ctx, "rev-parse", "--show-object-format", "--absolute-git-dir")
	if err != nil {
		return nil, fault.Fixable("%s is not a git clone that can be read; run this in one (%w)", root, err)
	}
	format, dir, _ := strings.Cut(said, "\n")
	if format != "sha1" {
		return nil, fault.Fixable("%s names its objects with %s, which neither Chartwright nor GitHub supports; use a SHA-1 repository", root, format)
	}
	c.Repo = &Repo{dir: strings.TrimSpace(dir), trees: map[OID][]treeEntry{}, release: func() {}}
	return c, nil
}

func (c *Checkout) inWorkTree(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr, cmd.Env = c.root, &stderr, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = &Error{args[0], cmd.ProcessState.ExitCode(), strings.TrimSpace(stderr.String())}
	}
	return string(out), err
}

// Resolve returns the commit that a name stands for, or "" if there is none.
func (c *Checkout) Resolve(ctx context.Context, name string) OID {
	id, err := c.runForOID(ctx, call{args: []string{"rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}"}})
	if err != nil {
		return ""
	}
	return id
}

// Changed returns the paths at which the work tree differs from a commit, new files included.
func (c *Checkout) Changed(ctx context.Context, since OID) ([]string, error) {
	tracked, err := c.inWorkTree(ctx, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", string(since), "--")
	if err != nil {
		return nil, err
	}
	untracked, err := c.inWorkTree(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	return strings.FieldsFunc(tracked+untracked, func(r rune) bool { return r == 0 }), err
}

// IsCut reports whether a shallow clone lacks what came before the commit.
func (c *Checkout) IsCut(ctx context.Context, commit OID) bool {
	if !slices.Contains(c.shallowCommits(ctx), string(commit)) {
		return false
	}
	// Git also lists a first commit there, which has nothing before it.
	cut, err := c.ReadCommit(ctx, commit)
	return err != nil || len(cut.Parents) > 0
}

// IsShallow reports whether the clone lacks some commit's parents.
func (c *Checkout) IsShallow(ctx context.Context) bool {
	return slices.ContainsFunc(c.shallowCommits(ctx), func(commit string) bool { return c.IsCut(ctx, OID(commit)) })
}

func (c *Checkout) shallowCommits(ctx context.Context) []string {
	if c.boundary == nil {
		file, _ := c.inWorkTree(ctx, "rev-parse", "--path-format=absolute", "--git-path", "shallow")
		listed, _ := os.ReadFile(strings.TrimSpace(file))
		c.boundary = append([]string{}, strings.Fields(string(listed))...)
	}
	return c.boundary
}

// Branch returns the branch that is checked out, or "" for a detached HEAD.
func (c *Checkout) Branch(ctx context.Context) string {
	return strings.TrimPrefix(c.Target(ctx, "HEAD"), "refs/heads/")
}

// Target returns the full name of the ref that a symbolic one points to, or "".
func (c *Checkout) Target(ctx context.Context, ref string) string {
	target, _ := c.run(ctx, call{args: []string{"symbolic-ref", "--quiet", ref}})
	return strings.TrimSpace(string(target))
}

// FetchAdvice says how to get the remote's other branches. A shallow clone follows only one, however far it is deepened.
func (c *Checkout) FetchAdvice(ctx context.Context) string {
	deepen := ""
	if shallow, _ := c.inWorkTree(ctx, "rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" {
		deepen = " --unshallow"
	}
	return "run git fetch" + deepen + " origin '+refs/heads/*:refs/remotes/origin/*', or set fetch-depth: 0 in the workflow"
}

// Deepen is the advice for a clone that is too shallow.
const Deepen = "run git fetch --unshallow, or set fetch-depth: 0 in the workflow"

// IsEdited reports whether a file of the work tree differs from the last commit's, or is new or removed.
func (c *Checkout) IsEdited(ctx context.Context, file string) (bool, error) {
	status, err := c.inWorkTree(ctx, "status", "--porcelain", "--untracked-files=all", "--", file)
	return status != "", err
}

// DefaultBranches returns the names under which the clone has its repository's default branch: the remote's, and then the local one.
func (c *Checkout) DefaultBranches(ctx context.Context) (refs []string) {
	names := []string{"main", "master"}
	if name, known := strings.CutPrefix(c.Target(ctx, "refs/remotes/origin/HEAD"), "refs/remotes/origin/"); known {
		names = []string{name}
	}
	for _, place := range [][2]string{{"refs/remotes/", "origin/"}, {"refs/heads/", ""}} {
		if i := slices.IndexFunc(names, func(name string) bool { return c.Resolve(ctx, place[0]+place[1]+name) != "" }); i >= 0 {
			refs = append(refs, place[1]+names[i])
		}
	}
	return refs
}

// Paths returns those of a commit's files.
func (c *Checkout) Paths(ctx context.Context, commit OID) ([]string, error) {
	out, err := c.run(ctx, call{args: []string{"ls-tree", "-r", "-z", "--name-only", string(commit)}})
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// Branches returns the last commit of each branch: as the remote has it, or else as the clone does.
func (c *Checkout) Branches(ctx context.Context) (map[string]OID, error) {
	out, err := c.run(ctx, call{args: []string{"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/", "refs/remotes/origin/"}})
	tips := map[string]OID{}
	for line := range strings.Lines(string(out)) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/")] = OID(commit)
	}
	return tips, err
}

// Ignored returns the files and whole directories of the work tree that git ignores.
func (c *Checkout) Ignored(ctx context.Context) ([]string, error) {
	out, err := c.inWorkTree(ctx, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	return strings.FieldsFunc(strings.ReplaceAll(out, "/\x00", "\x00"), func(r rune) bool { return r == 0 }), err
}
