package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
)

// changed is one chart under a change.
type changed struct {
	Checker
	change Change
	match  config.Match
	// base is nil for a chart that the release branch does not have.
	base *source.Chart

	head plan.Identity
	// bumped is set if the change itself sets the version, and floor is what that must be above.
	bumped bool
	floor  bump.Version
	// publishedAt names a destination that has the new version already.
	publishedAt string
	evidence    []bump.Evidence
	notChecked  []string
	// unusable says why the changed chart cannot be packaged.
	unusable error
}

// examine reports whether the change touches the chart's packaged files, and gathers the evidence if so.
func (c *changed) examine(ctx context.Context) (touched bool, err error) {
	if near, err := c.isNear(ctx); !near || err != nil {
		return false, err
	}
	if snapshot, ok := c.change.Head.(*git.Snapshot); ok {
		if err := snapshot.Prefetch(c.match.Dir); err != nil {
			return true, err
		}
	}
	data, err := fs.ReadFile(c.change.Head, chartFile(c.match))
	if err == nil {
		c.head, err = plan.ReadIdentity(chartFile(c.match), data)
	}
	if err != nil {
		return true, err
	}
	next, err := inspect.Read(c.Base, c.change.Head, c.match.Dir)
	if err != nil {
		return true, err
	}
	// A chart is known by its name: it keeps its history when it moves, and starts anew when it is renamed.
	if c.base == nil || c.base.Name != c.head.Name {
		c.base = nil
		if i := slices.IndexFunc(c.Base.Charts, func(base *source.Chart) bool { return base.Name == c.head.Name && c.left(base) }); i >= 0 {
			c.base = c.Base.Charts[i]
		}
	}
	if c.base != nil {
		if touched, err = c.touches(ctx, next.Source); !touched || err != nil {
			return false, err
		}
	}
	if err := c.readVersions(ctx); err != nil {
		return true, err
	}
	if c.base == nil || c.isProposed() {
		return true, c.Inspector.Packs(ctx, next)
	}
	return true, c.weigh(ctx, next)
}

func (c *changed) isProposed() bool { return c.change.Proposed && c.bumped }

// isNear rules a chart out without reading the changed side.
func (c *changed) isNear(ctx context.Context) (bool, error) {
	roots := []string{c.match.Dir}
	if c.base != nil {
		var err error
		if roots, err = c.base.Roots(ctx); err != nil {
			return false, err
		}
	}
	return slices.ContainsFunc(c.change.Paths, func(file string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return source.Within(root, file) })
	}), nil
}

// left reports whether the change takes a chart out of its directory.
func (c *changed) left(base *source.Chart) bool {
	_, err := fs.Lstat(c.change.Head, base.File())
	return errors.Is(err, fs.ErrNotExist)
}

func (c *changed) touches(ctx context.Context, next *chart.Source) (bool, error) {
	if same, err := c.base.Fingerprint(ctx, c.change.Fork); same == next.Fingerprint() || err != nil {
		return false, err
	}
	_, before, err := c.base.Inputs(ctx, c.change.Fork)
	return slices.ContainsFunc(c.change.Paths, func(file string) bool {
		_, after := slices.BinarySearch(next.Paths(), file)
		return (after || before(file)) && !c.match.Exempts(file)
	}), err
}

func (c *changed) readVersions(ctx context.Context) (err error) {
	if c.bumped = true; c.base != nil {
		before, err := c.base.IdentityAt(ctx, c.change.Fork)
		if err != nil && !fault.IsFixable(err) {
			return err
		}
		c.bumped = before.Version.String() != c.head.Version.String()
		if c.floor, err = c.base.Highest(ctx); err != nil {
			return err
		}
		// In a merge queue, the change stands on others that have not landed yet.
		if before.Version.Above(c.floor) {
			c.floor = before.Version
		}
	}
	if c.bumped {
		c.publishedAt, err = c.Published(ctx, c.head.Name, c.head.Version.String())
	}
	return err
}

// weigh counts from the chart's last version, so that what landed without a bump is not forgotten.
func (c *changed) weigh(ctx context.Context, next inspect.Revision) error {
	last, _, err := c.base.Release(ctx, c.base.Settings[0])
	if err != nil {
		return err
	}
	earlier, err := c.base.Changes(ctx)
	if err != nil {
		return err
	}
	for _, change := range append(earlier, c.change.Pull) {
		c.evidence = append(c.evidence, c.Base.Config.Labels.ChartEvidence(change))
	}
	if err := c.weighApp(ctx, last.Commit); err != nil {
		return err
	}
	if !c.bumped {
		next.Stamp.Version = c.floor.Next(bump.Patch).String()
	}
	current, err := c.base.Same(ctx, c.change.Fork, c.Base.Tip.Commit)
	if err != nil {
		return err
	}
	if current {
		return c.analyse(ctx, last.Commit, next)
	}
	// The change lacks what the branch has gained since, which must not look like a removal.
	if err := c.analyse(ctx, c.change.Fork, next); err != nil || len(earlier) == 0 {
		return err
	}
	tip, err := inspect.At(ctx, c.base, c.Base.Tip.Commit)
	if err == nil {
		err = c.analyse(ctx, last.Commit, tip)
	}
	return c.unlessLasting(err)
}

func (c *changed) weighApp(ctx context.Context, last git.OID) error {
	released, err := c.base.IdentityAt(ctx, last)
	from, _ := bump.ParseVersion(released.AppVersion)
	to, _ := bump.ParseVersion(c.head.AppVersion)
	if !from.IsZero() && to.Above(from) {
		app := cmp.Or(c.match.App, &config.App{})
		c.evidence = append(c.evidence, app.Steps.Levels().StepEvidence(app.Track(), from, bump.Release{Version: to}))
	}
	return c.unlessLasting(err)
}

// analyse fails only for the new side: that the old one is broken is not this change's fault.
func (c *changed) analyse(ctx context.Context, from git.OID, next inspect.Revision) error {
	if err := c.Inspector.Packs(ctx, next); err != nil {
		return err
	}
	old, err := inspect.At(ctx, c.base, from)
	if err != nil {
		return c.unlessLasting(err)
	}
	report, err := c.Inspector.Upgrade(ctx, old, next)
	for _, e := range inspect.Evidence(report.Without(c.match.Silences())) {
		if !slices.Contains(c.evidence, e) {
			c.evidence = append(c.evidence, e)
		}
	}
	c.notChecked = append(c.notChecked, report.NotChecked...)
	return c.unlessLasting(err)
}

func (c *changed) unlessLasting(err error) error {
	if fault.IsLasting(err) {
		c.notChecked, err = append(c.notChecked, inspect.Unanalysed(err).NotChecked...), nil
	}
	return err
}
