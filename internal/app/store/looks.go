package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// Looked notes that a look has ended. interruption is empty if it ran to its end.
func (tx Tx) Looked(ctx context.Context, repo config.RepoName, interruption string) error {
	statement := `INSERT INTO looks (repository, seen, since, cause) VALUES ($1, $2, 0, $3)
		ON CONFLICT (repository) DO UPDATE SET seen = excluded.seen, since = 0, cause = ''`
	if interruption != "" {
		statement = `INSERT INTO looks (repository, seen, since, cause) VALUES ($1, 0, $2, $3)
			ON CONFLICT (repository) DO UPDATE SET since = CASE WHEN looks.since = 0 THEN excluded.since ELSE looks.since END, cause = excluded.cause`
	}
	_, err := tx.ExecContext(ctx, statement, repo.Key(), tx.after(0), interruption)
	return err
}

// SetSuspended replaces the list of suspended installations.
func (tx Tx) SetSuspended(ctx context.Context, all []progress.Suspension) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM suspensions`)
	for i := 0; i < len(all) && err == nil; i++ {
		_, err = tx.ExecContext(ctx, `INSERT INTO suspensions (account, since, url) VALUES ($1, $2, $3) ON CONFLICT (account) DO NOTHING`,
			all[i].Account, all[i].Since.UnixMicro(), progress.Link(all[i].URL))
	}
	return err
}

// Outages returns what keeps looks from seeing the true state.
func (s *Store) Outages(ctx context.Context) (o progress.Outages, err error) {
	var longest sight
	err = s.db.QueryRowContext(ctx, `SELECT since, cause, (SELECT count(*) FROM looks WHERE since > 0 AND repository <> $1)
		FROM looks WHERE since > 0 ORDER BY since LIMIT 1`, Everything.Key()).Scan(&longest.since, &longest.cause, &o.Unread)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return o, err
	}
	o.Longest = longest.outage()
	rows, err := s.db.QueryContext(ctx, `SELECT account, since, url FROM suspensions ORDER BY account`)
	o.Suspended, err = collect(rows, err, func(rows *sql.Rows) (one progress.Suspension, err error) {
		var since int64
		err = rows.Scan(&one.Account, &since, &one.URL)
		one.Since = moment(since)
		return one, err
	})
	return o, err
}

// sight is a row of looks.
type sight struct {
	seen, since int64
	cause       string
}

// sightColumns needs sightJoin. While the repositories cannot be listed, a chart that was last seen before that is stale too.
const (
	sightColumns = `coalesce(own.seen, 0), coalesce(nullif(own.since, 0), listing.since, 0), coalesce(nullif(own.cause, ''), listing.cause, '')`
	sightJoin    = ` LEFT JOIN looks own ON own.repository = charts.name
		LEFT JOIN looks listing ON listing.repository = '` + string(Everything) + `' AND listing.since > coalesce(own.seen, 0)`
)

func (s sight) outage() *progress.Outage {
	if s.since == 0 {
		return nil
	}
	return &progress.Outage{Since: moment(s.since), Cause: s.cause}
}

// moment reads a stored time, which is 0 for none.
func moment(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return progress.Time(time.UnixMicro(micros))
}
