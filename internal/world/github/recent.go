package github

import (
	"context"
	"net/url"
	"path"
	"strconv"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/approval"
)

// maxRecent bounds each list of what has happened lately.
const maxRecent = 300

// RecentPulls lists the pull requests, open or not, that were updated since a time. A comment updates one too, so
// this list shows all that the open ones do, and takes their place in the pulse once Unwatch is called for "pulls".
func (r *Repo) RecentPulls(ctx context.Context, since time.Time) (pulls []Pull, err error) {
	query := url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}}
	for page, err := range pages[[]*gh.PullRequest](r.WatchNewest(ctx, "recent"), r.read, "list pull requests", r.path("pulls"), query) {
		if err != nil {
			return nil, err
		}
		for _, p := range page {
			if p.GetUpdatedAt().Before(since) || len(pulls) == maxRecent {
				return pulls, nil
			}
			pulls = append(pulls, r.pull(p))
		}
	}
	return pulls, nil
}

// RecentComments returns the comments since a time, newest first, by the number of their pull request or issue. It reaches back to oldest.
func (r *Repo) RecentComments(ctx context.Context, since time.Time) (comments map[int][]approval.Comment, oldest time.Time, err error) {
	// With "since" in it, the address would differ each time, and no reply could be a 304.
	query, count := url.Values{"sort": {"created"}, "direction": {"desc"}}, 0
	comments = map[int][]approval.Comment{}
	for page, err := range pages[[]*gh.IssueComment](ctx, r.read, "list comments", r.path("issues/comments"), query) {
		if err != nil {
			return nil, since, err
		}
		for _, c := range page {
			if c.GetCreatedAt().Before(since) {
				return comments, since, nil
			}
			if count++; count > maxRecent {
				return comments, c.GetCreatedAt().Time, nil
			}
			number, _ := strconv.Atoi(path.Base(c.GetIssueURL()))
			comments[number] = append(comments[number], comment(c))
		}
	}
	return comments, time.Time{}, nil
}
