package githubsim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

type hrefJSON struct {
	Href string `json:"href"`
}

type pullLinksJSON struct {
	Self           hrefJSON `json:"self"`
	HTML           hrefJSON `json:"html"`
	Issue          hrefJSON `json:"issue"`
	Comments       hrefJSON `json:"comments"`
	Commits        hrefJSON `json:"commits"`
	Statuses       hrefJSON `json:"statuses"`
	ReviewComments hrefJSON `json:"review_comments"`
	ReviewComment  hrefJSON `json:"review_comment"`
}

type pullEndJSON struct {
	Label string    `json:"label"`
	Ref   string    `json:"ref"`
	SHA   string    `json:"sha"`
	User  *userJSON `json:"user"`
	Repo  repoJSON  `json:"repo"`
}

// issueCoreJSON is what a pull request shares with the issue that it also is.
type issueCoreJSON struct {
	Number            int         `json:"number"`
	State             string      `json:"state"`
	Title             string      `json:"title"`
	Body              *string     `json:"body"`
	User              *userJSON   `json:"user"`
	AuthorAssociation string      `json:"author_association"`
	Labels            []labelJSON `json:"labels"`
	Draft             bool        `json:"draft"`
	Locked            bool        `json:"locked"`
	Milestone         null        `json:"milestone"`
	Assignee          null        `json:"assignee"`
	CreatedAt         time.Time   `json:"created_at"`
	UpdatedAt         time.Time   `json:"updated_at"`
	ClosedAt          *time.Time  `json:"closed_at"`
	HTMLURL           string      `json:"html_url"`
	CommentsURL       string      `json:"comments_url"`
}

// pullJSON is a pull request as lists show it.
type pullJSON struct {
	identityJSON
	issueCoreJSON
	Head               pullEndJSON   `json:"head"`
	Base               pullEndJSON   `json:"base"`
	MergedAt           *time.Time    `json:"merged_at"`
	MergeCommitSHA     *string       `json:"merge_commit_sha"`
	AutoMerge          null          `json:"auto_merge"`
	RequestedReviewers []*userJSON   `json:"requested_reviewers"`
	RequestedTeams     []teamJSON    `json:"requested_teams"`
	URL                string        `json:"url"`
	DiffURL            string        `json:"diff_url"`
	PatchURL           string        `json:"patch_url"`
	IssueURL           string        `json:"issue_url"`
	CommitsURL         string        `json:"commits_url"`
	ReviewCommentsURL  string        `json:"review_comments_url"`
	ReviewCommentURL   string        `json:"review_comment_url"`
	StatusesURL        string        `json:"statuses_url"`
	Links              pullLinksJSON `json:"_links"`
}

type fullPullJSON struct {
	pullJSON
	Merged              bool      `json:"merged"`
	MergedBy            *userJSON `json:"merged_by"`
	Mergeable           *bool     `json:"mergeable"`
	MergeableState      string    `json:"mergeable_state"`
	MaintainerCanModify bool      `json:"maintainer_can_modify"`
	Comments            int       `json:"comments"`
	ReviewComments      int       `json:"review_comments"`
	Commits             int       `json:"commits"`
	Additions           int       `json:"additions"`
	Deletions           int       `json:"deletions"`
	ChangedFiles        int       `json:"changed_files"`
}

func (r *Repo) pullEnd(branch string, at *gitdb.Commit) pullEndJSON {
	return pullEndJSON{r.owner.login + ":" + branch, branch, at.SHA, r.s.userJSON(r.owner), r.json()}
}

func (p *Pull) issueCore() issueCoreJSON {
	return issueCoreJSON{
		Number: p.number, State: p.state(), Title: p.title, Body: orNull(p.body), Draft: p.draft,
		User: p.s.userJSON(p.author), AuthorAssociation: p.repo.association(p.author),
		Labels:    each(p.labels, p.repo.labelJSON),
		CreatedAt: p.created, UpdatedAt: p.updated, ClosedAt: orNull(p.closed),
		HTMLURL: p.htmlURL(), CommentsURL: p.issueURL() + "/comments",
	}
}

func (p *Pull) json() pullJSON {
	api, web := p.apiURL(), p.htmlURL()
	out := pullJSON{
		identityJSON: identity(p.id), issueCoreJSON: p.issueCore(),
		Head: p.source.pullEnd(p.headRef, p.head), Base: p.repo.pullEnd(p.baseRef, p.shownBase),
		RequestedReviewers: each(p.reviewers, p.s.userJSON), RequestedTeams: each(p.teamReviewers, p.s.teamJSON),
		URL: api, DiffURL: web + ".diff", PatchURL: web + ".patch", IssueURL: p.issueURL(),
		CommitsURL: api + "/commits", ReviewCommentsURL: api + "/comments",
		ReviewCommentURL: p.repo.apiURL() + "/pulls/comments{/number}",
		StatusesURL:      p.repo.apiURL() + "/statuses/" + p.head.SHA,
	}
	out.Links = pullLinksJSON{
		Self: hrefJSON{api}, HTML: hrefJSON{web}, Issue: hrefJSON{out.IssueURL},
		Comments: hrefJSON{out.CommentsURL}, Commits: hrefJSON{out.CommitsURL}, Statuses: hrefJSON{out.StatusesURL},
		ReviewComments: hrefJSON{out.ReviewCommentsURL}, ReviewComment: hrefJSON{out.ReviewCommentURL},
	}
	if p.isMerged() {
		out.MergedAt, out.MergeCommitSHA = &p.closed, &p.mergeCommit.SHA
	} else if trial, err := p.try(); err == nil && trial != nil {
		// So a merge_commit_sha is no sign of a merge, even on a closed pull request.
		out.MergeCommitSHA = &trial.SHA
	}
	return out
}

// fullJSON leaves mergeability unknown, as it is right after any change.
func (p *Pull) fullJSON() fullPullJSON {
	changes := p.changes()
	out := fullPullJSON{
		pullJSON: p.json(), Merged: p.isMerged(), MergedBy: p.s.userJSON(p.mergedBy), MergeableState: "unknown",
		Comments: len(p.comments), Commits: len(p.commits()), ChangedFiles: len(changes),
	}
	for _, change := range changes {
		added, removed := p.repo.git.CountLines(change)
		out.Additions, out.Deletions = out.Additions+added, out.Deletions+removed
	}
	return out
}

func withPull(handle func(*call, *Pull) reply) func(*call) reply {
	return func(c *call) reply {
		n := c.id()
		if n < 1 || n > int64(len(c.repo.pulls)) {
			return notFound()
		}
		return handle(c, c.repo.pulls[n-1])
	}
}

func (c *call) getPull(p *Pull) reply {
	out := p.fullJSON()
	if !p.isOpen() {
		return ok(out)
	}
	trial, err := p.try()
	switch {
	case err != nil:
		return failed(err)
	case c.repo.slowMergeability && !p.trial.asked:
		p.trial.asked = true
	case trial == nil:
		out.Mergeable, out.MergeableState = new(false), "dirty"
	default:
		out.Mergeable, out.MergeableState = new(true), p.mergeableState()
	}
	return ok(out)
}

func (c *call) listPulls() reply {
	state, base, order := c.param("state", "open"), c.query.Get("base"), c.param("sort", "created")
	// A head without its owner filters nothing.
	headOwner, headRef, byHead := strings.Cut(c.query.Get("head"), ":")
	pulls := filter(c.repo.pulls, func(p *Pull) bool {
		return (!c.repo.listsLag || !p.lags()) && (state == "all" || state == p.state()) && (base == "" || base == p.baseRef) &&
			(!byHead || (p.source.owner == c.findAccount(headOwner) && p.headRef == headRef))
	})
	direction := "asc"
	switch order {
	case "created":
		direction = "desc"
	case "updated":
		slices.SortFunc(pulls, func(a, b *Pull) int { return cmp.Compare(a.revision, b.revision) })
	case "popularity":
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return cmp.Compare(len(a.comments), len(b.comments)) })
	}
	if c.param("direction", direction) == "desc" {
		slices.Reverse(pulls)
	}
	return ok(each(page(c, pulls), (*Pull).json))
}

// listCommitPulls counts open pull requests only for a commit outside the default branch, and merged ones only after a while.
func (c *call) listCommitPulls() reply {
	commit, err := c.commitArg()
	if err != nil {
		return failed(err)
	}
	landed := c.repo.tip(c.repo.defaultBranch).Contains(commit)
	pulls := filter(c.repo.pulls, func(p *Pull) bool {
		brings := p.head.Contains(commit) || p.mergeCommit.Contains(commit)
		return (p.isMerged() && !p.lags() || (p.isOpen() && !landed)) && brings && !p.base().Contains(commit)
	})
	return ok(each(page(c, pulls), (*Pull).json))
}

func (c *call) createPull() reply {
	var in struct {
		Title string `json:"title"`
		Body  string `json:"body"`
		Head  string `json:"head"`
		Base  string `json:"base"`
		Draft bool   `json:"draft"`
	}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := c.mayOpenPulls(); err != nil {
		return failed(err)
	}
	spec := NewPull{Head: in.Head, Base: in.Base, Title: in.Title, Body: in.Body, Draft: in.Draft}
	if owner, branch, qualified := strings.Cut(in.Head, ":"); qualified {
		spec.Head = branch
		spec.From = find(c.repos, func(r *Repo) bool {
			return r.owner == c.findAccount(owner) && r.git.Objects == c.repo.git.Objects
		})
		if spec.From == nil {
			return failed(invalidField("PullRequest", "head", "invalid"))
		}
	}
	p, err := c.repo.openPull(c.who.account, spec)
	if err != nil {
		return failed(err)
	}
	return created(p.fullJSON())
}

func (c *call) updatePull(p *Pull) reply {
	// Decoding over the present values keeps those that the request leaves out.
	in := struct {
		Title string `json:"title"`
		Body  string `json:"body"`
		Base  string `json:"base"`
		State string `json:"state"`
	}{p.title, p.body, p.baseRef, p.state()}
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := checkEnum("state", in.State, "open", "closed"); err != nil {
		return failed(err)
	}
	if in.State == "open" {
		if err := p.reopen(c.who.account); err != nil {
			return failed(err)
		}
	}
	if err := p.edit(c.who.account, in.Title, in.Body, in.Base); err != nil {
		return failed(err)
	}
	if in.State == "closed" && p.isOpen() {
		p.close(c.who.account, p.base())
	}
	return ok(p.fullJSON())
}

func (c *call) listPullFiles(p *Pull) reply {
	return ok(c.repo.filesJSON(p.head, page(c, firstN(p.changes(), maxListedFiles))))
}

func (c *call) listPullCommits(p *Pull) reply {
	return ok(each(page(c, firstN(p.commits(), maxListedCommits)), c.repo.commitJSON))
}
