// Package check finds out whether a change gives each chart the version that it
// needs. The App runs it on pull requests, and the command line on a work tree.
package check

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Change is what someone wants to bring to the release branch.
type Change struct {
	// Head is the changed repository, Fork the commit that it started from, and Paths what differs between them.
	Head  fs.FS
	Fork  git.OID
	Paths []string
	// Pull is the change as evidence: its title and labels.
	Pull bump.Change
	// Proposed is set for the App's own proposal, which decides its charts' versions itself.
	Proposed bool
	// Proposals holds the number of each chart's open proposal.
	Proposals map[string]int
}

// IsNear rules a chart of the release branch out without reading the changed side.
func (change Change) IsNear(ctx context.Context, c *source.Chart) (bool, error) {
	roots, err := c.Roots(ctx)
	return change.reaches(roots...), err
}

func (change Change) reaches(dirs ...string) bool {
	return slices.ContainsFunc(change.Paths, func(file string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return source.Within(dir, file) })
	})
}

// Checker checks changes against a release branch.
type Checker struct {
	Base        *source.Repository
	Inspector   *inspect.Inspector
	RequireBump bool
	// Background returns where the releases that a chart's change takes up are read, or nil.
	Background func(*source.Chart) planner.Upstreams
	// PublishedAt names a destination that has a version already, or returns "".
	PublishedAt func(ctx context.Context, v destination.Version) (string, error)
}

// Review is the evidence on a change, which an override can still be put over.
type Review struct {
	// Configuration holds what is wrong with the configuration, if the change touches it.
	Configuration []error
	// Provisional is set if a chart could not be packaged, which a later try may cure.
	Provisional bool

	charts []*changed
}

// Review gathers the evidence for each chart that the change touches.
func (c Checker) Review(ctx context.Context, change Change) (_ *Review, err error) {
	review := &Review{}
	if slices.Contains(change.Paths, config.Path) && c.Base.Main == nil {
		if review.Configuration, err = validate(change.Head); err != nil {
			return nil, err
		}
	}
	charts, err := c.candidates(change)
	if err != nil {
		return nil, err
	}
	set := &planner.Set{Repo: c.Base, Inspector: c.Inspector}
	for _, subject := range charts {
		touched, err := subject.examine(ctx, set)
		if fault.IsFixable(err) {
			subject.facts.Unusable, review.Provisional = err, true
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", subject.match.Dir, err)
		}
		if touched {
			review.charts = append(review.charts, subject)
		}
	}
	slices.SortFunc(review.charts, func(a, b *changed) int { return a.position - b.position })
	return review, nil
}

// candidates returns the charts of the changed repository, each after those that it depends on.
func (c Checker) candidates(change Change) (charts []*changed, err error) {
	matches, _, err := c.Base.Config.LocateOn(change.Head, c.Base.Line())
	byDir, rank := map[string]*source.Chart{}, map[*source.Chart]int{}
	for i, base := range c.Base.Charts {
		if base.Name != "" {
			byDir[base.Dir], rank[base] = base, i
		}
	}
	for i, match := range matches {
		// A dependant that a proposal leaves out is reported elsewhere, and must not hold up the others.
		if !change.Proposed || change.reaches(match.Dir) {
			facts := verdict.Change{Dir: match.Dir, RequireBump: c.RequireBump}
			charts = append(charts, &changed{Checker: c, change: change, match: match, position: i, base: byDir[match.Dir], facts: facts})
		}
	}
	slices.SortStableFunc(charts, func(a, b *changed) int { return rank[a.base] - rank[b.base] })
	return charts, err
}

// Choices is what people have put over the evidence. Override may be nil.
type Choices struct {
	Override   *bump.Override
	Dismissals []bump.Dismissal
}

// Evidence returns that of every changed chart, as dismissals leave it.
func (r *Review) Evidence(dismissals []bump.Dismissal) (evidence []bump.Evidence) {
	for _, c := range r.charts {
		evidence = append(evidence, c.needed(Choices{Dismissals: dismissals}).Evidence...)
	}
	return evidence
}

// Verdicts judges each changed chart.
func (r *Review) Verdicts(chosen Choices) (verdicts []verdict.Verdict, passed bool) {
	verdicts, passed = []verdict.Verdict{}, len(r.Configuration) == 0
	for _, c := range r.charts {
		v := verdict.Judge(c.needed(chosen), c.facts)
		verdicts, passed = append(verdicts, v), passed && !v.Failed
	}
	return verdicts, passed
}
