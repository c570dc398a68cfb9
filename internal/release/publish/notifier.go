package publish

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Notifier is where news of a commit goes: a comment on the pull request that
// brought it or, if there was none, a check run on the commit. Each subject has
// at most one warning, which its announcement replaces.
type Notifier struct {
	// Thread is nil if there was no pull request.
	Thread *github.Thread

	repo   *github.Repo
	commit git.OID
}

// newNotifier returns the one for a commit on the release branch.
func newNotifier(ctx context.Context, r *source.Repository, at history.Moment) (*Notifier, error) {
	notifier := &Notifier{repo: r.GitHub, commit: at.Commit}
	pull, err := r.PullFor(ctx, at.Commit, at.Time)
	if err == nil && pull != nil {
		notifier.Thread, err = r.GitHub.Thread(ctx, pull.Number)
	}
	return notifier, err
}

func checkName(subject string) string { return "chartwright/release " + subject }

// Announced reports whether the subject was announced.
func (n *Notifier) Announced(ctx context.Context, subject string) (bool, error) {
	if n.Thread != nil {
		return n.Thread.Said(github.Topic("published " + subject)), nil
	}
	last, err := n.repo.LastReport(ctx, n.commit, checkName(subject))
	return last.Conclusion == github.Success, err
}

// Announce gives good news. It is a comment of its own, since nobody is told of an edit.
func (n *Notifier) Announce(ctx context.Context, subject, text string) error {
	if n.Thread == nil {
		return n.repo.SetReport(ctx, n.commit, checkName(subject), github.Report{Conclusion: github.Success, Title: "Published", Summary: text})
	}
	if err := n.Thread.Unsay(ctx, github.Topic("problem "+subject)); err != nil {
		return err
	}
	return n.Thread.Say(ctx, github.Topic("published "+subject), text)
}

// Warn gives bad news.
func (n *Notifier) Warn(ctx context.Context, subject, text string) error {
	if n.Thread == nil {
		return n.repo.SetReport(ctx, n.commit, checkName(subject), github.Report{Conclusion: github.Failure, Title: "Not published", Summary: text})
	}
	return n.Thread.Say(ctx, github.Topic("problem "+subject), text)
}
