package githubsim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	workflowsDir = ".github/workflows"
	maxFileSize  = 100 << 20

	mustUseQueue = "Changes must be made through the merge queue"
	mustBeLinear = "This branch must not contain merge commits."
	mustBeSigned = "Commits must have verified signatures."
	mustDequeue  = "A pull request for this branch has been added to a merge queue. Branches that are queued for merging cannot be updated. To modify this branch, dequeue the associated pull request."
)

// Protection guards a branch. Any protection forbids deleting it and pushing to it by force.
type Protection struct {
	// Ruleset makes it a ruleset, listed by rules/branches, instead of classic protection.
	Ruleset        bool
	RequiredChecks []string
	// Strict demands that a head with required checks be up to date with the base.
	Strict bool
	// RequiredReviews counts only reviewers with write access.
	RequiredReviews                               int
	RequirePullRequest, LinearHistory, MergeQueue bool
	SignedCommits                                 bool
	// MergeMethods, if set, narrows the repository's methods. Only a ruleset shows it.
	MergeMethods []MergeMethod
}

// Protect sets the protection of the branch with exactly that name. The zero value lifts it.
func (r *Repo) Protect(branch string, p Protection) {
	defer r.s.lock()()
	if !p.Ruleset && !p.Strict && !p.LinearHistory && !p.MergeQueue && !p.SignedCommits && !p.needsPull() && len(p.RequiredChecks) == 0 {
		delete(r.protections, branch)
		return
	}
	p.RequiredChecks, p.MergeMethods = slices.Clone(p.RequiredChecks), slices.Clone(p.MergeMethods)
	r.protections[branch] = p
}

func (p Protection) needsPull() bool {
	return p.RequirePullRequest || p.RequiredReviews > 0 || len(p.MergeMethods) > 0
}

// rejection is why a ref may not change, in the words of git and of the API.
type rejection struct {
	// reason follows the ref's name in git's output; remote is shown above it.
	reason, remote string
	api            error
}

func plainRejection(reason string) *rejection {
	return &rejection{reason: reason, api: unprocessable("%s", reason)}
}

func (p Protection) rejection(ref string, violations []string) *rejection {
	bullets := "\n\n- " + strings.Join(violations, "\n\n- ") + "\n"
	if p.Ruleset {
		return &rejection{
			reason: "push declined due to repository rule violations",
			remote: "error: GH013: Repository rule violations found for " + ref + "." + bullets,
			api:    unprocessable("%s", p.explain(violations)),
		}
	}
	return &rejection{
		reason: "protected branch hook declined",
		remote: "error: GH006: Protected branch update failed for " + ref + "." + bullets,
		api:    unprocessable("%s", p.explain(violations)),
	}
}

// explain words violations for the API.
func (p Protection) explain(violations []string) string {
	if p.Ruleset {
		return "Repository rule violations found\n\n" + strings.Join(violations, "\n\n") + "\n\n"
	}
	return strings.Join(violations, " ")
}

// vet decides on a change made through git or the API by someone who may write.
func (r *Repo) vet(who caller, change refChange) *rejection {
	if strings.HasPrefix(change.name, pullsPrefix) {
		return &rejection{reason: "deny updating a hidden ref", api: unprocessable("refs/pull/* is read-only.")}
	}
	if err := r.git.CheckRefName(change.name); err != nil {
		return plainRejection(err.Error())
	}
	if tag, isTag := strings.CutPrefix(change.name, tagsPrefix); isTag && r.retiredTags[tag] {
		// Once its release is gone, the tag can be deleted, but never made again.
		if !change.deletes() || r.publishedRelease(tag) != nil {
			return Protection{Ruleset: true}.rejection(change.name, []string{"Cannot change the tag of an immutable release."})
		}
	}
	if branch, isBranch := strings.CutPrefix(change.name, headsPrefix); isBranch {
		if p, protected := r.protections[branch]; protected {
			if violations := r.pushViolations(p, change); len(violations) > 0 {
				return p.rejection(change.name, violations)
			}
		}
		if !change.deletes() && slices.ContainsFunc(r.pulls, func(p *Pull) bool { return p.source == r && p.headRef == branch && p.isQueued() }) {
			return Protection{}.rejection(change.name, []string{mustDequeue})
		}
		if branch == r.defaultBranch && change.deletes() {
			return plainRejection("refusing to delete the current branch: " + change.name)
		}
	}
	for _, commit := range change.to.Commit.Since(r.git.Tips()...) {
		if no := r.vetCommit(who, commit); no != nil {
			return no
		}
	}
	return nil
}

func (r *Repo) vetCommit(who caller, commit *gitdb.Commit) *rejection {
	for _, change := range gitdb.Diff(commit.ParentTree(), commit.Tree) {
		// What a merge takes from another parent is not its own change.
		if slices.ContainsFunc(commit.Parents, func(p *gitdb.Commit) bool { return p.Tree.Find(change.Path) == change.New }) {
			continue
		}
		if strings.HasPrefix(change.Path, workflowsDir+"/") && !who.holds(r, write("workflows")) {
			return plainRejection(fmt.Sprintf(
				"refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission", change.Path))
		}
		if data, err := r.git.Blob(change.New.SHA); err == nil && len(data) > maxFileSize {
			no := plainRejection("pre-receive hook declined")
			no.remote = "error: GH001: Large files detected. " + change.Path + " exceeds GitHub's file size limit of 100.00 MB\n"
			return no
		}
	}
	return nil
}

func (r *Repo) pushViolations(p Protection, change refChange) []string {
	switch {
	case change.deletes():
		return []string{"Cannot delete this branch"}
	case p.SignedCommits && r.lacksSignature(change.to.Commit.Since(change.from.Commit)):
		return []string{mustBeSigned}
	case change.creates():
		return nil
	}
	var violations []string
	if change.forced() {
		violations = append(violations, "Cannot force-push to this branch")
	}
	if p.MergeQueue {
		violations = append(violations, mustUseQueue)
	}
	if p.needsPull() {
		violations = append(violations, "Changes must be made through a pull request.")
	}
	if p.LinearHistory && slices.ContainsFunc(change.to.Commit.Since(change.from.Commit), isMerge) {
		violations = append(violations, mustBeLinear)
	}
	return append(violations, r.checkViolations(p, change.to.Commit)...)
}

func (r *Repo) lacksSignature(commits []*gitdb.Commit) bool {
	return slices.ContainsFunc(commits, func(c *gitdb.Commit) bool { return !r.s.signed[c.SHA] })
}

func isMerge(c *gitdb.Commit) bool { return len(c.Parents) > 1 }

func (r *Repo) checkViolations(p Protection, commit *gitdb.Commit) []string {
	var violations []string
	outcomes := r.outcomes(commit.SHA)
	for _, name := range p.RequiredChecks {
		if outcome := outcomes[name]; outcome != passing {
			violations = append(violations, outcome.violation(name))
		}
	}
	return violations
}
