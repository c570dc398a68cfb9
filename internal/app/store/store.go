// Package store keeps the queue's marks, the history of releases and what the status pages show,
// in SQLite or Postgres. Nothing here is needed to release correctly: deleting the
// database loses history, and costs one slower look at each repository.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
)

// Options says where the database is.
type Options struct {
	// Dir is the data directory, which the store keeps to itself until Close.
	Dir string
	// URL names a Postgres database, and is a secret. With none, SQLite is used in Dir.
	URL string
	// Announced, if set, is told how long each version took from its packaging to its announcement.
	Announced func(time.Duration)
}

// engine is what differs between the two databases.
type engine interface {
	driver() riverdriver.Driver[*sql.Tx]
	// prepare runs migrate while no other process does.
	prepare(ctx context.Context, migrate func(context.Context) error) error
	// enter waits until no other Tx is open, and returns the time.
	enter(ctx context.Context, tx *sql.Tx) (time.Time, error)
	close()
}

// Store is an open database.
type Store struct {
	db        *sql.DB
	engine    engine
	lock      *flock.Flock
	announced func(time.Duration)
}

// Open opens the database, and migrates it.
func Open(ctx context.Context, o Options) (_ *Store, err error) {
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	s := &Store{lock: flock.New(filepath.Join(o.Dir, "lock")), announced: o.Announced}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another Chartwright is using %s; stop it, or give this one its own --data", o.Dir)
	}
	name := "the Postgres database"
	if o.URL == "" {
		name = filepath.Join(o.Dir, "chartwright.db")
		s.db, s.engine, err = openSQLite(name)
	} else {
		s.db, s.engine, err = openPostgres(ctx, o.URL)
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	if err := s.engine.prepare(ctx, s.migrate); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", name, err), s.Close())
	}
	return s, nil
}

// Close closes the database and frees its directory.
func (s *Store) Close() error {
	s.engine.close()
	return errors.Join(s.db.Close(), s.lock.Unlock())
}

// Ping fails unless the database answers a query.
func (s *Store) Ping(ctx context.Context) error {
	var applied int
	return s.db.QueryRowContext(ctx, `SELECT count(*) FROM chartwright_migrations`).Scan(&applied)
}

// Shared reports whether other processes may use the database too.
func (s *Store) Shared() bool {
	_, shared := s.engine.(postgres)
	return shared
}

// Driver returns River's access to the database.
func (s *Store) Driver() riverdriver.Driver[*sql.Tx] { return s.engine.driver() }

// Tx is a transaction, which River's own writes can join. Only one is open at a
// time among all replicas, so each sees all that those before it did, and no two deadlock.
type Tx struct {
	*sql.Tx
	// Now is when it began, by the one clock that all replicas share.
	Now time.Time
}

// Update runs change in a transaction, which is on disk when it returns.
func (s *Store) Update(ctx context.Context, change func(Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has no effect after a commit
	now, err := s.engine.enter(ctx, tx)
	if err != nil {
		return err
	}
	if err := change(Tx{tx, now}); err != nil {
		return err
	}
	return tx.Commit()
}

// after returns a moment as it is stored.
func (tx Tx) after(d time.Duration) int64 { return tx.Now.Add(d).UnixMicro() }

// maxRows is how many rows one statement is given.
const maxRows = 100

// parameters collects a statement's arguments.
type parameters []any

// add returns the placeholders of values, in parentheses.
func (p *parameters) add(values ...any) string {
	places := make([]string, len(values))
	for i, value := range values {
		*p = append(*p, value)
		places[i] = "$" + strconv.Itoa(len(*p))
	}
	return "(" + strings.Join(places, ", ") + ")"
}

// collect runs a query and reads each row.
func collect[T any](rows *sql.Rows, err error, read func(*sql.Rows) (T, error)) ([]T, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		item, err := read(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
