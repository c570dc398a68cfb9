package publish

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/chartwright/chartwright/internal/world/wire"
)

// ending is a job that has ended, perhaps by a panic, which its caller raises again.
type ending struct {
	index int
	panic error
}

// sideBySide starts a job for each item. next waits for one to end and returns its index, or -1 if limit comes first.
func sideBySide[T any](items []T, job func(T)) (next func(limit <-chan time.Time) int) {
	ended, running := make(chan ending, len(items)), len(items)
	for i, item := range items {
		go func() {
			defer func() {
				e := ending{index: i}
				if cause := recover(); cause != nil {
					e.panic = fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
				ended <- e
			}()
			job(item)
		}()
	}
	return func(limit <-chan time.Time) int {
		select {
		case <-limit:
			return -1
		case e := <-ended:
			for running--; e.panic != nil && running > 0; running-- {
				<-ended
			}
			if e.panic != nil {
				panic(e.panic)
			}
			return e.index
		}
	}
}

// inRounds keeps a destination that hangs from holding up the others. It asks them all at once, and gives publish those
// that have answered within a third of a stall. Each of the rest counts as unreadable until it has answered, and then has a round of its own.
func inRounds[T interface{ setSlow(bool) }](ctx context.Context, all []T, ask func(T), publish func(answered []T)) {
	next, patience := sideBySide(all, ask), time.After(wire.StallIn(ctx)/3)
	answered := make([]bool, len(all))
	for range all {
		i := next(patience)
		if i < 0 {
			break
		}
		answered[i] = true
	}
	var first []T
	for i, item := range all {
		if item.setSlow(!answered[i]); answered[i] {
			first = append(first, item)
		}
	}
	publish(first)
	for range len(all) - len(first) {
		item := all[next(nil)]
		item.setSlow(false)
		publish([]T{item})
	}
}

// atOnce does the writes of a round side by side, and gives finish each item as its own write ends.
func atOnce[T any](items []T, write, finish func(T)) {
	next := sideBySide(items, write)
	for range items {
		finish(items[next(nil)])
	}
}
