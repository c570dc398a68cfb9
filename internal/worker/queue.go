// Package worker runs looks from a durable queue: one at a time for each
// repository, and another whenever a reason arrived during one.
//
// A repository's mark holds its reasons, its backoff and its lease. When its
// turn comes it gets a River job, which carries it to a free worker of any replica.
package worker

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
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
	// Repositories lists what a resync looks at. Some may come beside an error.
	Repositories func(context.Context) ([]config.Party, error)
	Resync       time.Duration
	Workers      int
	// Lease is how long a replica may be silent before its looks are taken over. Zero means DefaultLease.
	Lease time.Duration
	// Observe, if set, is told of each look and resync that ends.
	Observe func(Ended)
	Log     logrus.FieldLogger
}

// DefaultLease outlasts a restart of Postgres.
const DefaultLease = 20 * time.Second

const lookTimeout = 15 * time.Minute

// Queue holds the looks that are due.
type Queue struct {
	Options
	river    *river.Client[*sql.Tx]
	writes   chan *write
	stopping atomic.Bool
	// halt ends the loops, which loops waits for.
	halt   context.CancelFunc
	halted <-chan struct{}
	loops  sync.WaitGroup
	// room belongs to the loop that writes.
	room store.Room

	mu     sync.Mutex
	leases map[int64]*lease
	// settled is closed and replaced whenever a look ends.
	settled chan struct{}
}

// Start begins working, with a resync.
func Start(ctx context.Context, o Options) (_ *Queue, err error) {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	q := &Queue{Options: o, writes: make(chan *write), leases: map[int64]*lease{}, settled: make(chan struct{})}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))
	q.river, err = river.NewClient(o.Store.Driver(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: o.Workers}},
		FetchCooldown:               time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
		MaxAttempts:                 1,
		JobTimeout:                  lookTimeout,
		RescueStuckJobsAfter:        lookTimeout + time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Hour,
		ReindexerSchedule:           river.NeverSchedule(),
		Logger:                      slog.New(riverLog{o.Log}),
	})
	if err != nil {
		return nil, err
	}
	lasting := context.WithoutCancel(ctx)
	loops, halt := context.WithCancel(lasting)
	q.halt, q.halted = halt, loops.Done()
	q.loops.Go(func() { q.keepWriting(loops) })
	if err = q.renew(ctx); err == nil {
		err = q.RequestResync(ctx)
	}
	if err == nil {
		err = q.river.Start(lasting)
	}
	if err != nil {
		q.Close()
		return nil, err
	}
	q.loops.Go(func() { q.keepRenewing(loops) })
	return q, nil
}

// Drain lets running looks finish until ctx ends, and then cancels them. What
// they leave is done by another replica, or after the next start. Marks are still taken.
func (q *Queue) Drain(ctx context.Context) error {
	q.stopping.Store(true)
	err := q.river.Stop(ctx)
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err != nil && errors.Is(err, ctx.Err()) {
		err = q.river.StopAndCancel(last)
	}
	// This tells the others that these workers are gone. If it fails, the lease's end does.
	_ = q.renew(last)
	return err
}

// Close stops taking marks. It follows Drain.
func (q *Queue) Close() {
	q.halt()
	q.loops.Wait()
}

// Notify durably marks the repositories and, if others may care, those that watch them.
func (q *Queue) Notify(ctx context.Context, delivery string, repos []config.RepoName, watchers bool) error {
	w := &write{watchers: watchers}
	for _, repo := range repos {
		w.reasons = append(w.reasons, store.Reason{Repository: repo, Delivery: delivery})
	}
	return q.commit(ctx, w)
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
		case <-time.After(250 * time.Millisecond): // the look may be another replica's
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
