package queue

import (
	"context"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/result"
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

// record stores what a look saw of its charts, and reports whether that worked.
func (l *Looker) record(ctx context.Context, log logrus.FieldLogger, r result.Result) bool {
	if r.Repository.ID == 0 {
		return true
	}
	ctx, cancel := forRecording(ctx)
	defer cancel()
	err := l.store.Record(ctx, r.Progress())
	if err != nil {
		log.WithError(err).Warn(notRecorded)
	}
	return err == nil
}

func (q *Queue) recordFailure(ctx context.Context, log logrus.FieldLogger, repo config.RepoName, outcome result.Result) {
	if repo == everything || outcome.PassedOver {
		return
	}
	ctx, cancel := forRecording(ctx)
	defer cancel()
	if err := q.Store.SetFailure(ctx, repo, progress.Problems(outcome.Errors, outcome.Web)); err != nil {
		log.WithError(err).Warn(notRecorded)
	}
}
