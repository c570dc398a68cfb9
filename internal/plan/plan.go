// Package plan works out a chart's next release from its files and its
// history, as edits. The CLI writes them to disk and the App commits them.
package plan

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
)

// History is what a plan needs to know beyond the chart's files.
type History interface {
	// Releases returns the releases of the app, or of what a pin follows, in any order.
	Releases(ctx context.Context, of Feed) ([]bump.Release, error)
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
	// Caution is what people should know of the version that the numbering gave.
	Caution string `json:"caution,omitempty"`

	// App is the app's feed, and Upstreams holds those of the pins that follow something else.
	App       Feed    `json:"-"`
	Upstreams []*Feed `json:"-"`
	// Changes holds the chart's own changes that the release carries.
	Changes []bump.Change `json:"-"`
	// Floor is the version that the next one must be above.
	Floor bump.Version `json:"-"`

	req   Request
	state *state
	// appEvidence is the part of Evidence that is about the app.
	appEvidence []bump.Evidence
	chosen      bool
	copies      map[string][]byte
	lock        lock
	written     written
}

// Make decides the next release of a chart in a repository.
func Make(ctx context.Context, repo fs.FS, req Request, history History) (*Plan, error) {
	state, err := readState(repo, req)
	if err != nil {
		return nil, err
	}
	if state.deprecated = state.deprecated && req.RestIfDeprecated; state.deprecated {
		// Its last releases are those that people ask for by changing it.
		req.App, req.Dependencies, req.WaitForApp = nil, nil, false
	}
	p := &Plan{
		Chart: state.name, Evidence: []bump.Evidence{}, Floor: state.version, req: req, state: state,
		Version:    Move{state.version.String(), state.version.String()},
		AppVersion: Move{state.appText, state.appText},
	}
	if due, err := p.gather(ctx, history); !due || err != nil {
		return p, err
	}
	if err := p.takeApp(ctx, repo, history); err != nil {
		return nil, err
	}
	p.Evidence = append(p.Evidence, p.appEvidence...)
	if err := p.takeUpstreams(ctx, history); err != nil {
		return nil, err
	}
	if err := p.takeDependencies(repo); err != nil {
		return nil, err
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

// gather finds what is new, and reports whether it calls for a release.
func (p *Plan) gather(ctx context.Context, history History) (due bool, err error) {
	p.App = p.appFeed()
	if err := p.App.read(ctx, history); err != nil || p.req.WaitForApp && !p.isDue(Declined{}) {
		return false, err
	}
	p.Upstreams = p.pinFeeds()
	for _, feed := range p.Upstreams {
		if err := feed.read(ctx, history); err != nil {
			return false, err
		}
	}
	if p.Changes, err = history.ChartChanges(ctx); err != nil || !p.isDue(Declined{}) {
		return false, err
	}
	declined, err := history.Declined(ctx)
	if err != nil {
		return false, err
	}
	p.App.choose(declined.Releases)
	for _, feed := range p.Upstreams {
		feed.choose(declined.Others[feed.key()])
	}
	return p.isDue(declined), nil
}

func (p *Plan) isDue(declined Declined) bool {
	switch {
	case p.App.Moves(), p.graduates() && !declined.Changes:
		return true
	case slices.ContainsFunc(p.req.Dependencies, func(d Dependency) bool { return d.isDue(p.req.WaitForApp, declined) }):
		return true
	}
	return !p.req.WaitForApp && (len(p.Changes) > 0 && !declined.Changes || slices.ContainsFunc(p.Upstreams, (*Feed).Moves))
}

// graduates reports whether the chart is a prerelease only for the sake of an app release that has since been promoted.
func (p *Plan) graduates() bool {
	return p.req.Numbering.OnChannel(p.state.version) && !p.App.Moves() && p.App.CurrentTag != "" && !p.App.Preview
}

func (p *Plan) takeApp(ctx context.Context, repo fs.FS, history History) error {
	target, moves := p.App.Target()
	if p.graduates() {
		p.appEvidence = []bump.Evidence{{Source: bump.SourceApp, Level: bump.Patch, Detail: fmt.Sprintf("%s is no longer a prerelease", p.App.CurrentTag)}}
	}
	if !moves {
		return nil
	}
	evidence, err := history.AppEvidence(ctx, p.state.app, p.App.Selection)
	if err != nil {
		return err
	}
	p.appEvidence = append([]bump.Evidence{p.App.Steps.Levels().StepEvidence(p.App.Track, p.state.app, target)}, evidence...)
	if err := p.App.movePins(ctx, history); err != nil {
		return err
	}
	return p.takeCopies(ctx, repo, history, target.Tag)
}

// Add takes further evidence into account.
func (p *Plan) Add(evidence ...bump.Evidence) {
	p.Evidence = append(p.Evidence, evidence...)
	slices.SortStableFunc(p.Evidence, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	p.setLevel(bump.Highest(p.Evidence))
}

// Override lets a person's choice stand over the evidence. A chosen version must be above Floor.
func (p *Plan) Override(o bump.Override) {
	p.Evidence, p.chosen = slices.Insert(p.Evidence, 0, o.Evidence(p.Floor, p.Level)), true
	p.setLevel(o.LevelFrom(p.Floor))
	if !o.Version.IsZero() {
		p.Version.To, p.Caution = o.Version.StyledLike(p.Floor).String(), ""
	}
}

func (p *Plan) setLevel(level bump.Level) {
	p.Level, p.Version.To, p.AppVersion.To, p.Caution = level, p.Version.From, p.AppVersion.From, ""
	if level == bump.None {
		return
	}
	step := bump.Step{Level: level, App: p.state.app, Preview: p.App.Preview, Chosen: p.chosen}
	if target, moves := p.App.Target(); moves {
		if step.App = target.Version; !p.state.app.IsZero() {
			step.App = step.App.StyledLike(p.state.app)
		}
		p.AppVersion.To = step.App.String()
	}
	for _, e := range p.Evidence {
		// That the analysis sees some change is no news when the app moves.
		if !slices.Contains(p.appEvidence, e) && (e.Source != bump.SourceAnalysis || e.Level > bump.Patch) {
			step.Own = max(step.Own, e.Level)
		}
	}
	next := p.req.Numbering.Next(p.Floor, step)
	p.Version.To, p.Caution = next.String(), p.req.Numbering.Caution(p.Floor, next, step)
}

// Objection says why the planned version must not be released as it stands, if it must not.
func (p *Plan) Objection() error {
	next, _ := bump.ParseVersion(p.Version.To)
	numbering := p.req.Numbering
	if err := numbering.Owns(next); err != nil || p.Level == bump.None {
		return err
	}
	if numbering.Line != nil && !p.chosen && p.Level >= bump.Breaking && bump.Understates(p.Floor, next, p.Level) {
		return fmt.Errorf("a %s change has no room in the line %s; take it back, or choose a lower level", p.Level, numbering.Line)
	}
	return nil
}

// Taken returns the versions of other upstreams and of dependencies that the plan takes up, each under a key that is stored.
func (p *Plan) Taken() map[string]bump.Version {
	taken := map[string]bump.Version{}
	for _, feed := range p.Upstreams {
		if target, moves := feed.Target(); moves {
			taken[feed.key()] = target.Version
		}
	}
	for _, dependency := range p.req.Dependencies {
		taken[ChartKey(dependency.Name)] = dependency.To
	}
	return taken
}

// CurrentApp returns the app's version that a chart stands at, which may be zero.
// It fails if the chart's version or one of its pins cannot be read.
func CurrentApp(repo fs.FS, req Request) (bump.Version, error) {
	state, err := readState(repo, req)
	if err != nil {
		return bump.Version{}, err
	}
	return state.app, nil
}
