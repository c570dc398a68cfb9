package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Watchers returns, by each watched repository's key, those whose charts follow it or are published to it.
func (tx Tx) Watchers(ctx context.Context, watched []config.RepoName) (map[string][]config.RepoName, error) {
	watchers := map[string][]config.RepoName{}
	for chunk := range slices.Chunk(watched, maxRows) {
		var keys, args parameters
		for _, name := range chunk {
			keys = append(keys, name.Key())
		}
		query := `SELECT watched, watcher FROM watches WHERE watched IN ` + args.add(keys...)
		rows, err := tx.QueryContext(ctx, query, args...)
		pairs, err := collect(rows, err, func(rows *sql.Rows) (pair [2]config.RepoName, err error) {
			err = rows.Scan(&pair[0], &pair[1])
			return pair, err
		})
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			watchers[pair[0].Key()] = append(watchers[pair[0].Key()], pair[1])
		}
	}
	return watchers, nil
}

// Watching returns the repositories that watch any other.
func (s *Store) Watching(ctx context.Context) ([]config.RepoName, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT DISTINCT watcher FROM watches`)
	return collect(rows, err, column[config.RepoName])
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
	known, err := collect(rows, err, column[config.RepoName])
	slices.Sort(known)
	slices.Sort(wanted)
	if err != nil || slices.Equal(known, wanted) {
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
