package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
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

	line config.Branch

	results []resultRow
}

// openPublishing opens the current checkout, which must have somewhere to publish.
func (c *console) openPublishing(ctx context.Context) (*project, error) {
	p, err := c.openProject(ctx, ".")
	if err == nil && len(p.config.Publish) == 0 {
		p.Close()
		return nil, fmt.Errorf("%s names no destination; add one under publish", config.Path)
	}
	return p, err
}

func (r *configuredRun) run(ctx context.Context) error {
	p, err := r.console.openPublishing(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	repo, err := p.workTree(ctx, r.line)
	if err != nil {
		return err
	}
	failures := repo.Problems
	for _, c := range repo.Charts {
		failures = append(failures, c.Broken)
	}
	local, deps := r.publisher(ctx, p, repo)
	var places []*publish.Place
	for _, d := range repo.Config.Publish {
		if t, err := target.Open(ctx, d, deps); err != nil {
			failures = append(failures, fmt.Errorf("publish to %s: %w", d, err))
		} else {
			places = append(places, local.Add(d, t))
		}
	}
	ends := []int{0}
	for _, place := range places {
		if err := r.publishTo(ctx, local, place); err != nil {
			failures = append(failures, fmt.Errorf("publish to %s: %w", place.Settings, err))
		}
		ends = append(ends, len(r.results))
	}
	for i, place := range places {
		failures = append(failures, r.await(ctx, place.Target, r.results[ends[i]:ends[i+1]]))
	}
	return r.console.report(r.results, failures)
}

// publisher returns the work tree's publisher, and what its destinations are opened with.
func (r *configuredRun) publisher(ctx context.Context, p *project, repo *source.Repository) (*publish.Local, target.Deps) {
	local := &publish.Local{
		Repo: repo, Clone: p.clone, Inspector: inspect.New(r.builder, render.Sandbox{}), Compare: r.compare, Warn: r.console.warn,
		Background: p.backgrounds(&r.hub, false),
		AnyLine:    r.line == "" && (p.clone == nil || p.clone.Branch(ctx) == ""),
	}
	deps := p.deps(&r.hub, r.builder)
	// A destination that cannot be read is reported in its own turn.
	quiet := *p
	quiet.console = &console{stderr: io.Discard}
	quiet.askDestinations(ctx, repo, deps, false)
	deps.Signer = r.signing.signer
	deps.Commit = func(name config.RepoName, archive *chart.Archive) git.OID {
		if !name.Is(repo.Home) {
			return ""
		}
		return local.Commit(archive)
	}
	if repo.Home != "" && r.hub.token() != "" && r.hub.hosts(repo.Home) {
		local.Hub = sync.OnceValues(func() (*github.Repo, error) { return r.hub.open(ctx, repo.Home) })
	}
	return local, deps
}

func (r *configuredRun) publishTo(ctx context.Context, local *publish.Local, place *publish.Place) error {
	var outcomes []destination.Outcome
	d := place.Settings
	err := r.persist(ctx, d, func() (err error) {
		outcomes, err = local.Publish(ctx, place)
		return err
	})
	if err != nil {
		return err
	}
	name := d.String()
	if d.Pages != nil {
		name = string(d.Pages.Repo)
	}
	r.results = append(r.results, resultRows(name, outcomes)...)
	pages, ok := place.Target.(*target.Pages)
	if !ok {
		return nil
	}
	var held []destination.Version
	for _, outcome := range outcomes {
		if outcome.IsHeld() {
			held = append(held, destination.Version{Chart: outcome.Chart, Version: outcome.Version})
		}
	}
	return r.persist(ctx, d, func() error { return pages.SyncSources(ctx, held) })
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

// await waits until users can get each version, and then notes how they do.
func (r *configuredRun) await(ctx context.Context, t target.Target, all []resultRow) error {
	const pause = 2 * time.Second
	deadline := time.Now().Add(r.wait)
	var failures []error
	for i := range all {
		for result := &all[i]; r.wait > 0 && result.IsHeld(); {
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
