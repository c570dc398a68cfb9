package propose

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/decide/workflow"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// read fills in one fact of the state.
func (t *turn) read(ctx context.Context, fact proposal.Fact) (err error) {
	s, hub := &t.state, t.Repo.GitHub
	switch fact {
	case proposal.NoFact:
	case proposal.BranchFact:
		t.update, err = t.readUpdate(ctx, false)
		s.Branch = &proposal.Branch{Outdated: t.update.needed, Behind: t.update.fork != t.Repo.Tip.Commit}
	case proposal.QueueFact:
		err = t.readQueue(ctx)
	case proposal.PreviewFact:
		s.Previewed, err = true, t.readPreviews(ctx)
	case proposal.CheckFact:
		s.Checked, err = true, t.Check(ctx, *s.Pull)
	case proposal.LogFact:
		s.Log, err = t.readLog(ctx)
	case proposal.ReactionsFact:
		s.Discussion.Reacted, err = discuss.Reactions(ctx, t.pull.thread, s.Discussion)
	case proposal.ChecksFact:
		// Until the checks pass, no review can lead to a merge.
		hub.Unwatch(ctx, reviewsOf(s.Pull.Number))
		err = t.readChecks(ctx)
	}
	return err
}

func (t *turn) readChecks(ctx context.Context) error {
	expected, err := t.expectedWorkflows(ctx)
	if err != nil {
		return err
	}
	var known checks.Workflows
	for _, w := range expected {
		if known.Expected = append(known.Expected, w.Name); w.Releases {
			known.Own = append(known.Own, w.Name)
		}
	}
	list, err := t.Repo.GitHub.Checks(t.Repo.GitHub.Watch(ctx, "checks"), t.state.Pull.Head, known)
	t.state.Checks = &list
	return err
}

// expectedWorkflows returns those that the proposal starts, if a workflow's token pushed its head: GitHub may then have started none.
func (t *turn) expectedWorkflows(ctx context.Context) ([]workflow.Workflow, error) {
	pull, pusher := t.state.Pull, t.state.Pull.Author
	if pushes := t.state.Log.Pushes; len(pushes) > 0 && pushes[0].After == string(pull.Head) {
		pusher = pushes[0].By
	} else if t.Repo.GitHub.Bot.Shared {
		pusher = github.ActionsBot
	}
	if pusher != github.ActionsBot {
		return nil, nil
	}
	head, err := t.Repo.Snapshot(ctx, pull.Head)
	if err == nil {
		err = head.Prefetch(workflow.Dir)
	}
	if err != nil {
		return nil, err
	}
	workflows, err := workflow.Read(head)
	if err != nil {
		return nil, err
	}
	differences, err := t.Repo.Git.Diff(ctx, t.update.fork, pull.Head)
	change := workflow.Change{Head: pull.HeadRef, Base: pull.BaseRef}
	for _, difference := range differences {
		change.Paths = append(change.Paths, difference.Path)
	}
	return slices.DeleteFunc(workflows, func(w workflow.Workflow) bool { return !w.Tests(change) }), err
}

func (t *turn) readQueue(ctx context.Context) error {
	state, err := t.Repo.GitHub.QueueState(ctx, *t.state.Pull)
	if state.Closed {
		return t.lookAgain()
	}
	t.state.Queued = &state.Queued
	return err
}

func (t *turn) readPreviews(ctx context.Context) (err error) {
	revisionOf, err := t.proposed(ctx)
	if err != nil {
		return err
	}
	for i, c := range t.charts {
		chart := &t.state.Charts[i]
		var (
			lint     shipment.Lint
			warnings []string
		)
		revision, err := revisionOf(c)
		if err == nil {
			lint, err = t.Inspector.Lint(ctx, revision, shipment.PolicyFor(t.Repo.Config, c.Chart))
		}
		if err == nil {
			warnings, err = t.Inspector.Packs(ctx, revision)
		}
		if err != nil && !fault.IsFixable(err) {
			return err
		}
		chart.Preview = proposal.Preview{Unpackable: err, Lint: lint.Hold, Findings: slices.Concat(lint.Lines(), warnings)}
		if chart.Destinations, err = t.Destinations.Preview(ctx, destination.Version{Chart: c.Name, Version: chart.Plan.Version.To}); err != nil {
			return err
		}
	}
	return nil
}

// proposed returns a reader of the charts as the proposal has them: at its head, or as its first commit will be.
func (t *turn) proposed(ctx context.Context) (func(*source.Chart) (inspect.Revision, error), error) {
	pull := t.state.Pull
	if pull == nil {
		files, err := source.Planned(t.Repo.Tip, t.state.Plans())
		return func(c *source.Chart) (inspect.Revision, error) { return inspect.Read(ctx, t.Repo, files, c.Dir) }, err
	}
	if err := t.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return nil, err
	}
	return func(c *source.Chart) (inspect.Revision, error) { return inspect.At(ctx, c, pull.Head) }, t.mustHoldNoStrayBump(ctx)
}

func (t *turn) readLog(ctx context.Context) (_ *proposal.Log, err error) {
	var log proposal.Log
	hub, pull := t.Repo.GitHub, t.state.Pull
	if log.Pushes, err = hub.Pushes(ctx, t.state.Group.Branch); err != nil {
		return nil, err
	}
	for i, push := range log.Pushes {
		log.Pushes[i].ByApp = push.ByApp || push.By == pull.Author // it may have been opened under another name
	}
	log.Heads, err = approval.Heads(string(pull.Head), pull.Created, log.Pushes, func(push approval.Push) (bool, error) { return t.harmless(ctx, push) })
	if err != nil {
		return nil, err
	}
	events, err := hub.Events(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	basePushes, err := hub.Pushes(ctx, t.Repo.Branch)
	if err != nil {
		return nil, err
	}
	log.BaseReplaced = events.Retargeted
	if i := slices.IndexFunc(basePushes, func(push approval.Push) bool { return push.Forced }); i >= 0 && basePushes[i].At.After(events.Retargeted) {
		log.BaseReplaced = basePushes[i].At
	}
	return &log, nil
}

// harmless reports whether a push of the App's only brought in the base, and left the charts as they were.
func (t *turn) harmless(ctx context.Context, push approval.Push) (bool, error) {
	repo, before, after := t.Repo.Git, git.OID(push.Before), git.OID(push.After)
	commit, err := repo.ReadCommit(ctx, after)
	if err != nil || len(commit.Parents) != 2 || commit.Parents[0] != before {
		return false, err
	}
	if onBase, err := repo.Contains(ctx, t.Repo.Tip.Commit, commit.Parents[1]); !onBase || err != nil {
		return false, err
	}
	if bot := t.Repo.GitHub.Bot; bot.Shared || push.By != bot.Name {
		if same, err := t.sameChanges(ctx, before, after, commit.Parents[1]); !same || err != nil {
			return false, err
		}
	}
	return sameCharts(ctx, t.charts, before, after)
}

// sameChanges reports whether a branch changes base exactly as it changed the commit that it had started from. Where
// the pusher's name proves nothing, only that shows that an update has brought nothing else along.
func (t *turn) sameChanges(ctx context.Context, before, after, base git.OID) (bool, error) {
	fork, err := t.Repo.Git.MergeBase(ctx, base, before)
	if fork == "" || err != nil {
		return false, err
	}
	then, err := t.Repo.Git.Diff(ctx, fork, before)
	if err != nil {
		return false, err
	}
	now, err := t.Repo.Git.Diff(ctx, base, after)
	return slices.Equal(then, now), err
}

// sameCharts reports whether two commits would package the same files for every chart.
func sameCharts(ctx context.Context, charts []*source.Chart, a, b git.OID) (bool, error) {
	for _, c := range charts {
		if same, err := c.Same(ctx, a, b); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}
