package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// Request is something that a person has asked of a repository's next look.
type Request struct {
	// Commit has the checks that are to run again. It is empty for a retry.
	Commit forge.OID
	asked  int64
}

// keepRequest is how long one waits for a look that gets to its end.
const keepRequest = 24 * time.Hour

// Ask stores a request. The caller then marks the repository.
func (s *Store) Ask(ctx context.Context, repo config.RepoName, commit forge.OID) error {
	return s.Update(ctx, func(tx Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM requests WHERE asked < $1`, tx.after(-keepRequest)); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO requests (repository, sha, asked) VALUES ($1, $2, $3)
			ON CONFLICT (repository, sha) DO UPDATE SET asked = excluded.asked`, repo.Key(), progress.Text(string(commit)), tx.after(0))
		return err
	})
}

// Requests returns those that no look has met.
func (s *Store) Requests(ctx context.Context, repo config.RepoName) ([]Request, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT sha, asked FROM requests WHERE repository = $1`, repo.Key())
	return collect(rows, err, func(rows *sql.Rows) (r Request, err error) {
		err = rows.Scan(&r.Commit, &r.asked)
		return r, err
	})
}

// Meet forgets requests, unless they were made again since they were read.
func (s *Store) Meet(ctx context.Context, repo config.RepoName, requests []Request) error {
	if len(requests) == 0 {
		return nil
	}
	return s.Update(ctx, func(tx Tx) (err error) {
		for i := 0; i < len(requests) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, `DELETE FROM requests WHERE repository = $1 AND sha = $2 AND asked = $3`, repo.Key(), string(requests[i].Commit), requests[i].asked)
		}
		return err
	})
}
