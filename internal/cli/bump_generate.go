package cli

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/generate"
)

// generator runs only the commands that the default branch has, so that checking out a pull request runs nothing that it names.
func (p *project) generator(ctx context.Context) (runner *generate.Runner, err error) {
	runner = &generate.Runner{Refuses: func(config.Match) string {
		return "commands are taken only from the default branch, which this clone lacks"
	}}
	if p.clone == nil || !slices.ContainsFunc(p.config.Charts, func(c config.Chart) bool { return len(c.Generate) > 0 }) {
		return runner, nil
	}
	branches := p.clone.DefaultBranches(ctx)
	if len(branches) == 0 {
		return runner, nil
	}
	files, err := p.clone.Snapshot(ctx, p.clone.Resolve(ctx, branches[0]))
	if err != nil {
		return nil, err
	}
	trusted, _ := configIn(files) // one that cannot be read names no command
	runner.Refuses = func(chart config.Match) string {
		same := func(c config.Chart) bool {
			return c.Path.Matches(chart.Dir) && reflect.DeepEqual(c.Generate, chart.Generate)
		}
		if trusted != nil && slices.ContainsFunc(trusted.Charts, same) {
			return ""
		}
		return fmt.Sprintf("commands are taken only from the default branch, and %s does not have these", branches[0])
	}
	runner.Omit, err = p.clone.Ignored(ctx)
	return runner, err
}
