// Package planner reads what the stages of a plan ask for, and nothing sooner than they ask.
// Proposals, the check, bump and status all get their plans here.
package planner

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Upstreams is where a chart's releases are learnt from: GitHub, or the command line's flags.
type Upstreams interface {
	Releases(ctx context.Context, of plan.Feed) (plan.Listing, error)
	// AppChanges returns the pull requests that went into a span of the app's releases. gap says what could not be read.
	AppChanges(ctx context.Context, app plan.Span) (changes []bump.Change, gap string, err error)
	// Lacking returns those of the chart's changes that the app's arriving release is known not to contain.
	Lacking(ctx context.Context, app plan.Feed, changes []bump.Change) ([]bump.Change, error)
	// AppFiles returns the app's files at the release to move to.
	AppFiles(ctx context.Context, app plan.Feed) (AppFiles, error)
	// Digest returns an image's digest.
	Digest(ctx context.Context, image string) (string, error)
}

// AppFiles is an app's files at the release to move to.
type AppFiles struct {
	// Sizes holds each regular file's size by its path.
	Sizes map[string]int64
	Read  func(file string) ([]byte, error)
	// Present holds the paths of its files at the release that the chart stands at.
	Present []string
}

// Chart is one chart while it is planned.
type Chart struct {
	// Source is nil for a chart that is planned without its repository.
	Source  *source.Chart
	Request plan.Request
	// Files is the repository that the release is made from.
	Files fs.FS
	// Upstreams is nil if no releases are to be read.
	Upstreams Upstreams
	// Background supplies the evidence of releases that Upstreams does not know. It may be nil.
	Background Upstreams
	// Wanted is as in plan.Facts. AppsFirst reads that of plan.Facts, and may be nil.
	Wanted    time.Time
	AppsFirst func(context.Context) ([]bump.Version, error)
	// Declined reads what people turned down on proposals. It may be nil.
	Declined func(context.Context) (plan.Declined, error)
	// Apart reports whether the chart keeps out of a dependency's release. It may be nil.
	Apart   func(ctx context.Context, dependency string) (bool, error)
	Pending *bump.Change
	Given   []bump.Evidence
	// Floor is a version that the next must be above, beside those in the chart's history.
	Floor bump.Version

	// Plan is zero if the chart certainly needs no release, or if Err says why that cannot be told.
	Plan plan.Plan
	Err  error
	// After holds the dependencies whose release it joins.
	After []*Chart

	facts  plan.Facts
	inputs plan.Inputs
	// baselines holds those of inputs, unless the chart has no past.
	baselines []source.Baseline
	// For a chart that is not planned but weighed as it is, changed holds its files and judged any
	// version that it was given. landed is the commit that gave it, if that is on the branch.
	changed *chart.Source
	judged  bump.Version
	landed  git.OID
	// These spare a second draft from asking again.
	changesRead bool
	appChanges  map[[2]string]appChanges
}

// Name returns the chart's name.
func (c *Chart) Name() string { return c.Source.Name }

// Moves reports whether a release is planned.
func (c *Chart) Moves() bool { return c.Err == nil && c.Plan.Moves() }

// IsUndecided reports whether a failure says nothing of the chart, so that nothing may be concluded from it.
func (c *Chart) IsUndecided() bool { return c.Err != nil && !fault.IsFixable(c.Err) }

// Leads reports whether the chart moves for reasons of its own, and not in the wake of another.
func (c *Chart) Leads() bool { return !slices.ContainsFunc(c.After, (*Chart).Moves) }

func (c *Chart) hasHistory() bool { return c.Source != nil && !c.Source.IsNew() }

// Draft drafts the release of a chart that depends on no other of its repository. Set.Draft takes any.
func (c *Chart) Draft(ctx context.Context) error { return c.draft(ctx, nil) }

func (c *Chart) draft(ctx context.Context, dependencies []plan.Dependency) error {
	if err := c.readFiles(ctx, dependencies); err != nil {
		return err
	}
	for {
		selection, err := c.selectRelease(ctx, false)
		if err == nil && selection.Due {
			selection, err = c.readInputs(ctx, selection)
		}
		// A release that lacks its image holds up none before it.
		if missing, ok := errors.AsType[unready](err); ok && len(c.facts.Unready) < maxUnready {
			c.facts.Unready = append(c.facts.Unready, missing.image)
			continue
		}
		if err == nil {
			c.Plan = plan.Draft(selection, c.inputs)
		}
		return err
	}
}

// Survey reads all that is new to the chart, even what has to wait. If only that cannot be read, what its files say comes beside the error.
func (c *Chart) Survey(ctx context.Context, dependencies []plan.Dependency) (plan.Selection, error) {
	if err := c.readFiles(ctx, dependencies); err != nil {
		return plan.Selection{}, err
	}
	return c.selectRelease(ctx, true)
}

func (c *Chart) readFiles(ctx context.Context, dependencies []plan.Dependency) (err error) {
	f := &c.facts
	f.Request, f.Pending, f.Dependencies, f.Declined = c.Request, c.Pending, dependencies, plan.Declined{}
	f.Wanted = c.Wanted
	if f.Listings == nil {
		f.Listings, c.appChanges = map[plan.FeedID]plan.Listing{}, map[[2]string]appChanges{}
	}
	if c.hasHistory() {
		untouched, err := c.Source.Untouched(ctx)
		if err != nil {
			return err
		}
		f.Touched, f.Understated = !untouched, c.isUnderstated()
	}
	if f.Chart, err = source.ReadChart(c.Files, c.Request.Dir, c.Request.Pins); err != nil || !f.Touched || c.landed != "" {
		return err
	}
	// An appVersion that was raised by hand is a release of the app, which nothing waits for.
	if c.Source.AppVersion(f.Chart.AppVersion).CompareTags(c.Source.History.Last().App) > 0 {
		return c.readChanges(ctx)
	}
	return nil
}

func (c *Chart) isUnderstated() bool {
	return c.Source.Fate(c.Source.History.Last().Version) == history.Understated
}

// selectRelease reads one kind of fact after another, and unless all is set stops as soon as the rest cannot matter.
func (c *Chart) selectRelease(ctx context.Context, all bool) (s plan.Selection, err error) {
	s = plan.Select(c.facts)
	if s, err = c.list(ctx, s.App); err != nil || s.WaitsForApp() && !s.Due && !all {
		return s, err
	}
	if s, err = c.list(ctx, s.Upstreams...); err != nil {
		return s, err
	}
	if err := c.readChanges(ctx); err != nil {
		return s, err
	}
	s = plan.Select(c.facts)
	if !s.Due {
		return s, nil
	}
	if err := c.readDeclined(ctx); err != nil {
		return s, err
	}
	s = plan.Select(c.facts)
	// Tags are read again, since only their dates tell which came after a refusal.
	return c.list(ctx, slices.DeleteFunc(slices.Clone(s.Feeds()), func(feed plan.Feed) bool {
		return !feed.Undated() || len(feed.Refusals) == 0 || !feed.IsApp() && s.WaitsForApp()
	})...)
}

// list reads the releases of feeds, and selects anew.
func (c *Chart) list(ctx context.Context, feeds ...plan.Feed) (_ plan.Selection, err error) {
	for _, feed := range feeds {
		if feed.Upstream != nil && c.Upstreams != nil && err == nil {
			c.facts.Listings[feed.ID], err = c.Upstreams.Releases(ctx, feed)
		}
	}
	return plan.Select(c.facts), err
}

// readChanges reads what has happened to the chart since its last version, and how that version had it.
func (c *Chart) readChanges(ctx context.Context) (err error) {
	if c.changesRead || !c.hasHistory() {
		return nil
	}
	if c.facts.Changes, err = c.Source.Changes(ctx); err != nil {
		return err
	}
	if len(c.facts.Changes) > 0 || c.Pending != nil {
		commit, err := c.Source.LastCommit(ctx)
		if err != nil {
			return err
		}
		files, dir, err := c.Source.At(ctx, commit)
		if err != nil {
			return err
		}
		// A pin may have been added since, and a Chart.yaml that could not be read then tells nothing.
		if c.facts.Last, err = source.ReadChart(files, dir, c.Request.Pins); err != nil && !fault.IsFixable(err) {
			return err
		}
	}
	c.changesRead = true
	return nil
}

func (c *Chart) readDeclined(ctx context.Context) (err error) {
	if c.Declined != nil {
		c.facts.Declined, err = c.Declined(ctx)
	}
	if c.AppsFirst != nil && err == nil {
		c.facts.AppsFirst, err = c.AppsFirst(ctx)
	}
	// A person who names a release wants it, even if it was taken back before.
	if c.Source != nil && !c.Request.Named {
		c.facts.Declined.Releases = slices.Concat(c.Source.Reverted, c.facts.Declined.Releases)
	}
	return err
}
