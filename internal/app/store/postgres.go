package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// The keys of the advisory locks. Replicas of every version must agree on them.
const (
	migrationLock int64 = 0x63687772_00000001
	updateLock    int64 = 0x63687772_00000002
)

const maxConnections = 8

// errBadURL quotes nothing, since any part of a malformed URL may be the password.
var errBadURL = errors.New("the database URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE?sslmode=verify-full, with special characters percent-encoded, and files that it names must be readable")

type postgres struct {
	db *sql.DB
	// listener gives River the connection on which it hears of new jobs.
	listener *pgxpool.Pool
}

func openPostgres(ctx context.Context, address string) (*sql.DB, engine, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	// An unescaped @ or / would put part of the password in the host or the database's name, which errors show.
	before, _, _ := strings.Cut(rest, "?")
	at, slash := strings.LastIndex(before, "@"), strings.Index(before, "/")
	if scheme != "postgres" && scheme != "postgresql" || strings.Count(before, "@") > 1 || slash >= 0 && slash < at {
		return nil, nil, errBadURL
	}
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, nil, errBadURL
	}
	config.MaxConns = 1
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, nil, err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxLifetime(30 * time.Minute)
	return db, postgres{db, listener}, nil
}

func (p postgres) driver() riverdriver.Driver[*sql.Tx] {
	return riverdatabasesql.NewWithPgxListener(p.db, p.listener)
}

// prepare holds its lock in a transaction of its own, since River's migrations cannot share one.
func (p postgres) prepare(ctx context.Context, migrate func(context.Context) error) error {
	tx, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only frees the lock
	if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	return migrate(ctx)
}

// enter also has the server end the transaction of a replica that is frozen or
// cut off, which would otherwise keep the lock from all the others.
func (postgres) enter(ctx context.Context, tx *sql.Tx) (now time.Time, err error) {
	_, err = tx.ExecContext(ctx, `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'`)
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT clock_timestamp() FROM pg_advisory_xact_lock($1)`, updateLock).Scan(&now)
	}
	return now, err
}

func (p postgres) close() { p.listener.Close() }
