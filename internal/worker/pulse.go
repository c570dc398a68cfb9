package worker

import (
	"context"
	"hash/fnv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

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

// Resting remembers the repositories at rest. It is safe for concurrent use.
type Resting struct{ repos *lru.Cache[string, rest] }

// NewResting returns an empty memory.
func NewResting() *Resting {
	repos, _ := lru.New[string, rest](16384)
	return &Resting{repos}
}

// still reports whether a resync can pass the repository over.
func (r *Resting) still(ctx context.Context, visit Visit, now time.Time) bool {
	if r == nil {
		return false
	}
	last, known := r.repos.Get(visit.Repository.Key())
	if known && visit.Routine && now.Before(last.until) && last.pulse.Unchanged(ctx) {
		return true
	}
	r.repos.Remove(visit.Repository.Key())
	return false
}

func (r *Resting) note(repo config.RepoName, pulse *github.Pulse, outcome source.Outcome, now time.Time) {
	if r == nil || len(outcome.Errors) > 0 || outcome.Again {
		return
	}
	// Repositories that were looked at together are not all due together again.
	spread := fnv.New32a()
	spread.Write([]byte(repo.Key()))
	until := now.Add(restFor/2 + restFor/2/256*time.Duration(spread.Sum32()%256))
	if !outcome.Wake.IsZero() && outcome.Wake.Before(until) {
		until = outcome.Wake
	}
	r.repos.Add(repo.Key(), rest{pulse, until})
}
