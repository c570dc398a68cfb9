package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	maxBodyLength  = 65_536
	maxTitleLength = 256
)

// NewPull describes a pull request to open.
type NewPull struct {
	// Base defaults to the default branch.
	Head, Base, Title, Body string
	Labels                  []string
	// From is the fork that holds Head, if any.
	From  *Repo
	Draft bool
}

// PullInfo is a pull request's state at one moment.
type PullInfo struct {
	Number                                              int
	Title, Body, Author, HeadRef, HeadSHA, BaseRef, URL string
	// MergeCommit and MergedBy are empty until it is merged.
	MergeCommit, MergedBy string
	Open, Merged, Draft   bool
	// Reviewers and TeamReviewers are those whose review is requested.
	Labels, Reviewers, TeamReviewers []string
}

// Pull is a pull request.
type Pull struct {
	s      *Server
	repo   *Repo
	id     int64
	number int
	author *account
	source *Repo

	title, body      string
	draft            bool
	headRef, baseRef string
	head             *gitdb.Commit
	// shownBase is the base as of the last push or retargeting: like GitHub's base.sha, it goes stale.
	shownBase *gitdb.Commit
	// finalBase is the base as it was on closing, which keeps the diff from changing afterwards.
	finalBase                *gitdb.Commit
	created, updated, closed time.Time
	// revision orders updates that fall in the same second.
	revision int64

	trial       trialMerge
	group       mergeGroup
	stacked     bool
	asyncMerges []asyncMergeJSON
	mergeCommit *gitdb.Commit
	mergedBy    *account

	labels        []*label
	comments      []*comment
	events        []*issueEvent
	reviews       []*review
	reviewers     []*account
	teamReviewers []*team
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(login string, spec NewPull) (*Pull, error) {
	defer r.s.lock()()
	spec.Base, spec.Title = cmp.Or(spec.Base, r.defaultBranch), cmp.Or(spec.Title, spec.Head)
	return r.openPull(r.s.user(login), spec)
}

// Pulls returns every pull request, by number.
func (r *Repo) Pulls() []*Pull {
	defer r.s.lock()()
	return slices.Clone(r.pulls)
}

func (r *Repo) openPull(by *account, spec NewPull) (*Pull, error) {
	p := &Pull{
		s: r.s, repo: r, id: r.s.nextID(), number: len(r.pulls) + 1, author: by, source: cmp.Or(spec.From, r),
		title: spec.Title, body: spec.Body, draft: spec.Draft, headRef: spec.Head, baseRef: spec.Base, created: r.s.stamp(),
	}
	if err := checkPullText(spec.Title, spec.Body); err != nil {
		return nil, err
	}
	if err := p.checkTarget(spec.Base); err != nil {
		return nil, err
	}
	if err := p.setHead(p.source.tip(p.headRef)); err != nil {
		return nil, err
	}
	r.pulls = append(r.pulls, p)
	p.announce(by, "opened", pullEventJSON{})
	for _, name := range spec.Labels {
		p.addLabel(by, name)
	}
	return p, nil
}

func checkPullText(title, body string) error {
	if title == "" {
		return invalidField("PullRequest", "title", "missing_field")
	}
	return cmp.Or(checkLength("Issue", "title", title, maxTitleLength), checkLength("Issue", "body", body, maxBodyLength))
}

// checkTarget says whether p can be open against a base.
func (p *Pull) checkTarget(baseRef string) error {
	base, head := p.repo.tip(baseRef), p.source.tip(p.headRef)
	rival := find(p.repo.pulls, func(o *Pull) bool {
		return o != p && o.isOpen() && o.source == p.source && o.headRef == p.headRef && o.baseRef == baseRef
	})
	switch {
	case base == nil:
		return invalidField("PullRequest", "base", "invalid")
	case head == nil || p.source.git.Objects != p.repo.git.Objects:
		return invalidField("PullRequest", "head", "invalid")
	case rival != nil:
		return invalidBecause("PullRequest", "A pull request already exists for %s:%s.", p.source.owner.login, p.headRef)
	case gitdb.MergeBase(base, head) == nil:
		return invalidBecause("PullRequest", "The %s branch has no history in common with %s", p.headRef, baseRef)
	case base.Contains(head):
		return invalidBecause("PullRequest", "No commits between %s and %s", baseRef, p.headRef)
	}
	return nil
}

// Number returns the pull request's number.
func (p *Pull) Number() int { return p.number }

// Info returns the present state.
func (p *Pull) Info() PullInfo {
	defer p.s.lock()()
	info := PullInfo{
		Number: p.number, Title: p.title, Body: p.body, Author: p.author.login,
		HeadRef: p.headRef, HeadSHA: p.head.SHA, BaseRef: p.baseRef, URL: p.htmlURL(),
		MergedBy: p.mergedBy.name(), Open: p.isOpen(), Merged: p.isMerged(), Draft: p.draft,
	}
	if p.isMerged() {
		info.MergeCommit = p.mergeCommit.SHA
	}
	for _, l := range p.labels {
		info.Labels = append(info.Labels, l.name)
	}
	for _, a := range p.reviewers {
		info.Reviewers = append(info.Reviewers, a.login)
	}
	for _, t := range p.teamReviewers {
		info.TeamReviewers = append(info.TeamReviewers, t.name.slug)
	}
	return info
}

// EditBody replaces the description.
func (p *Pull) EditBody(login, body string) error {
	defer p.s.lock()()
	return p.edit(p.s.user(login), p.title, body, p.baseRef)
}

// Retarget changes the base branch.
func (p *Pull) Retarget(login, base string) error {
	defer p.s.lock()()
	return p.edit(p.s.user(login), p.title, p.body, base)
}

// SetDraft converts the pull request to a draft, or marks it ready for review.
func (p *Pull) SetDraft(login string, draft bool) error {
	defer p.s.lock()()
	if !p.isOpen() {
		return p.errClosed()
	}
	if p.draft == draft {
		return nil
	}
	p.draft = draft
	action := "ready_for_review"
	if draft {
		action = "converted_to_draft"
	}
	p.announce(p.s.user(login), action, pullEventJSON{})
	return nil
}

// Close closes the pull request without merging it.
func (p *Pull) Close(login string) error {
	defer p.s.lock()()
	if !p.isOpen() {
		return p.errClosed()
	}
	p.close(p.s.user(login), p.base())
	return nil
}

// Reopen fails if the pull request was merged, or its branch is gone or was rewritten.
func (p *Pull) Reopen(login string) error {
	defer p.s.lock()()
	return p.reopen(p.s.user(login))
}

func (p *Pull) isOpen() bool     { return p.closed.IsZero() }
func (p *Pull) isMerged() bool   { return p.mergeCommit != nil }
func (p *Pull) htmlURL() string  { return fmt.Sprintf("%s/pull/%d", p.repo.htmlURL(), p.number) }
func (p *Pull) apiURL() string   { return fmt.Sprintf("%s/pulls/%d", p.repo.apiURL(), p.number) }
func (p *Pull) issueURL() string { return fmt.Sprintf("%s/issues/%d", p.repo.apiURL(), p.number) }
func (p *Pull) errClosed() error { return unprocessable("Pull request #%d is closed.", p.number) }

func (p *Pull) state() string {
	if p.isOpen() {
		return "open"
	}
	return "closed"
}

// base returns the commit that the head is compared with.
func (p *Pull) base() *gitdb.Commit {
	return cmp.Or(p.finalBase, p.repo.tip(p.baseRef), p.shownBase)
}

func (p *Pull) commits() []*gitdb.Commit { return p.head.Since(p.base()) }

func (p *Pull) changes() []gitdb.Change {
	var from *gitdb.Tree
	if common := gitdb.MergeBase(p.base(), p.head); common != nil {
		from = common.Tree
	}
	return gitdb.DiffWithMoves(from, p.head.Tree)
}

func (p *Pull) touch() { p.updated, p.revision = p.s.stamp(), p.s.nextID() }

func (p *Pull) setHead(head *gitdb.Commit) error {
	p.head, p.shownBase = head, p.repo.tip(p.baseRef)
	return p.repo.git.SetRef(fmt.Sprintf("%s%d/head", pullsPrefix, p.number), gitdb.At(head))
}

func (p *Pull) edit(by *account, title, body, baseRef string) error {
	if err := checkPullText(title, body); err != nil {
		return err
	}
	var changes changesJSON
	if baseRef != p.baseRef {
		if !p.isOpen() {
			return invalidBecause("PullRequest", "Cannot change the base branch of a closed pull request.")
		}
		if err := p.checkTarget(baseRef); err != nil {
			return err
		}
		changes.Base = &baseChangeJSON{fromJSON{p.baseRef}, fromJSON{p.shownBase.SHA}}
		p.baseRef, p.shownBase = baseRef, p.repo.tip(baseRef)
		p.record(issueEvent{kind: "base_ref_changed", actor: by})
	}
	if title != p.title {
		changes.Title, p.title = &fromJSON{p.title}, title
	}
	if body != p.body {
		changes.Body, p.body = &fromJSON{p.body}, body
	}
	if changes != (changesJSON{}) {
		p.announce(by, "edited", pullEventJSON{Changes: &changes})
	}
	return nil
}

func (p *Pull) close(by *account, base *gitdb.Commit) {
	p.closed, p.finalBase = p.s.stamp(), base
	p.record(issueEvent{kind: "closed", actor: by})
	p.announce(by, "closed", pullEventJSON{})
}

func (p *Pull) reopen(by *account) error {
	head := p.source.tip(p.headRef)
	switch {
	case p.isOpen():
		return nil
	case p.isMerged():
		return invalidBecause("PullRequest", "state cannot be changed. The pull request has been merged.")
	case head == nil:
		return invalidBecause("PullRequest", "state cannot be changed. The %s branch has been deleted.", p.headRef)
	case !head.Contains(p.head):
		return invalidBecause("PullRequest", "state cannot be changed. The %s branch was force-pushed or recreated.", p.headRef)
	}
	if err := p.checkTarget(p.baseRef); err != nil {
		return err
	}
	if err := p.setHead(head); err != nil {
		return err
	}
	p.closed, p.finalBase = time.Time{}, nil
	p.record(issueEvent{kind: "reopened", actor: by})
	p.announce(by, "reopened", pullEventJSON{})
	return nil
}

// follow reacts to a change of some repository's branch.
func (p *Pull) follow(by *account, r *Repo, branch string, change refChange) error {
	isHead, isBase := r == p.source && branch == p.headRef, r == p.repo && branch == p.baseRef
	switch {
	case !p.isOpen():
	case isHead && change.deletes():
		p.close(by, p.base())
		p.record(issueEvent{kind: "head_ref_deleted", actor: by})
	case isHead:
		return p.synchronize(by, change)
	case isBase && change.deletes():
		p.close(by, change.from.Commit)
	case isBase && change.to.Commit.Contains(p.head):
		p.markMerged(by, change.from.Commit, change.to.Commit)
	}
	return nil
}

func (p *Pull) synchronize(by *account, change refChange) error {
	if err := p.setHead(change.to.Commit); err != nil {
		return err
	}
	if change.forced() {
		p.record(issueEvent{kind: "head_ref_force_pushed", actor: by, commit: p.head})
		// GitHub has been seen to do this, so commit_id is no proof of what was reviewed.
		for _, rv := range p.reviews {
			if rv.state == reviewApproved {
				rv.commit = p.head
			}
		}
	}
	p.announce(by, "synchronize", pullEventJSON{Before: change.before(), After: change.after()})
	if p.base().Contains(p.head) {
		p.close(by, p.base())
	}
	return nil
}
