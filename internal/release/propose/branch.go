package propose

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// openPull starts a proposal from the base.
func (t *turn) openPull(ctx context.Context, a proposal.Open) error {
	hub, branch := t.Repo.GitHub, t.state.Group.Branch
	old, err := t.leftover(ctx)
	if err != nil {
		return err
	}
	head, err := t.freshCommit(ctx)
	if err != nil {
		return err
	}
	if err := t.mustBeCurrent(ctx); err != nil {
		return err
	}
	move := hub.ResetBranch
	if old == "" {
		move = hub.CreateBranch
	}
	if err := move(ctx, branch, head); err != nil {
		return t.raced(ctx, old, err)
	}
	pull, err := hub.CreatePull(ctx, branch, t.Repo.Branch, a.Text.Title, a.Text.Body())
	if refusal, refused := errors.AsType[*github.Refusal](err); refused && strings.Contains(refusal.Message, "already exists") {
		return t.lookAgain() // another process was first
	} else if err != nil {
		return err
	}
	t.state.Pull, t.state.Moved, t.out.Again = &pull, true, true
	t.log("proposed", nil)
	return nil
}

// leftover returns the tip of the proposal's branch if it exists and holds nobody's unsaved work.
func (t *turn) leftover(ctx context.Context) (git.OID, error) {
	branch := t.state.Group.Branch
	tip, err := t.Repo.GitHub.BranchTip(ctx, branch)
	if tip == "" || err != nil {
		return "", err
	}
	past, err := t.pastProposals(ctx, branch)
	if err != nil || slices.ContainsFunc(past, func(pull github.Pull) bool { return pull.Head == tip }) {
		return tip, err
	}
	if _, own, err := source.OwnWork(ctx, t.Repo.GitHub, t.Repo.Git, t.Repo.Tip.Commit, tip, ""); own || err != nil {
		return tip, err
	}
	return "", fault.Fixable("branch %s holds commits that belong to no proposal, so it is not replaced; rename or delete it", branch)
}

// raced turns GitHub's refusal to move the branch into a wait if someone else moved it first, or queued it.
func (t *turn) raced(ctx context.Context, expected git.OID, err error) error {
	if github.IsLocked(err) {
		return hold.Hold{Reason: hold.Unsettled, Detail: "the proposal has just joined the merge queue", Retry: hold.Soon}.Stop()
	}
	if refusal, refused := errors.AsType[*github.Refusal](err); refused && refusal.Status == http.StatusUnprocessableEntity {
		if tip, readErr := t.Repo.GitHub.BranchTip(ctx, t.state.Group.Branch); readErr != nil || tip != expected {
			return t.lookAgain()
		}
	}
	return err
}

// freshCommit makes the plans' edits on top of the base.
func (t *turn) freshCommit(ctx context.Context) (git.OID, error) {
	edits, err := t.state.Plans().Edits()
	if err != nil {
		return "", err
	}
	files := make([]github.FileEdit, len(edits))
	for i, edit := range edits {
		object, err := t.Repo.Tip.Object(edit.Path)
		if err != nil {
			return "", err
		}
		if edit.Data == nil {
			object = git.Object{}
		}
		files[i] = github.FileEdit{Path: edit.Path, Object: object, Data: edit.Data}
	}
	return t.createCommit(ctx, t.Repo.Tip.Commit, files, t.Repo.Tip.Commit)
}

func (t *turn) createCommit(ctx context.Context, onto git.OID, files []github.FileEdit, parents ...git.OID) (git.OID, error) {
	base, err := t.Repo.Git.ReadCommit(ctx, onto)
	if err != nil {
		return "", err
	}
	message, err := t.state.Title()
	if err != nil {
		return "", err
	}
	if len(parents) > 1 {
		message += fmt.Sprintf("\n\nBring in %s, and set the release's values on top of it.", t.Repo.Branch)
	}
	trailers := []string{github.Trailer}
	if t.state.Plans().HasGenerated() {
		trailers = append(trailers, github.GeneratedTrailer)
	}
	return t.Repo.GitHub.CreateCommit(ctx, t.signed(message, trailers...), parents, base.Tree, files)
}

func (t *turn) signed(message string, trailers ...string) string {
	if t.Repo.Config.Proposal.SignOff {
		trailers = append(trailers, t.Repo.GitHub.Bot.SignOff())
	}
	return strings.TrimSpace(message + "\n\n" + strings.Join(trailers, "\n"))
}

// update is the commit that would bring a proposal's branch up to date.
type update struct {
	// fork is where the branch left the base. onto is that, or the base's tip if the commit brings it in.
	fork, onto git.OID
	files      []github.FileEdit
	// stale is set if the base has changed the charts since fork.
	needed, stale bool
}

// readUpdate works out the commit that the proposal lacks. It brings in the base only if the base changed
// a chart or a file that the plans edit, or if catchUp is set, since any new commit restarts the checks.
func (t *turn) readUpdate(ctx context.Context, catchUp bool) (u update, err error) {
	head, base := t.state.Pull.Head, t.Repo.Tip.Commit
	if u.fork, err = t.Repo.Git.MergeBase(ctx, base, head); err != nil {
		return u, err
	}
	if u.fork == "" {
		return u, fault.Fixable("branch %s shares no history with %s; close the pull request and delete the branch", t.state.Group.Branch, t.Repo.Branch)
	}
	if u.stale, err = t.baseChanged(ctx, u.fork, t.charts, t.state.Plans()); err != nil {
		return u, err
	}
	u.onto = u.fork
	if u.stale || catchUp {
		u.onto = base
	}
	u.files, err = t.combine(ctx, u.fork, u.onto, head)
	u.needed = len(t.outdated) > 0 || u.onto != u.fork
	return u, err
}

// commit moves the proposal's head.
func (t *turn) commit(ctx context.Context, a proposal.Commit) (err error) {
	u, pull := t.update, t.state.Pull
	// A base that has moved may have mended the command.
	restless := t.neverSettles()
	if a.CatchUp || restless {
		if u, err = t.readUpdate(ctx, true); err != nil {
			return err
		}
	}
	if restless && u.onto == u.fork {
		return fault.Fixable("%s: generate writes another %s each time, so this could never be approved; keep dates and random values out of it", config.Path, t.outdated[0])
	}
	move, parents := t.Repo.GitHub.AdvanceBranch, []git.OID{pull.Head}
	if u.onto != u.fork {
		parents = append(parents, u.onto)
	}
	if restart, err := t.mustRestart(ctx, u); err != nil {
		return err
	} else if restart {
		move, parents = t.Repo.GitHub.ResetBranch, []git.OID{u.onto}
	}
	if len(t.regenerated) > 0 {
		if err := t.thread.Say(ctx, proposal.TopicRegenerated, notes.Regenerated(t.regenerated)); err != nil {
			return err
		}
	}
	next, err := t.createCommit(ctx, u.onto, u.files, parents...)
	if err != nil {
		return err
	}
	if err := move(ctx, t.state.Group.Branch, next); err != nil {
		return t.raced(ctx, pull.Head, err)
	}
	t.log("updated the proposal for", nil)
	// Catching up leaves the charts as they were, and so their description.
	pull.Head, t.state.Moved, t.state.Previewed, t.out.Again = next, !a.CatchUp, false, true
	return nil
}

// baseChanged reports whether the base has changed one of the charts, or a file of the plans, since fork.
func (t *turn) baseChanged(ctx context.Context, fork git.OID, charts []*source.Chart, plans plan.Batch) (bool, error) {
	base := t.Repo.Tip.Commit
	if fork == base {
		return false, nil
	}
	if same, err := sameCharts(ctx, charts, fork, base); !same || err != nil {
		return true, err
	}
	changes, err := t.Repo.Git.Diff(ctx, fork, base)
	files := plans.Files()
	return slices.ContainsFunc(changes, func(c git.Change) bool { return slices.Contains(files, c.Path) }), err
}

// mustRestart reports whether the branch is to be replaced instead of merged
// into. A rebase merge replays the old commits, which would conflict again; so
// where that is the only method, a branch that holds nobody else's work starts over.
func (t *turn) mustRestart(ctx context.Context, u update) (bool, error) {
	if !u.stale || !t.pull.ownWork {
		return false, nil
	}
	methods, err := t.Repo.GitHub.MergeMethods(ctx, t.Repo.Branch)
	if err != nil || !slices.Equal(methods, []config.MergeMethod{config.Rebase}) {
		return false, err
	}
	tip, err := t.Repo.GitHub.BranchTip(ctx, t.state.Group.Branch)
	return tip == t.state.Pull.Head, err
}
