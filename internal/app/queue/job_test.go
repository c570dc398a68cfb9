package queue

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func execute(t *testing.T, s *store.Store, statement string, args ...any) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx store.Tx) error {
		_, err := tx.ExecContext(t.Context(), statement, args...)
		return err
	}))
}

// The lease is an hour in these tests, so only River can repeat a look.

func TestRiverRepeatsALookWhoseEndWasNotRecorded(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		looks := make(heldLooks)
		q := startReplica(t, url, Options{Workers: 1, Look: looks.look, Repositories: listing("acme/app"), Lease: time.Hour})
		failed, unsubscribe := q.river.Subscribe(river.EventKindJobFailed)
		defer unsubscribe()
		first := receive(t, looks)

		execute(t, q.Store, `ALTER TABLE marks RENAME TO hidden`)
		first.end <- result.Result{}
		receive(t, failed)
		execute(t, q.Store, `ALTER TABLE hidden RENAME TO marks`)

		second := receive(t, looks)
		if !first.Routine || second.Routine {
			t.Errorf("Routine is %v, and then %v", first.Routine, second.Routine)
		}
		second.end <- result.Result{}
		must(t, q.Idle(t.Context()))
	})
}

func TestRoutineLookThatShutdownCutsShortIsRepeatedInFull(t *testing.T) {
	t.Parallel()
	url, first, second := testenv.Database(t), make(heldLooks), make(heldLooks)
	leaving := startReplica(t, url, Options{Workers: 1, Look: first.look, Repositories: listing("acme/app"), Lease: time.Hour})
	if !receive(t, first).Routine {
		t.Fatal("the first look is not routine")
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, leaving.Drain(over))

	startReplica(t, url, Options{Workers: 1, Look: second.look, Lease: time.Hour})
	if look := receive(t, second); look.Repository != "acme/app" || look.Routine {
		t.Errorf("the next look is %+v", look.Visit)
	}
}

// singleAttemptJob adds a job as the first release did, and returns its id.
func singleAttemptJob(t *testing.T, s *store.Store, repo, state string) int64 {
	t.Helper()
	client, err := river.NewClient(s.Driver(), &river.Config{MaxAttempts: 1})
	must(t, err)
	inserted, err := client.Insert(t.Context(), lookArgs{repo}, nil)
	must(t, err)
	execute(t, s, `UPDATE river_job SET args = $2 WHERE id = $1`, inserted.Job.ID, `{"repository":"`+repo+`"}`)
	execute(t, s, `UPDATE river_job SET kind = 'look', state = $2 WHERE id = $1`, inserted.Job.ID, state)
	return inserted.Job.ID
}

func TestQueueOfTheFirstReleaseCarriesOn(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		database := store.Options{Dir: t.TempDir(), URL: url}
		old, err := store.Open(t.Context(), database)
		must(t, err)
		in := func(d time.Duration) int64 { return time.Now().Add(d).UnixMicro() }
		for _, row := range []struct {
			repo                  string
			wanted, seen, retries int
			due, job, lease       int64
		}{
			{repo: "acme/backoff", wanted: 4, seen: 4, retries: 3, due: in(time.Second)},
			{repo: "acme/limited", wanted: 2, seen: 2, retries: 1, due: in(time.Hour)},
			{repo: "acme/killed", wanted: 1, due: in(0), job: singleAttemptJob(t, old, "acme/killed", "running"), lease: in(time.Second)},
			{repo: "acme/pending", wanted: 1, due: in(0), job: singleAttemptJob(t, old, "acme/pending", "available"), lease: in(time.Hour)},
		} {
			execute(t, old, `INSERT INTO marks (repository, owner, delivery, wanted, seen, retries, due, job, lease) VALUES ($1, 'acme', 'id', $2, $3, $4, $5, $6, $7)`,
				row.repo, row.wanted, row.seen, row.retries, row.due, row.job, row.lease)
		}
		execute(t, old, `INSERT INTO marks (repository, owner, delivery, background, wanted, seen, due) VALUES ('*/*', '*', 'resync', TRUE, 2, 2, $1)`, in(time.Hour))
		must(t, old.Close())

		looks := make(heldLooks)
		q := startOn(t, database, Options{Workers: 2, Look: looks.look, Repositories: listing("acme/listed")})
		var seen []config.RepoName
		for range 4 {
			look := receive(t, looks)
			seen = append(seen, look.Repository)
			look.end <- result.Result{}
		}
		slices.Sort(seen)
		if !slices.Equal(seen, []config.RepoName{"acme/backoff", "acme/killed", "acme/listed", "acme/pending"}) {
			t.Errorf("the looks were at %v", seen)
		}
		must(t, q.Idle(t.Context()))
		notify(t, q, "acme/limited")
		if look := receive(t, looks); look.Repository != "acme/limited" {
			t.Errorf("a delivery during a backoff led to a look at %s", look.Repository)
		}
	})
}
