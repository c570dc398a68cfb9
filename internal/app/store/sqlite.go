package store

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // the driver, without cgo
)

// sqlite has one connection in one process, so it needs no locks.
type sqlite struct{ db *sql.DB }

func openSQLite(file string) (*sql.DB, engine, error) {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {"journal_mode(WAL)", "synchronous(FULL)", "busy_timeout(10000)"}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, nil, err
	}
	db.SetMaxOpenConns(1)
	return db, sqlite{db}, nil
}

func (s sqlite) driver() riverdriver.Driver[*sql.Tx] { return riversqlite.New(s.db) }

func (s sqlite) prepare(ctx context.Context, migrate func(context.Context) error) error {
	if err := migrate(ctx); err != nil {
		return err
	}
	// Only one process uses this database, so any job in it belongs to one that has ended.
	// Its mark can have a new job at once, without waiting for the lease to run out.
	_, err := s.db.ExecContext(ctx, `UPDATE marks SET job = 0 WHERE job > 0; DELETE FROM river_job`)
	return err
}

func (sqlite) enter(context.Context, *sql.Tx) (time.Time, error) { return time.Now(), nil }

func (sqlite) close() {}
