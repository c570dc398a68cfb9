package worker

import (
	"context"
	"database/sql"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// Visit is the occasion of a look.
type Visit struct {
	Repository config.RepoName
	// Routine is set if a resync is the only reason: nothing was delivered, and no work was left over.
	Routine bool
	Log     logrus.FieldLogger
}

type lookArgs struct {
	Repository string `json:"repository"`
}

func (lookArgs) Kind() string { return "look" }

func (lookArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{UniqueOpts: oneAtATime()} }

const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
	// maxRounds is how many looks in a row may each call for the next at once.
	maxRounds = 20
)

// look runs one look. Ending the job, reading the mark and adding the next job
// are one transaction, so a delivery can never fall between them.
func (q *Queue) look(ctx context.Context, job *river.Job[lookArgs]) error {
	defer q.announceSettled()
	repo := config.RepoName(job.Args.Repository)
	mark, err := q.Store.ReadMark(ctx, repo)
	if err != nil {
		return err
	}
	log := q.Log.WithField("repository", repo).WithField("delivery", mark.Delivery)
	outcome := q.guardedLook(ctx, Visit{Repository: repo, Routine: mark.Delivery == resyncReason && mark.Count == 1, Log: log})
	wait, retry := logOutcome(log, outcome)
	wait = max(wait, min(firstBackoff<<min(mark.Retries, 16), maxBackoff))
	atOnce := outcome.Again && mark.Retries < maxRounds
	if mark.Retries++; !retry && !outcome.Again {
		mark.Retries = 0
	}
	ctx = context.WithoutCancel(ctx)
	return q.Store.Update(ctx, func(tx store.Tx) error {
		if atOnce {
			if err := tx.Mark(ctx, repo, mark.Delivery); err != nil {
				return err
			}
		}
		marked, err := tx.Settle(ctx, mark)
		if err != nil {
			return err
		}
		if _, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx.Tx, job); err != nil {
			return err
		}
		switch {
		case marked:
			_, err = q.river.InsertTx(ctx, tx.Tx, job.Args, nil)
		case mark.Retries > 0:
			_, err = q.river.InsertTx(ctx, tx.Tx, job.Args, &river.InsertOpts{ScheduledAt: time.Now().Add(wait)})
		}
		return err
	})
}

// guardedLook turns a panic into an error, so that it is retried like any failure of ours.
func (q *Queue) guardedLook(ctx context.Context, visit Visit) (outcome source.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = source.Outcome{Errors: []error{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}}
		}
	}()
	return q.Look(ctx, visit)
}

// logOutcome logs each error by whose it is, and returns whether and when another look can help.
func logOutcome(log logrus.FieldLogger, outcome source.Outcome) (wait time.Duration, retry bool) {
	for _, err := range outcome.Errors {
		after, passing := fault.RetryAfter(err)
		switch {
		case fault.IsFixable(err):
			log.WithError(err).Warn("a maintainer has to act")
		case passing:
			log.WithError(err).Info("will look again")
		default:
			log.WithError(err).Error("look failed")
		}
		if passing || !fault.IsFixable(err) {
			if !retry || after < wait {
				wait = after
			}
			retry = true
		}
	}
	return wait, retry
}
