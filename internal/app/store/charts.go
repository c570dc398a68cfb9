package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
)

// chartRow is a chart's history as it is stored.
type chartRow struct{ summary, timeline string }

func (r chartRow) decode() (h progress.History, err error) {
	err = errors.Join(json.Unmarshal([]byte(r.summary), &h.Chart), json.Unmarshal([]byte(r.timeline), &h.Releases))
	return h, err
}

func encodeChart(h progress.History) (chartRow, error) {
	summary, first := json.Marshal(h.Chart)
	timeline, second := json.Marshal(h.Releases)
	return chartRow{string(summary), string(timeline)}, errors.Join(first, second)
}

// Record adds what a look saw to a repository's charts. It writes only those that have changed.
func (s *Store) Record(ctx context.Context, report progress.Report) error {
	repo := report.Repository
	stored, known := map[progress.Key]chartRow{}, map[progress.Key]progress.History{}
	rows, err := s.db.QueryContext(ctx, `SELECT branch, chart, summary, timeline FROM charts WHERE repository = $1`, repo.ID)
	_, err = collect(rows, err, func(rows *sql.Rows) (key progress.Key, err error) {
		var row chartRow
		err = rows.Scan(&key.Branch, &key.Name, &row.summary, &row.timeline)
		stored[key] = row
		if h, err := row.decode(); err == nil { // A row that cannot be read is replaced.
			known[key] = h
		}
		return key, err
	})
	if err != nil {
		return err
	}
	charts, changed := report.Apply(known), map[progress.Key]chartRow{}
	for key, h := range charts {
		row, err := encodeChart(h)
		if err != nil {
			return err
		}
		if row != stored[key] {
			changed[key] = row
		}
		delete(stored, key)
	}
	if len(changed)+len(stored) == 0 {
		return nil
	}
	return s.Update(ctx, func(tx Tx) error {
		for key := range stored {
			if _, err := tx.ExecContext(ctx, `DELETE FROM charts WHERE repository = $1 AND branch = $2 AND chart = $3`, repo.ID, key.Branch, key.Name); err != nil {
				return err
			}
		}
		for key, row := range changed {
			if _, err := tx.ExecContext(ctx, `INSERT INTO charts (repository, branch, chart, name, search, waits, summary, timeline) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
				ON CONFLICT (repository, branch, chart) DO UPDATE SET name = excluded.name, search = excluded.search, waits = excluded.waits,
					summary = excluded.summary, timeline = excluded.timeline`,
				repo.ID, key.Branch, key.Name, repo.Name.Key(), strings.ToLower(string(repo.Name)+" "+key.Name+" "+key.Branch),
				string(charts[key].Waiting.For), row.summary, row.timeline); err != nil {
				return err
			}
		}
		// Recording the repository lets a census notice that it is gone, even if no census ever listed it.
		_, err := tx.ExecContext(ctx, `INSERT INTO repositories (id, owner) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, repo.ID, ownerOf(repo.Name))
		return err
	})
}

// Window is a part of a list.
type Window struct{ Offset, Limit int }

// ChartFilter selects charts. Its zero value selects all.
type ChartFilter struct {
	// Text is part of the repository's, the chart's or the branch's name, in any case.
	Text  string
	Waits progress.Wait
}

const servedCharts = ` FROM charts WHERE repository NOT IN (SELECT id FROM repositories WHERE missing > 0)`

var likeEscaper = strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`)

// Charts returns some of the charts that pass a filter, in the order of their names, and counts them all.
func (s *Store) Charts(ctx context.Context, filter ChartFilter, window Window) (charts []progress.Chart, total int, err error) {
	const from = servedCharts + ` AND search LIKE $1 ESCAPE '!' AND (waits = $2 OR $2 = '')`
	pattern := "%" + likeEscaper.Replace(strings.ToLower(progress.Text(filter.Text))) + "%"
	if err := s.db.QueryRowContext(ctx, `SELECT count(*)`+from, pattern, string(filter.Waits)).Scan(&total); err != nil {
		return nil, 0, err
	}
	rows, err := s.db.QueryContext(ctx, `SELECT summary`+from+` ORDER BY name, chart, branch LIMIT $3 OFFSET $4`, pattern, string(filter.Waits), window.Limit, window.Offset)
	charts, err = collect(rows, err, func(rows *sql.Rows) (chart progress.Chart, err error) {
		summary, err := column[[]byte](rows)
		if err == nil {
			err = json.Unmarshal(summary, &chart)
		}
		return chart, err
	})
	return charts, total, err
}

// Chart returns one chart with its releases.
func (s *Store) Chart(ctx context.Context, repo config.RepoName, key progress.Key) (h progress.History, found bool, err error) {
	var row chartRow
	err = s.db.QueryRowContext(ctx, `SELECT summary, timeline`+servedCharts+` AND name = $1 AND chart = $2 AND branch = $3`,
		progress.Text(repo.Key()), progress.Text(key.Name), progress.Text(key.Branch)).Scan(&row.summary, &row.timeline)
	if errors.Is(err, sql.ErrNoRows) {
		return h, false, nil
	}
	if err == nil {
		h, err = row.decode()
	}
	return h, err == nil, err
}

// Shows reports whether a repository has a chart or a failure on record.
func (s *Store) Shows(ctx context.Context, repo config.RepoName) (shown bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1`+servedCharts+` AND name = $1) OR EXISTS (SELECT 1 FROM failures WHERE repository = $1)`,
		progress.Text(repo.Key())).Scan(&shown)
	return shown, err
}
