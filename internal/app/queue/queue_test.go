package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	"golang.org/x/sync/errgroup"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startReplica starts a queue with a connection of its own. Its looks are cancelled when the test ends.
func startReplica(t *testing.T, url string, o Options) *Queue {
	t.Helper()
	return startOn(t, store.Options{Dir: t.TempDir(), URL: url}, o)
}

// startOn starts a queue on a database that may already have rows.
func startOn(t *testing.T, database store.Options, o Options) *Queue {
	t.Helper()
	var err error
	o.Store, err = store.Open(t.Context(), database)
	must(t, err)
	o.Log, _ = logtest.NewNullLogger()
	if o.Resync == 0 {
		o.Resync = time.Hour
	}
	if o.Repositories == nil {
		o.Repositories = listing()
	}
	q, err := Start(t.Context(), o)
	must(t, err)
	t.Cleanup(func() {
		err := q.Drain(t.Context())
		q.Close()
		must(t, errors.Join(err, o.Store.Close()))
	})
	return q
}

func listing(names ...config.RepoName) func(context.Context) ([]config.RepoIdentity, error) {
	return func(context.Context) (present []config.RepoIdentity, _ error) {
		for i, name := range names {
			present = append(present, config.RepoIdentity{Name: name, ID: int64(i + 1)})
		}
		return present, nil
	}
}

func many(owner string, count int) (names []config.RepoName) {
	for i := range count {
		names = append(names, config.RepoName(fmt.Sprintf("%s/r%d", owner, i)))
	}
	return names
}

// heldLook lasts until the test sends its outcome, or it is cancelled.
type heldLook struct {
	Visit
	cancelled <-chan struct{}
	end       chan result.Result
}

type heldLooks chan heldLook

func (h heldLooks) look(ctx context.Context, visit Visit) result.Result {
	look := heldLook{visit, ctx.Done(), make(chan result.Result, 1)}
	select {
	case h <- look:
	case <-ctx.Done():
	}
	select {
	case outcome := <-look.end:
		return outcome
	case <-ctx.Done():
		return result.Result{}
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing happened for a minute")
	}
	return value
}

func notify(t *testing.T, q *Queue, names ...config.RepoName) {
	t.Helper()
	must(t, q.Notify(t.Context(), "delivery", names, true))
}

func TestRacingDeliveriesAreAllSeenByOneLookAtATime(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		repos := many("acme", 3)
		var sent, seen [3]atomic.Int64
		var busy [3]sync.Mutex
		o := Options{Workers: 3, Look: func(_ context.Context, visit Visit) result.Result {
			i := slices.Index(repos, visit.Repository)
			if !busy[i].TryLock() {
				t.Errorf("two looks at %s", visit.Repository)
				return result.Result{}
			}
			defer busy[i].Unlock()
			seen[i].Store(sent[i].Load())
			time.Sleep(time.Millisecond)
			return result.Result{}
		}}
		replicas := []*Queue{startReplica(t, url, o)}
		for url != "" && len(replicas) < 3 {
			replicas = append(replicas, startReplica(t, url, o))
		}
		for round := range 10 {
			var senders errgroup.Group
			for sender := range 6 {
				senders.Go(func() (err error) {
					for n := 0; n < 4 && err == nil; n++ {
						// Each names two, in either order, which would deadlock row locks.
						a, b := (sender+n)%3, (sender+n+1+sender%2)%3
						sent[a].Add(1)
						sent[b].Add(1)
						err = replicas[sender%len(replicas)].Notify(t.Context(), "id", []config.RepoName{repos[a], repos[b]}, true)
					}
					return err
				})
			}
			must(t, errors.Join(senders.Wait(), replicas[0].Idle(t.Context())))
			for i, repo := range repos {
				if seen[i].Load() != sent[i].Load() {
					t.Fatalf("round %d: %s was last seen at delivery %d of %d", round, repo, seen[i].Load(), sent[i].Load())
				}
			}
		}
	})
}

func TestWhatFollowsALook(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		looks := make(heldLooks)
		q := startReplica(t, url, Options{Workers: 2, Look: looks.look, Repositories: listing("acme/app")})
		next := func(why string, routine bool) heldLook {
			t.Helper()
			look := receive(t, looks)
			if look.Routine != routine {
				t.Errorf("%s: Routine is %v", why, look.Routine)
			}
			return look
		}
		look := next("the first resync", true)
		notify(t, q, "Acme/App")
		look.end <- result.Result{}
		next("a delivery during a look", false).end <- result.Result{Again: true}
		next("a look that asked for another", false).end <- result.Result{Errors: []error{fault.Passing(errors.New("limit"), time.Hour)}}
		must(t, errors.Join(q.Idle(t.Context()), q.ResyncNow(t.Context())))
		next("a resync during a backoff", false).end <- result.Result{Errors: []error{fault.Fixable("bad file")}}
		must(t, errors.Join(q.Idle(t.Context()), q.ResyncNow(t.Context())))
		next("a resync after a maintainer's error", true)
	})
}

func TestResyncRecurs(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		looks := make(heldLooks)
		startReplica(t, url, Options{Workers: 1, Look: looks.look, Repositories: listing("acme/app"), Resync: 50 * time.Millisecond, Lease: 2 * time.Second})
		for range 3 {
			receive(t, looks).end <- result.Result{}
		}
	})
}

func TestDeliveryDoesNotWaitForAResync(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		looks := make(heldLooks)
		q := startReplica(t, url, Options{Workers: 3, Look: looks.look, Repositories: listing(many("acme", 1000)...)})
		receive(t, looks)
		receive(t, looks)
		// No routine look ever ends, and this one's own is the last in line.
		notify(t, q, "acme/r999")
		if look := receive(t, looks); look.Repository != "acme/r999" || look.Routine {
			t.Errorf("the next look is %+v", look.Visit)
		}
	})
}

func TestOwnersTakeTurns(t *testing.T) {
	for name, cause := range map[string]func(*testing.T, *Queue, []config.RepoName){
		"deliveries": func(t *testing.T, q *Queue, names []config.RepoName) { notify(t, q, names...) },
		"a resync": func(t *testing.T, q *Queue, names []config.RepoName) {
			q.Repositories = listing(names...)
			must(t, q.ResyncNow(t.Context()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.OnEachDatabase(t, func(t *testing.T, url string) {
				looks := make(heldLooks)
				q := startReplica(t, url, Options{Workers: 1, Look: looks.look})
				must(t, q.Idle(t.Context()))
				cause(t, q, append(many("busy", 300), many("quiet", 3)...))
				var order []config.RepoName
				for range 6 {
					look := receive(t, looks)
					order = append(order, look.Repository)
					look.end <- result.Result{}
				}
				if !slices.Contains(order, "quiet/r2") {
					t.Errorf("the first looks were at %v", order)
				}
			})
		})
	}
}

func TestStuckOwnerLeavesAWorkerForOthers(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		looks := make(heldLooks)
		q := startReplica(t, url, Options{Workers: 3, Look: looks.look, Repositories: listing("busy/r0", "quiet/r0")})
		for range 2 {
			receive(t, looks).end <- result.Result{}
		}
		must(t, q.Idle(t.Context()))
		notify(t, q, many("busy", 50)...)
		receive(t, looks)
		receive(t, looks)
		notify(t, q, "quiet/r0")
		if look := receive(t, looks); look.Repository != "quiet/r0" {
			t.Errorf("the last worker went to %s", look.Repository)
		}
	})
}
