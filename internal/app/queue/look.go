package queue

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/app/onboard"
	"github.com/chartwright/chartwright/internal/app/store"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Looker runs the job for the queue: it passes over a repository that rests, and stores what a look saw. It is safe for concurrent use.
type Looker struct {
	job   release.Job
	store *store.Store
	// onboarding is nil if no configuration is offered.
	onboarding *onboard.Host
	rests      *lru.Cache[string, rest]
}

// NewLooker gives a job the database as its ledger. onboarding may be nil.
func NewLooker(job release.Job, db *store.Store, onboarding *onboard.Host) *Looker {
	rests, _ := lru.New[string, rest](16384)
	l := &Looker{job: job, store: db, onboarding: onboarding, rests: rests}
	l.job.Ledger, l.job.Host = db, l
	return l
}

// Look looks at one repository.
func (l *Looker) Look(ctx context.Context, visit Visit) result.Result {
	if l.stillRests(ctx, visit) {
		return result.Result{PassedOver: true}
	}
	requests, err := l.store.Requests(ctx, visit.Repository)
	if err != nil {
		return result.Result{Errors: []error{fault.Passing(err, 0)}}
	}
	ctx, pulse := github.WithPulse(ctx)
	ctx = wire.WithProgress(ctx, func(address string, waited time.Duration) {
		visit.Log.WithField("address", address).Info("still waiting after ", wire.Duration(waited))
	})
	job := l.job
	job.Log, job.Asked = visit.Log, asked(requests)
	r := job.Run(ctx, visit.Repository)
	// A look that did not even read the configuration has met none.
	if r.Repository.ID != 0 {
		r.Fail(l.store.Meet(ctx, visit.Repository, requests))
	}
	// No release needs the record, so a failure only asks the next resync for a full look.
	if l.record(ctx, visit.Log, r) && r.IsSettled() {
		l.letRest(visit.Repository, pulse, r.Wake())
	}
	return r
}

func asked(requests []store.Request) (all release.Requests) {
	for _, request := range requests {
		if request.Commit == "" {
			all.Retry = true
		} else {
			all.Reruns = append(all.Reruns, request.Commit)
		}
	}
	return all
}

// Watch implements release.Host.
func (l *Looker) Watch(ctx context.Context, repo config.RepoName, others []config.RepoName) error {
	return l.store.Watch(ctx, repo, others)
}

// Unconfigured implements release.Host.
func (l *Looker) Unconfigured(ctx context.Context, repo *source.Repository, tip git.OID) error {
	if l.onboarding == nil {
		return nil
	}
	return l.onboarding.Offer(ctx, repo, tip)
}

// Configured implements release.Host.
func (l *Looker) Configured(ctx context.Context, repo *github.Repo, open []github.Pull) error {
	return onboard.Retire(ctx, repo, open)
}
