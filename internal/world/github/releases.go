package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Releases lists the published releases, in no order.
func (r *Repo) Releases(ctx context.Context) ([]bump.Release, error) {
	var (
		releases []bump.Release
		count    int
	)
	for page, err := range pages[[]*gh.RepositoryRelease](ctx, r.read, "list releases", r.path("releases"), nil) {
		// The list has no stated order, so a new release need not show on the first page, which is all that a pulse has of it.
		if count++; count == 2 && err == nil && isWatched(ctx) {
			err = unlessLasting(send(ctx, r.read, "read the latest release", http.MethodGet, r.path("releases/latest"), nil, &struct{}{}))
		}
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

// maxReleaseBody is the most that GitHub takes.
const maxReleaseBody = 125_000

// AppendToRelease adds a line to a release's text, unless it has one on the topic already or is full.
func (r *Repo) AppendToRelease(ctx context.Context, tag string, topic Topic, line string) error {
	var release gh.RepositoryRelease
	if err := send(ctx, r.read, "read release "+tag, http.MethodGet, r.path("releases/tags/%s", escapeRef(tag)), nil, &release); err != nil {
		return err
	}
	body := strings.TrimLeft(release.GetBody()+"\n\n"+marker(topic)+"\n"+line, "\n")
	if strings.Contains(release.GetBody(), marker(topic)) || len(body) > maxReleaseBody {
		return nil
	}
	_, _, err := r.write.Repositories.EditRelease(ctx, r.owner, r.name, release.GetID(), &gh.RepositoryRelease{Body: &body})
	if err = classify("edit release "+tag, err); errors.Is(err, ErrNotFound) {
		return fault.Fixable("could not edit release %s of %s; if its commit has other workflow files than the default branch, give the App write access to Workflows", tag, r.Name)
	}
	return err
}

// Installed reports whether the repository was opened with a credential for it, which may be able to write.
func (r *Repo) Installed() bool { return r.write != nil }
