package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// BranchBytes returns the size of a branch's files, without downloading any.
// Past 100,000 files GitHub cuts the list short, and so the sum.
func (r *Repo) BranchBytes(ctx context.Context, branch string) (int64, error) {
	var tree gh.Tree
	err := send(ctx, r.read, "list the files of "+branch, http.MethodGet, r.path("git/trees/%s?recursive=1", escapeRef(branch)), nil, &tree)
	var total int64
	for _, entry := range tree.Entries {
		total += int64(entry.GetSize())
	}
	return total, err
}

// RawURL returns where a directory's files are read with a token, as Helm can do for a private repository.
func (r *Repo) RawURL(place config.Place) string {
	parts := []string{string(r.Name), string(place.Branch), string(place.Dir)}
	raw := *r.app.web
	if raw.Host == "github.com" {
		raw.Host = "raw.githubusercontent.com"
		return raw.JoinPath(parts...).String()
	}
	return raw.JoinPath("raw").JoinPath(parts...).String()
}
