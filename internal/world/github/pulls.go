package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Pull is a pull request.
type Pull = forge.Pull

func (r *Repo) pull(p *gh.PullRequest) Pull {
	pull := Pull{
		Number: p.GetNumber(), NodeID: p.GetNodeID(), Title: p.GetTitle(), Body: p.GetBody(), URL: p.GetHTMLURL(),
		Ours: p.GetHead().GetRepo().GetID() == r.ID && r.opened(p), FromFork: p.GetHead().GetRepo().GetID() != r.ID,
		Open: p.GetState() == "open", Draft: p.GetDraft(),
		HeadRef: p.GetHead().GetRef(), BaseRef: p.GetBase().GetRef(), Head: git.OID(p.GetHead().GetSHA()),
		Created: p.GetCreatedAt().Time, Updated: p.GetUpdatedAt().Time, Closed: p.GetClosedAt().Time,
		Author: p.GetUser().GetLogin(), MergedBy: p.GetMergedBy().GetLogin(),
		MergedByApp: p.GetMergedBy().GetID() == r.Bot.ID && !r.Bot.Shared, MergedByBot: p.MergedBy != nil && person(p.MergedBy).Bot,
		Behind:    p.GetMergeableState() == "behind",
		Conflicts: p.Mergeable != nil && !*p.Mergeable,
	}
	if p.MergedAt != nil {
		pull.MergeCommit = git.OID(p.GetMergeCommitSHA())
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.GetName())
	}
	return pull
}

// opened reports whether Chartwright opened a pull request. Another bot's must look like a proposal, and so must one that any workflow could have opened.
func (r *Repo) opened(p *gh.PullRequest) bool {
	if p.GetUser().GetID() == r.Bot.ID && r.Bot.IsApp() && !r.Bot.Shared {
		return true
	}
	// A description that someone has replaced is written again only by the bot that it is from.
	marked := strings.Contains(p.GetBody(), proposal.MarkerStart) || p.GetUser().GetID() == r.Bot.ID
	return person(p.User).Bot && proposal.IsBranch(p.GetHead().GetRef()) && marked
}

func (r *Repo) pulls(ctx context.Context, path string, query url.Values) ([]Pull, error) {
	list, err := all[*gh.PullRequest](ctx, r.read, "list pull requests", path, query)
	pulls := make([]Pull, len(list))
	for i, p := range list {
		pulls[i] = r.pull(p)
	}
	return pulls, err
}

// Pull reads one pull request.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := r.read.PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return Pull{}, classify("read the pull request", err)
	}
	return r.pull(p), nil
}

// OpenPulls lists the open pull requests, newest first. It is always watched.
func (r *Repo) OpenPulls(ctx context.Context) ([]Pull, error) {
	// In this order, whatever happens to one of them shows on the first page.
	pulls, err := r.pulls(r.WatchNewest(ctx, "pulls"), r.path("pulls"), url.Values{"state": {"open"}, "sort": {"updated"}, "direction": {"desc"}})
	slices.SortStableFunc(pulls, func(a, b Pull) int { return b.Number - a.Number })
	return slices.CompactFunc(pulls, func(a, b Pull) bool { return a.Number == b.Number }), err
}

// PullsFrom lists the pull requests that a branch of this repository ever had, newest first.
func (r *Repo) PullsFrom(ctx context.Context, branch string) ([]Pull, error) {
	return r.pulls(ctx, r.path("pulls"), url.Values{"state": {"all"}, "head": {r.owner + ":" + branch}})
}

// PullsWith lists the pull requests that brought a commit.
func (r *Repo) PullsWith(ctx context.Context, commit git.OID) ([]Pull, error) {
	return r.pulls(ctx, r.path("commits/%s/pulls", commit), nil)
}

// MergedPulls lists merged pull requests from the last updated back to those
// updated at a time, looking at no more than limit closed ones.
func (r *Repo) MergedPulls(ctx context.Context, since time.Time, limit int) (pulls []Pull, complete bool, err error) {
	query := url.Values{"state": {"closed"}, "sort": {"updated"}, "direction": {"desc"}}
	for page, err := range pages[[]*gh.PullRequest](ctx, r.read, "list pull requests", r.path("pulls"), query) {
		if err != nil {
			return nil, false, err
		}
		for _, p := range page {
			pull := r.pull(p)
			if pull.Updated.Before(since) {
				return pulls, true, nil
			}
			if pull.Merged() {
				pulls = append(pulls, pull)
			}
		}
		limit -= len(page)
		if limit <= 0 {
			return pulls, false, nil
		}
	}
	return pulls, true, nil
}

// PullFiles lists the paths that a pull request changes, up to GitHub's limit of 3,000.
func (r *Repo) PullFiles(ctx context.Context, number int) ([]string, error) {
	files, err := all[*gh.CommitFile](ctx, r.read, "list the pull request's files", r.path("pulls/%d/files", number), nil)
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.GetFilename()
	}
	return paths, err
}

// CreatePull opens a pull request.
func (r *Repo) CreatePull(ctx context.Context, head, base, title, body string) (Pull, error) {
	p, _, err := r.write.PullRequests.Create(ctx, r.owner, r.name, &gh.NewPullRequest{Head: &head, Base: &base, Title: &title, Body: &body})
	err = classify("open the pull request", err)
	if refusal, ok := errors.AsType[*Refusal](err); ok && r.Bot.Shared && (refusal.Status == http.StatusForbidden || refusal.says("not permitted")) {
		err = fmt.Errorf(`%w. At %s/settings/actions, turn on "Allow GitHub Actions to create and approve pull requests"; an organisation must allow that too`, err, r.URL)
	}
	if err != nil {
		return Pull{}, err
	}
	return r.pull(p), nil
}

// EditPull sets a pull request's title and body.
func (r *Repo) EditPull(ctx context.Context, number int, title, body string) error {
	_, _, err := r.write.PullRequests.Edit(ctx, r.owner, r.name, number, &gh.PullRequest{Title: &title, Body: &body})
	return classify("edit the pull request", err)
}

// ClosePull closes a pull request and sets its body, in one request.
func (r *Repo) ClosePull(ctx context.Context, number int, body string) error {
	_, _, err := r.write.PullRequests.Edit(ctx, r.owner, r.name, number, &gh.PullRequest{State: gh.String("closed"), Body: &body})
	return classify("close the pull request", err)
}

// ReopenPull opens a pull request again.
func (r *Repo) ReopenPull(ctx context.Context, number int) error {
	_, _, err := r.write.PullRequests.Edit(ctx, r.owner, r.name, number, &gh.PullRequest{State: new("open")})
	return classify("reopen the pull request", err)
}

// AddLabels puts labels on a pull request.
func (r *Repo) AddLabels(ctx context.Context, number int, labels []string) error {
	body := struct {
		Labels []string `json:"labels"`
	}{labels}
	return send(ctx, r.write, "add labels", http.MethodPost, r.path("issues/%d/labels", number), body, nil)
}

// RequestReviews asks users, and teams by their slugs, for a review.
func (r *Repo) RequestReviews(ctx context.Context, number int, users, teams []string) error {
	_, _, err := r.write.PullRequests.RequestReviewers(ctx, r.owner, r.name, number, gh.ReviewersRequest{Reviewers: users, TeamReviewers: teams})
	return classify("ask for reviews", err)
}
