package store

import (
	"context"
	"database/sql"
	"time"
)

// These follow GitHub's secondary rate limits. The gap also keeps us under its 80 writes a minute.
const (
	writeGap      = time.Second
	writesPerHour = 500
	// writesPerLook is how many writes must be free before a look that hit the hourly
	// limit comes back, so that it does not stop halfway again.
	writesPerLook = 25
)

// ReserveWrite gives an installation's next write a moment, and returns the wait for
// it. If that would be longer than patience, nothing is reserved, and the wait says when to ask again.
func (tx Tx) ReserveWrite(ctx context.Context, installation int64, patience time.Duration) (wait time.Duration, reserved bool, err error) {
	if _, err := tx.ExecContext(ctx, `DELETE FROM writes WHERE moment <= $1`, tx.after(-time.Hour)); err != nil {
		return 0, false, err
	}
	var (
		count int
		last  sql.NullInt64
	)
	if err := tx.QueryRowContext(ctx, `SELECT count(*), max(moment) FROM writes WHERE installation = $1`, installation).Scan(&count, &last); err != nil {
		return 0, false, err
	}
	if count >= writesPerHour {
		var moment int64
		err := tx.QueryRowContext(ctx, `SELECT moment FROM writes WHERE installation = $1 ORDER BY moment LIMIT 1 OFFSET $2`, installation, writesPerLook-1).Scan(&moment)
		return time.UnixMicro(moment).Add(time.Hour).Sub(tx.Now), false, err
	}
	if last.Valid {
		wait = max(0, time.UnixMicro(last.Int64).Add(writeGap).Sub(tx.Now))
	}
	if wait > patience {
		return wait, false, nil
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO writes (installation, moment) VALUES ($1, $2)`, installation, tx.after(wait))
	return wait, err == nil, err
}
