package publish

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/discuss"
)

// readApproval returns the hold on a version whose merged chart still needs an approval, and answers the commands given since its merge.
func (p *Publisher) readApproval(ctx context.Context, s *inTransit) (_ *hold.Hold, err error) {
	pull, thread := s.release.Pull, s.notifier.Thread
	if pull == nil {
		return &hold.Hold{}, nil
	}
	if s.due.Adopted != nil {
		if thread, err = p.Repo.GitHub.Thread(ctx, pull.Number); err != nil {
			return nil, err
		}
	}
	m := proposal.Merged{
		Pull: *pull, Chart: s.chart.Name, Version: s.due.Version.String(), Commit: s.release.Commit,
		Branches: proposal.NewBranches(p.Repo.Config, p.Repo.Line()), Now: p.Repo.Now(),
	}
	if m.Discussion, err = p.People.Discussion(ctx, thread, nil); err != nil {
		return nil, err
	}
	asApproved, err := p.mergedAsApproved(ctx, s)
	if err != nil {
		return nil, err
	}
	m.Differs = !asApproved
	if m.Discussion.Reacted, err = discuss.Reactions(ctx, thread, m.Open()); err != nil {
		return nil, err
	}
	clearance := proposal.Clear(m)
	for _, action := range clearance.Actions {
		if err := discuss.Write(ctx, thread, action); err != nil {
			return nil, err
		}
	}
	s.retry = clearance.Retry
	return &clearance.Hold, nil
}

// mergedAsApproved is also true of whatever a person merged: that was their own act.
func (p *Publisher) mergedAsApproved(ctx context.Context, s *inTransit) (bool, error) {
	c, release := s.chart, s.release
	if !release.Pull.Ours {
		return true, nil
	}
	pull, err := p.Repo.GitHub.Pull(ctx, release.Pull.Number)
	if err != nil {
		return false, err
	}
	if !pull.MergedByApp {
		s.merged.By = progress.ByButton
		return true, nil
	}
	s.merged.By = progress.ByApp
	if err := p.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return false, err
	}
	return c.Same(ctx, pull.Head, release.Commit)
}
