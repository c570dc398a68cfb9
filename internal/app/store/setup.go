package store

import (
	"context"
	"database/sql"
	"errors"
)

// ChangeSetup gives change one of the setup's records, which is nil if there is none, and stores what it returns. nil removes it.
func (s *Store) ChangeSetup(ctx context.Context, name string, change func([]byte) ([]byte, error)) error {
	return s.Update(ctx, func(tx Tx) error {
		var old []byte
		if err := tx.QueryRowContext(ctx, `SELECT content FROM setup WHERE name = $1`, name).Scan(&old); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		content, err := change(old)
		switch {
		case err != nil, string(content) == string(old):
		case content == nil:
			_, err = tx.ExecContext(ctx, `DELETE FROM setup WHERE name = $1`, name)
		default:
			_, err = tx.ExecContext(ctx, `INSERT INTO setup (name, content) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET content = excluded.content`, name, string(content))
		}
		return err
	})
}
