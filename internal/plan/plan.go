// Package plan works out a chart's next release from its files and its
// history, as edits. The CLI writes them to disk and the App commits them.
package plan

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
)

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

// Survey returns a plan that changes nothing, but whose feeds say what is new. If only those cannot be read, it comes beside the error.
func Survey(ctx context.Context, repo fs.FS, req Request, releaser Releaser) (*Plan, error) {
	p, err := newPlan(repo, req)
	if err != nil {
		return nil, err
	}
	p.Upstreams = p.pinFeeds()
	for _, feed := range p.Feeds() {
		if err := feed.read(ctx, releaser); err != nil {
			return p, err
		}
	}
	return p, nil
}

func newPlan(repo fs.FS, req Request) (*Plan, error) {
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
	p.App = p.appFeed()
	return p, nil
}

// Make decides the next release of a chart in a repository.
func Make(ctx context.Context, repo fs.FS, req Request, history History) (*Plan, error) {
	p, err := newPlan(repo, req)
	if err != nil {
		return nil, err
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
		p.Floor = highest.StyledLike(p.Floor)
	}
	p.Add()
	return p, nil
}

// gather finds what is new, and reports whether it calls for a release.
func (p *Plan) gather(ctx context.Context, history History) (due bool, err error) {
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
	if err := p.App.refuse(ctx, history, declined.Releases); err != nil {
		return false, err
	}
	if p.req.WaitForApp && !p.App.Moves() {
		p.Upstreams = nil
	}
	for _, feed := range p.Upstreams {
		if err := feed.refuse(ctx, history, append(feed.reverted(declined.Merged[feed.key()]), declined.Others[feed.key()]...)); err != nil {
			return false, err
		}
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
