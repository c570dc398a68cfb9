package propose

import (
	"context"
	"fmt"
	"io/fs"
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
	// commits holds the branch's own, newest first. ownWork is set if they are all the App's.
	commits []git.Revision
	ownWork bool
	// touched holds the paths that people's commits changed, and edited those that they changed by more than a merge.
	touched, edited map[string]bool
}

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
	if o.commits, o.ownWork, err = source.OwnWork(ctx, p.Repo.GitHub, p.Repo.Git, p.Repo.Tip.Commit, o.Head); err != nil {
		return err
	}
	o.touched, o.edited = map[string]bool{}, map[string]bool{}
	// An amended commit keeps the App as its author, but is a person's work.
	for _, revision := range slices.DeleteFunc(slices.Clone(o.commits), p.Repo.GitHub.Bot.Made) {
		for _, change := range revision.Changes {
			o.touched[change.Path] = true
			if !revision.Merge {
				o.edited[change.Path] = true
			}
		}
	}
	o.labels, err = p.People.LabelOverrides(ctx, o.Pull)
	o.read = err == nil
	return err
}

// readOpen reads the open proposal afresh, since a list lacks its mergeability and may lag behind its branch.
func (t *turn) readOpen(ctx context.Context) error {
	pull, err := t.Repo.GitHub.Pull(ctx, t.pull.Number)
	if err != nil {
		return err
	}
	tip, err := t.Repo.GitHub.BranchTip(ctx, t.state.Group.Branch)
	if err != nil {
		return err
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
	return nil
}

// amendments returns what people have added to the release.
func (t *turn) amendments() planner.Amendments {
	group := t.state.Group
	a := planner.Amendments{Optional: func(c *planner.Chart) bool { return len(group.Charts) > 1 && c.Name() != group.Lead }}
	if t.pull == nil {
		return a
	}
	marker := proposal.ReadMarker(t.pull.Body)
	a.Revision, a.ByHand = t.revision, func(file string) bool { return t.pull.edited[file] }
	a.Overrides = func(ctx context.Context, c *planner.Chart, several bool) ([]bump.Override, error) {
		overrides, err := t.committedVersion(ctx, c.Source)
		// Labels and comments speak of the charts that move by themselves.
		if c.Leads() {
			overrides = slices.Concat(overrides, t.pull.labels, t.pull.discussion.Overrides(proposal.Situation{Floor: c.Plan.Floor, Several: several}))
		}
		return marker.Of(c.Name(), c.Name() == group.Lead).Seen(overrides), err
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
	for _, revision := range t.pull.commits {
		if t.Repo.GitHub.Bot.Wrote(revision.AuthorEmail) || !changes(revision, c.File()) {
			continue
		}
		version, err := t.versionSetBy(ctx, c, revision.Commit)
		if err != nil && !fault.IsFixable(err) {
			return nil, err
		}
		if !version.IsZero() {
			name := "commit " + revision.Commit.Short()
			return []bump.Override{{Version: version, Origin: name, URL: t.Repo.GitHub.CommitURL(revision.Commit), ID: name, At: revision.Time}}, nil
		}
	}
	return nil, nil
}

func changes(revision git.Revision, file string) bool {
	return slices.ContainsFunc(revision.Changes, func(change git.Change) bool { return change.Path == file })
}

// versionSetBy returns a chart's version at a commit if none of its parents has it.
func (t *turn) versionSetBy(ctx context.Context, c *source.Chart, id git.OID) (bump.Version, error) {
	commit, err := t.Repo.Git.ReadCommit(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	after, err := c.IdentityAt(ctx, id)
	if err != nil {
		return bump.Version{}, err
	}
	for _, parent := range commit.Parents {
		if before, err := c.IdentityAt(ctx, parent); err != nil || before.Version.String() == after.Version.String() {
			return bump.Version{}, err
		}
	}
	return after.Version, nil
}
