package planner

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Review plans the release that a change to a chart needs, from the changed files and no newer releases. fork is
// the commit that the change started from, and next its chart. Dependencies that the change touches are reviewed first.
//
// The plan is left a draft, which the caller decides with the analysis that is returned.
func (s *Set) Review(ctx context.Context, c *Chart, fork git.OID, next inspect.Revision) (analysis plan.Analysis, err error) {
	c.changed = next.Source
	dependencies, err := s.takenUp(ctx, c)
	if err != nil {
		return analysis, err
	}
	// A pin that cannot be read keeps no change from landing: the next proposal reports it.
	if err := c.readFiles(ctx, dependencies); err != nil && c.facts.Chart.Name == "" {
		return analysis, err
	}
	if err := c.readChanges(ctx); err != nil {
		return analysis, err
	}
	if version := c.facts.Chart.Version; version.Above(c.Source.Version) {
		c.judged = version
	}
	selection, err := c.readBaselines(ctx, plan.Select(c.facts))
	if err != nil {
		return analysis, err
	}
	// The lock tells where a dependency stood before the change.
	if c.inputs.Lock, err = c.readLock(s.Repo.Tip, selection); err != nil && !fault.IsFixable(err) {
		return analysis, err
	}
	c.Plan = plan.Draft(selection, c.inputs)
	bumped := func(name string) bool { return s.charts[name] != nil && s.charts[name].isBumped() }
	if analysis.Embedded, err = s.embedded(ctx, c, bumped); err != nil {
		return analysis, err
	}
	return analysis, s.reviewUpgrade(ctx, c, fork, next, &analysis)
}

// isBumped reports whether the chart was reviewed, and the change raises its version.
func (c *Chart) isBumped() bool { return c.Plan.Selection.Chart.Version.Above(c.Source.Version) }

// takenUp returns the dependencies that have moved on since the chart's last version, as far as the changed chart takes them.
func (s *Set) takenUp(ctx context.Context, c *Chart) (dependencies []plan.Dependency, err error) {
	for _, edge := range c.Source.Follows() {
		other := s.Chart(s.Repo.Chart(edge.Name))
		now, err := source.ReadIdentity(c.Files, other.Source.Dir)
		if fault.IsFixable(err) || other.Source.Broken != nil {
			continue
		} else if err != nil {
			return nil, err
		}
		had, err := c.Source.VersionOf(ctx, other.Source)
		if err != nil {
			return nil, err
		}
		dependency, moved := plan.NewDependency(s.Repo.Graph, c.Name(), edge, had, now.Version)
		if !moved || !edge.Local && !takes(c.changed, dependency) {
			continue
		}
		if other.isBumped() {
			dependency.Level, c.After = max(dependency.Level, other.Plan.Level), append(c.After, other)
		}
		dependencies = append(dependencies, dependency)
	}
	return dependencies, nil
}

// reviewUpgrade counts from the baselines, so that what landed without a bump is not forgotten.
func (s *Set) reviewUpgrade(ctx context.Context, c *Chart, fork git.OID, next inspect.Revision, analysis *plan.Analysis) error {
	tip := s.Repo.Tip.Commit
	current, err := c.Source.Same(ctx, fork, tip)
	if err != nil {
		return err
	}
	if current {
		if err := s.compareBaselines(ctx, c, next, analysis); err != nil || len(c.inputs.Baselines) == 0 || len(c.inputs.Baselines[0].Changes) == 0 {
			return err
		}
		return s.compareLanded(ctx, c, &plan.Analysis{}, analysis)
	}
	// The change lacks what the branch has gained since, which must not look like a removal.
	forked, err := inspect.At(ctx, c.Source, fork)
	for i := 0; i < len(c.inputs.Baselines) && err == nil; i++ {
		err = s.compare(ctx, forked, next, i, analysis)
	}
	if err := s.unlessGap(ctx, err, analysis); err != nil {
		return err
	}
	if len(c.baselines) == 1 && c.baselines[0].Commit != "" {
		if same, err := c.Source.Same(ctx, c.baselines[0].Commit, tip); same || err != nil {
			return err
		}
	}
	return s.compareLanded(ctx, c, analysis, analysis)
}

// compareLanded adds the upgrade to the release branch's tip to one analysis, and notes in another that its findings were there before the change.
func (s *Set) compareLanded(ctx context.Context, c *Chart, into, of *plan.Analysis) error {
	landed, err := inspect.At(ctx, c.Source, s.Repo.Tip.Commit)
	if err != nil {
		return s.unlessGap(ctx, err, into)
	}
	before := len(into.Reports[0])
	if err := s.compareBaselines(ctx, c, landed, into); err != nil {
		return err
	}
	for _, report := range into.Reports[0][before:] {
		of.Landed = append(of.Landed, report.Findings...)
	}
	return nil
}

// Landed is a version that has reached the release branch by some other way than a proposal, or as another chart than was proposed.
type Landed struct {
	Source  *source.Chart
	Version bump.Version
	// Commit is the last that counts, or empty outside of git, Files the repository that the version is packaged from, and Revision the chart there.
	Commit   git.OID
	Files    fs.FS
	Revision inspect.Revision
	// Background may be nil.
	Background Upstreams
	Declined   plan.Declined
	Dismissals []bump.Dismissal
	// FromHistory takes the branch's version before it for what users had, if nothing is known to be published.
	FromHistory bool
}

// noCommit stands for the last commit of a chart that has none, and so no past to read.
const noCommit git.OID = "none"

// Judge weighs a version that has landed, as a proposal of it would have been. The plan is zero if nobody can upgrade to it.
func (s *Set) Judge(ctx context.Context, l Landed) (plan.Plan, error) {
	c := &Chart{Source: l.Source, Request: l.Source.Request(), Files: l.Files, Background: l.Background, judged: l.Version, landed: cmp.Or(l.Commit, noCommit), changed: l.Revision.Source}
	c.Request.Dir, c.Request.Asked, c.Request.RestIfDeprecated = l.Revision.Source.Dir, true, false
	if err := c.readFiles(ctx, nil); err != nil && c.facts.Chart.Name == "" {
		return plan.Plan{}, err
	}
	c.facts.Declined = l.Declined
	selection, err := c.readBaselines(ctx, plan.Select(c.facts))
	if err != nil || len(c.baselines) == 0 || c.inputs.NoBaseline != "" && len(c.inputs.Unread) == 0 && !l.FromHistory {
		return plan.Plan{}, err
	}
	var analysis plan.Analysis
	err = s.compareBaselines(ctx, c, l.Revision, &analysis)
	return plan.Decide(plan.Draft(selection, c.inputs), analysis, nil, l.Dismissals...), err
}
