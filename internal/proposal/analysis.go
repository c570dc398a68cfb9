package proposal

import (
	"context"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/compat"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
)

// analyse adds the upgrade analysis to the evidence, and then writes the release notes.
// If mustPack is set, a chart that cannot be packaged is an error, and not only an obstacle.
func (m *member) analyse(ctx context.Context, mustPack bool) error {
	var report compat.Report
	next, err := m.next(ctx)
	if err == nil && mustPack {
		err = m.Inspector.Packs(ctx, next)
	}
	if err != nil && (mustPack || !fault.IsLasting(err)) {
		return err
	}
	if err == nil {
		if err = m.examineImages(ctx, next); err != nil {
			return err
		}
		report, err = m.upgrade(ctx, next)
	}
	if fault.IsLasting(err) {
		report = inspect.Unanalysed(err)
	} else if err != nil {
		return err
	}
	if err := m.weighEmbedded(ctx); err != nil {
		return err
	}
	m.plan.Add(inspect.Evidence(report.Without(m.chart.Silences()))...)
	m.evidence, m.notChecked, m.unanalysed = m.plan.Level, report.NotChecked, inspect.IsUnanalysed(report)
	return m.writeNotes(report)
}

// weighEmbedded counts the changes to a followed chart that is not released here, but is packaged from its directory all the same.
func (m *member) weighEmbedded(ctx context.Context) error {
	if len(m.chart.Follows()) == 0 {
		return nil
	}
	for _, name := range m.Repo.Graph.Below(m.chart.Name, func(edge depgraph.Edge) bool { return edge.Local }) {
		other := m.members[name]
		if other == nil || other.draft == m.draft && other.moves() {
			continue
		}
		changes, err := history{other}.ChartChanges(ctx)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if e := m.Repo.Config.Labels.ChartEvidence(change); !slices.Contains(m.plan.Evidence, e) {
				m.plan.Add(e)
			}
		}
		if len(changes) > 0 {
			m.embeds = append(m.embeds, name)
		}
	}
	return nil
}

func (m *member) writeNotes(report compat.Report) error {
	sources := notes.Sources{
		Releases: m.plan.App.Selection.Range, Quotable: true, Changes: m.plan.Changes,
		Evidence: m.plan.Evidence, Values: report.Values, Labels: m.Repo.Config.Labels,
	}
	published := sources
	if app := m.plan.App.Upstream; app != nil {
		grants := m.Upstreams.Opened(app.Repo).Grants
		sources.Quotable, published.Quotable = grants.Quotable, grants.Publishable
	}
	m.changes = notes.NewChanges(sources)
	err := m.plan.WriteNotes(m.Repo.Tip, m.chart.Match.Settings, notes.NewChanges(published))
	if m.draft.byHand[m.plan.ChangelogFile()] {
		m.plan.KeepChangelogText()
	}
	return err
}

// next returns the chart to come, under its provisional version, with its dependencies as they are to be.
func (m *member) next(ctx context.Context) (inspect.Revision, error) {
	var batch plan.Batch
	for _, name := range m.Repo.Graph.Below(m.chart.Name, func(depgraph.Edge) bool { return true }) {
		if other := m.members[name]; other != nil && other.draft == m.draft && other.moves() {
			batch = append(batch, other.plan)
		}
	}
	batch = append(batch, m.plan)
	coming, err := m.coming(ctx, batch)
	if err == nil {
		err = coming.Prefetch(m.chart.Dir)
	}
	if err != nil {
		return inspect.Revision{}, err
	}
	m.plan.Redeclare(coming)
	planned, err := batch.Over(coming)
	if err != nil {
		return inspect.Revision{}, err
	}
	return inspect.Read(m.Repo, planned, m.chart.Dir)
}

// upgrade compares the last released chart with the one to come.
func (m *member) upgrade(ctx context.Context, next inspect.Revision) (compat.Report, error) {
	last, _, err := m.chart.Release(ctx, m.chart.Settings[0])
	if err != nil {
		return compat.Report{}, err
	}
	old, err := inspect.At(ctx, m.chart, last.Commit)
	if err != nil {
		return compat.Report{}, err
	}
	return m.Inspector.Upgrade(ctx, old, next)
}

// coming returns the base, or the proposal's head if that holds people's work and all of the base's.
func (m *member) coming(ctx context.Context, batch plan.Batch) (*git.Snapshot, error) {
	d, base := m.draft, m.Repo.Tip
	if !slices.Contains(slices.Collect(maps.Values(d.byHand)), true) {
		return base, nil
	}
	fork, err := m.Repo.Git.MergeBase(ctx, base.Commit, d.pull.Head)
	if fork == "" || err != nil {
		return base, err
	}
	if same, err := m.chart.Same(ctx, fork, base.Commit); !same || err != nil {
		return base, err
	}
	if stale, err := d.baseEdited(ctx, fork, batch); stale || err != nil {
		return base, err
	}
	return m.Repo.Git.Snapshot(ctx, d.pull.Head)
}
