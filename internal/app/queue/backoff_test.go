package queue

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestAfterLook(t *testing.T) {
	for name, c := range map[string]struct {
		ending      Ending
		again       bool
		wait        time.Duration
		retries     int
		want        store.Next
		wantRetries int
	}{
		"success ends the retries":       {ending: Done, retries: 3},
		"a maintainer's error does too":  {ending: Fixable, retries: 3},
		"the first failure":              {ending: Failed, want: store.Next{After: 2 * time.Second}, wantRetries: 1},
		"the backoff doubles":            {ending: Passing, retries: 3, want: store.Next{After: 16 * time.Second}, wantRetries: 4},
		"the backoff has a limit":        {ending: Failed, retries: 99, want: store.Next{After: 5 * time.Minute}, wantRetries: 100},
		"a rate limit may exceed it":     {ending: Passing, wait: time.Hour, want: store.Next{After: time.Hour}, wantRetries: 1},
		"a look asks for another":        {again: true, want: store.Next{Again: true, After: 2 * time.Second}, wantRetries: 1},
		"looks keep asking for the next": {again: true, retries: 20, want: store.Next{After: 5 * time.Minute}, wantRetries: 21},
	} {
		if next, retries := afterLook(c.ending, c.again, c.wait, c.retries); next != c.want || retries != c.wantRetries {
			t.Errorf("%s: got %+v and %d retries", name, next, retries)
		}
	}
}

func TestAfterResync(t *testing.T) {
	const period = 10 * time.Minute
	for name, c := range map[string]struct {
		ending      Ending
		wait        time.Duration
		retries     int
		want        time.Duration
		wantRetries int
	}{
		"success":                        {ending: Done, retries: 5, want: period},
		"any error is retried":           {ending: Fixable, want: 2 * time.Second, wantRetries: 1},
		"the second failure":             {ending: Failed, retries: 1, want: 4 * time.Second, wantRetries: 2},
		"the third waits for the period": {ending: Failed, retries: 2, want: period, wantRetries: 3},
		"no wait exceeds the period":     {ending: Passing, wait: time.Hour, want: period, wantRetries: 1},
	} {
		if next, retries := afterResync(c.ending, c.wait, c.retries, period); next != (store.Next{After: c.want}) || retries != c.wantRetries {
			t.Errorf("%s: got %+v and %d retries", name, next, retries)
		}
	}
}

func TestRetriesOfOneOwnerLeaveAWorkerForOthers(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		var failed sync.Map
		looks := make(heldLooks)
		failOnce := func(ctx context.Context, visit Visit) result.Result {
			if visit.Routine {
				return result.Result{}
			}
			_, retried := failed.LoadOrStore(visit.Repository, true)
			if retried || visit.Repository == "quiet/r0" {
				return looks.look(ctx, visit)
			}
			return result.Result{Errors: []error{fault.Passing(errors.New("limit"), 0)}}
		}
		q := startReplica(t, url, Options{Workers: 3, Look: failOnce, Repositories: listing("busy/r0", "quiet/r0")})
		must(t, q.Idle(t.Context()))
		notify(t, q, many("busy", 10)...)
		receive(t, looks)
		receive(t, looks)
		notify(t, q, "quiet/r0")
		if look := receive(t, looks); look.Repository != "quiet/r0" {
			t.Errorf("the last worker went to %s", look.Repository)
		}
	})
}

func TestNextTryOfAMaintainersErrorIsTheNextResync(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		earliest := time.Now().Add(time.Hour - time.Minute)
		fail := func(context.Context, Visit) result.Result {
			return result.Result{Errors: []error{fault.Fixable("bad file")}}
		}
		q := startReplica(t, url, Options{Workers: 1, Look: fail, Repositories: listing("acme/app"), Resync: time.Hour})
		must(t, q.Idle(t.Context()))
		failures, err := q.Store.Failures(t.Context(), store.Window{Limit: 10})
		if len(failures) != 1 || failures[0].Tries != 1 || failures[0].NextTry.Before(earliest) {
			t.Errorf("the failures are %+v, %v", failures, err)
		}
	})
}
