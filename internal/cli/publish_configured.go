package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	"github.com/chartwright/chartwright/internal/world/wire"
	"github.com/chartwright/chartwright/internal/world/workspace"
)

// configuredRun is one `publish` without --repo.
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

// run publishes the charts in some directories or, with none, all.
func (r *configuredRun) run(ctx context.Context, dirs []string) error {
	p, err := r.console.openPublishing(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	repo, err := p.workTree(ctx, r.line)
	if err != nil {
		return err
	}
	local := r.publisher(ctx, p, repo)
	if local.Only, err = configuredDirs(ctx, repo, p.Root, dirs); err != nil {
		return err
	}
	var failures []error
	if local.Only == nil {
		failures = repo.Problems
	}
	for _, c := range repo.Charts {
		if local.Only == nil || slices.Contains(local.Only, c.Dir) {
			failures = append(failures, c.Broken)
		}
	}
	r.publish(ctx, local)
	for _, place := range local.Places.All {
		if place.Err == nil {
			name := place.Settings.String()
			if pages := place.Settings.Pages; pages != nil {
				name = string(pages.Repo)
			}
			rows := resultRows(name, place.Outcomes)
			place.Err = r.tidy(ctx, place)
			failures = append(failures, r.await(ctx, place.Target(), rows))
			r.results = append(r.results, rows...)
		}
		if err := cmp.Or(place.Err, place.HubErr); err != nil {
			failures = append(failures, fmt.Errorf("publish to %s: %w", place.Settings, err))
		}
	}
	return r.console.report(r.results, failures)
}

// configuredDirs returns named charts' directories from the repository's root.
func configuredDirs(ctx context.Context, repo *source.Repository, root string, named []string) (dirs []string, err error) {
	for _, name := range named {
		tree, err := workspace.Open(ctx, name)
		if err != nil {
			return nil, usage("%w, or say where to publish an archive with --repo", err)
		}
		tree.Close()
		if tree.Root != root || !slices.ContainsFunc(repo.Charts, func(c *source.Chart) bool { return c.Dir == tree.Dir }) {
			return nil, usage("%s does not cover %s; add it under charts, or say where to publish with --repo", config.Path, name)
		}
		dirs = append(dirs, tree.Dir)
	}
	return dirs, nil
}

func (r *configuredRun) publisher(ctx context.Context, p *project, repo *source.Repository) *publish.Local {
	local := &publish.Local{
		Repo: repo, Clone: p.clone, Inspector: inspect.New(r.builder, render.Sandbox{}), Compare: r.compare, Warn: r.console.warn,
		Background: p.backgrounds(&r.hub, false),
		AnyLine:    r.line == "" && (p.clone == nil || p.clone.Branch(ctx) == ""),
	}
	deps := p.deps(&r.hub, r.builder)
	deps.Signer, deps.Date = r.signing.signer, local.Date
	deps.Commit = func(name config.RepoName, archive *chart.Archive) git.OID {
		if !name.Is(repo.Home) {
			return ""
		}
		return local.Commit(archive)
	}
	if repo.Home != "" && r.hub.token() != "" && r.hub.hosts(repo.Home) {
		local.Hub = sync.OnceValues(func() (*github.Repo, error) { return r.hub.open(ctx, repo.Home) })
	}
	local.Places = publish.OpenPlaces(ctx, repo, repo.Config.Publish, deps)
	return local
}

// publish tries each destination again after a failure that may pass.
func (r *configuredRun) publish(ctx context.Context, local *publish.Local) {
	places := slices.DeleteFunc(slices.Clone(local.Places.All), func(place *publish.Place) bool { return place.Err != nil })
	for try := 1; len(places) > 0; try++ {
		local.Publish(ctx, places)
		places = slices.DeleteFunc(places, func(place *publish.Place) bool { return !r.again(ctx, place.Settings, try, place.Err) })
	}
}

// again waits, if another try may help. One that would hang as long again does not.
func (r *configuredRun) again(ctx context.Context, d config.Destination, try int, err error) bool {
	const tries, longestPause = 3, time.Minute
	pause, passing := fault.RetryAfter(err)
	if !passing || fault.IsFixable(err) || wire.Hangs(err) || try == tries || pause > longestPause || ctx.Err() != nil {
		return false
	}
	r.console.warn("%s: %v; trying again", d, err)
	return wire.Sleep(ctx, max(pause, time.Duration(try*try)*250*time.Millisecond)) == nil
}

// tidy brings what follows from a destination's index up to date: its catalogue, and its sources.
func (r *configuredRun) tidy(ctx context.Context, place *publish.Place) (err error) {
	var (
		held  []destination.Version
		wrote bool
	)
	for _, outcome := range place.Outcomes {
		wrote = wrote || outcome.Status == destination.Published || outcome.Status == destination.Proposed
		if outcome.IsHeld() {
			held = append(held, destination.Version{Chart: outcome.Chart, Version: outcome.Version})
		}
	}
	for try := 1; try == 1 || r.again(ctx, place.Settings, try-1, err); try++ {
		var warnings []string
		err = nil
		if indexed, ok := place.Target().(target.Indexed); ok && !wrote {
			warnings, err = indexed.Refresh(ctx)
		}
		if pages, ok := place.Target().(*target.Pages); ok && err == nil {
			err = pages.SyncSources(ctx, held)
		}
		for _, warning := range warnings {
			r.console.warn("%s", warning)
		}
	}
	return err
}

// await waits until users can get each new version, and then notes how they do.
func (r *configuredRun) await(ctx context.Context, t target.Target, all []resultRow) error {
	const pause = 2 * time.Second
	began := time.Now()
	var failures []error
	// With nothing new, this may repeat a command whose wait was cut short.
	anyNew := slices.ContainsFunc(all, func(row resultRow) bool { return row.Status == destination.Published })
	for i := range all {
		for result := &all[i]; r.wait > 0 && result.IsHeld() && (result.Status == destination.Published || !anyNew); {
			install, err := t.Served(ctx, destination.Version{Chart: result.Chart, Version: result.Version})
			if err == nil {
				_, result.Install = install.Lines()
				break
			}
			waited := time.Since(began)
			if pages, ok := t.(*target.Pages); ok && errors.Is(err, destination.ErrNotServed) {
				pushed := waited
				if result.Status == destination.Unchanged {
					pushed += target.BuildDelay // by an earlier run
				}
				err = cmp.Or(pages.FollowBuild(ctx, pushed, false), err)
			}
			if _, passing := fault.RetryAfter(err); !passing || waited >= r.wait || wire.Sleep(ctx, min(pause, r.wait-waited)) != nil {
				failures = append(failures, fmt.Errorf("%s %s is in %s, but users cannot get it: %w", result.Chart, result.Version, result.Destination, err))
				break
			}
			if waited >= 5*pause {
				r.console.note("waiting for %s to serve %s %s", result.Destination, result.Chart, result.Version)
			}
		}
	}
	return errors.Join(failures...)
}
