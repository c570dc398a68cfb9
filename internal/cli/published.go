package cli

import (
	"context"

	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination/target"
)

// askDestinations has a branch's plans count from what is published, and warns of a destination that cannot be read. If offline is set, it returns one that knows nothing.
func (p *project) askDestinations(ctx context.Context, repo *source.Repository, deps target.Deps, offline bool) *publish.Places {
	if offline {
		return &publish.Places{}
	}
	places := publish.OpenPlaces(ctx, repo, p.config.Publish, deps)
	places.Warn = p.console.warn
	for _, place := range places.All {
		if place.Err != nil {
			p.console.warn("not checked what %s has: %v", place.Settings, place.Err)
		}
	}
	return places
}
