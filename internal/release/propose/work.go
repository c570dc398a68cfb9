package propose

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// openProposal is an open proposal with what people have done on it.
type openProposal struct {
	github.Pull
	// read is set once the fields below are.
	read       bool
	thread     *github.Thread
	discussion proposal.Discussion
	labels     []bump.Override
	refused    []proposal.RefusedLabel
	// commits holds the branch's own, newest first. ownWork is set if they are all the App's.
	commits []git.Revision
	ownWork bool
	// touched holds the paths that people's commits changed, and edited those that they changed by more than a merge.
	touched, edited map[string]bool
	// byHand holds those of touched that no mere bot changed.
	byHand map[string]bool
}

// botAddress matches those under which Apps and workflows commit, and GitHub on their behalf.
var botAddress = regexp.MustCompile(`(?i)\[bot\]@|^(github-)?actions?@(users\.noreply\.)?github\.com$|^noreply@github\.com$`)

func reviewsOf(pull int) string { return fmt.Sprint("reviews ", pull) }

func (p *Proposer) readDiscussion(ctx context.Context, pull int) (*github.Thread, proposal.Discussion, error) {
	hub := p.Repo.GitHub
	thread, err := hub.Thread(hub.Watch(ctx, "comments"), pull)
	if err != nil {
		return nil, proposal.Discussion{}, err
	}
	reviews, err := hub.Reviews(hub.Watch(ctx, reviewsOf(pull)), pull)
	if err != nil {
		return nil, proposal.Discussion{}, err
	}
	discussion, err := p.People.Discussion(ctx, thread, reviews)
	return thread, discussion, err
}

// readWork reads what people have said, chosen and committed on a proposal, once in a look.
func (p *Proposer) readWork(ctx context.Context, o *openProposal) (err error) {
	if o.read {
		return nil
	}
	if o.thread, o.discussion, err = p.readDiscussion(ctx, o.Number); err != nil {
		return err
	}
	if o.commits, o.ownWork, err = source.OwnWork(ctx, p.Repo.GitHub, p.Repo.Git, p.Repo.Tip.Commit, o.Head, o.Author); err != nil {
		return err
	}
	o.touched, o.edited, o.byHand = map[string]bool{}, map[string]bool{}, map[string]bool{}
	// An amended commit keeps the App as its author, but is a person's work.
	for _, revision := range slices.DeleteFunc(slices.Clone(o.commits), func(r git.Revision) bool { return p.Repo.GitHub.Bot.Made(r, o.Author) }) {
		for _, change := range revision.Changes {
			o.touched[change.Path] = true
			o.byHand[change.Path] = o.byHand[change.Path] || !botAddress.MatchString(revision.AuthorEmail) || !botAddress.MatchString(revision.CommitterEmail)
			if !revision.Merge {
				o.edited[change.Path] = true
			}
		}
	}
	o.labels, o.refused, err = p.People.LabelOverrides(ctx, o.Pull)
	o.read = err == nil
	return err
}

// readOpen reads the open proposal afresh, since a list lacks its mergeability and may lag behind its branch.
func (t *turn) readOpen(ctx context.Context) error {
	pull, err := t.Repo.GitHub.Pull(ctx, t.pull.Number)
	if err != nil {
		return err
	}
	tip := t.Repo.Tips[t.state.Group.Branch]
	if tip != pull.Head {
		if tip, err = t.Repo.GitHub.BranchTip(ctx, t.state.Group.Branch); err != nil {
			return err
		}
	}
	if !pull.Open || tip != pull.Head {
		return hold.Hold{Reason: hold.Unsettled, Detail: fmt.Sprintf("pull request %d is changing", pull.Number), Retry: hold.Soon}.Stop()
	}
	t.pull.Pull, t.pull.read = pull, t.pull.read && pull.Head == t.pull.Head && pull.Updated.Equal(t.pull.Updated)
	if err := t.readWork(ctx, t.pull); err != nil {
		return err
	}
	if pull.BaseRef != t.Repo.Branch {
		return fault.Fixable("the base of pull request %d was changed to %s, where nothing is released; change it back to %s, or close it", pull.Number, pull.BaseRef, t.Repo.Branch)
	}
	t.state.Pull, t.state.Discussion, t.state.OwnWork = &pull, t.pull.discussion, t.pull.ownWork
	t.thread, t.state.RefusedLabels = t.pull.thread, t.pull.refused
	if t.Generator == nil || !t.pull.ownWork {
		t.keepGenerated()
	}
	return nil
}

// amendments returns what people have added to the release.
func (t *turn) amendments() planner.Amendments {
	group := t.state.Group
	a := planner.Amendments{Optional: func(c *planner.Chart) bool { return len(group.Charts) > 1 && c.Name() != group.Lead }}
	if t.pull == nil {
		return a
	}
	a.Dismissals, a.ByOthers = t.pull.discussion.Dismissals(), !t.pull.ownWork
	a.Revision, a.ByHand = t.revision, func(file string) bool { return t.pull.edited[file] }
	a.Overrides = func(ctx context.Context, c *planner.Chart, several bool) ([]bump.Override, error) {
		overrides, err := t.committedVersion(ctx, c.Source)
		// Labels and comments speak of the charts that move by themselves.
		if c.Leads() {
			overrides = slices.Concat(overrides, t.pull.labels, t.pull.discussion.Overrides(proposal.Situation{Floor: c.Plan.Floor, Several: several}))
		}
		return proposal.Seen(t.pull.Pull, c.Name(), c.Name() == group.Lead, overrides), err
	}
	return a
}

// revision returns the base, or the proposal's head if that holds people's work and all of the base's.
func (t *turn) revision(ctx context.Context, c *planner.Chart, plans plan.Batch) (fs.FS, error) {
	base := t.Repo.Tip
	if len(t.pull.edited) == 0 {
		return base, nil
	}
	fork, err := t.Repo.Git.MergeBase(ctx, base.Commit, t.pull.Head)
	if fork == "" || err != nil {
		return base, err
	}
	if stale, err := t.baseChanged(ctx, fork, []*source.Chart{c.Source}, plans); stale || err != nil {
		return base, err
	}
	return t.Repo.Snapshot(ctx, t.pull.Head)
}

// committedVersion returns the last version that a person wrote into the proposal's Chart.yaml, which would otherwise be overwritten.
func (t *turn) committedVersion(ctx context.Context, c *source.Chart) ([]bump.Override, error) {
	revision, written, err := t.committed(ctx, c, func(i plan.Identity) string { return i.Version.String() })
	if revision.Commit == "" {
		return nil, err
	}
	name := "commit " + revision.Commit.Short()
	return []bump.Override{{Version: written.Version, Origin: name, URL: t.Repo.GitHub.CommitURL(revision.Commit), ID: name, At: revision.Time}}, nil
}

// committedApp returns the last appVersion that a person wrote there.
func (t *turn) committedApp(ctx context.Context, c *source.Chart) (proposal.WrittenApp, error) {
	revision, written, err := t.committed(ctx, c, func(i plan.Identity) string { return i.AppVersion })
	return proposal.WrittenApp{Commit: revision.Commit, Version: written.AppVersion}, err
}

// committed returns a person's last commit that gives a field of Chart.yaml a value which none of its parents has. It may be zero.
func (t *turn) committed(ctx context.Context, c *source.Chart, field func(plan.Identity) string) (git.Revision, plan.Identity, error) {
	for _, revision := range t.pull.commits {
		if t.Repo.GitHub.Bot.Wrote(revision, t.pull.Author) || !changes(revision, c.File()) {
			continue
		}
		written, sets, err := t.sets(ctx, c, revision.Commit, field)
		if err != nil && !fault.IsFixable(err) {
			return git.Revision{}, written, err
		}
		if sets {
			return revision, written, nil
		}
	}
	return git.Revision{}, plan.Identity{}, nil
}

func changes(revision git.Revision, file string) bool {
	return slices.ContainsFunc(revision.Changes, func(change git.Change) bool { return change.Path == file })
}

func (t *turn) sets(ctx context.Context, c *source.Chart, id git.OID, field func(plan.Identity) string) (after plan.Identity, sets bool, err error) {
	commit, err := t.Repo.Git.ReadCommit(ctx, id)
	if err == nil {
		after, err = c.IdentityAt(ctx, id)
	}
	if err != nil {
		return after, false, err
	}
	for _, parent := range commit.Parents {
		if before, err := c.IdentityAt(ctx, parent); err != nil || field(before) == field(after) {
			return after, false, err
		}
	}
	return after, true, nil
}
