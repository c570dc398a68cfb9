package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// KeepMissing is how long a repository's history outlives the App's access to it.
const KeepMissing = 30 * 24 * time.Hour

// Census records every repository that the App serves now, and drops the history of those long missing.
func (tx Tx) Census(ctx context.Context, present []config.RepoIdentity) error {
	type record struct {
		id, missing int64
		owner       string
	}
	rows, err := tx.QueryContext(ctx, `SELECT id, owner, missing FROM repositories`)
	known, err := collect(rows, err, func(rows *sql.Rows) (r record, err error) {
		err = rows.Scan(&r.id, &r.owner, &r.missing)
		return r, err
	})
	if err != nil {
		return err
	}
	wanted := map[int64]record{}
	for _, repo := range present {
		wanted[repo.ID] = record{id: repo.ID, owner: ownerOf(repo.Name)}
	}
	for _, r := range known {
		now, listed := wanted[r.id]
		switch {
		case now == r:
			delete(wanted, r.id)
		case !listed && r.missing == 0:
			wanted[r.id] = record{r.id, tx.after(0), r.owner}
		}
	}
	var changed []record
	for _, r := range wanted {
		changed = append(changed, r)
	}
	for chunk := range slices.Chunk(changed, maxRows) {
		var (
			args   parameters
			values []string
		)
		for _, r := range chunk {
			values = append(values, args.add(r.id, r.owner, r.missing))
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO repositories (id, owner, missing) VALUES `+strings.Join(values, ", ")+`
			ON CONFLICT (id) DO UPDATE SET owner = excluded.owner, missing = excluded.missing`, args...); err != nil {
			return err
		}
	}
	const gone = `FROM repositories WHERE missing > 0 AND missing < $1`
	for _, table := range []string{"releases", "charts"} {
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE repository IN (SELECT id `+gone+`)`, tx.after(-KeepMissing)); err != nil {
			return err
		}
	}
	for _, table := range []string{"failures", "looks"} {
		if err := tx.tidy(ctx, table, present); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE `+gone, tx.after(-KeepMissing))
	return err
}

// SeveralOwners reports whether the last census found more than one owner.
func (tx Tx) SeveralOwners(ctx context.Context) (several bool, err error) {
	err = tx.QueryRowContext(ctx, `SELECT coalesce(min(owner) <> max(owner), FALSE) FROM repositories WHERE missing = 0`).Scan(&several)
	return several, err
}

// Missing returns the ids of the repositories that were served once, and are not now.
func (s *Store) Missing(ctx context.Context) ([]int64, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT id FROM repositories WHERE missing > 0`)
	return collect(rows, err, column[int64])
}
