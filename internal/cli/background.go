package cli

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/release/planner"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/upstream"
)

// background reads the notes and pull requests of followed projects on GitHub, for a command that can do without them.
type background struct {
	planner.OnGitHub
	console *console
}

// backgrounds returns each chart's. There is none if offline is set, or if neither the clone's remote nor the user names a GitHub server.
func (p *project) backgrounds(h *hub, offline bool) func(*source.Chart) planner.Upstreams {
	h.origin = p.origin
	projects := &upstream.Set{As: h.read}
	return func(c *source.Chart) planner.Upstreams {
		if home := repoOf(p.origin); offline || h.chosen() == "" && (home == "" || !h.hosts(home)) {
			return nil
		}
		return background{planner.OnGitHub{Projects: projects, Chart: c}, p.console}
	}
}

// Releases implements planner.Upstreams.
func (b background) Releases(ctx context.Context, of plan.Feed) (plan.Listing, error) {
	limited, cancel := context.WithTimeout(ctx, publish.AnswerTime)
	defer cancel()
	listing, err := b.OnGitHub.Releases(limited, of)
	return listing, b.passOver(ctx, fmt.Sprintf("the releases of %s", of.Repo), err)
}

// AppChanges implements planner.Upstreams.
func (b background) AppChanges(ctx context.Context, app plan.Span) ([]bump.Change, string, error) {
	limited, cancel := context.WithTimeout(ctx, 4*publish.AnswerTime)
	defer cancel()
	changes, gap, err := b.OnGitHub.AppChanges(limited, app)
	return changes, gap, b.passOver(ctx, fmt.Sprintf("the pull requests of %s", app.Repo), err)
}

func (b background) passOver(ctx context.Context, what string, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	b.console.warn("%s are left out of the evidence: %v", what, err)
	return fault.Fixable("%v", err)
}
