package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
)

// configuredBump is a checkout's charts with their settings on one branch.
type configuredBump struct {
	*project
	branch  config.Branch
	matches []config.Match
}

func openConfiguredBump(dir string, line config.Branch) (*configuredBump, error) {
	p, err := openProject(dir)
	if err != nil {
		return nil, err
	}
	b := &configuredBump{project: p, branch: line}
	if err = p.mustHaveLine(line); err == nil {
		b.matches, _, err = p.config.LocateOn(p.FS, line)
	}
	if err != nil {
		p.Close()
	}
	return b, err
}

// request returns the request for the chart in dir. A person asks for this release, so it waits for nothing.
func (b *configuredBump) request(dir string) (plan.Request, config.Match, error) {
	i := slices.IndexFunc(b.matches, func(m config.Match) bool { return m.Dir == dir })
	if i < 0 {
		return plan.Request{}, config.Match{}, fmt.Errorf("%s does not cover %s; add it under charts", config.Path, dir)
	}
	req := plan.NewRequest(b.config, b.matches[i], "", b.branch, time.Now())
	req.WaitForApp = false
	return req, b.matches[i], nil
}

// dependants plans the charts that follow a bumped one, each after its dependencies.
func (b *configuredBump) dependants(ctx context.Context, first *plan.Plan) (plan.Batch, error) {
	graph, err := check.Graph(b.FS, b.config, b.matches)
	if err != nil || first.Level == bump.None {
		return nil, err
	}
	var batch plan.Batch
	moved := map[string]*plan.Plan{first.Chart: first}
	for _, name := range graph.Order() {
		req, match, err := b.request(graph.Chart(name).Dir)
		for _, edge := range graph.Edges(name) {
			if other := moved[edge.Name]; other != nil && match.Dependencies != config.KeepDependencies {
				if dependency, ok := other.AsDependency(graph, name, edge); ok {
					req.Dependencies = append(req.Dependencies, dependency)
				}
			}
		}
		if len(req.Dependencies) == 0 && name != first.Chart {
			continue
		}
		if err := cmp.Or(err, graph.Circle(name)); err != nil {
			return nil, err
		}
		if name == first.Chart {
			continue
		}
		next, err := plan.Make(ctx, b.FS, req, told{})
		if err != nil {
			return nil, fmt.Errorf("dependant %s: %w", name, err)
		}
		if next.Level != bump.None {
			batch, moved[name] = append(batch, next), next
		}
	}
	return batch, nil
}

// writeNotes makes each plan write the release notes that its chart asks for, from what the command line told.
func (b *configuredBump) writeNotes(batch plan.Batch) error {
	for _, p := range batch {
		_, match, err := b.request(p.Dir())
		if err != nil || p.Level == bump.None {
			return err
		}
		if err := p.WriteNotes(b.FS, match.Settings, notes.NewChanges(notes.Sources{Releases: p.App.Selection.Range, Quotable: true, Evidence: p.Evidence})); err != nil {
			return err
		}
	}
	return nil
}
