// Package check decides whether a change gives each chart the version that it
// needs. The App runs it on pull requests, and the CLI on a work tree.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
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
}

// Checker checks changes against a release branch.
type Checker struct {
	Base        *source.Repository
	Inspector   *inspect.Inspector
	RequireBump bool
	// Published names a destination that has a version already, or returns "".
	Published func(ctx context.Context, chart, version string) (string, error)
}

// Result is the evidence on a change, which an override can still be put over.
type Result struct {
	// Configuration holds what is wrong with the configuration, if the change touches it.
	Configuration []error
	// Provisional is set if a chart could not be packaged, which a later try may cure.
	Provisional bool

	charts      []*changed
	requireBump bool
}

// Run gathers the evidence for each chart that the change touches.
func (c Checker) Run(ctx context.Context, change Change) (*Result, error) {
	result := &Result{requireBump: c.RequireBump}
	var err error
	if slices.Contains(change.Paths, config.Path) && c.Base.Main == nil {
		if result.Configuration, err = validate(change.Head); err != nil {
			return nil, err
		}
	}
	matches, _, err := c.Base.Locate(change.Head)
	if err != nil {
		return nil, err
	}
	byDir := map[string]*source.Chart{}
	for _, base := range c.Base.Charts {
		if base.Name != "" {
			byDir[base.Dir] = base
		}
	}
	for _, match := range matches {
		subject := &changed{Checker: c, change: change, match: match, base: byDir[match.Dir]}
		// A dependant that a proposal leaves out is reported elsewhere, and must not hold up the others.
		if change.Proposed && !slices.ContainsFunc(change.Paths, func(file string) bool { return source.Within(match.Dir, file) }) {
			continue
		}
		touched, err := subject.examine(ctx)
		if fault.IsFixable(err) {
			subject.unusable, result.Provisional = err, true
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", match.Dir, err)
		}
		if touched {
			result.charts = append(result.charts, subject)
		}
	}
	return result, nil
}

// Level returns the highest level that the evidence gives any chart.
func (r *Result) Level() bump.Level {
	level := bump.None
	for _, c := range r.charts {
		level = max(level, bump.Highest(c.evidence))
	}
	return level
}

// Verdicts judges each changed chart. override may be nil.
func (r *Result) Verdicts(override *bump.Override) (verdicts []notes.Verdict, passed bool) {
	verdicts, passed = []notes.Verdict{}, len(r.Configuration) == 0
	for _, c := range r.charts {
		verdict := c.judge(override, r.requireBump)
		verdicts, passed = append(verdicts, verdict), passed && !verdict.Failed
	}
	return verdicts, passed
}

// validate returns the mistakes in a repository's configuration, with the paths and pins that match nothing.
func validate(repo fs.FS) ([]error, error) {
	info, err := fs.Stat(repo, config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, fs.ErrInvalid) || err == nil && (!info.Mode().IsRegular() || info.Size() > config.MaxBytes) {
		return []error{fault.Fixable("%s is not a regular file of at most %d KiB; make it one", config.Path, config.MaxBytes>>10)}, nil
	}
	data, readErr := fs.ReadFile(repo, config.Path)
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	file, err := config.Parse(config.Path, data)
	if err != nil {
		return []error{err}, nil //nolint:nilerr // the mistakes are the answer
	}
	_, problems, err := Configuration(repo, file)
	return problems, err
}

// Configuration returns the charts that a valid file covers, each path or pin of it that matches nothing, and each circle of dependencies.
func Configuration(repo fs.FS, file *config.File) (dirs []string, problems []error, err error) {
	matches, problems, err := file.Locate(repo)
	for _, match := range matches {
		dirs = append(dirs, match.Dir)
		if _, err := plan.CurrentApp(repo, plan.Request{Dir: match.Dir, Pins: match.Pins}); fault.IsFixable(err) {
			problems = append(problems, err)
		} else if err != nil {
			return nil, nil, err
		}
	}
	if err != nil {
		return nil, nil, err
	}
	graph, err := Graph(repo, file, matches)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range graph.Order() {
		if circle := graph.Circle(name); circle != nil {
			problems = append(problems, circle)
		}
	}
	return dirs, problems, nil
}

// Graph relates those of the charts that can be read.
func Graph(repo fs.FS, file *config.File, matches []config.Match) (*depgraph.Graph, error) {
	var charts []depgraph.Chart
	for _, match := range matches {
		data, _ := fs.ReadFile(repo, chartFile(match))
		identity, err := plan.ReadIdentity(chartFile(match), data)
		if err != nil {
			continue
		}
		declaration, err := depgraph.Read(repo, match.Dir)
		if err != nil {
			return nil, err
		}
		charts = append(charts, depgraph.Chart{Name: identity.Name, Dir: match.Dir, Declaration: declaration})
	}
	return depgraph.New(charts, file.Addresses()), nil
}

func chartFile(match config.Match) string { return path.Join(match.Dir, "Chart.yaml") }
