package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/riverqueue/river"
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

// Result says how a look ended, by its gravest error.
type Result int

// The results, the gravest last.
const (
	Done Result = iota
	Fixable
	Passing
	Failed
)

func (r Result) String() string { return [...]string{"done", "fixable", "passing", "failed"}[r] }

// Ended describes a look, or a resync's listing, that has ended.
type Ended struct {
	Result             Result
	Resync, Background bool
	Waited, Took       time.Duration
}

type lookArgs struct {
	Repository string `json:"repository"`
}

func (lookArgs) Kind() string { return "look" }

const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
	// maxRounds is how many looks in a row may each call for the next at once.
	maxRounds = 20
)

// work runs one look. Reading the mark again and giving it up are one transaction, so a
// delivery can never fall between them. If that fails, the lease runs out and the look is repeated.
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
	next := q.look(ctx, &mark)
	return q.update(lasting, func(ctx context.Context, tx store.Tx) error { return tx.Settle(ctx, mark, next) })
}

// look counts its attempt in mark, and returns what is to follow.
func (q *Queue) look(ctx context.Context, mark *store.Mark) (next store.Next) {
	began, resync := time.Now(), mark.Repository == everything
	log := q.Log.WithField("repository", mark.Repository).WithField("delivery", mark.Delivery)
	outcome := q.guardedLook(ctx, Visit{Repository: mark.Repository, Routine: mark.Delivery == resyncReason && mark.Count == 1, Log: log})
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.DeadlineExceeded) {
		log.WithError(cause).Info("the look was cut short, and will be repeated")
		return store.Next{Again: true}
	}
	result, wait := logOutcome(log, outcome)
	q.recordFailure(ctx, log, mark.Repository, outcome)
	if q.Observe != nil {
		q.Observe(Ended{result, resync, mark.Background, mark.Waited, time.Since(began)})
	}
	if outcome.Again || result >= Passing || resync && result != Done {
		next = store.Next{Again: outcome.Again && mark.Retries < maxRounds, After: max(wait, min(firstBackoff<<min(mark.Retries, 16), maxBackoff))}
		mark.Retries++
	} else {
		mark.Retries = 0
	}
	// One installation that cannot be listed must not have all the others looked at over and over.
	if resync && (mark.Retries == 0 || mark.Retries > 2 || next.After > q.Resync) {
		next.After = q.Resync
	}
	return next
}

// guardedLook turns a panic into an error, so that it is retried like any failure of ours.
func (q *Queue) guardedLook(ctx context.Context, visit Visit) (outcome source.Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = source.Outcome{Errors: []error{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}}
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
func logOutcome(log logrus.FieldLogger, outcome source.Outcome) (result Result, wait time.Duration) {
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
		if this >= Passing && (result < Passing || after < wait) {
			wait = after
		}
		result = max(result, this)
	}
	return result, wait
}
