package store

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// countingEngine counts transactions, which are the only way to write.
type countingEngine struct {
	engine
	entered *int
}

func (c countingEngine) enter(ctx context.Context, tx *sql.Tx) (time.Time, error) {
	*c.entered++
	return c.engine.enter(ctx, tx)
}

func TestChartsAreWrittenOnChangeAndDroppedWhenGone(t *testing.T) {
	testenv.OnEachDatabase(t, func(t *testing.T, url string) {
		ctx, s, writes := t.Context(), open(t, Options{URL: url}), 0
		s.engine = countingEngine{s.engine, &writes}
		repo, web, old := config.RepoIdentity{Name: "Acme/App", ID: 1 << 40}, progress.Key{Name: "100%_web"}, progress.Key{Branch: "1.x", Name: "web"}
		want := func(filter ChartFilter, count int) {
			t.Helper()
			if charts, total, err := s.Charts(ctx, filter, Window{Limit: 10}); total != count || len(charts) != count || err != nil {
				t.Fatalf("%+v gives %v of %d, %v; want %d", filter, charts, total, err, count)
			}
		}
		seen := &progress.ChartReport{Proposing: progress.Waiting{For: progress.Approval}}
		for i := 30; i > 0; i-- {
			seen.Versions = append(seen.Versions, fmt.Sprint("1.0.", i))
			seen.Release(fmt.Sprint("1.0.", i)).Destinations = []progress.Destination{{Name: "site", Served: progress.Time(time.Now()), Yanked: i == 30}}
		}
		report := progress.Report{Repository: repo, Branches: map[string]bool{"": true, "1.x": true}, Charts: map[progress.Key]*progress.ChartReport{web: seen, old: {}}}
		cutShort := progress.Report{Repository: repo, Branches: map[string]bool{"": false, "1.x": false}}
		for _, r := range []progress.Report{report, report, cutShort} {
			must(t, s.Record(ctx, r))
			must(t, s.SetFailure(ctx, repo.Name, nil))
		}
		h, _, err := s.Chart(ctx, "acme/app", web)
		if writes != 1 || len(h.Releases) != progress.MaxReleases || h.Published != "1.0.29" || err != nil {
			t.Errorf("after %d writes: %+v, %v", writes, h, err)
		}
		want(ChartFilter{Text: "ACME/"}, 2)
		want(ChartFilter{Text: "%"}, 1)
		want(ChartFilter{Text: "a_me'\x00\xff"}, 0)
		want(ChartFilter{Waits: progress.Approval}, 1)

		delete(cutShort.Branches, "1.x")
		must(t, s.Record(ctx, cutShort))
		want(ChartFilter{}, 1)

		census := func(after time.Duration, present ...config.RepoIdentity) {
			at(t, s, after, func(ctx context.Context, tx Tx) error { return tx.Census(ctx, present) })
		}
		census(0)
		want(ChartFilter{}, 0)
		census(time.Hour, repo)
		want(ChartFilter{}, 1)
		census(2 * time.Hour)
		census(3*time.Hour + KeepMissing)
		census(4*time.Hour+KeepMissing, repo)
		want(ChartFilter{}, 0)

		for _, text := range []string{"first", "second"} {
			must(t, s.SetFailure(ctx, repo.Name, []progress.Problem{{Text: text}}))
		}
		census(0, repo)
		at(t, s, 0, func(ctx context.Context, tx Tx) error { return tx.Mark(ctx, []Reason{{Repository: Everything}}) })
		if f, err := s.Failures(ctx, Window{Limit: 10}); len(f) != 1 || f[0].Tries != 2 || f[0].Problems[0].Text != "second" || f[0].NextTry.IsZero() {
			t.Errorf("the failures are %+v, %v", f, err)
		}
		census(0)
		if shown, err := s.Shows(ctx, repo.Name); shown || err != nil {
			t.Errorf("a failure outlives its repository: %v", err)
		}
	})
}
