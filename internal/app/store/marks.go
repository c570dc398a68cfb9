package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
)

// Reason is one reason to look at a repository.
type Reason struct {
	Repository config.RepoName
	// Delivery is the id of the delivery that gave the reason, for the logs.
	Delivery string
	// Background is set if nobody is waiting for the look.
	Background bool
}

// Mark says that a repository is to be looked at.
type Mark struct {
	Reason
	// Count rises with each reason to look.
	Count int64
	// Retries counts the looks in a row that left work over.
	Retries int
	// Job is the job that holds the mark.
	Job int64
	// Waited is how long the look was due before it began.
	Waited time.Duration
}

func ownerOf(repo config.RepoName) string {
	owner, _, _ := strings.Cut(repo.Key(), "/")
	return owner
}

// Mark makes sure that a look at each repository begins after this moment, in
// this order. A running look checks the mark as it ends, and one that waits out
// a backoff is brought forward.
func (tx Tx) Mark(ctx context.Context, reasons []Reason) error {
	var merged []Mark
	places := map[string]int{}
	for _, reason := range reasons {
		i, known := places[reason.Repository.Key()]
		if !known {
			i, places[reason.Repository.Key()] = len(merged), len(merged)
			merged = append(merged, Mark{Reason: reason})
		}
		merged[i].Count++
		if !reason.Background {
			merged[i].Reason = reason
		}
	}
	// The marks are due a microsecond apart, which keeps their order. The last is due now.
	due := tx.after(0) - int64(len(merged))
	for chunk := range slices.Chunk(merged, maxRows) {
		var (
			args parameters
			rows []string
		)
		for _, mark := range chunk {
			due++
			// Postgres refuses NUL and invalid UTF-8, which would fail every delivery in the transaction.
			delivery := strings.ToValidUTF8(strings.ReplaceAll(mark.Delivery, "\x00", ""), "")
			rows = append(rows, args.add(mark.Repository.Key(), ownerOf(mark.Repository), mark.Count, delivery, mark.Background, due))
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO marks (repository, owner, wanted, delivery, background, due) VALUES `+strings.Join(rows, ", ")+`
			ON CONFLICT (repository) DO UPDATE SET wanted = marks.wanted + excluded.wanted, owner = excluded.owner,
				delivery = CASE WHEN excluded.background AND marks.wanted > marks.seen THEN marks.delivery ELSE excluded.delivery END,
				background = marks.background AND excluded.background,
				due = CASE WHEN marks.due < excluded.due THEN marks.due ELSE excluded.due END`, args...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Claim renews a job's lease as its look begins, and returns the mark.
// If the mark was taken over, held is false and the job has nothing to do.
func (tx Tx) Claim(ctx context.Context, repo config.RepoName, job int64, lease time.Duration) (mark Mark, held bool, err error) {
	mark.Repository, mark.Job = repo, job
	var due int64
	err = tx.QueryRowContext(ctx, `UPDATE marks SET lease = $3 WHERE repository = $1 AND job = $2 RETURNING wanted, delivery, retries, background, due`,
		repo.Key(), job, tx.after(lease)).Scan(&mark.Count, &mark.Delivery, &mark.Retries, &mark.Background, &due)
	if errors.Is(err, sql.ErrNoRows) {
		return mark, false, nil
	}
	if due > 0 {
		mark.Waited = tx.Now.Sub(time.UnixMicro(due))
	}
	return mark, err == nil, err
}

// Next says what follows a look.
type Next struct {
	// Again asks for a look at once, as a new reason would.
	Again bool
	// After, if positive, asks for one after that long.
	After time.Duration
}

// Settle records that the look which began at mark has ended. If another reason
// arrived meanwhile, the mark is due again at once. Checking for one and giving up the mark
// are one transaction, so no delivery can fall between them. If the job was taken over,
// Settle does nothing.
func (tx Tx) Settle(ctx context.Context, mark Mark, next Next) error {
	seen := mark.Count
	if next.Again {
		seen--
	}
	if next == (Next{}) {
		if _, err := tx.ExecContext(ctx, `DELETE FROM marks WHERE repository = $1 AND job = $2 AND wanted = $3`, mark.Repository.Key(), mark.Job, seen); err != nil {
			return err
		}
	}
	// Both counts rise by one, so that the next look has a Count above 1 and is never taken for a routine one.
	_, err := tx.ExecContext(ctx, `UPDATE marks SET job = 0, wanted = wanted + 1, seen = CAST($3 AS BIGINT) + 1, retries = $4,
			due = CASE WHEN wanted > $3 THEN CAST($5 AS BIGINT) ELSE CAST($6 AS BIGINT) END
		WHERE repository = $1 AND job = $2`, mark.Repository.Key(), mark.Job, seen, mark.Retries, tx.after(0), tx.after(next.After))
	return err
}

// Unseen counts the repositories with a reason that no look has seen yet.
func (s *Store) Unseen(ctx context.Context) (count int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM marks WHERE wanted > seen`).Scan(&count)
	return count, err
}

// Backlog describes the looks of one kind that are due and have not ended.
type Backlog struct {
	Looks int
	// Age is how long the oldest has been due.
	Age time.Duration
}

// Backlogs returns the backlog of the looks that someone waits for, and that of the background looks, as they were at one moment.
// A look that runs, or has an unseen reason, counts whatever the time: it may have fallen due while this query waited for
// its turn, or by a clock that is ahead of this replica's.
func (s *Store) Backlogs(ctx context.Context) (awaited, background Backlog, err error) {
	now := time.Now()
	var oldest [2]sql.NullInt64
	err = s.db.QueryRowContext(ctx, `SELECT
			count(*) FILTER (WHERE NOT background), min(nullif(due, 0)) FILTER (WHERE NOT background),
			count(*) FILTER (WHERE background), min(nullif(due, 0)) FILTER (WHERE background)
		FROM marks WHERE job > 0 OR wanted > seen OR due <= $1`, now.UnixMicro()).Scan(&awaited.Looks, &oldest[0], &background.Looks, &oldest[1])
	age := func(due sql.NullInt64) time.Duration {
		if !due.Valid {
			return 0
		}
		return max(0, now.Sub(time.UnixMicro(due.Int64)))
	}
	awaited.Age, background.Age = age(oldest[0]), age(oldest[1])
	return awaited, background, err
}
