package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/chartwright/chartwright/internal/config"
)

// Mark says that a repository is to be looked at.
type Mark struct {
	Repository config.RepoName
	// Count rises with each reason to look.
	Count int64
	// Delivery names the last reason, for the logs.
	Delivery string
	// Retries counts the looks in a row that left work over.
	Retries int
}

// Mark records a reason to look at a repository.
func (tx Tx) Mark(ctx context.Context, repo config.RepoName, delivery string) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO marks (repository, wanted, delivery) VALUES ($1, 1, $2)
		ON CONFLICT (repository) DO UPDATE SET wanted = marks.wanted + 1, delivery = excluded.delivery`, repo.Key(), delivery)
	return err
}

// ReadMark returns a repository's mark as a look begins.
func (s *Store) ReadMark(ctx context.Context, repo config.RepoName) (Mark, error) {
	mark := Mark{Repository: repo}
	err := s.db.QueryRowContext(ctx, `SELECT wanted, delivery, retries FROM marks WHERE repository = $1`, repo.Key()).Scan(&mark.Count, &mark.Delivery, &mark.Retries)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return mark, err
}

// Settle records that the look which began at mark has ended, and reports
// whether another reason arrived meanwhile.
func (tx Tx) Settle(ctx context.Context, mark Mark) (again bool, err error) {
	err = tx.QueryRowContext(ctx, `UPDATE marks SET seen = $2, retries = $3 WHERE repository = $1 RETURNING wanted > seen`,
		mark.Repository.Key(), mark.Count, mark.Retries).Scan(&again)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM marks WHERE repository = $1 AND wanted = seen AND retries = 0`, mark.Repository.Key())
	}
	return again, err
}

// Unseen counts the repositories with a reason that no look has seen yet.
func (s *Store) Unseen(ctx context.Context) (count int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM marks WHERE wanted > seen`).Scan(&count)
	return count, err
}

func readName(rows *sql.Rows) (name config.RepoName, err error) {
	err = rows.Scan(&name)
	return name, err
}

// Watchers returns the repositories whose charts follow, or are published to, the watched one.
func (tx Tx) Watchers(ctx context.Context, watched config.RepoName) ([]config.RepoName, error) {
	rows, err := tx.QueryContext(ctx, `SELECT watcher FROM watches WHERE watched = $1`, watched.Key())
	return collect(rows, err, readName)
}

// Watch replaces the repositories that one watches.
func (s *Store) Watch(ctx context.Context, watcher config.RepoName, watched []config.RepoName) error {
	var wanted []config.RepoName
	for _, name := range watched {
		if key := config.RepoName(name.Key()); !name.Is(watcher) && !slices.Contains(wanted, key) {
			wanted = append(wanted, key)
		}
	}
	rows, err := s.db.QueryContext(ctx, `SELECT watched FROM watches WHERE watcher = $1`, watcher.Key())
	known, err := collect(rows, err, readName)
	slices.Sort(known)
	if slices.Sort(wanted); err != nil || slices.Equal(known, wanted) {
		return err
	}
	return s.Update(ctx, func(tx Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM watches WHERE watcher = $1`, watcher.Key())
		for i := 0; i < len(wanted) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, `INSERT INTO watches (watched, watcher) VALUES ($1, $2)`, wanted[i].Key(), watcher.Key())
		}
		return err
	})
}
