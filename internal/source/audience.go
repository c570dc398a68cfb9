package source

import (
	"context"

	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
)

// Audience is where news of a commit goes: a comment on the pull request that
// brought it or, if there was none, a check run on the commit. Each subject has
// at most one warning, which its announcement replaces.
type Audience struct {
	// Thread is nil if there was no pull request.
	Thread *github.Thread

	repo   *github.Repo
	commit git.OID
}

// Audience returns the audience of a commit on the release branch.
func (r *Repository) Audience(ctx context.Context, at Moment) (*Audience, error) {
	audience := &Audience{repo: r.GitHub, commit: at.Commit}
	pull, err := r.PullFor(ctx, at.Commit, at.Time)
	if err == nil && pull != nil {
		audience.Thread, err = r.GitHub.Thread(ctx, pull.Number)
	}
	return audience, err
}

func checkName(subject string) string { return "chartwright/release " + subject }

// Announced reports whether the subject was announced.
func (a *Audience) Announced(ctx context.Context, subject string) (bool, error) {
	if a.Thread != nil {
		return a.Thread.Said(github.Topic("published " + subject)), nil
	}
	last, err := a.repo.LastReport(ctx, a.commit, checkName(subject))
	return last.Conclusion == github.Success, err
}

// Announce gives good news. It is a comment of its own, since nobody is told of an edit.
func (a *Audience) Announce(ctx context.Context, subject, text string) error {
	if a.Thread == nil {
		return a.repo.SetReport(ctx, a.commit, checkName(subject), github.Report{Conclusion: github.Success, Title: "Published", Summary: text})
	}
	if err := a.Thread.Unsay(ctx, github.Topic("problem "+subject)); err != nil {
		return err
	}
	return a.Thread.Say(ctx, github.Topic("published "+subject), text)
}

// Warn gives bad news.
func (a *Audience) Warn(ctx context.Context, subject, text string) error {
	if a.Thread == nil {
		return a.repo.SetReport(ctx, a.commit, checkName(subject), github.Report{Conclusion: github.Failure, Title: "Not published", Summary: text})
	}
	return a.Thread.Say(ctx, github.Topic("problem "+subject), text)
}
