package queue

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
)

// write is one caller's part of a transaction. All the writes that arrive while one
// transaction is being committed share the next, so a burst of deliveries needs few commits.
type write struct {
	reasons []store.Reason
	// watchers extends each reason to the repositories that watch the one that it names.
	watchers bool
	// change is optional. It must be safe to run twice, since a failed transaction is tried again.
	change func(context.Context, store.Tx) error
	done   chan error
}

const (
	maxBatch = 256
	// commitTimeout is under the ten seconds that GitHub waits for an answer.
	commitTimeout = 8 * time.Second
)

var errStopped = errors.New("the queue has stopped")

// commit returns once w is on disk, or has failed.
func (q *Queue) commit(ctx context.Context, w *write) error {
	w.done = make(chan error, 1)
	select {
	case q.writes <- w:
		return <-w.done
	case <-q.halted:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue) update(ctx context.Context, change func(context.Context, store.Tx) error) error {
	return q.commit(ctx, &write{change: change})
}

// keepWriting commits the waiting writes in batches until ctx ends.
func (q *Queue) keepWriting(ctx context.Context) {
	for {
		var batch []*write
		select {
		case w := <-q.writes:
			batch = append(batch, w)
		case <-ctx.Done():
			return
		}
		for waiting := true; waiting && len(batch) < maxBatch; {
			select {
			case w := <-q.writes:
				batch = append(batch, w)
			default:
				waiting = false
			}
		}
		err := q.writeBatch(context.WithoutCancel(ctx), batch)
		for _, w := range batch {
			w.done <- err
		}
	}
}

// writeBatch applies the writes and starts the looks that are then due, all in one transaction.
func (q *Queue) writeBatch(ctx context.Context, batch []*write) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	apply := func(tx store.Tx) error {
		for _, w := range batch {
			if w.change == nil {
				continue
			}
			if err := w.change(ctx, tx); err != nil {
				return err
			}
		}
		if err := mark(ctx, tx, batch); err != nil {
			return err
		}
		return q.admit(ctx, tx)
	}
	err := q.Store.Update(ctx, apply)
	if err != nil && ctx.Err() == nil {
		// The connection may date from before a restart of the database, and a new one may work.
		err = q.Store.Update(ctx, apply)
	}
	return err
}

// mark stores the reasons of a batch, including those that extend to watchers.
func mark(ctx context.Context, tx store.Tx, batch []*write) error {
	var (
		reasons, spread []store.Reason
		watched         []config.RepoName
	)
	for _, w := range batch {
		reasons = append(reasons, w.reasons...)
		if w.watchers {
			spread = append(spread, w.reasons...)
		}
	}
	for _, reason := range spread {
		watched = append(watched, reason.Repository)
	}
	watchers, err := tx.Watchers(ctx, watched)
	if err != nil {
		return err
	}
	for _, reason := range spread {
		for _, watcher := range watchers[reason.Repository.Key()] {
			reasons = append(reasons, store.Reason{Repository: watcher, Delivery: reason.Delivery})
		}
	}
	return tx.Mark(ctx, reasons)
}

// admit gives a job to each mark whose turn has come.
func (q *Queue) admit(ctx context.Context, tx store.Tx) error {
	turns, err := tx.Turns(ctx, q.room)
	if len(turns) == 0 || err != nil {
		return err
	}
	jobs := make([]river.InsertManyParams, len(turns))
	for i, repo := range turns {
		jobs[i].Args = lookArgs{repo.Key()}
	}
	inserted, err := q.river.InsertManyTx(ctx, tx.Tx, jobs)
	for i := 0; i < len(inserted) && err == nil; i++ {
		err = tx.Assign(ctx, turns[i], inserted[i].Job.ID, q.Lease)
	}
	return err
}
