package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/riverqueue/river/rivermigrate"
)

// Each file is SQL that both databases understand.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	if err := s.migrateOwn(ctx); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(s.Driver(), nil)
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// migrateOwn applies the files in migrations/ that the database lacks. A released file never changes.
func (s *Store) migrateOwn(ctx context.Context) error {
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
			return errors.New("a newer Chartwright wrote this database; run that version, or delete the database, which loses only history")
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
