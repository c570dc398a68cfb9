package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, o Options) *Store {
	t.Helper()
	if o.Dir == "" {
		o.Dir = t.TempDir()
	}
	s, err := Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// at runs a transaction as if it were so long after a fixed moment.
func at(t *testing.T, s *Store, after time.Duration, change func(context.Context, Tx) error) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx Tx) error {
		tx.Now = time.Unix(1_800_000_000, 0).Add(after)
		return change(t.Context(), tx)
	}))
}

var sample = shipment.Record{
	Key:     shipment.Key{Repository: 1 << 40, Destination: "pages", Chart: "it's", Commit: "abc"},
	Version: "1.0.0", Stage: shipment.Announced, Digest: "digest", Updated: time.Unix(100, 0),
}

func TestReopening(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		ctx, o := t.Context(), Options{Dir: filepath.Join(t.TempDir(), "odd ?#% name"), URL: url}
		first := open(t, o)
		must(t, first.SetRelease(ctx, sample))
		if _, err := Open(ctx, o); err == nil || !strings.Contains(err.Error(), "another Chartwright") {
			t.Errorf("a second user of the directory gets %v", err)
		}
		must(t, first.Close())

		second := open(t, o)
		if got, err := second.Releases(ctx, sample.Repository, "pages"); got[sample.Key] != sample {
			t.Errorf("after reopening: %v, %v", got, err)
		}
		_, err := second.db.ExecContext(ctx, `INSERT INTO chartwright_migrations (version) VALUES (999)`)
		must(t, errors.Join(err, second.Close()))
		if _, err := Open(ctx, o); err == nil || !strings.Contains(err.Error(), "a newer Chartwright") {
			t.Errorf("a newer database gives %v", err)
		}
	})
}

func TestDatabaseOfTheFirstMigrationOpensWhole(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "chartwright.db"))
	must(t, err)
	first, err := migrations.ReadFile("migrations/0001_initial.sql")
	must(t, err)
	_, err = db.ExecContext(ctx, string(first)+`
		CREATE TABLE chartwright_migrations (version INTEGER PRIMARY KEY);
		INSERT INTO chartwright_migrations VALUES (1);
		INSERT INTO marks VALUES ('acme/app', 3, 1, 'id', 2);
		INSERT INTO watches VALUES ('acme/charts', 'acme/app');
		INSERT INTO releases VALUES (1099511627776, 'pages', 'it''s', 'abc', '1.0.0', 'announced', 'digest', 100);`)
	must(t, errors.Join(err, db.Close()))

	s := open(t, Options{Dir: dir})
	if got, err := s.Releases(ctx, sample.Repository, "pages"); got[sample.Key] != sample {
		t.Errorf("the releases are %v, %v", got, err)
	}
	at(t, s, 0, func(ctx context.Context, tx Tx) error {
		if watchers, err := tx.Watchers(ctx, []config.RepoName{"Acme/Charts"}); !slices.Equal(watchers["acme/charts"], []config.RepoName{"acme/app"}) {
			t.Errorf("the watchers are %v, %v", watchers, err)
		}
		if turns, err := tx.Turns(ctx, Room{1, 1}); !slices.Equal(turns, []config.RepoName{"acme/app"}) {
			t.Errorf("the looks that are due are %v, %v", turns, err)
		}
		must(t, tx.Assign(ctx, "acme/app", 7, time.Minute))
		mark, _, err := tx.Claim(ctx, "acme/app", 7, time.Minute)
		if want := (Mark{Reason: Reason{"acme/app", "id", false}, Count: 3, Retries: 2, Job: 7}); mark != want {
			t.Errorf("the mark is %+v", mark)
		}
		return err
	})
}

func TestReplicasMigrateTogether(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	var replicas errgroup.Group
	for range 4 {
		replicas.Go(func() error {
			s, err := Open(t.Context(), Options{Dir: t.TempDir(), URL: url})
			if err != nil {
				return err
			}
			return errors.Join(s.SetRelease(t.Context(), sample), s.Close())
		})
	}
	must(t, replicas.Wait())
}

func TestBadURLIsNotRepeated(t *testing.T) {
	for _, url := range []string{
		"mysql://me:hunter2@127.0.0.1/db", "hunter2", "postgres://me:hunter2@127.0.0.1:port/db", "postgres://me:%hunter2@127.0.0.1/db",
		"postgres://me:x@hunter2@127.0.0.1/db", "postgres://me:1/hunter2@127.0.0.1/db", "postgres://me:hunter2@127.0.0.1/db?sslmode=odd",
	} {
		if _, err := Open(t.Context(), Options{Dir: t.TempDir(), URL: url}); !errors.Is(err, errBadURL) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestJobThatWasTakenOverSettlesNothing(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		s := open(t, Options{URL: url})
		var mark Mark
		at(t, s, 0, func(ctx context.Context, tx Tx) (err error) {
			must(t, errors.Join(tx.Mark(ctx, []Reason{{"acme/app", "odd\x00\xff", false}}), tx.Assign(ctx, "acme/app", 1, time.Minute)))
			mark, _, err = tx.Claim(ctx, "acme/app", 1, time.Minute)
			return err
		})
		for _, step := range []struct{ minutes, taken int }{{0, 0}, {2, 1}} {
			at(t, s, time.Duration(step.minutes)*time.Minute+time.Second, func(ctx context.Context, tx Tx) error {
				taken, err := tx.Reclaim(ctx)
				if len(taken) != step.taken {
					t.Errorf("after %d minutes, %v are taken over", step.minutes, taken)
				}
				return err
			})
		}
		at(t, s, 3*time.Minute, func(ctx context.Context, tx Tx) error {
			must(t, errors.Join(tx.Assign(ctx, "acme/app", 2, time.Minute), tx.Settle(ctx, mark, Next{})))
			for job, want := range map[int64]bool{1: false, 2: true} {
				if _, held, err := tx.Claim(ctx, "acme/app", job, time.Minute); held != want || err != nil {
					t.Errorf("job %d holds the mark: %v, %v", job, held, err)
				}
			}
			return nil
		})
	})
}

func TestBacklogCountsALookThatFellDueAfterItReadTheClock(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		s, ctx := open(t, Options{URL: url}), t.Context()
		var mark Mark
		begin := func(tx Tx) (err error) {
			must(t, tx.Assign(ctx, "acme/app", 1, time.Minute))
			mark, _, err = tx.Claim(ctx, "acme/app", 1, time.Minute)
			return err
		}
		for _, step := range []struct {
			name                string
			change              func(Tx) error
			awaited, background int
		}{
			{"resynced", func(tx Tx) error { return tx.Mark(ctx, []Reason{{"acme/app", "resync", true}}) }, 0, 1},
			{"delivered", func(tx Tx) error { return tx.Mark(ctx, []Reason{{"acme/app", "id", false}}) }, 1, 0},
			{"running", begin, 1, 0},
			{"between two looks", func(tx Tx) error { return tx.Settle(ctx, mark, Next{Again: true}) }, 1, 0},
			{"waiting out a backoff", func(tx Tx) error { return errors.Join(begin(tx), tx.Settle(ctx, mark, Next{After: time.Minute})) }, 0, 0},
			{"retrying", begin, 1, 0},
			{"done", func(tx Tx) error { return tx.Settle(ctx, mark, Next{}) }, 0, 0},
		} {
			must(t, s.Update(ctx, func(tx Tx) error {
				tx.Now = tx.Now.Add(time.Hour)
				return step.change(tx)
			}))
			awaited, background, err := s.Backlogs(ctx)
			if err != nil || awaited != (Backlog{Looks: step.awaited}) || background != (Backlog{Looks: step.background}) {
				t.Errorf("%s: the backlogs are %+v and %+v, %v; want %d and %d looks of no age", step.name, awaited, background, err, step.awaited, step.background)
			}
		}
	})
}

func TestBacklogIsAsOldAsItsOldestLook(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		s, ctx := open(t, Options{URL: url}), t.Context()
		for repo, age := range map[config.RepoName]time.Duration{"acme/old": 2 * time.Hour, "acme/new": time.Hour} {
			must(t, s.Update(ctx, func(tx Tx) error {
				tx.Now = tx.Now.Add(-age)
				return tx.Mark(ctx, []Reason{{Repository: repo}})
			}))
		}
		awaited, background, err := s.Backlogs(ctx)
		if err != nil || awaited.Looks != 2 || awaited.Age.Round(time.Hour) != 2*time.Hour || background != (Backlog{}) {
			t.Errorf("the backlogs are %+v and %+v, %v; want two awaited looks, two hours old", awaited, background, err)
		}
	})
}

func TestHistoryGoesOnlyLongAfterItsRepository(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		s, here := open(t, Options{URL: url}), []config.RepoIdentity{{Name: "acme/app", ID: sample.Repository}}
		must(t, s.SetRelease(t.Context(), sample))
		for _, step := range []struct {
			day               int
			present           []config.RepoIdentity
			missing, releases int
		}{{0, here, 0, 1}, {1, nil, 1, 1}, {20, here, 0, 1}, {400, here, 0, 1}, {401, nil, 1, 1}, {430, nil, 1, 1}, {432, nil, 0, 0}} {
			at(t, s, time.Duration(step.day)*24*time.Hour, func(ctx context.Context, tx Tx) error { return tx.Census(ctx, step.present) })
			missing, err := s.Missing(t.Context())
			must(t, err)
			if releases, err := s.Releases(t.Context(), sample.Repository, "pages"); len(missing) != step.missing || len(releases) != step.releases {
				t.Errorf("on day %d, %v are missing, and the releases are %v, %v", step.day, missing, releases, err)
			}
		}
	})
}

func TestReleaseIsTimedFromItsPackaging(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		var took []time.Duration
		s := open(t, Options{URL: url, Announced: func(d time.Duration) { took = append(took, d) }})
		// It is found announced, restored with a second attempt, and found again.
		for second, state := range []shipment.Stage{shipment.Announced, shipment.Packaged, shipment.Pushed, shipment.Packaged, shipment.Pushed, shipment.Announced, shipment.Announced} {
			release := sample
			release.Stage, release.Updated = state, time.Unix(int64(100+second), 0)
			must(t, s.SetRelease(t.Context(), release))
		}
		if !slices.Equal(took, []time.Duration{4 * time.Second}) {
			t.Errorf("the times are %v", took)
		}
	})
}

func TestWritesArePaced(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		at(t, open(t, Options{URL: url}), 0, func(ctx context.Context, tx Tx) error {
			want := func(installation int64, patience, wantWait time.Duration, wantReserved bool) {
				t.Helper()
				if wait, reserved, err := tx.ReserveWrite(ctx, installation, patience); wait != wantWait || reserved != wantReserved || err != nil {
					t.Fatalf("got %v, %v, %v; want %v, %v", wait, reserved, err, wantWait, wantReserved)
				}
			}
			want(2, 0, 0, true)
			want(2, 0, time.Second, false)
			for i := range 500 {
				want(1, time.Hour, time.Duration(i)*time.Second, true)
			}
			want(2, time.Second, time.Second, true)
			tx.Now = tx.Now.Add(20 * time.Minute)
			want(1, time.Minute, 40*time.Minute+24*time.Second, false)
			tx.Now = tx.Now.Add(40*time.Minute + 24*time.Second)
			want(1, 0, 0, true)
			return nil
		})
	})
}

func TestFrozenReplicaDoesNotKeepTheLock(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	frozen, other := open(t, Options{URL: url}), open(t, Options{URL: url})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := frozen.Update(t.Context(), func(Tx) error {
		must(t, other.SetRelease(ctx, sample))
		return nil
	})
	if err == nil {
		t.Error("two transactions were open at once")
	}
}
