// Package queue runs looks from a durable queue: one at a time for each
// repository, and another whenever a reason arrived during one.
//
// A mark is a stored request for a look. It holds a repository's reasons, the time when
// the look is due, and a lease. When its turn comes it gets a River job. River carries the
// job to a free worker of any replica, and runs it again if it is interrupted.
//
// The rest is done here, because River cannot do it:
//
//   - River drops a unique job's duplicate while the first one runs, so it would lose a
//     delivery that arrives during a look. The mark counts that delivery.
//   - River has no limit for each owner, and gives a retried or snoozed job straight to a
//     worker. A failed look therefore waits in its mark, and takes its turn like any other.
//   - River keeps the schedule of a periodic job in its leader's memory, where the status
//     pages cannot read it and a new leader starts it over. The resync has a mark instead.
//   - River rescues a dead replica's job only after the time limit of a look. The lease
//     runs out in seconds.
package queue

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

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/result"
)

// Options configures a Queue.
type Options struct {
	Store *store.Store
	// Look reconciles one repository.
	Look func(context.Context, Visit) result.Result
	// Repositories lists what a resync looks at. Some may come beside an error.
	Repositories func(context.Context) ([]config.RepoIdentity, error)
	// Suspended, if set, returns the installations that the last listing passed over.
	Suspended func() []progress.Suspension
	Resync    time.Duration
	Workers   int
	// Lease is how long a replica may be silent before its looks are taken over. Zero means DefaultLease.
	Lease time.Duration
	// Observe, if set, is told of each look and resync that ends.
	Observe func(Ended)
	Log     logrus.FieldLogger
}

// DefaultLease is long enough for Postgres to restart without a takeover.
const DefaultLease = 20 * time.Second

// lookTimeout is when a look is cancelled. If it has not stopped a minute later, River runs its job again.
const lookTimeout = 15 * time.Minute

// Queue holds the looks that are due.
type Queue struct {
	Options
	river    *river.Client[*sql.Tx]
	writes   chan *write
	stopping atomic.Bool
	// halt ends the loops that write and renew, and loops waits for them.
	halt   context.CancelFunc
	halted <-chan struct{}
	loops  sync.WaitGroup
	// room needs no lock, since only the loop that writes uses it.
	room store.Room

	mu sync.Mutex
	// leases has a timer for each running job, which cancels its look unless it is reset in time.
	leases map[int64]*time.Timer
	// settled is closed and replaced whenever a look ends.
	settled chan struct{}
}

// Start asks for a resync, and begins to work through the queue.
func Start(ctx context.Context, o Options) (_ *Queue, err error) {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	q := &Queue{Options: o, writes: make(chan *write), leases: map[int64]*time.Timer{}, settled: make(chan struct{})}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))
	q.river, err = river.NewClient(o.Store.Driver(), &river.Config{
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: o.Workers}},
		FetchCooldown:               time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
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
	// This tells the other replicas that these workers are gone. If it fails, they find out when the lease ends.
	_ = q.renew(last)
	return err
}

// Close stops taking marks. Call it after Drain.
func (q *Queue) Close() {
	q.halt()
	q.loops.Wait()
}

// Notify marks the repositories, and returns once the marks are on disk.
// If watchers is set, it also marks the repositories that watch them.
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
		case <-time.After(250 * time.Millisecond): // Another replica may be running the look.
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
