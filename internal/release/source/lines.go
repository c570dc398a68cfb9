package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/world/git"
)

// FindLines gives the configuration a line for each branch that a pattern fits, and that has the chart.
// tip is the default branch's last commit, and others holds that of every other branch.
func (r *Repository) FindLines(ctx context.Context, tip git.OID, others map[string]git.OID) error {
	if !r.Config.HasPatterns() {
		return nil
	}
	r.needCache()
	if err := r.Git.FetchCommit(ctx, tip); err != nil {
		return err
	}
	main, err := r.Git.Snapshot(ctx, tip)
	if err != nil {
		return err
	}
	matches, _, err := r.Config.Locate(main)
	if err != nil {
		return err
	}
	var found []config.Found
	for _, name := range slices.Sorted(maps.Keys(others)) {
		var branch config.Branch
		if branch.UnmarshalText([]byte(name)) != nil || !r.Config.HasLine(branch) || !r.mayBeLine(branch) {
			continue
		}
		charts, err := r.chartsOn(ctx, branch, others[name], tip, matches)
		if err != nil {
			return fmt.Errorf("branch %s: %w", name, err)
		}
		found = append(found, charts...)
	}
	// Of two branches at one minor version, the one that was cut first has it.
	slices.SortStableFunc(found, func(a, b config.Found) int { return a.Cut.Compare(b.Cut) })
	r.Config = r.Config.WithLines(found)
	return nil
}

func (r *Repository) mayBeLine(branch config.Branch) bool {
	return string(branch) != r.Branch && !proposal.IsBranch(string(branch))
}

func (r *Repository) chartsOn(ctx context.Context, branch config.Branch, tip, main git.OID, matches []config.Match) (found []config.Found, err error) {
	if err := r.Git.FetchCommit(ctx, tip); err != nil {
		return nil, err
	}
	files, err := r.Git.Snapshot(ctx, tip)
	if err != nil {
		return nil, err
	}
	dates, err := r.datesOf(ctx, fork{main, tip})
	if err != nil {
		return nil, err
	}
	on := config.Found{Branch: branch, Moved: dates.moved, Cut: dates.cut}
	for _, match := range matches {
		if !r.Config.Finds(match.Dir, branch) {
			continue
		}
		identity, err := ReadIdentity(files, match.Dir)
		if fault.IsFixable(err) {
			continue // it is from before the chart
		} else if err != nil {
			return nil, err
		}
		if on.Dir, on.Version, on.App = match.Dir, identity.Version, (bump.Version{}); match.App != nil {
			on.App = match.AppVersion(identity.AppVersion)
		}
		found = append(found, on)
	}
	return found, nil
}

// fork is a branch's last commit beside the default branch's.
type fork struct{ main, tip git.OID }

// forkDates says when a branch last moved, and when it left the default one. cut is zero if they share no commit.
type forkDates struct{ moved, cut time.Time }

func (r *Repository) datesOf(ctx context.Context, f fork) (dates forkDates, err error) {
	if known, ok := r.Cache.forks.Get(f); ok {
		return known, nil
	}
	if dates.moved, err = r.Git.CommitTime(ctx, f.tip); err != nil {
		return dates, err
	}
	base, err := r.Git.MergeBase(ctx, f.main, f.tip)
	if base != "" {
		dates.cut, err = r.Git.CommitTime(ctx, base)
	}
	if err == nil {
		r.Cache.forks.Add(f, dates)
	}
	return dates, err
}
