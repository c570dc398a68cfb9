package plan

import (
	"context"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
)

// Releaser returns the releases of the app, or of what a pin follows, in any order.
type Releaser interface {
	Releases(ctx context.Context, of Feed) ([]bump.Release, error)
}

// History is what a plan needs to know beyond the chart's files.
type History interface {
	Releaser
	// AppEvidence weighs what went into the selected releases, other than their version.
	AppEvidence(ctx context.Context, from bump.Version, selected bump.Selection) ([]bump.Evidence, error)
	// AppFiles returns the app's files at a tag.
	AppFiles(ctx context.Context, tag string) (Files, error)
	// Digest returns an image's digest.
	Digest(ctx context.Context, image string) (string, error)
	// ChartChanges returns what changed the packaged files since the chart's last version.
	ChartChanges(ctx context.Context) ([]bump.Change, error)
	// Declined returns what people have turned down.
	Declined(ctx context.Context) (Declined, error)
	// Highest returns the highest version that the chart ever had, or zero if that is the present one.
	Highest(ctx context.Context) (bump.Version, error)
}

// Declined is what must not be proposed again until something newer arrives.
type Declined struct {
	Releases []bump.Refusal
	// Others holds the refusals of other upstreams and of dependencies, by their keys in Plan.Taken.
	Others map[string][]bump.Refusal
	// Merged holds what merged proposals took up, likewise. It is new again only if someone has reverted it.
	Merged map[string][]bump.Refusal
	// Changes is set if the chart's present changes were turned down.
	Changes bool
}

// Request names a chart and its settings.
type Request struct {
	Dir string
	// App is nil if the chart follows none.
	App       *config.Upstream
	Pins      []config.Pin
	Copy      []config.Copy
	Numbering bump.Numbering
	Labels    bump.Labels
	// Leaps follows the app from semantic to calendar versions.
	Leaps bool
	// WaitForApp keeps changes to the chart from making a release by themselves.
	WaitForApp bool
	// RestIfDeprecated keeps a deprecated chart from following anything.
	RestIfDeprecated bool
	// Dependencies holds the repository's other charts that have moved on since the chart's last version, or are about to.
	Dependencies []Dependency
	// Now decides a release's age, and LockedAt is written into a lock, where it must not differ from one look to the next.
	Now, LockedAt time.Time
}

// NewRequest returns the request for a configured chart on a branch of the repository home.
func NewRequest(file *config.File, match config.Match, home config.RepoName, branch config.Branch, now time.Time) Request {
	req := Request{
		Dir: match.Dir, Pins: match.Pins, Copy: match.Copy, Numbering: match.Numbering(branch),
		Labels: file.Labels, WaitForApp: match.WaitsForApp(home), RestIfDeprecated: true, Now: now, LockedAt: now,
	}
	if match.App != nil {
		req.App = &match.App.Upstream
	}
	return req
}
