package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/store"
)

var errLeaseLost = errors.New("the database has not renewed this look's lease")

// lease cancels a look before another replica may begin one at the same repository.
type lease struct{ expiry *time.Timer }

// trusted returns how much longer a lease that was asked for at a moment is relied on.
func (q *Queue) trusted(asked time.Time) time.Duration { return time.Until(asked.Add(q.Lease * 3 / 4)) }

// hold keeps a job's lease renewed until release is called.
func (q *Queue) hold(ctx context.Context, job int64, asked time.Time) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	held := &lease{time.AfterFunc(q.trusted(asked), func() {
		if q.Store.Shared() {
			cancel(errLeaseLost)
		}
	})}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.leases[job] = held
	return ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.leases, job)
		held.expiry.Stop()
		cancel(nil)
	}
}

// keepRenewing also begins the looks whose backoff has ended, as every transaction does.
func (q *Queue) keepRenewing(ctx context.Context) {
	tick := time.NewTicker(min(time.Second, q.Lease/10))
	defer tick.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		switch err := q.renew(ctx); {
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

// renew keeps this replica's looks its own, and takes back those of a silent one.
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
		if held := q.leases[job]; held != nil {
			held.expiry.Reset(q.trusted(asked))
		}
	}
	return nil
}

// measureRoom keeps one worker from resyncs and, if there are several owners, one from each owner.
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
