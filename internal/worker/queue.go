// Package worker runs looks from a durable queue: one at a time for each
// repository, and another whenever a reason arrived during one.
package worker

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/store"
)

// Options configures a Queue.
type Options struct {
	Store *store.Store
	// Look reconciles one repository.
	Look func(context.Context, Visit) source.Outcome
	// Repositories lists what a resync looks at. Names may come beside an error.
	Repositories func(context.Context) ([]config.RepoName, error)
	Resync       time.Duration
	Workers      int
	Log          logrus.FieldLogger
}

// Queue holds the looks that are due.
type Queue struct {
	Options
	river *river.Client[*sql.Tx]

	mu sync.Mutex
	// settled is closed and replaced whenever a look ends.
	settled chan struct{}
}

const lookTimeout = 15 * time.Minute

// Start begins working, with a resync.
func Start(ctx context.Context, o Options) (*Queue, error) {
	q := &Queue{Options: o, settled: make(chan struct{})}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.look))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[resyncArgs]) error { return q.ResyncNow(ctx) }))
	var err error
	q.river, err = river.NewClient(o.Store.Driver(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: o.Workers}},
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
		JobTimeout:                  lookTimeout,
		RescueStuckJobsAfter:        lookTimeout + time.Minute,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(riverLog{o.Log}),
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(o.Resync), func() (river.JobArgs, *river.InsertOpts) {
			return resyncArgs{}, nil
		}, nil)},
	})
	if err != nil {
		return nil, err
	}
	// Not left to the periodic job, which waits for a dead process's leadership to run out.
	if _, err := q.river.Insert(ctx, resyncArgs{}, nil); err != nil {
		return nil, err
	}
	return q, q.river.Start(context.WithoutCancel(ctx))
}

// Stop lets running looks finish until ctx ends, and then cancels them. What they leave is done after the next start.
func (q *Queue) Stop(ctx context.Context) error {
	if err := q.river.Stop(ctx); !errors.Is(err, ctx.Err()) || err == nil {
		return err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return q.river.StopAndCancel(last)
}

// oneAtATime keeps a second job from being added while one with the same arguments is unfinished.
func oneAtATime() river.UniqueOpts {
	return river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}
}

// resyncReason stands in a mark where a delivery's id would.
const resyncReason = "resync"

type resyncArgs struct{}

func (resyncArgs) Kind() string { return "resync" }

func (resyncArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{UniqueOpts: oneAtATime(), MaxAttempts: 3}
}

// Notify durably marks the repositories and, if others may care, those that watch them.
func (q *Queue) Notify(ctx context.Context, delivery string, repos []config.RepoName, watchers bool) error {
	return q.Store.Update(ctx, func(tx store.Tx) error {
		for _, repo := range repos {
			marked := []config.RepoName{repo}
			if watchers {
				others, err := tx.Watchers(ctx, repo)
				if err != nil {
					return err
				}
				marked = append(marked, others...)
			}
			for _, name := range marked {
				if err := q.mark(ctx, tx, name, delivery); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// mark makes sure that a look begins after this moment. A running one checks
// the mark as it ends, and one that waits out a backoff is brought forward.
func (q *Queue) mark(ctx context.Context, tx store.Tx, repo config.RepoName, delivery string) error {
	if err := tx.Mark(ctx, repo, delivery); err != nil {
		return err
	}
	result, err := q.river.InsertTx(ctx, tx.Tx, lookArgs{repo.Key()}, nil)
	if err != nil || !result.UniqueSkippedAsDuplicate || result.Job.State == rivertype.JobStateRunning {
		return err
	}
	if result.Job.State != rivertype.JobStateAvailable || time.Until(result.Job.ScheduledAt) > 0 {
		_, err = q.river.JobRetryTx(ctx, tx.Tx, result.Job.ID)
	}
	return err
}

// ResyncNow marks every repository, so that a lost delivery only delays.
func (q *Queue) ResyncNow(ctx context.Context) error {
	repos, err := q.Repositories(ctx)
	if err != nil {
		q.Log.WithError(err).Warn("could not list every repository")
	}
	return errors.Join(err, q.Notify(ctx, resyncReason, repos, false))
}

// Idle returns once every mark has been looked at. Retries may still be scheduled.
func (q *Queue) Idle(ctx context.Context) error {
	for {
		q.mu.Lock()
		settled := q.settled
		q.mu.Unlock()
		if unseen, err := q.Store.Unseen(ctx); unseen == 0 || err != nil {
			return err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (q *Queue) announceSettled() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.settled)
	q.settled = make(chan struct{})
}
