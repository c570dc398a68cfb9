package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/world/github"
)

// rehearse tells what a push would do, and returns what is known to stand in its way.
func (w *push) rehearse(ctx context.Context) (err error) {
	hub, name := w.to.from.GitHub, w.to.name()
	if len(w.sent) > 0 {
		if err := w.to.cannotSign(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, s := range w.sent {
		hub.Tell(github.Deedf("%s %s to %s", map[bool]string{false: "publish", true: "compare and announce"}[s.state.Presence.Held], s.version(), name))
	}
	all := slices.Concat(w.sent, w.held)
	if len(all) > 0 && w.to.site != nil {
		if _, err := w.to.site.location(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, s := range w.held {
		hub.Tell(github.Deedf("announce %s, once %s serves it", s.version(), name))
	}
	for _, s := range all {
		if s.chart.Tag {
			hub.Tell(github.Deedf("tag %s, once %s serves it", s.version(), name))
		}
	}
	return nil
}
