package git

import (
	"context"
	"slices"
	"strings"
)

// Tracked is a path of a clone's index.
type Tracked struct {
	Path string
	Mode Mode
	// Skipped is set if git does not look for it in the work tree, as outside of a sparse checkout.
	Skipped bool
}

// Index lists what a clone tracks.
func (c *Checkout) Index(ctx context.Context) (index []Tracked, err error) {
	out, err := c.inWorkTree(ctx, "ls-files", "-z", "-t", "--stage")
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) > 1 {
			index = append(index, Tracked{name, Mode(fields[1]), fields[0] == "S"})
		}
	}
	return index, err
}

// WritesLinksAsText reports whether a symbolic link is checked out as a file that holds its target.
func (c *Checkout) WritesLinksAsText(ctx context.Context) bool {
	return c.switchSetting(ctx, "core.symlinks") == "false"
}

// ConvertedLineEnds returns the files below a directory that have CRLF in this work tree, and LF in a commit.
// A file with the attribute eol=crlf is not among them: that is how its authors want it on every machine.
func (c *Checkout) ConvertedLineEnds(ctx context.Context, dir string) (files []string, err error) {
	automatic := slices.Contains([]string{"true", "input"}, c.switchSetting(ctx, "core.autocrlf"))
	out, err := c.inWorkTree(ctx, "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard", "--", ":(literal)"+dir)
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		states, attributes, _ := strings.Cut(about, "attr/")
		isText := strings.HasPrefix(attributes, "text") || automatic && strings.TrimSpace(attributes) == ""
		keepsCR := strings.Contains(states, "i/crlf") || strings.Contains(states, "i/mixed") || strings.Contains(attributes, "eol=crlf")
		if isText && !keepsCR && strings.Contains(states, "w/crlf") {
			files = append(files, name)
		}
	}
	return files, err
}

func (c *Checkout) switchSetting(ctx context.Context, key string) string {
	value, _ := c.inWorkTree(ctx, "config", "--type=bool-or-str", "--get", key) // it fails for a key that is not set
	return strings.TrimSpace(value)
}

// Filtered returns a blob as git would check it out at a path, which for Git LFS is the file in place of its pointer.
func (c *Checkout) Filtered(ctx context.Context, blob OID, name string) ([]byte, error) {
	out, err := c.inWorkTree(ctx, "cat-file", "--filters", "--path="+name, string(blob))
	return []byte(out), err
}

// SubmoduleAt returns the commit that a submodule has checked out, or "".
func (c *Checkout) SubmoduleAt(ctx context.Context, dir string) OID {
	commit, _ := c.inWorkTree(ctx, "--git-dir="+dir+"/.git", "rev-parse", "--quiet", "--verify", "HEAD")
	return OID(strings.TrimSpace(commit))
}
