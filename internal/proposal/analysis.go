package proposal

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/compat"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
)

// analyse adds the upgrade analysis to the evidence, and then writes the release notes.
func (d *draft) analyse(ctx context.Context) error {
	byHand, err := d.handMade(ctx)
	if err != nil {
		return err
	}
	report, err := d.upgrade(ctx, len(byHand) > 0)
	if fault.IsLasting(err) {
		report = inspect.Unanalysed(err)
	} else if err != nil {
		return err
	}
	d.plan.Add(inspect.Evidence(report.Without(d.chart.Silences()))...)
	d.notChecked = report.NotChecked

	sources := notes.Sources{
		Releases: d.plan.Selection.Range, Quotable: true, Changes: d.plan.Changes,
		Evidence: d.plan.Evidence, Values: report.Values, Labels: d.Repo.Config.Labels,
	}
	published := sources
	if d.chart.App != nil {
		app := d.apps[d.chart.App.Repo.Key()]
		sources.Quotable, published.Quotable = app.quotable, app.publishable
	}
	d.changes = notes.NewChanges(sources)
	if d.chart.ArtifactHub {
		d.plan.WriteArtifactHub(notes.NewChanges(published))
	}
	if !d.chart.Changelog {
		return nil
	}
	err = d.plan.WriteChangelog(d.Repo.Tip, d.chart.Dir, notes.NewChanges(published))
	if slices.Contains(byHand, d.plan.ChangelogFile()) {
		d.plan.KeepChangelogText()
	}
	return err
}

// handMade returns the paths that people's own commits on the proposal changed.
func (d *draft) handMade(ctx context.Context) ([]string, error) {
	if d.pull == nil {
		return nil, nil
	}
	log, err := d.Repo.Git.Log(ctx, d.Repo.Tip.Commit, d.pull.Head)
	var paths []string
	for _, revision := range log {
		if d.Repo.GitHub.Bot.Wrote(revision.AuthorEmail) || revision.Merge {
			continue
		}
		for _, change := range revision.Changes {
			paths = append(paths, change.Path)
		}
	}
	return paths, err
}

// upgrade compares the last released chart with the one to come, under its provisional version.
func (d *draft) upgrade(ctx context.Context, byHand bool) (compat.Report, error) {
	last, _, err := d.chart.Release(ctx, d.chart.Settings[0])
	if err != nil {
		return compat.Report{}, err
	}
	old, err := inspect.At(ctx, d.chart, last.Commit)
	if err != nil {
		return compat.Report{}, err
	}
	coming, err := d.coming(ctx, byHand)
	if err != nil {
		return compat.Report{}, err
	}
	if err := coming.Prefetch(d.chart.Dir); err != nil {
		return compat.Report{}, err
	}
	next, err := inspect.Read(d.plan.Over(coming), d.chart.Dir)
	if err != nil {
		return compat.Report{}, err
	}
	return d.Inspector.Upgrade(ctx, old, next)
}

// coming returns the base, or the proposal's head if that holds people's work and all of the base's.
func (d *draft) coming(ctx context.Context, byHand bool) (*git.Snapshot, error) {
	if !byHand {
		return d.Repo.Tip, nil
	}
	fork, err := d.Repo.Git.MergeBase(ctx, d.Repo.Tip.Commit, d.pull.Head)
	if fork == "" || err != nil {
		return d.Repo.Tip, err
	}
	if stale, err := d.baseChanged(ctx, fork); stale || err != nil {
		return d.Repo.Tip, err
	}
	return d.Repo.Git.Snapshot(ctx, d.pull.Head)
}
