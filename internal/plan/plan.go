// Package plan works out a chart's next release from its files and its
// history, as edits. The CLI writes them to disk and the App commits them.
package plan

import (
	"context"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
)

// History is what a plan needs to know beyond the chart's files.
type History interface {
	// AppReleases returns the app's releases, in any order.
	AppReleases(ctx context.Context) ([]bump.Release, error)
	// AppEvidence weighs what went into the selected releases, other than their version.
	AppEvidence(ctx context.Context, from bump.Version, selected bump.Selection) ([]bump.Evidence, error)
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
	// Changes is set if the chart's present changes were turned down.
	Changes bool
}

// Request names a chart and its settings.
type Request struct {
	Dir    string
	Pins   []config.Pin
	Track  bump.Track
	Steps  bump.Steps
	Labels bump.Labels
	// WaitForApp keeps changes to the chart from making a release by themselves.
	WaitForApp bool
}

// Move is a value before and after.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Plan is a decided release. If its level is none it changes nothing.
type Plan struct {
	Chart      string          `json:"chart"`
	Level      bump.Level      `json:"level"`
	Version    Move            `json:"version"`
	AppVersion Move            `json:"appVersion"`
	Evidence   []bump.Evidence `json:"evidence"`

	// Selection holds the app's releases that the plan takes up or passes over.
	Selection bump.Selection `json:"-"`
	// Changes holds the chart's own changes that the release carries.
	Changes []bump.Change `json:"-"`
	// Floor is the version that the next one must be above.
	Floor bump.Version `json:"-"`

	state   *state
	written written
}

// Make decides the next release of a chart in a repository.
func Make(ctx context.Context, repo fs.FS, req Request, history History) (*Plan, error) {
	state, err := readState(repo, req)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Chart: state.name, Evidence: []bump.Evidence{}, Floor: state.version, state: state,
		Version:    Move{state.version.String(), state.version.String()},
		AppVersion: Move{state.appText, state.appText},
	}
	if due, err := p.gather(ctx, req, history); !due || err != nil {
		return p, err
	}
	if target, ok := p.Selection.Target(); ok {
		evidence, err := history.AppEvidence(ctx, state.app, p.Selection)
		if err != nil {
			return nil, err
		}
		p.Evidence = append(append(p.Evidence, req.Steps.StepEvidence(state.app, target)), evidence...)
		if err := state.moveApp(target.Version); err != nil {
			return nil, err
		}
	}
	for _, change := range p.Changes {
		p.Evidence = append(p.Evidence, req.Labels.ChartEvidence(change))
	}
	highest, err := history.Highest(ctx)
	if err != nil {
		return nil, err
	}
	if highest.Above(p.Floor) {
		p.Floor = highest.StyledLike(state.version)
	}
	p.Add()
	return p, nil
}

// gather finds the app release and the chart changes, and reports whether they call for a release.
func (p *Plan) gather(ctx context.Context, req Request, history History) (due bool, err error) {
	releases, err := history.AppReleases(ctx)
	if err != nil {
		return false, err
	}
	p.Selection = req.Track.Select(p.state.app, releases, nil)
	if len(p.Selection.Range) == 0 && req.WaitForApp {
		return false, nil
	}
	if p.Changes, err = history.ChartChanges(ctx); err != nil || len(p.Selection.Range) == 0 && len(p.Changes) == 0 {
		return false, err
	}
	declined, err := history.Declined(ctx)
	if err != nil {
		return false, err
	}
	p.Selection = req.Track.Select(p.state.app, releases, declined.Releases)
	return len(p.Selection.Range) > 0 || len(p.Changes) > 0 && !req.WaitForApp && !declined.Changes, nil
}

// Add takes further evidence into account.
func (p *Plan) Add(evidence ...bump.Evidence) {
	p.Evidence = append(p.Evidence, evidence...)
	slices.SortStableFunc(p.Evidence, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	p.setLevel(bump.Highest(p.Evidence))
}

// Override lets a person's choice stand over the evidence. A chosen version must be above Floor.
func (p *Plan) Override(o bump.Override) {
	p.Evidence = slices.Insert(p.Evidence, 0, o.Evidence(p.Floor, p.Level))
	p.setLevel(o.LevelFrom(p.Floor))
	if !o.Version.IsZero() {
		p.Version.To = o.Version.StyledLike(p.Floor).String()
	}
}

func (p *Plan) setLevel(level bump.Level) {
	p.Level, p.Version.To, p.AppVersion.To = level, p.Version.From, p.AppVersion.From
	if level != bump.None {
		p.Version.To = p.Floor.Next(level).String()
		p.AppVersion.To = p.state.appVersion.value
	}
}

// App returns the app's version that the chart stands at before the release, which may be zero.
func (p *Plan) App() bump.Version { return p.state.app }

// CurrentApp returns the app's version that a chart stands at, which may be zero.
// It fails if the chart's version or one of its pins cannot be read.
func CurrentApp(repo fs.FS, req Request) (bump.Version, error) {
	state, err := readState(repo, req)
	if err != nil {
		return bump.Version{}, err
	}
	return state.app, nil
}
