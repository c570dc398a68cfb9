package cli

import (
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// answerTime is how long a destination is given to say what it has, by a command that can do without.
const answerTime = 30 * time.Second

// published asks the configured destinations what they have. One that cannot be read is passed over with a warning.
type published struct {
	console *console
	targets map[string]target.Target
	// names holds those of targets, in the configuration's order.
	names []string
}

// published returns one that asks no destination if offline is set.
func (p *project) published(ctx context.Context, h *hub, builder chart.Builder, offline bool) *published {
	asked := &published{console: p.console, targets: map[string]target.Target{}}
	for i := 0; i < len(p.config.Publish) && !offline; i++ {
		d := p.config.Publish[i]
		t, err := target.Open(ctx, d, p.deps(h, builder))
		if err != nil {
			p.console.warn("not checked what %s has: %v", d, err)
			continue
		}
		asked.names, asked.targets[d.String()] = append(asked.names, d.String()), t
	}
	return asked
}

// each asks the destinations in turn, until ask has its answer. One that fails is not asked again.
func (p *published) each(ctx context.Context, subject string, ask func(ctx context.Context, name string, t target.Target) (done bool, err error)) {
	for _, name := range slices.Clone(p.names) {
		limited, cancel := context.WithTimeout(ctx, answerTime)
		done, err := ask(limited, name, p.targets[name])
		cancel()
		if err != nil {
			p.console.warn("not checked whether %s has %s: %v", name, subject, err)
			p.names = slices.DeleteFunc(p.names, func(other string) bool { return other == name })
		} else if done {
			return
		}
	}
}

// at names a destination that has a version already or has yanked it, or returns "".
func (p *published) at(ctx context.Context, v destination.Version) (where string, err error) {
	p.each(ctx, v.String(), func(ctx context.Context, name string, t target.Target) (bool, error) {
		presences, err := t.Holds(ctx, []destination.Version{v})
		if err == nil && presences[0].IsTaken() {
			where = name
		}
		return where != "", err
	})
	return where, ctx.Err()
}

// highest returns a chart's highest published version among those that a branch releases, or least if that is higher.
func (p *published) highest(ctx context.Context, chart string, numbering bump.Numbering, least bump.Version) bump.Version {
	p.each(ctx, "other versions of "+chart, func(ctx context.Context, _ string, t target.Target) (bool, error) {
		versions, err := t.Versions(ctx, []string{chart})
		for _, text := range versions[chart] {
			if version, _ := bump.ParseVersion(text); version.Above(least) && numbering.Owns(version) == nil {
				least = version
			}
		}
		return false, err
	})
	return least
}
