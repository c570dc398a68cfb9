package queue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
)

var errLeaseLost = errors.New("the database has not renewed this look's lease")

// trusted returns how much longer we rely on a lease that we asked for at the given moment.
// That ends before the lease does, so a look stops before another replica can take it over.
func (q *Queue) trusted(asked time.Time) time.Duration { return time.Until(asked.Add(q.Lease * 3 / 4)) }

// hold keeps a job's lease renewed until release is called. The context that it
// returns is cancelled if the renewals fail and another replica could take over.
func (q *Queue) hold(ctx context.Context, job int64, asked time.Time) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	expiry := time.AfterFunc(q.trusted(asked), func() {
		if q.Store.Shared() {
			cancel(errLeaseLost)
		}
	})
	q.mu.Lock()
	defer q.mu.Unlock()
	q.leases[job] = expiry
	return ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.leases, job)
		expiry.Stop()
		cancel(nil)
	}
}

// keepRenewing renews the leases until ctx ends. Every transaction gives jobs to the marks
// that are due, so this loop is also the clock that starts retries and resyncs.
func (q *Queue) keepRenewing(ctx context.Context) {
	tick := time.NewTicker(min(time.Second, q.Lease/10))
	defer tick.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		err := q.renew(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			failing = true
			q.Log.WithError(err).Error("the database takes no writes")
		case err == nil && failing:
			failing = false
			q.Log.Info("the database takes writes again")
		}
	}
}

// renew extends the leases of this replica's looks, and takes over the looks whose leases have run out.
func (q *Queue) renew(ctx context.Context) error {
	var (
		asked     = time.Now()
		renewed   []int64
		reclaimed []config.RepoName
	)
	err := q.update(ctx, func(ctx context.Context, tx store.Tx) (err error) {
		q.mu.Lock()
		running := slices.Collect(maps.Keys(q.leases))
		q.mu.Unlock()
		if renewed, err = tx.Renew(ctx, running, q.Lease); err != nil {
			return err
		}
		if reclaimed, err = tx.Reclaim(ctx); err != nil {
			return err
		}
		return q.measureRoom(ctx, tx)
	})
	if err != nil {
		return err
	}
	for _, repo := range reclaimed {
		q.Log.WithField("repository", repo).Warn("took over a look that was left unfinished")
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, job := range renewed {
		if expiry, ok := q.leases[job]; ok {
			expiry.Reset(q.trusted(asked))
		}
	}
	return nil
}

// measureRoom works out how many looks may run at once on all replicas. Resyncs may use
// every worker but one. If several owners are served, the same limit applies to each owner.
func (q *Queue) measureRoom(ctx context.Context, tx store.Tx) (err error) {
	workers := q.Workers
	if q.Store.Shared() {
		if q.stopping.Load() {
			workers = 0
		}
		if workers, err = tx.Attend(ctx, q.river.ID(), workers, q.Lease); err != nil {
			return err
		}
	}
	several, err := tx.SeveralOwners(ctx)
	if err != nil {
		return err
	}
	q.room = store.Room{Owner: max(workers, 1), Background: max(workers-1, 1)}
	if several {
		q.room.Owner = q.room.Background
	}
	return nil
}
