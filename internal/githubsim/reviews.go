package githubsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	reviewApproved  = "APPROVED"
	reviewChanges   = "CHANGES_REQUESTED"
	reviewCommented = "COMMENTED"
	reviewDismissed = "DISMISSED"
)

type review struct {
	id          int64
	author      *account
	state, body string
	commit      *gitdb.Commit
	submitted   time.Time
}

// Review submits a review of the present head: APPROVED, CHANGES_REQUESTED or
// COMMENTED. An author can only comment on their own pull request.
func (p *Pull) Review(login, state, body string) error {
	defer p.s.lock()()
	by := p.s.user(login)
	if !slices.Contains([]string{reviewApproved, reviewChanges, reviewCommented}, state) {
		return fmt.Errorf("%q is not a review state", state)
	}
	if by == p.author && state != reviewCommented {
		return unprocessable("Can not approve or request changes on your own pull request")
	}
	rv := &review{id: p.s.nextID(), author: by, state: state, body: body, commit: p.head, submitted: p.s.stamp()}
	p.reviews, p.reviewers = append(p.reviews, rv), without(p.reviewers, by)
	p.touch()
	p.emitReview(by, "submitted", rv)
	return nil
}

// DismissReviews dismisses all of a reviewer's approvals and requests for changes.
func (p *Pull) DismissReviews(login, reviewer string) error {
	defer p.s.lock()()
	standing := filter(p.reviews, func(rv *review) bool {
		return rv.author == p.s.findAccount(reviewer) && (rv.state == reviewApproved || rv.state == reviewChanges)
	})
	if len(standing) == 0 {
		return fmt.Errorf("%s has no review to dismiss", reviewer)
	}
	for _, rv := range standing {
		rv.state = reviewDismissed
		p.touch()
		p.emitReview(p.s.user(login), "dismissed", rv)
	}
	return nil
}

func (p *Pull) reviewViolations(required int) []string {
	if required == 0 {
		return nil
	}
	verdicts := map[*account]string{}
	for _, rv := range p.reviews {
		if rv.state != reviewCommented && p.repo.roleOf(rv.author) >= roleWrite {
			verdicts[rv.author] = rv.state
		}
	}
	count := map[string]int{}
	for _, state := range verdicts {
		count[state]++
	}
	switch {
	case count[reviewChanges] > 0:
		return []string{"Changes were requested by reviewers with write access."}
	case count[reviewApproved] >= required:
		return nil
	case required == 1:
		return []string{"At least 1 approving review is required by reviewers with write access."}
	default:
		return []string{fmt.Sprintf("At least %d approving reviews are required by reviewers with write access.", required)}
	}
}

type reviewJSON struct {
	identityJSON
	User              *userJSON       `json:"user"`
	AuthorAssociation string          `json:"author_association"`
	State             string          `json:"state"`
	Body              string          `json:"body"`
	CommitID          string          `json:"commit_id"`
	SubmittedAt       time.Time       `json:"submitted_at"`
	HTMLURL           string          `json:"html_url"`
	PullRequestURL    string          `json:"pull_request_url"`
	Links             reviewLinksJSON `json:"_links"`
}

type reviewLinksJSON struct {
	HTML        hrefJSON `json:"html"`
	PullRequest hrefJSON `json:"pull_request"`
}

func (p *Pull) reviewJSON(rv *review) reviewJSON {
	web := fmt.Sprintf("%s#pullrequestreview-%d", p.htmlURL(), rv.id)
	return reviewJSON{
		identityJSON: identity(rv.id), User: p.s.userJSON(rv.author), AuthorAssociation: p.repo.association(rv.author),
		State: rv.state, Body: rv.body, CommitID: rv.commit.SHA, SubmittedAt: rv.submitted,
		HTMLURL: web, PullRequestURL: p.apiURL(), Links: reviewLinksJSON{hrefJSON{web}, hrefJSON{p.apiURL()}},
	}
}

func (c *call) listReviews(p *Pull) reply { return ok(each(page(c, p.reviews), p.reviewJSON)) }

func (c *call) listRequestedReviewers(p *Pull) reply {
	return ok(struct {
		Users []*userJSON `json:"users"`
		Teams []teamJSON  `json:"teams"`
	}{each(p.reviewers, c.userJSON), each(p.teamReviewers, c.teamJSON)})
}

func (c *call) requestReviewers(p *Pull) reply {
	var in struct {
		Reviewers []string `json:"reviewers"`
		Teams     []string `json:"team_reviewers"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	users := each(in.Reviewers, c.findAccount)
	teams := each(in.Teams, func(slug string) *team { return c.findTeam(c.repo.owner.login, slug) })
	if slices.Contains(users, p.author) {
		return failed(unprocessable("Review cannot be requested from pull request author."))
	}
	if slices.Contains(teams, nil) || slices.ContainsFunc(users, func(a *account) bool { return c.repo.roleOf(a) == roleNone }) {
		return failed(unprocessable("Reviews may only be requested from collaborators. "+
			"One or more of the users or teams you specified is not a collaborator of the %s repository.", c.repo.fullName()))
	}
	for _, a := range users {
		if !slices.Contains(p.reviewers, a) {
			p.reviewers = append(p.reviewers, a)
			p.announce(c.who.account, "review_requested", pullEventJSON{RequestedReviewer: c.userJSON(a)})
		}
	}
	for _, t := range teams {
		if !slices.Contains(p.teamReviewers, t) {
			p.teamReviewers = append(p.teamReviewers, t)
			p.announce(c.who.account, "review_requested", pullEventJSON{RequestedTeam: new(c.teamJSON(t))})
		}
	}
	return created(p.json())
}
