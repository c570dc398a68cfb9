package plan

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/history"
)

// Request names a chart and its settings.
type Request struct {
	Dir string
	// App is nil if the chart follows none.
	App       *config.Upstream
	Pins      []config.Pin
	Copy      []config.Copy
	Numbering bump.Numbering
	Labels    bump.Labels
	Silences  []compat.Silence
	// Changelog and ArtifactHub say where the release notes are written.
	Changelog, ArtifactHub bool
	// Home is where the guide's commands find the chart, if a destination tells.
	Home string
	// FeaturesAsPatches counts evidence of a minor change as a patch.
	FeaturesAsPatches bool
	// Lines holds the chart's maintenance branches, and History the versions that this branch has set, newest first.
	Lines   []config.Line
	History []history.VersionChange
	// Leaps follows the app from semantic to calendar versions.
	Leaps bool
	// WaitForApp keeps changes to the chart from making a release by themselves.
	WaitForApp bool
	// RestIfDeprecated keeps a deprecated chart from following anything.
	RestIfDeprecated bool
	// Named is set if a person named the app's release. Only what is followed then calls for a release, so
	// that naming the same one again changes nothing, except a pin that has fallen behind it.
	Named bool
	// Asked is set if a person wants a release weighed, whatever is new.
	Asked bool
	// Now decides a release's age. Under Past it is a time gone by, and what was released after it does not count.
	Now  time.Time
	Past bool
}

// NewRequest returns the request for a configured chart of the repository home, on a line or else on the default branch.
func NewRequest(file *config.File, match config.Match, home config.RepoName, line config.Branch, now time.Time) Request {
	req := Request{
		Dir: match.Dir, Pins: match.Pins, Copy: match.Copy, Numbering: match.Numbering(line), Labels: file.Labels,
		Silences: match.Silences(), Changelog: match.Changelog, ArtifactHub: match.ArtifactHub,
		WaitForApp: match.WaitsForApp(home), RestIfDeprecated: true, Now: now,
		FeaturesAsPatches: match.Features == config.FeaturesAsPatches, Lines: match.Lines, Home: file.Home(),
	}
	if match.App != nil {
		req.App = &match.App.Upstream
	}
	return req
}
