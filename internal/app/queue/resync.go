package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
)

const (
	// resyncReason takes the place of a delivery's id in the marks that a resync makes.
	resyncReason = "resync"
	everything   = store.Everything
	// resyncChunk is how many marks a resync writes at once. A delivery may have to wait for one chunk.
	resyncChunk = 100
)

// RequestResync durably asks for a resync, and does not wait for it.
func (q *Queue) RequestResync(ctx context.Context) error {
	return q.commit(ctx, &write{reasons: []store.Reason{{Repository: everything, Delivery: resyncReason, Background: true}}})
}

// ResyncNow marks every repository, so that a lost delivery only delays its work.
// If some cannot be listed, it marks the others and returns the error.
func (q *Queue) ResyncNow(ctx context.Context) error {
	present, unlisted := q.Repositories(ctx)
	var names []config.RepoName
	for _, repo := range present {
		names = append(names, repo.Name)
	}
	if unlisted == nil {
		// A watcher that is no longer listed gets a last look, which drops its watches and tokens.
		watching, err := q.Store.Watching(ctx)
		if err != nil {
			return err
		}
		names = append(names, watching...)
		err = q.update(ctx, func(ctx context.Context, tx store.Tx) error {
			if err := tx.Census(ctx, present); err != nil {
				return err
			}
			if q.Suspended != nil {
				if err := tx.SetSuspended(ctx, q.Suspended()); err != nil {
					return err
				}
			}
			return q.measureRoom(ctx, tx)
		})
		if err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(interleave(names), resyncChunk) {
		w := &write{}
		for _, name := range chunk {
			w.reasons = append(w.reasons, store.Reason{Repository: name, Delivery: resyncReason, Background: true})
		}
		if err := q.commit(ctx, w); err != nil {
			return errors.Join(unlisted, err)
		}
	}
	return unlisted
}

// interleave puts every owner's first repository before any owner's second, and drops repeats.
func interleave(names []config.RepoName) []config.RepoName {
	counts, places := map[string]int{}, map[string]int{}
	names = slices.DeleteFunc(names, func(name config.RepoName) bool {
		if places[name.Key()] > 0 {
			return true
		}
		owner := strings.ToLower(name.Owner())
		counts[owner]++
		places[name.Key()] = counts[owner]
		return false
	})
	slices.SortStableFunc(names, func(a, b config.RepoName) int { return cmp.Compare(places[a.Key()], places[b.Key()]) })
	return names
}
