package queue

import (
	"context"
	"hash/fnv"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/github"
)

// restFor bounds how long a change goes unseen if no pulse shows it and its delivery is
// lost: someone's new role, say, or an entry that was removed from a bucket's index.
const restFor = 4 * time.Hour

// rest is a repository whose last look left nothing to do.
type rest struct {
	pulse *github.Pulse
	until time.Time
}

// stillRests reports whether a resync can pass the repository over.
func (l *Looker) stillRests(ctx context.Context, visit Visit) bool {
	last, known := l.rests.Get(visit.Repository.Key())
	if known && visit.Routine && l.job.Now().Before(last.until) && last.pulse.Unchanged(ctx) {
		return true
	}
	l.rests.Remove(visit.Repository.Key())
	return false
}

// letRest lets resyncs pass a repository over until its pulse changes, or until wake if that is set.
func (l *Looker) letRest(repo config.RepoName, pulse *github.Pulse, wake time.Time) {
	// Repositories that were looked at together are not all due together again.
	spread := fnv.New32a()
	spread.Write([]byte(repo.Key()))
	until := l.job.Now().Add(restFor/2 + restFor/2/256*time.Duration(spread.Sum32()%256))
	if !wake.IsZero() && wake.Before(until) {
		until = wake
	}
	l.rests.Add(repo.Key(), rest{pulse, until})
}
