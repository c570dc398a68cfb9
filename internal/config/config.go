// Package config reads a repository's .github/chartwright.yaml and decides
// what it consents to.
package config

import "github.com/chartwright/chartwright/internal/bump"

// Path is where a repository keeps its configuration, on its default branch.
const Path = ".github/chartwright.yaml"

// File is the whole configuration. The `doc` tags become the JSON Schema's
// descriptions; a field tagged `short` can be given in place of its whole map.
type File struct {
	Charts      []Chart       `yaml:"charts" doc:"The charts that this repository releases."`
	Publish     []Destination `yaml:"publish" doc:"Where every chart is published."`
	Labels      bump.Labels   `yaml:"labels" doc:"Label names and their levels, over the built-in spellings."`
	Proposal    Proposal      `yaml:"proposal" doc:"How the release pull request looks."`
	Approval    Approval      `yaml:"approval" doc:"Who may approve a release."`
	Merge       MergeMethod   `yaml:"merge" doc:"The merge method to prefer. By default the first allowed of squash, merge and rebase."`
	Lint        LintMode      `yaml:"lint" doc:"What Helm's lint findings do. By default they are shown."`
	RequireBump bool          `yaml:"require-bump" doc:"Make the check fail on a changed chart with no bump. By default the change waits for the next proposal."`
	Accept      []Accept      `yaml:"accept" doc:"The repositories that may publish into this one."`
	Share       []Share       `yaml:"share" doc:"The repositories that may use this one's releases."`
}

// Chart configures the charts at one path.
type Chart struct {
	Path        Glob        `yaml:"path" required:"true" short:"true" doc:"A chart's directory, or a glob of directories."`
	App         *App        `yaml:"app" doc:"The repository whose releases set appVersion."`
	Pins        []Pin       `yaml:"pins" doc:"Other places that hold the app's version, as FILE:PATH from the chart's directory."`
	Changes     ChangesMode `yaml:"changes" doc:"When a chart change is proposed. By default with-app if the app is this repository, else at-once."`
	Exempt      []Glob      `yaml:"exempt" doc:"Packaged files whose changes need no release, as globs from the chart's directory."`
	Silence     []Silence   `yaml:"silence" doc:"Rules of the upgrade analysis that do not apply to this chart."`
	Changelog   bool        `yaml:"changelog" doc:"Add each version's release notes to the chart's CHANGELOG.md."`
	ArtifactHub bool        `yaml:"artifacthub" doc:"Put each version's release notes in the annotation artifacthub.io/changes."`
}

// App says whose releases a chart follows.
type App struct {
	Repo        RepoName    `yaml:"repo" required:"true" short:"true" doc:"The app's repository, as OWNER/NAME."`
	Prefix      string      `yaml:"prefix" doc:"What stands before the version in the app's tags, such as controller-."`
	Pattern     *Pattern    `yaml:"pattern" doc:"A regular expression that a tag must match."`
	Range       *Constraint `yaml:"range" doc:"The versions to follow, such as <2.0.0."`
	Prereleases bool        `yaml:"prereleases" doc:"Follow prereleases too."`
	Steps       Steps       `yaml:"steps" doc:"The chart's level for each of the app's semver steps."`
	Link        bool        `yaml:"link" doc:"Add a line to the app's release that names the chart version which carries it."`
}

// Steps maps the app's semver steps to levels.
type Steps struct {
	Patch *bump.Level `yaml:"patch" doc:"The level for the app's patch step."`
	Minor *bump.Level `yaml:"minor" doc:"The level for the app's minor step."`
	Major *bump.Level `yaml:"major" doc:"The level for the app's major step."`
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

// Role returns the least role that may approve, or "" if only named people may.
func (a Approval) Role() Role {
	if a.Permission == "" && len(a.Users)+len(a.Teams) == 0 {
		return Write
	}
	return a.Permission
}

// Others returns the repositories whose events matter to this one's charts. f may be nil.
func (f *File) Others() []RepoName {
	if f == nil {
		return nil
	}
	var names []RepoName
	for _, chart := range f.Charts {
		if chart.App != nil {
			names = append(names, chart.App.Repo)
		}
	}
	for _, destination := range f.Publish {
		names = append(names, destination.Repositories()...)
	}
	return names
}
