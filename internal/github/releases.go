package github

import (
	"context"
	"errors"
	"net/http"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/git"
)

// Releases lists the published releases, in no order.
func (r *Repo) Releases(ctx context.Context) ([]bump.Release, error) {
	var releases []bump.Release
	for page, err := range pages[[]*gh.RepositoryRelease](ctx, r.read, "list releases", r.path("releases"), nil) {
		var refusal *Refusal
		if len(releases) > 0 && errors.As(err, &refusal) && refusal.Status == http.StatusUnprocessableEntity {
			break // GitHub may refuse to page past the first 1,000
		}
		if err != nil {
			return nil, err
		}
		for _, release := range page {
			if !release.GetDraft() {
				releases = append(releases, bump.Release{
					Tag: release.GetTagName(), Prerelease: release.GetPrerelease(), Notes: release.GetBody(),
					URL: release.GetHTMLURL(), Published: release.GetPublishedAt().Time,
				})
			}
		}
	}
	return releases, nil
}

// Span is the commits that one tag has and an earlier one lacks.
type Span struct {
	Commits map[git.OID]bool
	// Start is the date of the last commit that the two tags share.
	Start time.Time
}

// Compare returns the span between two tags, or ErrNotFound if one is missing.
func (r *Repo) Compare(ctx context.Context, from, to string) (Span, error) {
	span := Span{Commits: map[git.OID]bool{}}
	path := r.path("compare/%s...%s", escapeRef(from), escapeRef(to))
	for page, err := range pages[gh.CommitsComparison](ctx, r.read, "compare "+from+" with "+to, path, nil) {
		if err != nil {
			return Span{}, err
		}
		span.Start = page.GetMergeBaseCommit().GetCommit().GetCommitter().GetDate().Time
		for _, commit := range page.Commits {
			span.Commits[git.OID(commit.GetSHA())] = true
		}
	}
	return span, nil
}
