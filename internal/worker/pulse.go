package worker

import (
	"context"
	"hash/fnv"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/source"
)

// restFor bounds how long a change goes unseen if no pulse shows it and its delivery is
// lost: someone's new role, say, or an entry that was removed from a bucket's index.
const restFor = 4 * time.Hour

// rest is a repository whose last look left nothing to do.
type rest struct {
	pulse *github.Pulse
	until time.Time
}

// still reports whether a resync can pass the repository over.
func (r *Recall) still(ctx context.Context, visit Visit, now time.Time) bool {
	last, known := r.rests.Get(visit.Repository.Key())
	if known && visit.Routine && now.Before(last.until) && last.pulse.Unchanged(ctx) {
		return true
	}
	r.rests.Remove(visit.Repository.Key())
	return false
}

func (r *Recall) note(repo config.RepoName, pulse *github.Pulse, outcome source.Outcome, now time.Time) {
	if len(outcome.Errors) > 0 || outcome.Again {
		return
	}
	// Repositories that were looked at together are not all due together again.
	spread := fnv.New32a()
	spread.Write([]byte(repo.Key()))
	until := now.Add(restFor/2 + restFor/2/256*time.Duration(spread.Sum32()%256))
	if !outcome.Wake.IsZero() && outcome.Wake.Before(until) {
		until = outcome.Wake
	}
	r.rests.Add(repo.Key(), rest{pulse, until})
}
