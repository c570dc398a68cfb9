package worker

import (
	"context"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/progress"
	"github.com/chartwright/chartwright/internal/source"
)

const (
	notRecorded = "could not record this look for the status pages"
	// recordTimeout bounds how long a slow database keeps a worker from the next look.
	recordTimeout = 10 * time.Second
)

// forRecording returns a context for recording, which is worth doing even after a look was cut short.
func forRecording(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
}

// record stores what a look saw of its charts. No release needs that, so a failure only asks the next resync for a full look.
func (l Looker) record(ctx context.Context, log logrus.FieldLogger, outcome *source.Outcome) {
	if outcome.Progress.Repository.ID == 0 {
		return
	}
	ctx, cancel := forRecording(ctx)
	defer cancel()
	if err := l.Store.Record(ctx, outcome.Progress); err != nil {
		log.WithError(err).Warn(notRecorded)
		outcome.WakeBy(l.Now())
	}
}

func (q *Queue) recordFailure(ctx context.Context, log logrus.FieldLogger, repo config.RepoName, outcome source.Outcome) {
	if repo == everything || outcome.PassedOver {
		return
	}
	ctx, cancel := forRecording(ctx)
	defer cancel()
	if err := q.Store.SetFailure(ctx, repo, progress.Problems(outcome.Errors)); err != nil {
		log.WithError(err).Warn(notRecorded)
	}
}
