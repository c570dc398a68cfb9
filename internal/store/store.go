// Package store keeps the queue's marks and the history of releases in SQLite.
// Nothing here is needed to release correctly: deleting the database loses
// history, and costs one slower look at each repository.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // the driver, without cgo
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database.
type Store struct {
	db   *sql.DB
	lock *flock.Flock
}

// Open opens the database in a data directory, which it keeps to itself until Close.
func Open(ctx context.Context, dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another Chartwright is using %s; stop it, or give this one its own --data", dir)
	}
	file := filepath.Join(dir, "chartwright.db")
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {"journal_mode(WAL)", "synchronous(FULL)", "busy_timeout(10000)"}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	db.SetMaxOpenConns(1)
	s := &Store{db, lock}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", file, err), s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(s.Driver(), nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	// No other process has this database, so a running job is one whose process died.
	// River would wait an hour before it concludes the same.
	_, err = s.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	return err
}

// migrate applies the files in migrations/ that the database lacks. A released file never changes.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return s.Update(ctx, func(tx Tx) error {
		if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS chartwright_migrations (version INTEGER PRIMARY KEY)`); err != nil {
			return err
		}
		var applied int
		if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM chartwright_migrations`).Scan(&applied); err != nil {
			return err
		}
		if applied > len(files) {
			return errors.New("a newer Chartwright wrote this database; run that version, or delete the file, which loses only history")
		}
		for version := applied + 1; version <= len(files); version++ {
			script, err := migrations.ReadFile(files[version-1])
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, string(script)); err != nil {
				return fmt.Errorf("%s: %w", files[version-1], err)
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO chartwright_migrations (version) VALUES ($1)`, version); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close closes the database and frees its directory.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Unlock()) }

// Driver returns River's access to the database.
func (s *Store) Driver() riverdriver.Driver[*sql.Tx] { return riversqlite.New(s.db) }

// Tx is a transaction, which River's own writes can join.
type Tx struct{ *sql.Tx }

// Update runs change in a transaction, which is on disk when it returns.
func (s *Store) Update(ctx context.Context, change func(Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has no effect after a commit
	if err := change(Tx{tx}); err != nil {
		return err
	}
	return tx.Commit()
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
