// Package replay weighs the versions that a branch has given its charts, each as a proposal of it would have been. It writes nothing.
package replay

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/hindsight"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
)

// Replay is one reading of a branch whose histories are loaded.
type Replay struct {
	Repo      *source.Repository
	Inspector *inspect.Inspector
	// Background returns where the releases that a chart took up are read, or nil.
	Background func(*source.Chart) planner.Upstreams
}

// Past is a version that a chart was given.
type Past struct {
	Chart *source.Chart
	history.VersionChange
}

// All returns each chart's versions but its first, newest first. One that only came back after another is no release.
func (r Replay) All() (all []Past) {
	for _, c := range r.Repo.Charts {
		versions := c.History.Versions
		for i := 0; i < len(versions)-1; i++ {
			if !slices.ContainsFunc(versions[i+1:], func(earlier history.VersionChange) bool { return earlier.Version.Compare(versions[i].Version) == 0 }) {
				all = append(all, Past{c, versions[i]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Past) int { return a.Age - b.Age })
	return all
}

// Weigh says what would have been proposed. What cannot be read is noted in the release, and is no error.
func (r Replay) Weigh(ctx context.Context, past Past) (hindsight.Release, error) {
	release := hindsight.Release{Chart: past.Chart.Name, Released: past.Version.String(), Commit: past.Commit, Date: past.Time.UTC()}
	judged, err := r.judge(ctx, past)
	if ctx.Err() != nil {
		return release, ctx.Err()
	}
	return release.Beside(judged, past.Version, err), nil
}

func (r Replay) judge(ctx context.Context, past Past) (_ plan.Plan, err error) {
	release, err := past.Chart.Release(ctx, past.VersionChange)
	if err != nil {
		return plan.Plan{}, err
	}
	c := past.Chart.Before(past.VersionChange)
	landed := planner.Landed{Source: c, Version: past.Version, Commit: release.Commit, Background: r.Background(c), FromHistory: true}
	if landed.Files, _, err = c.At(ctx, release.Commit); err != nil {
		return plan.Plan{}, err
	}
	if landed.Revision, err = inspect.At(ctx, c, release.Commit); err != nil {
		return plan.Plan{}, err
	}
	set := &planner.Set{Repo: r.Repo, Inspector: r.Inspector, BestEffort: true}
	return set.Judge(ctx, landed)
}
