package git

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/fault"
)

// Checkout is a person's clone, which is only read.
type Checkout struct {
	*Repo
	root string
}

// OpenCheckout opens the clone whose work tree is at root.
func OpenCheckout(ctx context.Context, root string) (*Checkout, error) {
	c := &Checkout{root: root}
	dir, err := c.inWorkTree(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, fault.Fixable("%s is not a git clone that can be read; run this in one (%w)", root, err)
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
	file, _ := c.inWorkTree(ctx, "rev-parse", "--git-path", "shallow")
	if file = strings.TrimSpace(file); !filepath.IsAbs(file) {
		file = filepath.Join(c.root, file)
	}
	boundary, _ := os.ReadFile(file)
	if !slices.Contains(strings.Fields(string(boundary)), string(commit)) {
		return false
	}
	// Git also lists a first commit there, which has nothing before it.
	cut, err := c.ReadCommit(ctx, commit)
	return err != nil || len(cut.Parents) > 0
}
