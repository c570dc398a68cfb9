package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/chartwright/chartwright/internal/git"
)

// ReleaseState is how far a version has come at a destination. The values are stored.
type ReleaseState string

// The states.
const (
	// Packaged: its push is about to begin, or has failed.
	Packaged ReleaseState = "packaged"
	// Pushed: the destination holds it, and may not serve it yet.
	Pushed ReleaseState = "pushed"
	// Announced: it is served, and its pull request was told.
	Announced ReleaseState = "announced"
	// Passed: there is nothing to publish for this commit.
	Passed ReleaseState = "passed"
)

// ReleaseKey identifies a version at a destination by the commit that set it.
type ReleaseKey struct {
	Repository  int64
	Destination string
	Chart       string
	Commit      git.OID
}

// Release is a version's record.
type Release struct {
	ReleaseKey
	Version string
	State   ReleaseState
	Digest  string
	Updated time.Time
}

// Releases returns a repository's records for one destination.
func (s *Store) Releases(ctx context.Context, repository int64, destination string) (map[ReleaseKey]Release, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT chart, set_by, version, state, digest, updated FROM releases
		WHERE repository = $1 AND destination = $2`, repository, destination)
	list, err := collect(rows, err, func(rows *sql.Rows) (Release, error) {
		r := Release{ReleaseKey: ReleaseKey{Repository: repository, Destination: destination}}
		var updated int64
		err := rows.Scan(&r.Chart, &r.Commit, &r.Version, &r.State, &r.Digest, &updated)
		r.Updated = time.Unix(updated, 0)
		return r, err
	})
	releases := make(map[ReleaseKey]Release, len(list))
	for _, release := range list {
		releases[release.ReleaseKey] = release
	}
	return releases, err
}

// SetRelease writes a record.
func (s *Store) SetRelease(ctx context.Context, r Release) error {
	var began int64
	if r.State == Packaged {
		began = r.Updated.UnixMicro()
	}
	err := s.Update(ctx, func(tx Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO releases (repository, destination, chart, set_by, version, state, digest, updated, began)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (repository, destination, chart, set_by) DO UPDATE SET state = excluded.state, digest = excluded.digest, updated = excluded.updated,
				began = CASE WHEN releases.state IN ('packaged', 'pushed') THEN releases.began ELSE excluded.began END
			RETURNING began`,
			r.Repository, r.Destination, r.Chart, string(r.Commit), r.Version, string(r.State), r.Digest, r.Updated.Unix(), began).Scan(&began)
	})
	if err == nil && r.State == Announced && began > 0 && s.announced != nil {
		s.announced(r.Updated.Sub(time.UnixMicro(began)))
	}
	return err
}
