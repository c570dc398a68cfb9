package queue

import (
	"time"

	"github.com/chartwright/chartwright/internal/app/store"
)

const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
	// maxRounds is how many looks in a row may each ask for the next one at once.
	maxRounds = 20
	// maxResyncRetries is low, because each retry also marks every repository that could be
	// listed. One broken installation must not have all the others looked at over and over.
	maxResyncRetries = 2
)

// backoff doubles with each retry, and is never shorter than the wait that an error asked for.
func backoff(retries int, wait time.Duration) time.Duration {
	return max(wait, min(firstBackoff<<min(retries, 16), maxBackoff))
}

// afterLook returns what follows a look, and the new count of retries in a row.
// An error that only a maintainer can fix is not retried.
func afterLook(ending Ending, again bool, wait time.Duration, retries int) (store.Next, int) {
	if !again && ending < Passing {
		return store.Next{}, 0
	}
	return store.Next{Again: again && retries < maxRounds, After: backoff(retries, wait)}, retries + 1
}

// afterResync does the same for a resync's listing, which always recurs within its period.
func afterResync(ending Ending, wait time.Duration, retries int, period time.Duration) (store.Next, int) {
	switch {
	case ending == Done:
		return store.Next{After: period}, 0
	case retries < maxResyncRetries:
		return store.Next{After: min(backoff(retries, wait), period)}, retries + 1
	default:
		return store.Next{After: period}, retries + 1
	}
}
