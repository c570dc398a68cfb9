// Package runner repeats the job for one repository until nothing is left to do, with no server and no database.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Runner is one run.
type Runner struct {
	// Job needs no ledger. Its cache must be new.
	Job release.Job
	// Wait bounds the pauses for what ends by itself, such as a site's build.
	Wait time.Duration
	// Pause sleeps. It is told what for.
	Pause func(ctx context.Context, d time.Duration, why string) error
}

const (
	// maxLooks ends a run whose every look calls for another.
	maxLooks = 40
	// maxFailures is how many looks may meet a passing error.
	maxFailures = 4

	shortestPause, longestPause = 2 * time.Second, 2 * time.Minute
)

// Run returns what was done, and what is left for the next run.
func (r Runner) Run(ctx context.Context, name config.RepoName) (report Report) {
	var (
		kept             *recollection
		waited           time.Duration
		pauses, failures int
	)
	defer func() {
		if kept != nil {
			kept.git.Close()
		}
	}()
	for looks := 1; ; looks++ {
		var (
			last  result.Result
			deeds []github.Deed
			err   error
		)
		if kept == nil {
			kept, err = r.begin(ctx, name)
		}
		if last.Fail(err); err == nil {
			last = r.look(ctx, kept)
			deeds = kept.hub.TakeDeeds()
		}
		report.add(last, deeds)
		pause, why, failed := nextPause(last, pauses)
		if failed {
			failures++
		}
		switch {
		case ctx.Err() != nil:
			return report.stopped()
		case kept != nil && kept.hub.IsRehearsal():
			return report
		case looks == maxLooks:
			report.Last.Fail(fmt.Errorf("the repository was still changing after %d looks; the next run goes on from here", looks))
			return report
		case last.Again:
			continue
		case pause == 0, waited+pause > r.Wait, failed && failures > maxFailures:
			return report
		}
		if r.Pause(ctx, pause, why) != nil {
			return report.stopped()
		}
		waited, pauses = waited+pause, pauses+1
	}
}

func (r Runner) begin(ctx context.Context, name config.RepoName) (*recollection, error) {
	hub, err := r.Job.Repos.Open(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case hub.Archived:
		return nil, fault.Fixable("%s is archived, so nothing can be released; unarchive it", name)
	}
	return recall(ctx, hub, r.Job)
}

func (r Runner) look(ctx context.Context, kept *recollection) result.Result {
	job := r.Job
	job.Ledger, job.Host, job.SkipForks = kept, unhosted{}, true
	defer kept.Flush(ctx)
	return job.Run(ctx, kept.hub.Name)
}

// nextPause returns how long to wait before the next look, or 0 if only an event can help. Pauses grow, since every look costs requests.
func nextPause(last result.Result, pauses int) (pause time.Duration, why string, failed bool) {
	consider := func(least time.Duration, reason string) {
		if least = max(least, min(shortestPause<<min(pauses, 10), longestPause)); pause == 0 || least < pause {
			pause, why = least, reason
		}
	}
	for _, h := range last.Retries() {
		consider(h.Retry, Clause(h))
	}
	for _, err := range last.Errors {
		if least, passing := fault.RetryAfter(err); passing {
			failed = true
			consider(least, err.Error())
		}
	}
	return pause, why, failed
}

// unhosted is a run's part in a look. Someone has asked for the run, so a missing configuration is a mistake.
type unhosted struct{}

func (unhosted) Watch(context.Context, config.RepoName, []config.RepoName) error { return nil }
func (unhosted) Configured(context.Context, *github.Repo, []github.Pull) error   { return nil }

func (unhosted) Unconfigured(ctx context.Context, repo *source.Repository, tip git.OID) error {
	files, _, err := repo.GitHub.Files(ctx, tip)
	return cmp.Or(err, config.Misnamed(files), fault.Fixable("branch %s has no %s; write one with chartwright init, and push it", repo.Branch, config.Path))
}
