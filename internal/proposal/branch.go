package proposal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/plan"
)

var errChanged = fault.Passing(errors.New("the repository changed during the look"), 0)

// lookAgain gives up on what this look has read, and asks for the next one at once.
func (p *Proposer) lookAgain() error {
	p.Repo.Outcome.Again = true
	return errChanged
}

// mustBeCurrent fails if the release branch is no longer where this look read it.
func (p *Proposer) mustBeCurrent(ctx context.Context) error {
	tip, err := p.Repo.GitHub.BranchTip(ctx, p.Repo.Branch)
	if err == nil && tip != p.Repo.Tip.Commit {
		return p.lookAgain()
	}
	return err
}

// open starts a proposal from the base.
func (d *draft) open(ctx context.Context) error {
	old, err := d.leftover(ctx)
	if err != nil {
		return err
	}
	d.marker.Introduced = !d.hasIntroduction()
	head, err := d.freshCommit(ctx)
	if err != nil {
		return err
	}
	if err := d.mustBeCurrent(ctx); err != nil {
		return err
	}
	if old == "" {
		err = d.Repo.GitHub.CreateBranch(ctx, d.branch, head)
	} else {
		err = d.Repo.GitHub.ResetBranch(ctx, d.branch, head)
	}
	if err != nil {
		return d.raced(ctx, old, err)
	}
	text, err := d.text(ctx, head)
	if err != nil {
		return err
	}
	pull, err := d.Repo.GitHub.CreatePull(ctx, d.branch, d.Repo.Branch, text.title, d.marker.above(text.body))
	if err != nil {
		return err
	}
	d.pull, d.Repo.Outcome.Again = &pull, true
	if d.log("proposed", nil); !d.marker.Introduced {
		_, err = d.describe(ctx)
	}
	return err
}

// leftover returns the tip of the proposal's branch if it exists and holds nobody's unsaved work.
func (d *draft) leftover(ctx context.Context) (git.OID, error) {
	tip, err := d.Repo.GitHub.BranchTip(ctx, d.branch)
	if tip == "" || err != nil {
		return "", err
	}
	past, err := d.pastProposals(ctx, d.branch)
	if err != nil || slices.ContainsFunc(past, func(pull github.Pull) bool { return pull.Head == tip }) {
		return tip, err
	}
	if err := d.Repo.Git.FetchCommit(ctx, tip); err != nil {
		return "", err
	}
	if log, err := d.Repo.Git.Log(ctx, d.Repo.Tip.Commit, tip); err != nil || d.onlyOurs(log) {
		return tip, err
	}
	return "", fault.Fixable("branch %s holds commits that belong to no proposal, so it is not replaced; rename or delete it", d.branch)
}

// raced turns GitHub's refusal to move the branch into a passing error if someone else moved it first.
func (d *draft) raced(ctx context.Context, expected git.OID, err error) error {
	var refusal *github.Refusal
	if errors.As(err, &refusal) && refusal.Status == http.StatusUnprocessableEntity {
		if tip, readErr := d.Repo.GitHub.BranchTip(ctx, d.branch); readErr != nil || tip != expected {
			return d.lookAgain()
		}
	}
	return err
}

// freshCommit makes the plan's edits on top of the base.
func (d *draft) freshCommit(ctx context.Context) (git.OID, error) {
	edits, err := d.plans().Edits()
	if err != nil {
		return "", err
	}
	files := make([]github.FileEdit, len(edits))
	for i, edit := range edits {
		object, err := d.Repo.Tip.Object(edit.Path)
		if err != nil {
			return "", err
		}
		if edit.Data == nil {
			object = git.Object{}
		}
		files[i] = github.FileEdit{Path: edit.Path, Object: object, Data: edit.Data}
	}
	return d.commit(ctx, d.Repo.Tip.Commit, files, d.Repo.Tip.Commit)
}

func (d *draft) commit(ctx context.Context, onto git.OID, files []github.FileEdit, parents ...git.OID) (git.OID, error) {
	base, err := d.Repo.Git.ReadCommit(ctx, onto)
	if err != nil {
		return "", err
	}
	message, err := d.title()
	if err != nil {
		return "", err
	}
	if len(parents) > 1 {
		message += fmt.Sprintf("\n\nBring in %s, and set the release's values on top of it.", d.Repo.Branch)
	}
	if d.Repo.Config.Proposal.SignOff {
		message += "\n\n" + d.Repo.GitHub.Bot.SignOff()
	}
	return d.Repo.GitHub.CreateCommit(ctx, message, parents, base.Tree, files)
}

// updateBranch adds the commit that the proposal lacks, if any. It brings in
// the base only if the base changed the chart or a file that the plan edits,
// or if catchUp is set, since any new commit restarts the checks.
func (d *draft) updateBranch(ctx context.Context, catchUp bool) (moved bool, err error) {
	head, base := d.pull.Head, d.Repo.Tip.Commit
	fork, err := d.Repo.Git.MergeBase(ctx, base, head)
	if err != nil {
		return false, err
	}
	if fork == "" {
		return false, fault.Fixable("branch %s shares no history with %s; close the pull request and delete the branch", d.branch, d.Repo.Branch)
	}
	stale, err := d.baseChanged(ctx, fork)
	if err != nil {
		return false, err
	}
	onto := fork
	if stale || catchUp {
		onto = base
	}
	files, differs, err := d.combine(ctx, fork, onto, head)
	if err != nil || onto == fork && !differs {
		return false, err
	}
	parents := []git.OID{head}
	if onto != fork {
		parents = append(parents, base)
	}
	move := d.Repo.GitHub.AdvanceBranch
	var next git.OID
	if restart, err := d.mustRestart(ctx, stale); err != nil {
		return false, err
	} else if restart {
		move = d.Repo.GitHub.ResetBranch
		parents = []git.OID{base}
	}
	if next, err = d.commit(ctx, onto, files, parents...); err != nil {
		return false, err
	}
	if err := move(ctx, d.branch, next); err != nil {
		return false, d.raced(ctx, head, err)
	}
	d.log("updated the proposal for", nil)
	d.pull.Head, d.Repo.Outcome.Again = next, true
	return true, nil
}

func (d *draft) baseChanged(ctx context.Context, fork git.OID) (bool, error) {
	if same, err := d.sameCharts(ctx, fork, d.Repo.Tip.Commit); !same || err != nil {
		return true, err
	}
	return d.baseEdited(ctx, fork, d.plans())
}

// baseEdited reports whether the base has changed a file of the plans since fork.
func (d *draft) baseEdited(ctx context.Context, fork git.OID, plans plan.Batch) (bool, error) {
	if fork == d.Repo.Tip.Commit {
		return false, nil
	}
	changes, err := d.Repo.Git.Diff(ctx, fork, d.Repo.Tip.Commit)
	files := plans.Files()
	return slices.ContainsFunc(changes, func(c git.Change) bool { return slices.Contains(files, c.Path) }), err
}

// mustRestart reports whether the branch is to be replaced instead of merged
// into. A rebase merge replays the old commits, which would conflict again; so
// where that is the only method, a branch that holds nobody else's work starts over.
func (d *draft) mustRestart(ctx context.Context, stale bool) (bool, error) {
	if !stale || !d.onlyOurs(d.commits) {
		return false, nil
	}
	methods, err := d.Repo.GitHub.MergeMethods(ctx, d.Repo.Branch)
	if err != nil || !slices.Equal(methods, []config.MergeMethod{config.Rebase}) {
		return false, err
	}
	tip, err := d.Repo.GitHub.BranchTip(ctx, d.branch)
	return tip == d.pull.Head, err
}
