package githubsim

import (
	"maps"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// getTree takes a commit or a branch. A recursive reply lists only the files.
func (c *call) getTree() reply {
	commit := c.repo.resolve(c.args[0])
	if commit == nil {
		return notFound()
	}
	type entryJSON struct {
		Path string     `json:"path"`
		Mode gitdb.Mode `json:"mode"`
		Type string     `json:"type"`
		SHA  string     `json:"sha"`
		Size int        `json:"size,omitempty"`
	}
	listing := commit.Tree.Entries
	if c.query.Has("recursive") {
		listing = commit.Tree.List()
		for _, name := range slices.Collect(maps.Keys(listing)) {
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				listing[dir] = commit.Tree.Find(dir)
			}
		}
	}
	entries := each(slices.Sorted(maps.Keys(listing)), func(name string) entryJSON {
		e := listing[name]
		data, _ := c.repo.git.Blob(e.SHA) // only a blob has a size
		return entryJSON{name, e.Mode, objectType(e.Mode), e.SHA, len(data)}
	})
	return ok(struct {
		pointerJSON
		Truncated bool        `json:"truncated"`
		Tree      []entryJSON `json:"tree"`
	}{pointerJSON: c.repo.pointer("/git/trees/", commit.Tree.SHA), Tree: entries})
}
