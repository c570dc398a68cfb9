package aside

import (
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/github"
)

func (a *Answerer) read(ctx context.Context, pull github.Pull, thread *github.Thread) (aside proposal.Aside, err error) {
	aside = proposal.Aside{Pull: pull, Now: a.Repo.Now()}
	if aside.Discussion, err = a.People.Discussion(ctx, thread, nil); err != nil {
		return aside, err
	}
	if a.isClosedProposal(pull) {
		closing, err := a.People.Closing(ctx, pull)
		if err != nil {
			return aside, err
		}
		aside.Declined, aside.Lead = closing.Bot == "", "the chart"
		branches := proposal.NewBranches(a.Repo.Config, a.Repo.Line())
		if i := slices.IndexFunc(a.Repo.Charts, func(c *source.Chart) bool { return branches.Chart(c.Name) == pull.HeadRef }); i >= 0 {
			aside.Lead = a.Repo.Charts[i].Name
		}
	}
	if aside.NeedsCharts() {
		if aside.Charts, err = a.readCharts(ctx, pull); err != nil {
			return aside, err
		}
	}
	aside.Discussion.Reacted, err = discuss.Reactions(ctx, thread, aside.Open())
	return aside, err
}

func (a *Answerer) readCharts(ctx context.Context, pull github.Pull) (charts []proposal.AsideChart, err error) {
	files, err := a.Repo.GitHub.PullFiles(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	for _, c := range a.Repo.Charts {
		if c.Broken != nil || !slices.ContainsFunc(files, c.Has) {
			continue
		}
		changes, err := c.Changes(ctx)
		if err != nil {
			return nil, err
		}
		released, err := releasedBy(ctx, c, pull)
		if err != nil {
			return nil, err
		}
		charts = append(charts, proposal.AsideChart{Name: c.Name, Released: released, Waiting: changes})
	}
	return charts, nil
}

// releasedBy returns the version that a pull request first gave a chart, or zero. A revert gives none.
func releasedBy(ctx context.Context, c *source.Chart, pull github.Pull) (bump.Version, error) {
	for i, change := range c.History.Versions {
		// Only a rebase brings other commits than the merge's own, and it gives them the merge's time.
		if !pull.Merged() || change.Commit != pull.MergeCommit && change.Time.Sub(pull.Closed).Abs() > time.Minute {
			continue
		}
		release, err := c.Release(ctx, change)
		if err != nil {
			return bump.Version{}, err
		}
		repeated := slices.ContainsFunc(c.History.Versions[i+1:], func(earlier history.VersionChange) bool { return earlier.Version.Compare(change.Version) == 0 })
		if release.Pull != nil && release.Pull.Number == pull.Number && !release.Superseded && !repeated {
			return change.Version, nil
		}
	}
	return bump.Version{}, nil
}
