// Package config reads a repository's .github/chartwright.yaml and decides
// what it consents to.
package config

import "github.com/chartwright/chartwright/internal/decide/bump"

// Path is where a repository keeps its configuration, on its default branch.
const Path = ".github/chartwright.yaml"

// File is the whole configuration. The `doc` tags become the JSON Schema's
// descriptions; a field tagged `short` can be given in place of its whole map.
type File struct {
	Charts      []Chart       `yaml:"charts" doc:"The charts that this repository releases."`
	Defaults    Settings      `yaml:"defaults" doc:"Any keys of a chart but path, for each chart that does not set them."`
	Publish     []Destination `yaml:"publish" doc:"Where every chart is published."`
	Labels      bump.Labels   `yaml:"labels" doc:"Levels for labels and for the types of Conventional Commit titles, over the built-in ones."`
	Proposal    Proposal      `yaml:"proposal" doc:"How the release pull request looks."`
	Approval    Approval      `yaml:"approval" doc:"Who may approve a release."`
	Merge       MergeMethod   `yaml:"merge" doc:"The merge method to prefer. By default the first allowed of squash, merge and rebase."`
	Lint        LintMode      `yaml:"lint" doc:"What the findings of the install check and of Helm's lint do. By default they are shown, and only a chart that nobody could install is refused."`
	RequireBump bool          `yaml:"require-bump" doc:"Make the check fail on a changed chart with no bump. By default the change waits for the next proposal."`
	Freeze      Freeze        `yaml:"freeze" doc:"Merge no proposal and publish nothing: true, or the reason."`
	Accept      []Accept      `yaml:"accept" doc:"The repositories that may publish into this one."`
	Share       []Share       `yaml:"share" doc:"The repositories that may use this one's releases."`

	// found holds, by a chart's directory, the lines that its patterns stand for.
	found map[string][]Line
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
	Permission     Role       `yaml:"permission" doc:"The least role that may approve. By default write, unless users or teams are named."`
	Users          []Login    `yaml:"users" doc:"Users who may approve."`
	Teams          []Team     `yaml:"teams" doc:"Teams whose members may approve, as ORG/TEAM."`
	Count          Count      `yaml:"count" doc:"How many people must approve. By default 1."`
	RequirePrefix  bool       `yaml:"require-prefix" doc:"Take only commands that start with /chartwright."`
	BlockingLabels []Wildcard `yaml:"blocking-labels" doc:"Labels that hold a proposal; * stands for any text. By default do-not-merge and do-not-merge/*."`
	AdvisoryChecks []Wildcard `yaml:"advisory-checks" doc:"Checks that a merge does not wait for; * stands for any text."`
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
		for _, upstream := range chart.Upstreams() {
			names = append(names, upstream.Repo)
		}
	}
	for _, destination := range f.Publish {
		names = append(names, destination.Repositories()...)
	}
	return names
}
