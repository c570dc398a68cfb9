package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// Everything is the name on the resync's own mark. Having a mark makes the resync run on
// one replica at a time, and lets another take it over, just like a look.
const Everything config.RepoName = "*/*"

// SetFailure counts a look that left problems, or forgets the failure after one that left none.
func (s *Store) SetFailure(ctx context.Context, repo config.RepoName, problems []progress.Problem) error {
	if len(problems) == 0 {
		var failed bool
		if err := s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM failures WHERE repository = $1)`, repo.Key()).Scan(&failed); !failed || err != nil {
			return err
		}
		return s.Update(ctx, func(tx Tx) error { return tx.forget(ctx, "failures", repo.Key()) })
	}
	text, err := json.Marshal(problems)
	if err != nil {
		return err
	}
	return s.Update(ctx, func(tx Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO failures (repository, problems, since, tries) VALUES ($1, $2, $3, 1)
			ON CONFLICT (repository) DO UPDATE SET problems = excluded.problems, tries = failures.tries + 1`, repo.Key(), string(text), tx.after(0))
		return err
	})
}

// forget drops a repository's row from failures or from looks.
func (tx Tx) forget(ctx context.Context, table, key string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE repository = $1`, key)
	return err
}

// tidy forgets the repositories that are no longer served and have no mark.
func (tx Tx) tidy(ctx context.Context, table string, present []config.RepoIdentity) error {
	served := map[string]bool{}
	for _, repo := range present {
		served[repo.Name.Key()] = true
	}
	rows, err := tx.QueryContext(ctx, `SELECT repository FROM `+table+` WHERE repository NOT IN (SELECT repository FROM marks)`)
	known, err := collect(rows, err, column[string])
	for i := 0; i < len(known) && err == nil; i++ {
		if !served[known[i]] {
			err = tx.forget(ctx, table, known[i])
		}
	}
	return err
}

// CountFailures counts the repositories whose last look left problems.
func (s *Store) CountFailures(ctx context.Context) (total int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM failures`).Scan(&total)
	return total, err
}

// Failures returns a window of the failures, the oldest first. The next try of
// each is the repository's own retry, or the next resync if that comes sooner.
func (s *Store) Failures(ctx context.Context, window Window) ([]progress.Failure, error) {
	return s.failures(ctx, ``, window)
}

// Chartless returns the first failures of repositories that have no chart on record, such as one whose configuration was never valid.
func (s *Store) Chartless(ctx context.Context, filter ChartFilter, limit int) ([]progress.Failure, error) {
	if filter.Waits != "" && filter.Waits != progress.Fix {
		return nil, nil
	}
	return s.failures(ctx, `WHERE f.repository LIKE $4 ESCAPE '!' AND f.repository NOT IN (SELECT name FROM charts)`, Window{Limit: limit}, filter.pattern())
}

func (s *Store) failures(ctx context.Context, where string, window Window, more ...any) ([]progress.Failure, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT f.repository, f.problems, f.since, f.tries,
			(SELECT min(due) FROM marks WHERE marks.repository IN (f.repository, $1))
		FROM failures f `+where+` ORDER BY f.since, f.repository LIMIT $2 OFFSET $3`, append([]any{Everything.Key(), window.Limit, window.Offset}, more...)...)
	return collect(rows, err, func(rows *sql.Rows) (f progress.Failure, err error) {
		var (
			problems []byte
			since    int64
			due      sql.NullInt64
		)
		if err := rows.Scan(&f.Repository, &problems, &since, &f.Tries, &due); err != nil {
			return f, err
		}
		f.Since, f.NextTry = moment(since), moment(due.Int64)
		err = json.Unmarshal(problems, &f.Problems)
		return f, err
	})
}
