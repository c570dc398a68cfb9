package propose

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/source"
)

// tellNews comments on the pull requests of a chart's recent versions, if its app's releases now speak against them.
func (p *Proposer) tellNews(ctx context.Context, c *source.Chart, all []plan.News) error {
	for _, news := range all {
		release, err := c.Release(ctx, news.VersionChange)
		if err != nil {
			return err
		}
		if release.Pull == nil {
			continue
		}
		thread, err := p.Repo.GitHub.Thread(ctx, release.Pull.Number)
		if err != nil {
			return err
		}
		told := proposal.Told{Pull: *release.Pull, Chart: c.Name, Branches: p.branches, Said: thread.Remarks()}
		for _, action := range told.Tell(news, p.Repo.Commands()) {
			if err := discuss.Write(ctx, thread, action); err != nil {
				return err
			}
		}
	}
	return nil
}
