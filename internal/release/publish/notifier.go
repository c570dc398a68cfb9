package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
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
	// merged is when the pull request was.
	merged time.Time
}

// newNotifier returns the one for a commit on the release branch.
func newNotifier(ctx context.Context, r *source.Repository, at history.Moment) (*Notifier, error) {
	notifier := &Notifier{repo: r.GitHub, commit: at.Commit}
	pull, err := r.PullFor(ctx, at.Commit, at.Time)
	if err == nil && pull != nil {
		notifier.merged = pull.Closed
		notifier.Thread, err = r.GitHub.Thread(ctx, pull.Number)
	}
	return notifier, err
}

func checkName(subject string) string { return "chartwright/release " + subject }

// Announced reports whether the subject was announced, and whether only another bot's comment says so.
func (n *Notifier) Announced(ctx context.Context, subject string) (announced, hearsay bool, err error) {
	if n.Thread != nil {
		remark, said := n.Thread.Remarks()[github.Topic(github.Published+subject)]
		return said && (!remark.ByOther || !remark.At.Before(n.merged)), remark.ByOther, n.Thread.Tidy(ctx)
	}
	if noted, err := n.repo.HasNote(ctx, n.note(subject)); noted || err != nil {
		return noted, false, err
	}
	last, err := n.repo.AnyReport(ctx, n.commit, checkName(subject))
	if last.Conclusion != github.Success {
		return false, false, err
	}
	return true, false, n.record(ctx, subject)
}

// note names the ref that outlasts an announcement's check run. It is a stored format.
func (n *Notifier) note(subject string) string {
	return fmt.Sprintf("announced/%s-%.8x", n.commit, sha256.Sum256([]byte(subject)))
}

// record leaves it at the check run if a rule forbids the ref.
func (n *Notifier) record(ctx context.Context, subject string) error {
	if err := n.repo.AddNote(ctx, n.note(subject), n.commit); !fault.IsLasting(err) && !errors.Is(err, github.ErrNotFound) {
		return err
	}
	return nil
}

// Announce gives good news. The first is a comment of its own, since nobody is told of an edit, and the rest of a joint release joins it.
func (n *Notifier) Announce(ctx context.Context, subject, text string) error {
	if n.Thread == nil {
		// Another process may have been first since Announced, and a check cannot be deleted as a comment is.
		if noted, err := n.repo.HasNote(ctx, n.note(subject)); noted || err != nil {
			return err
		}
		if err := n.repo.SetReport(ctx, n.commit, checkName(subject), github.Report{Conclusion: github.Success, Title: "Published", Summary: text}); err != nil {
			return err
		}
		return n.record(ctx, subject)
	}
	// Each shipment has its own reading of the thread, which another's announcement has outdated.
	if err := n.Thread.Refresh(ctx); err != nil {
		return err
	}
	if err := n.Thread.Unsay(ctx, github.Topic("problem "+subject)); err != nil {
		return err
	}
	return n.Thread.Announce(ctx, github.Topic(github.Published+subject), text)
}

// Warn gives bad news.
func (n *Notifier) Warn(ctx context.Context, subject, text string) error {
	if n.Thread == nil {
		return n.repo.SetReport(ctx, n.commit, checkName(subject), github.Report{Conclusion: github.Failure, Title: "Not published", Summary: text})
	}
	return n.Thread.Say(ctx, github.Topic("problem "+subject), text)
}
