package githubsim

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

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
	return p.enqueue()
}

func (p *Pull) enqueue() (headSHA string, err error) {
	r := p.repo
	head, err := p.combine(p.author, mergeRequest{Method: r.queueMethod(p.protection())})
	if err != nil {
		return "", err
	}
	p.group = mergeGroup{
		ref:  fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", headsPrefix, p.baseRef, p.number, p.base().SHA),
		base: p.base(), pullHead: p.head, head: head,
	}
	if err := r.moveRef(r.s.user("github-merge-queue[bot]"), p.group.ref, gitdb.At(head)); err != nil {
		return "", err
	}
	p.emitMergeGroup()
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
