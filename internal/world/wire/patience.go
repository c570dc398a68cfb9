// Package wire gives every network operation a deadline, tells of one that takes long, and says in plain words why one failed.
package wire

import (
	"context"
	"time"
)

// Stall is how long a server may send or take next to nothing. The other limits are multiples of it.
const Stall = 30 * time.Second

type (
	stallKey    struct{}
	progressKey struct{}
)

// WithStall puts another time in the place of Stall.
func WithStall(ctx context.Context, stall time.Duration) context.Context {
	return context.WithValue(ctx, stallKey{}, stall)
}

// StallIn returns the time that stands for Stall.
func StallIn(ctx context.Context) time.Duration {
	if stall, set := ctx.Value(stallKey{}).(time.Duration); set {
		return stall
	}
	return Stall
}

// Progress is told now and then of an operation that has not ended. It is called from another goroutine.
type Progress func(address string, waited time.Duration)

// WithProgress has the operations under a context report to it.
func WithProgress(ctx context.Context, report Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Watch calls overdue three times in each Stall, and cancels the context that it returns with the first error that this gives.
// stop must be called once the operation has ended.
func Watch(ctx context.Context, address string, overdue func(waited time.Duration) error) (_ context.Context, stop func()) {
	report, _ := ctx.Value(progressKey{}).(Progress)
	began, tick := time.Now(), StallIn(ctx)/3
	ctx, cancel := context.WithCancelCause(ctx)
	var look func(n int)
	look = func(n int) {
		if ctx.Err() != nil {
			return
		}
		if err := overdue(time.Since(began)); err != nil {
			cancel(err)
			return
		}
		// Each report comes after twice the wait of the one before.
		if report != nil && n&(n-1) == 0 {
			report(address, time.Duration(n)*tick)
		}
		time.AfterFunc(tick, func() { look(n + 1) })
	}
	first := time.AfterFunc(tick, func() { look(1) })
	return ctx, func() {
		first.Stop()
		cancel(nil)
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
