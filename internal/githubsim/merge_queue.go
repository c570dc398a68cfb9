package githubsim

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// QueueBot is the account that a merge queue acts as.
const QueueBot = "github-merge-queue[bot]"

// mergeGroup is a pull request's place in a merge queue, which here holds one at a time.
type mergeGroup struct {
	ref                  string
	base, pullHead, head *gitdb.Commit
}

// RequestMergeGroup does what a merge queue does with a pull request: it puts
// the would-be result on a temporary branch and asks for checks on it.
func (r *Repo) RequestMergeGroup(p *Pull) (headSHA string, err error) {
	defer r.s.lock()()
	if p.repo != r || !p.isOpen() {
		return "", fmt.Errorf("#%d is not an open pull request of %s", p.number, r.fullName())
	}
	return p.enqueue(r.owner)
}

// Queued reports whether the pull request is in the merge queue, from which Merge lands it. Until then its branch takes no push.
func (p *Pull) Queued() bool {
	defer p.s.lock()()
	return p.isQueued()
}

func (p *Pull) isQueued() bool {
	return p.isOpen() && p.group.head != nil && p.group.pullHead == p.head
}

// Dequeue takes the pull request out of the queue, as a person or a failed check does.
func (p *Pull) Dequeue(login string) error {
	defer p.s.lock()()
	return p.dequeue(p.s.user(login))
}

func (p *Pull) dequeue(by *account) error {
	if !p.isQueued() {
		return unprocessable("Pull request is not in the merge queue")
	}
	ref := p.group.ref
	p.group = mergeGroup{}
	p.announce(by, "dequeued", pullEventJSON{})
	return p.repo.moveRef(p.s.user(QueueBot), ref, gitdb.Ref{})
}

// joinQueue is GraphQL's way in.
func (p *Pull) joinQueue(by *account, head string) error {
	switch rules := p.protection(); {
	case p.stacked:
		return unprocessable("This pull request is part of a stack and must be enqueued using the asynchronous merge REST API.")
	case !p.isOpen(), p.draft:
		return unprocessable("Pull request is not ready to be merged")
	case !rules.MergeQueue:
		return unprocessable("The base branch has no merge queue")
	case p.isQueued():
		return unprocessable("Pull request is already in the queue")
	case head != "" && head != p.head.SHA:
		return unprocessable("Pull request head oid does not match the expected one")
	case len(p.unmet()) > 0:
		return unprocessable("Pull request %s", rules.explain(p.unmet()))
	}
	_, err := p.enqueue(by)
	return err
}

func (p *Pull) enqueue(by *account) (headSHA string, err error) {
	r := p.repo
	head, err := p.combine(p.author, mergeRequest{Method: r.queueMethod(p.protection())})
	if err != nil {
		return "", err
	}
	p.group = mergeGroup{
		ref:  fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", headsPrefix, p.baseRef, p.number, p.base().SHA),
		base: p.base(), pullHead: p.head, head: head,
	}
	if err := r.moveRef(r.s.user(QueueBot), p.group.ref, gitdb.At(head)); err != nil {
		return "", err
	}
	p.emitMergeGroup(by)
	p.startWorkflows(by, "merge_group", "", head)
	return head.SHA, nil
}

// queueMethod returns the first method that the repository and the branch both allow.
func (r *Repo) queueMethod(p Protection) MergeMethod {
	for _, m := range p.methods() {
		if slices.Contains(r.mergeMethods, m) && (m != MergeCommit || !p.LinearHistory) {
			return m
		}
	}
	return Squash
}

func (p *Pull) landGroup(by *account) error {
	if p.group.base != p.base() || p.group.pullHead != p.head {
		return notAllowed("The merge group is out of date.")
	}
	rules := p.protection()
	violations := append(p.reviewViolations(rules.RequiredReviews), p.repo.checkViolations(rules, p.group.head)...)
	if len(violations) > 0 {
		return notAllowed(rules.explain(violations))
	}
	if err := p.land(by, p.group.head, activityQueueMerge); err != nil {
		return err
	}
	return p.repo.moveRef(by, p.group.ref, gitdb.Ref{})
}
