// Package config reads a repository's .github/chartwright.yaml and decides
// what it consents to.
package config

import "github.com/chartwright/chartwright/internal/bump"

// Path is where a repository keeps its configuration, on its default branch.
const Path = ".github/chartwright.yaml"

// File is the whole configuration. The `doc` tags become the JSON Schema's
// descriptions; a field tagged `short` can be given in place of its whole map.
type File struct {
	Charts   []Chart       `yaml:"charts" doc:"The charts that this repository releases."`
	Publish  []Destination `yaml:"publish" doc:"Where every chart is published."`
	Labels   bump.Labels   `yaml:"labels" doc:"Label names and their levels, over the built-in spellings."`
	Proposal Proposal      `yaml:"proposal" doc:"How the release pull request looks."`
	Approval Approval      `yaml:"approval" doc:"Who may approve a release."`
	Merge    MergeMethod   `yaml:"merge" doc:"The merge method to prefer. By default the first allowed of squash, merge and rebase."`
	Lint     LintMode      `yaml:"lint" doc:"What Helm's lint findings do. By default they are shown."`
	Accept   []Accept      `yaml:"accept" doc:"The repositories that may publish into this one."`
	Share    []Share       `yaml:"share" doc:"The repositories that may use this one's releases."`
}

// Chart configures the charts at one path.
type Chart struct {
	Path    Glob        `yaml:"path" required:"true" short:"true" doc:"A chart's directory, or a glob of directories."`
	App     *App        `yaml:"app" doc:"The repository whose releases set appVersion."`
	Pins    []Pin       `yaml:"pins" doc:"Other places that hold the app's version, as FILE:PATH from the chart's directory."`
	Changes ChangesMode `yaml:"changes" doc:"When a chart change is proposed. By default with-app if the app is this repository, else at-once."`
}

// App says whose releases a chart follows.
type App struct {
	Repo        RepoName    `yaml:"repo" required:"true" short:"true" doc:"The app's repository, as OWNER/NAME."`
	Prefix      string      `yaml:"prefix" doc:"What stands before the version in the app's tags, such as controller-."`
	Pattern     *Pattern    `yaml:"pattern" doc:"A regular expression that a tag must match."`
	Range       *Constraint `yaml:"range" doc:"The versions to follow, such as <2.0.0."`
	Prereleases bool        `yaml:"prereleases" doc:"Follow prereleases too."`
	Steps       Steps       `yaml:"steps" doc:"The chart's level for each of the app's semver steps."`
}

// Steps maps the app's semver steps to levels.
type Steps struct {
	Patch *bump.Level `yaml:"patch" doc:"The level for the app's patch step."`
	Minor *bump.Level `yaml:"minor" doc:"The level for the app's minor step."`
	Major *bump.Level `yaml:"major" doc:"The level for the app's major step."`
}

// Destination is one place where charts are published.
type Destination struct {
	Pages *Pages `yaml:"pages" required:"true" doc:"A branch that GitHub Pages serves."`
}

// Pages is a chart repository on a git branch.
type Pages struct {
	Repo    RepoName `yaml:"repo" required:"true" short:"true" doc:"The charts repository, as OWNER/NAME."`
	Branch  Branch   `yaml:"branch" doc:"The branch that holds index.yaml. By default gh-pages."`
	Dir     Dir      `yaml:"dir" doc:"The directory of index.yaml and the archives. By default the root."`
	URL     WebURL   `yaml:"url" doc:"The public URL of that directory. It makes entries absolute; by default they are relative, and GitHub is asked for the URL."`
	Sources *Sources `yaml:"sources" doc:"Also push each released chart's files to a branch of the charts repository."`
}

// Sources is where released charts are kept unpacked.
type Sources struct {
	Branch Branch `yaml:"branch" required:"true" short:"true" doc:"The branch, such as main."`
	Dir    Dir    `yaml:"dir" doc:"The parent of each chart's directory. By default charts."`
}

// Proposal shapes the release pull request, so that it passes a repository's own rules.
type Proposal struct {
	Title     *Title   `yaml:"title" doc:"A Go template for the title and commit subject, over .Chart, .Version, .AppVersion and .Level."`
	Labels    []string `yaml:"labels" doc:"Labels to put on the pull request."`
	Reviewers []Login  `yaml:"reviewers" doc:"Users to ask for a review."`
	Teams     []Team   `yaml:"teams" doc:"Teams to ask for a review, as ORG/TEAM."`
	SignOff   bool     `yaml:"sign-off" doc:"Add a Signed-off-by line to each commit (DCO)."`
}

// Approval says whose approval releases a chart.
type Approval struct {
	Permission    Role    `yaml:"permission" doc:"The least role that may approve. By default write, unless users or teams are named."`
	Users         []Login `yaml:"users" doc:"Users who may approve."`
	Teams         []Team  `yaml:"teams" doc:"Teams whose members may approve, as ORG/TEAM."`
	Count         Count   `yaml:"count" doc:"How many people must approve. By default 1."`
	RequirePrefix bool    `yaml:"require-prefix" doc:"Take only commands that start with /chartwright."`
}

// Accept lets another repository publish into this one.
type Accept struct {
	Repo   RepoName `yaml:"repo" required:"true" doc:"The publishing repository, as OWNER/NAME."`
	ID     int64    `yaml:"id" doc:"Its numeric id, so that a later owner of the name gains nothing."`
	Charts []Glob   `yaml:"charts" required:"true" doc:"The names of the charts that it may publish; globs are allowed."`
	Into   []Place  `yaml:"into" doc:"Where it may write, as BRANCH or BRANCH:DIR. By default the root of gh-pages."`
}

// Share lets another repository use this one's releases.
type Share struct {
	Repo  RepoName `yaml:"repo" required:"true" short:"true" doc:"The repository that holds the chart, as OWNER/NAME."`
	ID    int64    `yaml:"id" doc:"Its numeric id, so that a later owner of the name gains nothing."`
	Quote bool     `yaml:"quote" doc:"Let titles, labels and notes of this private repository appear there even if it is public."`
}

// Track returns the rule that picks the app's releases.
func (a *App) Track() bump.Track {
	track := bump.Track{Prefix: a.Prefix, Prereleases: a.Prereleases}
	if a.Pattern != nil {
		track.Pattern = a.Pattern.Regexp
	}
	if a.Range != nil {
		track.Range = a.Range.Constraints
	}
	return track
}

// Levels returns the steps that are mapped to another level.
func (s Steps) Levels() bump.Steps {
	steps := bump.Steps{}
	for step, level := range map[bump.Level]*bump.Level{bump.Patch: s.Patch, bump.Minor: s.Minor, bump.Major: s.Major} {
		if level != nil {
			steps[step] = *level
		}
	}
	return steps
}

// WaitsForApp reports whether changes to the chart wait for the next app
// release. A chart in its app's own repository does, since it may need that release.
func (c Chart) WaitsForApp(home RepoName) bool {
	if c.Changes == "" {
		return c.App != nil && c.App.Repo.Is(home)
	}
	return c.Changes == WithApp
}

// Place returns the directory that holds the index.
func (p *Pages) Place() Place { return Place{p.Branch, p.Dir} }

// Place returns the directory that holds each chart's directory.
func (s *Sources) Place() Place { return Place{s.Branch, s.Dir} }

// Key identifies the destination across edits of its other settings.
func (p *Pages) Key() string { return "pages:" + p.Repo.Key() + ":" + p.Place().String() }

func (p *Pages) setDefaults() { p.Branch, p.Dir = DefaultPagesBranch, Root }

func (s *Sources) setDefaults() { s.Dir = "charts" }

// Role returns the least role that may approve, or "" if only named people may.
func (a Approval) Role() Role {
	if a.Permission == "" && len(a.Users)+len(a.Teams) == 0 {
		return Write
	}
	return a.Permission
}

// Key identifies the destination across edits of its other settings.
func (d Destination) Key() string { return d.Pages.Key() }
