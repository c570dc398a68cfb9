package worker

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/store"
)

// write is a part of a transaction. All that wait while one transaction
// reaches the disk share the next, so a burst costs few of them.
type write struct {
	reasons []store.Reason
	// watchers extends the reasons to the repositories that watch theirs.
	watchers bool
	// change, if set, must bear running twice.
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
		err = q.Store.Update(ctx, apply) // the connection may be from before a restart
	}
	return err
}

func mark(ctx context.Context, tx store.Tx, batch []*write) error {
	var (
		reasons, spread []store.Reason
		watched         []config.RepoName
	)
	for _, w := range batch {
		if reasons = append(reasons, w.reasons...); w.watchers {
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
