package release

import (
	"context"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
)

// DecideAt returns the plans that a look would have made at a past commit of the default branch and a past time,
// under the configuration of that commit and with no proposal open. Later releases are left out, and nothing is written.
func (j Job) DecideAt(ctx context.Context, name config.RepoName, commit git.OID, at time.Time) result.Result {
	j.Now = func() time.Time { return at }
	l := &look{Job: j}
	l.out.Fail(l.decideAt(ctx, name, commit))
	return l.out
}

func (l *look) decideAt(ctx context.Context, name config.RepoName, commit git.OID) error {
	hub, err := l.Repos.Open(ctx, name)
	if err != nil {
		return err
	}
	repo := l.repository(hub)
	repo.Past = true
	if repo.Config, err = l.Cache.configAt(ctx, hub, commit); repo.Config == nil || err != nil {
		return err
	}
	l.begin(hub, repo.Config)
	if repo.Git, err = l.Mirrors.Open(ctx, source.MirrorKey(hub), hub.Remote()); err != nil {
		return err
	}
	defer repo.Git.Close()
	// Load would take the branch's tip for a commit that it lacks.
	if err := repo.Git.FetchCommit(ctx, commit); err != nil {
		return err
	}
	if _, err := l.load(ctx, repo, commit, &l.out); err != nil {
		return err
	}
	l.out.Add(l.proposer(repo, &discuss.People{GitHub: hub, Config: repo.Config}).Forecast(ctx))
	return nil
}
