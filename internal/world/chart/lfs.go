package chart

import (
	"regexp"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// maxPointer is the size that Git LFS's specification keeps a pointer under.
const maxPointer = 1024

var lfsPointer = regexp.MustCompile(`\Aversion https?://(?:git-lfs\.github\.com/spec|hawser\.github\.com/spec|git-media\.io/v)/\S+\r?\n(?:ext-.*\n)*oid \w+:[0-9a-f]+\r?\nsize \d+\s*\z`)

// IsLFSPointer reports whether a file is what git holds in place of one in Git LFS.
func IsLFSPointer(data []byte) bool { return len(data) < maxPointer && lfsPointer.Match(data) }

func pointerError(name string) error {
	return fault.Fixable("%s is a Git LFS pointer, not the file itself. In a clone, run git lfs pull, or set lfs: true in the workflow. "+
		"The App cannot read Git LFS: for it, take the file out with git lfs untrack and git add --renormalize, or list it in .helmignore", name)
}
