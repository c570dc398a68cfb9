package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Room says how many marks may have a job at once.
type Room struct {
	// Owner is the limit for one owner. Its background looks do not hold up its other looks.
	Owner int
	// Background is the limit for all background looks together.
	Background int
}

// Turns returns the marks that are due and for which there is room, oldest first.
// River runs jobs in the order of their insertion, so owners take turns as long as each
// has only a few jobs. Looks that someone is waiting for come before background looks.
func (tx Tx) Turns(ctx context.Context, room Room) ([]config.RepoName, error) {
	var (
		turns       []config.RepoName
		background  int
		all, urgent = map[string]int{}, map[string]int{}
	)
	count := func(mark turn) {
		all[mark.owner]++
		if mark.background {
			background++
		} else {
			urgent[mark.owner]++
		}
	}
	held, err := tx.turns(ctx, `SELECT repository, owner, background FROM marks WHERE job > 0`)
	if err != nil {
		return nil, err
	}
	for _, mark := range held {
		count(mark)
	}
	due, err := tx.turns(ctx, `SELECT repository, owner, background FROM (
			SELECT repository, owner, background, due, row_number() OVER (PARTITION BY owner ORDER BY due) AS place
			FROM marks WHERE job = 0 AND background = FALSE AND due <= $1
				AND owner NOT IN (SELECT owner FROM marks WHERE job > 0 AND background = FALSE GROUP BY owner HAVING count(*) >= $2)
		) AS waiting WHERE place <= $2 ORDER BY place, due`, tx.after(0), room.Owner)
	if err != nil {
		return nil, err
	}
	for _, mark := range due {
		if urgent[mark.owner] < room.Owner {
			count(mark)
			turns = append(turns, mark.repository)
		}
	}
	if background >= room.Background {
		return turns, nil
	}
	due, err = tx.turns(ctx, `SELECT repository, owner, background FROM marks WHERE job = 0 AND background = TRUE AND due <= $1
			AND owner NOT IN (SELECT owner FROM marks WHERE job > 0 GROUP BY owner HAVING count(*) >= $2)
		ORDER BY due LIMIT $3`, tx.after(0), room.Owner, room.Background+room.Owner)
	for _, mark := range due {
		if all[mark.owner] < room.Owner && background < room.Background {
			count(mark)
			turns = append(turns, mark.repository)
		}
	}
	return turns, err
}

type turn struct {
	repository config.RepoName
	owner      string
	background bool
}

func (tx Tx) turns(ctx context.Context, query string, args ...any) ([]turn, error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	return collect(rows, err, func(rows *sql.Rows) (t turn, err error) {
		err = rows.Scan(&t.repository, &t.owner, &t.background)
		return t, err
	})
}

// Assign gives a mark to a job.
func (tx Tx) Assign(ctx context.Context, repo config.RepoName, job int64, lease time.Duration) error {
	_, err := tx.ExecContext(ctx, `UPDATE marks SET job = $2, lease = $3 WHERE repository = $1`, repo.Key(), job, tx.after(lease))
	return err
}

// Renew extends the leases of the given jobs, and of those that wait for a worker. A job
// that River will retry only after a long backoff is not renewed, so its mark is reclaimed.
// It returns the jobs that still hold a mark.
func (tx Tx) Renew(ctx context.Context, running []int64, lease time.Duration) ([]int64, error) {
	args, jobs := parameters{tx.after(lease)}, parameters{-1}
	for _, job := range running {
		jobs = append(jobs, job)
	}
	query := `UPDATE marks SET lease = $1 WHERE job > 0 AND (job IN ` + args.add(jobs...) + `
		OR job IN (SELECT id FROM river_job WHERE state = 'available')) RETURNING job`
	rows, err := tx.QueryContext(ctx, query, args...)
	return collect(rows, err, column[int64])
}

// Reclaim takes marks back from the jobs whose leases have run out, and returns their repositories.
func (tx Tx) Reclaim(ctx context.Context) ([]config.RepoName, error) {
	rows, err := tx.QueryContext(ctx, `UPDATE marks SET job = 0, wanted = wanted + 1 WHERE job > 0 AND lease < $1 RETURNING repository`, tx.after(0))
	return collect(rows, err, column[config.RepoName])
}

// Attend records that a replica has so many workers, and returns how many all live replicas have.
func (tx Tx) Attend(ctx context.Context, replica string, workers int, lease time.Duration) (total int, err error) {
	if _, err := tx.ExecContext(ctx, `INSERT INTO replicas (id, workers, lease) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET workers = excluded.workers, lease = excluded.lease`, replica, workers, tx.after(lease)); err != nil {
		return 0, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM replicas WHERE lease < $1`, tx.after(0)); err != nil {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, `SELECT coalesce(sum(workers), 0) FROM replicas`).Scan(&total)
	return total, err
}
