package queue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/result"
)

// Visit tells a look which repository to read, and why.
type Visit struct {
	Repository config.RepoName
	// Routine is set if a resync is the only reason: nothing was delivered, and no work was left over.
	Routine bool
	Log     logrus.FieldLogger
}

// Ending says how a look ended. If it had several errors, the most serious one decides.
type Ending int

// The results are ordered from the least serious to the most.
const (
	Done Ending = iota
	Fixable
	Passing
	Failed
)

func (r Ending) String() string { return [...]string{"done", "fixable", "passing", "failed"}[r] }

// Ended describes a look, or a resync's listing, that has ended.
type Ended struct {
	Ending             Ending
	Resync, Background bool
	Waited, Took       time.Duration
}

// lookArgs is stored in River's jobs, so its kind and its JSON must not change.
type lookArgs struct {
	Repository string `json:"repository"`
}

func (lookArgs) Kind() string { return "look" }

// work runs one look and records its end in the mark. It returns an error if the look was
// cut short or the database failed. The job then keeps its mark, and River runs it again:
// at once after a shutdown, and otherwise with River's own backoff. A look that ran to its
// end is no error to River, whatever it found, because its retry has to wait for a turn.
func (q *Queue) work(ctx context.Context, job *river.Job[lookArgs]) error {
	defer q.announceSettled()
	var (
		asked   = time.Now()
		lasting = context.WithoutCancel(ctx)
		mark    store.Mark
		held    bool
	)
	err := q.update(lasting, func(ctx context.Context, tx store.Tx) (err error) {
		mark, held, err = tx.Claim(ctx, config.RepoName(job.Args.Repository), job.ID, q.Lease)
		return err
	})
	if !held || err != nil {
		return err
	}
	ctx, release := q.hold(ctx, job.ID, asked)
	defer release()
	// Attempt would not tell, since River does not count a run that a shutdown cut short.
	repeated := len(job.AttemptedBy) > 1
	next, interruption, err := q.look(ctx, &mark, repeated)
	if err != nil {
		return err
	}
	return q.update(lasting, func(ctx context.Context, tx store.Tx) error {
		if err := tx.Looked(ctx, mark.Repository, interruption); err != nil {
			return err
		}
		return tx.Settle(ctx, mark, next)
	})
}

// look runs the look, reports how it ended, and returns what is to follow. It updates the
// mark's count of retries. It fails only if a shutdown or a lost lease cut the look short.
func (q *Queue) look(ctx context.Context, mark *store.Mark, repeated bool) (next store.Next, interruption string, err error) {
	began, resync := time.Now(), mark.Repository == everything
	log := q.Log.WithField("repository", mark.Repository).WithField("delivery", mark.Delivery)
	routine := mark.Delivery == resyncReason && mark.Count == 1 && !repeated
	outcome := q.guardedLook(ctx, Visit{Repository: mark.Repository, Routine: routine, Log: log})
	if err := context.Cause(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		log.WithError(err).Info("the look was cut short, and will be repeated")
		return next, "", err
	}
	ending, wait := logOutcome(log, outcome)
	q.recordFailure(ctx, log, mark.Repository, outcome)
	if q.Observe != nil {
		q.Observe(Ended{ending, resync, mark.Background, mark.Waited, time.Since(began)})
	}
	if resync {
		next, mark.Retries = afterResync(ending, wait, mark.Retries, q.Resync)
	} else {
		next, mark.Retries = afterLook(ending, outcome.Again, wait, mark.Retries)
	}
	return next, progress.Interruption(outcome.Errors), nil
}

// guardedLook turns a panic into an error, so that it is retried like any failure of ours.
func (q *Queue) guardedLook(ctx context.Context, visit Visit) (outcome result.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = result.Result{Errors: []error{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}}
		}
	}()
	if visit.Repository != everything {
		return q.Look(ctx, visit)
	}
	if err := q.ResyncNow(ctx); err != nil {
		outcome.Errors = []error{fmt.Errorf("could not list every repository: %w", err)}
	}
	return outcome
}

// logOutcome logs each error by whose it is, and returns how soon another look can help.
func logOutcome(log logrus.FieldLogger, outcome result.Result) (ended Ending, wait time.Duration) {
	count := func(this Ending, after time.Duration) {
		if this >= Passing && (ended < Passing || after < wait) {
			wait = after
		}
		ended = max(ended, this)
	}
	for _, h := range outcome.Retries() {
		log.WithField(logrus.ErrorKey, h.Detail).Info("will look again")
		count(Passing, h.Retry)
	}
	for _, err := range outcome.Errors {
		after, passing := fault.RetryAfter(err)
		this := Passing
		switch {
		case fault.IsFixable(err):
			log.WithError(err).Warn("a maintainer has to act")
			if !passing {
				this = Fixable
			}
		case passing:
			log.WithError(err).Info("will look again")
		default:
			log.WithError(err).Error("look failed")
			this = Failed
		}
		count(this, after)
	}
	return ended, wait
}
