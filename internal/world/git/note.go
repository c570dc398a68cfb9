package git

import (
	"bytes"
	"context"
	"errors"
	"strings"
)

// noteFile is the one file of a note's commit.
const noteFile = "note.json"

// ReadNote returns what WriteNote left at a ref of the remote, or nil.
func (r *Repo) ReadNote(ctx context.Context, ref string) ([]byte, error) {
	const local = "refs/fetched/note"
	err := r.talk(ctx, false, call{args: fetchArgs("--no-filter", "--depth=1", "origin", "+"+ref+":"+local)})
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Stderr, "couldn't find remote ref") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.run(ctx, call{args: []string{"cat-file", "blob", local + ":" + noteFile}})
}

// WriteNote replaces a ref of the remote, which is neither a branch nor a tag, by a commit of one file and no history.
func (r *Repo) WriteNote(ctx context.Context, ref string, data []byte, author Identity, message string) error {
	file, err := r.WriteFile(ctx, bytes.NewReader(data))
	if err != nil {
		return err
	}
	commit, err := r.WriteCommit(ctx, &Snapshot{}, map[string]Object{noteFile: file}, author, message)
	if err != nil {
		return err
	}
	return r.talk(ctx, true, call{args: []string{"push", "--quiet", "--no-verify", "origin", "+" + string(commit) + ":" + ref}})
}
