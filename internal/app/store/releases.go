package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Releases returns a repository's records for one destination.
func (s *Store) Releases(ctx context.Context, repository int64, destination string) (map[shipment.Key]shipment.Record, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT chart, set_by, version, state, digest, updated FROM releases
		WHERE repository = $1 AND destination = $2`, repository, destination)
	list, err := collect(rows, err, func(rows *sql.Rows) (shipment.Record, error) {
		r := shipment.Record{Key: shipment.Key{Repository: repository, Destination: destination}}
		var updated int64
		err := rows.Scan(&r.Chart, &r.Commit, &r.Version, &r.Stage, &r.Digest, &updated)
		r.Updated = time.Unix(updated, 0)
		return r, err
	})
	releases := make(map[shipment.Key]shipment.Record, len(list))
	for _, release := range list {
		releases[release.Key] = release
	}
	return releases, err
}

// SetRelease writes a record.
func (s *Store) SetRelease(ctx context.Context, r shipment.Record) error {
	var began int64
	if r.Stage == shipment.Packaged {
		began = r.Updated.UnixMicro()
	}
	err := s.Update(ctx, func(tx Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO releases (repository, destination, chart, set_by, version, state, digest, updated, began)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (repository, destination, chart, set_by) DO UPDATE SET state = excluded.state, digest = excluded.digest, updated = excluded.updated,
				began = CASE WHEN releases.state IN ('packaged', 'pushed') THEN releases.began ELSE excluded.began END
			RETURNING began`,
			r.Repository, r.Destination, r.Chart, string(r.Commit), r.Version, string(r.Stage), r.Digest, r.Updated.Unix(), began).Scan(&began)
	})
	if err == nil && r.Stage == shipment.Announced && began > 0 && s.announced != nil {
		s.announced(r.Updated.Sub(time.UnixMicro(began)))
	}
	return err
}
