package github

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

// FileSizes lists the regular files at a tag.
func (r *Repo) FileSizes(ctx context.Context, tag string) (map[string]int64, error) {
	tree, err := r.tree(ctx, "refs/tags/"+tag)
	if err != nil {
		return nil, err
	}
	if tree.GetTruncated() {
		return nil, fault.Fixable("%s has more files than GitHub lists (100,000), so none can be copied from it; remove copy", r.Name)
	}
	sizes := map[string]int64{}
	for _, entry := range tree.Entries {
		if (git.Object{Mode: git.Mode(entry.GetMode())}).IsFile() {
			sizes[entry.GetPath()] = int64(entry.GetSize())
		}
	}
	return sizes, nil
}

// ReadFile returns a file at a tag.
func (r *Repo) ReadFile(ctx context.Context, tag, file string) ([]byte, error) {
	req, err := r.read.NewRequest(http.MethodGet, r.path("contents/%s?%s", escapeRef(file), url.Values{"ref": {"refs/tags/" + tag}}.Encode()), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/vnd.github.raw+json") // any other type is empty over 1 MB
	var data bytes.Buffer
	_, err = r.read.Do(ctx, req, &data)
	return data.Bytes(), classify("read "+file, err)
}

func (r *Repo) tree(ctx context.Context, revision string) (tree gh.Tree, err error) {
	err = send(ctx, r.read, "list the files of "+revision, http.MethodGet, r.path("git/trees/%s?recursive=1", escapeRef(revision)), nil, &tree)
	return tree, err
}

// Files lists a commit's paths. all is unset if it has more than GitHub lists.
func (r *Repo) Files(ctx context.Context, commit git.OID) (paths []string, all bool, err error) {
	tree, err := r.tree(ctx, string(commit))
	for _, entry := range tree.Entries {
		paths = append(paths, entry.GetPath())
	}
	return paths, !tree.GetTruncated(), err
}
