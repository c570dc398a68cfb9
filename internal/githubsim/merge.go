package githubsim

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// MergeMethod is a way to merge a pull request, spelt as in the API.
type MergeMethod string

// The three merge buttons.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

func allMergeMethods() []MergeMethod { return []MergeMethod{MergeCommit, Squash, Rebase} }

func (p Protection) methods() []MergeMethod {
	if len(p.MergeMethods) == 0 {
		return allMergeMethods()
	}
	return p.MergeMethods
}

// AllowMerges sets the repository's merge methods. Naming none allows all.
func (r *Repo) AllowMerges(m ...MergeMethod) {
	defer r.s.lock()()
	r.mergeMethods = Protection{MergeMethods: slices.Clone(m)}.methods()
}

// SetSlowMergeability makes "mergeable" null the first time that a pull request
// is fetched after its head or base moved, as it often is on GitHub.
func (r *Repo) SetSlowMergeability(on bool) {
	defer r.s.lock()()
	r.slowMergeability = on
}

// Merge presses the merge button, which obeys branch protection. Behind a merge
// queue it lands the group made by RequestMergeGroup, once its checks pass.
func (p *Pull) Merge(login string, m MergeMethod) (sha string, err error) {
	defer p.s.lock()()
	by := p.s.user(login)
	if p.group.head != nil && p.isOpen() && p.protection().MergeQueue {
		err = p.landGroup(by)
	} else {
		err = p.merge(by, mergeRequest{Method: m})
	}
	if err != nil {
		return "", err
	}
	return p.mergeCommit.SHA, nil
}

type mergeRequest struct {
	Title   string      `json:"commit_title"`
	Message *string     `json:"commit_message"`
	SHA     string      `json:"sha"`
	Method  MergeMethod `json:"merge_method"`
}

// trialMerge is GitHub's test merge of one head into one base.
type trialMerge struct {
	base, head *gitdb.Commit
	// result is nil when they conflict.
	result *gitdb.Commit
	// asked is set once the API has been asked whether they merge.
	asked bool
}

func (p *Pull) protection() Protection { return p.repo.protections[p.baseRef] }

// try returns the test merge, or nil if there is a conflict.
func (p *Pull) try() (*gitdb.Commit, error) {
	base := p.base()
	if p.trial.base == base && p.trial.head == p.head {
		return p.trial.result, nil
	}
	trial := trialMerge{base: base, head: p.head}
	if common := gitdb.MergeBase(base, p.head); common != nil {
		tree, err := p.repo.git.Merge(common.Tree, base.Tree, p.head.Tree)
		if err == nil {
			trial.result, err = p.repo.git.WriteCommit(gitdb.Commit{
				Tree: tree, Parents: []*gitdb.Commit{base, p.head}, Author: p.s.signature(p.author), Committer: p.s.webFlow(),
				Message: fmt.Sprintf("Merge %s into %s", p.head.SHA, base.SHA),
			})
		}
		if err != nil && !errors.Is(err, gitdb.ErrConflict) {
			return nil, err
		}
	}
	p.trial = trial
	return trial.result, nil
}

func (p *Pull) isOutdated() bool {
	rules := p.protection()
	return rules.Strict && len(rules.RequiredChecks) > 0 && !p.head.Contains(p.base())
}

// unmet lists the reviews and checks that the base's protection is waiting for.
func (p *Pull) unmet() []string {
	rules := p.protection()
	violations := p.reviewViolations(rules.RequiredReviews)
	if !p.isOutdated() {
		return append(violations, p.repo.checkViolations(rules, p.head)...)
	}
	// Checks on an outdated head count for nothing, and GitHub says no more than that.
	return append(violations, each(rules.RequiredChecks, expected.violation)...)
}

// mergeableState is for a pull request without conflicts.
func (p *Pull) mergeableState() string {
	switch {
	case p.draft:
		return "draft"
	case p.isOutdated():
		return "behind"
	case len(p.unmet()) > 0:
		return "blocked"
	}
	for _, outcome := range p.repo.outcomes(p.head.SHA) {
		if outcome != passing {
			return "unstable"
		}
	}
	return "clean"
}

func notAllowed(message string) error { return refuse(http.StatusMethodNotAllowed, "%s", message) }

func (p *Pull) merge(by *account, in mergeRequest) error {
	in.Method = cmp.Or(in.Method, MergeCommit)
	if err := checkEnum("merge_method", in.Method, allMergeMethods()...); err != nil {
		return err
	}
	switch {
	case !p.isOpen():
		return notAllowed("Pull Request is not mergeable")
	case in.SHA != "" && in.SHA != p.head.SHA:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case p.draft:
		return notAllowed("Pull Request is still a draft")
	}
	plural := map[MergeMethod]string{MergeCommit: "Merge commits", Squash: "Squash merges", Rebase: "Rebase merges"}[in.Method]
	if !slices.Contains(p.repo.mergeMethods, in.Method) {
		return notAllowed(plural + " are not allowed on this repository.")
	}
	result, err := p.combine(by, in)
	if err != nil {
		return err
	}
	rules, violations := p.protection(), p.unmet()
	if rules.MergeQueue {
		violations = append(violations, mustUseQueue)
	}
	if rules.SignedCommits && p.repo.lacksSignature(p.commits()) {
		violations = append(violations, mustBeSigned)
	}
	if rules.LinearHistory && in.Method == MergeCommit {
		violations = append(violations, mustBeLinear)
	}
	if !slices.Contains(rules.methods(), in.Method) {
		violations = append(violations, plural+" are not allowed on this branch.")
	}
	if len(violations) > 0 {
		return notAllowed(rules.explain(violations))
	}
	return p.land(by, result, activityMerge)
}

// combine writes the commits that merging would put on the base, and returns the last.
func (p *Pull) combine(by *account, in mergeRequest) (*gitdb.Commit, error) {
	trial, err := p.try()
	if err != nil {
		return nil, err
	}
	if trial == nil {
		return nil, notAllowed("Pull Request is not mergeable")
	}
	if in.Method == Rebase {
		return p.rebase(by)
	}
	draft := gitdb.Commit{Tree: trial.Tree, Parents: trial.Parents, Author: p.s.signature(by)}
	title := fmt.Sprintf("Merge pull request #%d from %s/%s", p.number, p.source.owner.login, p.headRef)
	body := p.title
	if in.Method == Squash {
		draft.Parents, draft.Author = trial.Parents[:1], p.s.signature(p.author)
		title, body = p.squashMessage()
	}
	assign(&body, in.Message)
	draft.Message = cmp.Or(in.Title, title) + "\n\n" + body
	return p.repo.writeSigned(draft)
}

// squashMessage is GitHub's default: a lone commit's own message, or else the title and a list.
func (p *Pull) squashMessage() (title, body string) {
	commits := slices.DeleteFunc(p.commits(), isMerge)
	title = p.title
	body = strings.Join(each(commits, func(c *gitdb.Commit) string { return "* " + c.Message }), "\n\n")
	if len(commits) == 1 {
		title = commits[0].Subject()
		body = strings.TrimSpace(strings.TrimPrefix(commits[0].Message, title))
	}
	return fmt.Sprintf("%s (#%d)", title, p.number), body
}

// rebase always makes new commits, and drops merges and commits that change nothing.
func (p *Pull) rebase(by *account) (*gitdb.Commit, error) {
	tip, committer := p.base(), p.s.signature(by)
	for _, commit := range slices.DeleteFunc(p.commits(), isMerge) {
		tree, err := p.repo.git.Merge(commit.ParentTree(), tip.Tree, commit.Tree)
		if errors.Is(err, gitdb.ErrConflict) {
			return nil, notAllowed("This branch can't be rebased")
		}
		if err != nil {
			return nil, err
		}
		if tree == tip.Tree {
			continue
		}
		// Within one second, an author's own rebase could reproduce the very same commit.
		if committer == commit.Committer {
			committer.Name += " (via GitHub)"
		}
		tip, err = p.repo.git.WriteCommit(gitdb.Commit{
			Tree: tree, Parents: []*gitdb.Commit{tip}, Author: commit.Author, Committer: committer, Message: commit.Message,
		})
		if err != nil {
			return nil, err
		}
	}
	return tip, nil
}

func (p *Pull) land(by *account, result *gitdb.Commit, kind activityKind) error {
	change := p.repo.changeTo(headsPrefix+p.baseRef, gitdb.At(result))
	p.markMerged(by, change.from.Commit, result)
	return p.repo.apply(by, change, kind)
}

func (p *Pull) markMerged(by *account, base, result *gitdb.Commit) {
	p.mergeCommit, p.mergedBy = result, by
	p.record(issueEvent{kind: "merged", actor: by, commit: result})
	p.close(by, base)
}

func (c *call) mergePull(p *Pull) reply {
	var in mergeRequest
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := p.merge(c.who.account, in); err != nil {
		return failed(err)
	}
	return ok(struct {
		SHA     string `json:"sha"`
		Merged  bool   `json:"merged"`
		Message string `json:"message"`
	}{p.mergeCommit.SHA, true, "Pull Request successfully merged"})
}
