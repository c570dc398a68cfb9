package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/world/destination"
)

// Repair lists the archives that the index lacks, drops the entries that only repeat a sound one, and marks
// those problems. It changes no entry, and brings back no yanked version.
func (report *Report) Repair(ctx context.Context, r destination.Repository) error {
	for i := range report.Problems {
		p := &report.Problems[i]
		if p.keep == "" {
			continue
		}
		outcome, err := r.KeepOne(ctx, destination.Version{Chart: p.Chart, Version: p.Version}, p.keep)
		if err != nil {
			return err
		}
		found, _, _ := strings.Cut(p.Detail, "; ")
		if p.Repaired, p.Detail = true, found+"; only the entry whose digest the archive has is left"; outcome.Status == destination.Proposed {
			p.Repaired, p.Detail = false, found+"; the removal of its other entries waits to be merged in "+outcome.PullRequest
		}
	}
	return report.restore(ctx, r)
}

// restore takes one write.
func (report *Report) restore(ctx context.Context, r destination.Repository) error {
	copies := map[destination.Version][]*Problem{}
	var order []destination.Version
	for i := range report.Problems {
		if p := &report.Problems[i]; p.restore != nil {
			v := destination.VersionOf(p.restore.Archive)
			if copies[v] == nil {
				order = append(order, v)
			}
			copies[v] = append(copies[v], p)
		}
	}
	if len(order) == 0 {
		return nil
	}
	items := make([]destination.Item, len(order))
	for i, v := range order {
		// Of several copies, users had the one under the proper name.
		proper := slices.IndexFunc(copies[v], func(p *Problem) bool { return path.Base(p.restore.Path) == p.restore.FileName() })
		items[i] = *copies[v][max(proper, 0)].restore
	}
	outcomes, err := r.Publish(ctx, items)
	for i := 0; err == nil && i < len(order); i++ {
		for _, p := range copies[order[i]] {
			switch outcome := outcomes[i]; outcome.Status {
			case destination.Refused:
				p.Detail = outcome.Err.Error()
			case destination.Proposed:
				p.Detail = "its entry waits to be merged in " + outcome.PullRequest
			default:
				p.Repaired, p.Detail = true, "it is now listed as "+outcome.URL
			}
		}
	}
	return err
}
