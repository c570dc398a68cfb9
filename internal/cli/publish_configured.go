package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/target"
	"github.com/chartwright/chartwright/internal/fault"
)

// configuredRun is one `publish` without arguments.
type configuredRun struct {
	console *console
	builder chart.Builder
	signing *signing
	hub     hub
	// compare packages the versions that a destination has, too.
	compare bool
	wait    time.Duration

	*project
	charts   []*localChart
	results  []result
	failures []error
}

// openPublishing opens the current checkout, which must have somewhere to publish.
func openPublishing() (*project, error) {
	p, err := openProject(".")
	if err == nil && len(p.config.Publish) == 0 {
		p.Close()
		return nil, fmt.Errorf("%s names no destination; add one under publish", config.Path)
	}
	return p, err
}

func (r *configuredRun) run(ctx context.Context) (err error) {
	if r.project, err = openPublishing(); err != nil {
		return err
	}
	defer r.Close()
	r.charts, r.failures = r.localCharts()
	means := r.means(ctx, &r.hub, r.builder)
	means.Signer = r.signing.signer
	var waits []func() error
	for _, d := range r.config.Publish {
		t, err := target.Open(ctx, d, means)
		if first := len(r.results); err == nil {
			err = r.publishTo(ctx, d, t)
			last := len(r.results)
			waits = append(waits, func() error { return r.await(ctx, t, r.results[first:last]) })
		}
		if err != nil {
			r.failures = append(r.failures, fmt.Errorf("publish to %s: %w", d, err))
		}
	}
	for _, wait := range waits {
		r.failures = append(r.failures, wait())
	}
	return r.console.report(r.results, r.failures)
}

func (r *configuredRun) publishTo(ctx context.Context, d config.Destination, t target.Target) error {
	var outcomes []destination.Outcome
	err := r.persist(ctx, d, func() (err error) {
		outcomes, err = r.ship(ctx, t)
		return err
	})
	if err != nil {
		return err
	}
	name := d.String()
	if d.Pages != nil {
		name = string(d.Pages.Repo)
	}
	r.results = append(r.results, results(name, outcomes)...)
	pages, ok := t.(*target.Pages)
	if !ok {
		return nil
	}
	var held []destination.Version
	for _, outcome := range outcomes {
		if isHeld(outcome) {
			held = append(held, destination.Version{Chart: outcome.Chart, Version: outcome.Version})
		}
	}
	return r.persist(ctx, d, func() error { return pages.SyncSources(ctx, held) })
}

func isHeld(o destination.Outcome) bool {
	return o.Status == destination.Published || o.Status == destination.Unchanged
}

// persist tries a destination again after a failure that may pass.
func (r *configuredRun) persist(ctx context.Context, d config.Destination, try func() error) error {
	const tries, longestPause = 3, time.Minute
	for n := 1; ; n++ {
		err := try()
		pause, passing := fault.RetryAfter(err)
		if !passing || fault.IsFixable(err) || n == tries || pause > longestPause || ctx.Err() != nil {
			return err
		}
		r.console.warn("%s: %v; trying again", d, err)
		if err := sleep(ctx, max(pause, time.Duration(n*n)*250*time.Millisecond)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// ship publishes what the destination lacks.
func (r *configuredRun) ship(ctx context.Context, t target.Target) ([]destination.Outcome, error) {
	versions := make([]destination.Version, len(r.charts))
	for i, local := range r.charts {
		versions[i] = local.Version
	}
	holdings, err := t.Holds(ctx, versions)
	if err != nil {
		return nil, err
	}
	var (
		outcomes []destination.Outcome
		archives []*chart.Archive
	)
	for i, local := range r.charts {
		outcome := destination.Outcome{Chart: local.Chart, Version: local.Version.Version, Status: destination.Unchanged, Digest: holdings[i].Digest}
		switch {
		case holdings[i].Yanked && !r.compare:
			// The checkout holds that version until its next bump, which must not fail every run.
			outcome.Status = destination.Yanked
			outcomes = append(outcomes, outcome)
			r.console.warn("%v", local.YankedError(holdings[i].Record))
		case holdings[i].Yanked:
			outcome.Status, outcome.Err = destination.Refused, local.YankedError(holdings[i].Record)
			outcomes = append(outcomes, outcome)
		case holdings[i].Held && !r.compare:
			outcomes = append(outcomes, outcome)
		case r.build(ctx, local):
			archives = append(archives, local.archive)
		}
	}
	if len(archives) == 0 {
		return outcomes, nil
	}
	added, err := t.Publish(ctx, archives)
	return slices.Concat(outcomes, added), err
}

// await waits until users can get each version, and then notes how they do.
func (r *configuredRun) await(ctx context.Context, t target.Target, all []result) error {
	const pause = 2 * time.Second
	deadline := time.Now().Add(r.wait)
	var failures []error
	for i := range all {
		for result := &all[i]; r.wait > 0 && isHeld(result.Outcome); {
			install, err := t.Served(ctx, destination.Version{Chart: result.Chart, Version: result.Version})
			if err == nil {
				_, result.Install = install.Lines()
				break
			}
			if _, passing := fault.RetryAfter(err); !passing || !time.Now().Before(deadline) || sleep(ctx, min(pause, time.Until(deadline))) != nil {
				failures = append(failures, fmt.Errorf("%s %s is in %s, but users cannot get it: %w", result.Chart, result.Version, result.Destination, err))
				break
			}
		}
	}
	return errors.Join(failures...)
}
