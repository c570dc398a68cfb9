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
type chartRow struct {
	summary, timeline string
	nextWaits         progress.Wait
	behind            int
}

func (r chartRow) decode() (h progress.History, err error) {
	err = errors.Join(json.Unmarshal([]byte(r.summary), &h.Chart), json.Unmarshal([]byte(r.timeline), &h.Releases))
	return h, err
}

func encodeChart(h progress.History) (chartRow, error) {
	summary, first := json.Marshal(h.Chart)
	timeline, second := json.Marshal(h.Releases)
	row := chartRow{summary: string(summary), timeline: string(timeline)}
	if h.Next != nil {
		row.nextWaits = h.Next.Waiting.For
	}
	if h.App != nil && h.App.Behind != nil {
		row.behind = *h.App.Behind
	}
	return row, errors.Join(first, second)
}

// Record adds what a look saw to a repository's charts. It writes only those that have changed.
func (s *Store) Record(ctx context.Context, report progress.Report) error {
	repo := report.Repository
	stored, known := map[progress.Key]chartRow{}, map[progress.Key]progress.History{}
	rows, err := s.db.QueryContext(ctx, `SELECT branch, chart, summary, timeline, next_waits, behind FROM charts WHERE repository = $1`, repo.ID)
	_, err = collect(rows, err, func(rows *sql.Rows) (key progress.Key, err error) {
		var row chartRow
		err = rows.Scan(&key.Branch, &key.Name, &row.summary, &row.timeline, &row.nextWaits, &row.behind)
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
			if _, err := tx.ExecContext(ctx, `INSERT INTO charts (repository, branch, chart, name, search, waits, summary, timeline, next_waits, behind)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
				ON CONFLICT (repository, branch, chart) DO UPDATE SET name = excluded.name, search = excluded.search, waits = excluded.waits,
					summary = excluded.summary, timeline = excluded.timeline, next_waits = excluded.next_waits, behind = excluded.behind`,
				repo.ID, key.Branch, key.Name, repo.Name.Key(), strings.ToLower(string(repo.Name)+" "+key.Name+" "+key.Branch),
				string(charts[key].Waiting.For), row.summary, row.timeline, string(row.nextWaits), row.behind); err != nil {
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
	Text string
	// Waits is what the chart, or its proposal, waits for.
	Waits progress.Wait
	// ByLag puts those first that are furthest behind their apps.
	ByLag bool
}

func (f ChartFilter) pattern() string {
	return "%" + likeEscaper.Replace(strings.ToLower(progress.Text(f.Text))) + "%"
}

const servedCharts = ` FROM charts` + sightJoin + ` WHERE charts.repository NOT IN (SELECT id FROM repositories WHERE missing > 0)`

var likeEscaper = strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`)

// Charts returns some of the charts that pass a filter, in the order of their names, and counts them all.
func (s *Store) Charts(ctx context.Context, filter ChartFilter, window Window) (charts []progress.Chart, total int, err error) {
	const from = servedCharts + ` AND search LIKE $1 ESCAPE '!' AND ($2 IN (waits, next_waits) OR $2 = '')`
	if err := s.db.QueryRowContext(ctx, `SELECT count(*)`+from, filter.pattern(), string(filter.Waits)).Scan(&total); err != nil {
		return nil, 0, err
	}
	order := `name, chart, branch`
	if filter.ByLag {
		order = `behind DESC, ` + order
	}
	rows, err := s.db.QueryContext(ctx, `SELECT summary, '[]', `+sightColumns+from+` ORDER BY `+order+` LIMIT $3 OFFSET $4`, filter.pattern(), string(filter.Waits), window.Limit, window.Offset)
	charts, err = collect(rows, err, func(rows *sql.Rows) (progress.Chart, error) {
		h, err := scanChart(rows)
		return h.Chart, err
	})
	return charts, total, err
}

func scanChart(rows *sql.Rows) (progress.History, error) {
	var (
		row  chartRow
		last sight
	)
	if err := rows.Scan(&row.summary, &row.timeline, &last.seen, &last.since, &last.cause); err != nil {
		return progress.History{}, err
	}
	h, err := row.decode()
	h.Seen, h.Stale = moment(last.seen), last.outage()
	return h, err
}

// Chart returns one chart with its releases.
func (s *Store) Chart(ctx context.Context, repo config.RepoName, key progress.Key) (h progress.History, found bool, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT summary, timeline, `+sightColumns+servedCharts+` AND name = $1 AND chart = $2 AND branch = $3`,
		progress.Text(repo.Key()), progress.Text(key.Name), progress.Text(key.Branch))
	all, err := collect(rows, err, scanChart)
	if len(all) == 0 || err != nil {
		return h, false, err
	}
	return all[0], true, nil
}

// Shows reports whether a repository has a chart or a failure on record.
func (s *Store) Shows(ctx context.Context, repo config.RepoName) (shown bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1`+servedCharts+` AND name = $1) OR EXISTS (SELECT 1 FROM failures WHERE repository = $1)`,
		progress.Text(repo.Key())).Scan(&shown)
	return shown, err
}
