package config

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Chart configures the charts at one path.
type Chart struct {
	Path Glob `yaml:"path" required:"true" short:"true" doc:"A chart's directory, or a glob of directories."`
	Settings
}

// Settings is what a chart sets for itself, or takes from the defaults.
type Settings struct {
	App          *App           `yaml:"app" doc:"The repository whose releases set appVersion."`
	Pins         []Pin          `yaml:"pins" doc:"Other places that hold a version, as FILE:PATH from the chart's directory or as a map."`
	Copy         []Copy         `yaml:"copy" doc:"Files to copy from the app's tag into the chart."`
	Generate     []Command      `yaml:"generate" doc:"Commands that write files of the chart after a release's edits. The App runs none."`
	Images       Images         `yaml:"images" doc:"Whether to wait for new images, and how to reach their registry."`
	Scheme       Scheme         `yaml:"scheme" doc:"How the chart's version relates to the app's."`
	Channel      Channel        `yaml:"channel" doc:"Follow the app's prereleases, with chart versions such as 0.12.0-rc.1."`
	Lines        []Line         `yaml:"lines" doc:"Maintenance branches that release the chart too."`
	Group        Word           `yaml:"group" doc:"Charts with the same group share one proposal."`
	Dependencies DependencyMode `yaml:"dependencies" doc:"Whether the chart moves on to new versions of this repository's other charts. By default it follows them."`
	Changes      ChangesMode    `yaml:"changes" doc:"When a chart change is proposed. By default with-app if the app is this repository, else at-once."`
	AutoApprove  bump.Level     `yaml:"auto-approve" doc:"The highest level that is released without an approval. By default none."`
	Features     FeatureLevel   `yaml:"features" doc:"What evidence of a minor change counts as. With patch, only a break takes a larger step."`
	Exempt       []Glob         `yaml:"exempt" doc:"Packaged files whose changes need no release, as globs from the chart's directory."`
	Silence      []Silence      `yaml:"silence" doc:"Rules of the upgrade analysis and of the install check that do not apply to this chart."`
	Changelog    bool           `yaml:"changelog" doc:"Add each version's release notes to the chart's CHANGELOG.md."`
	ArtifactHub  bool           `yaml:"artifacthub" doc:"Keep Artifact Hub's annotations of changes, images, prerelease and security updates right for each version."`
	Tag          bool           `yaml:"tag" doc:"Tag the commit of each published version as NAME-VERSION."`
}

// Upstream says which of a project's versions are followed.
type Upstream struct {
	Repo        RepoName    `yaml:"repo" required:"true" short:"true" doc:"The repository, as OWNER/NAME."`
	From        Feed        `yaml:"from" doc:"What announces a version. By default releases, or tags if no release is a version."`
	Prefix      string      `yaml:"prefix" doc:"What stands before the version in its tags, such as controller-."`
	Pattern     *Pattern    `yaml:"pattern" doc:"A regular expression that a tag must match."`
	Range       *Constraint `yaml:"range" doc:"The versions to follow, such as <2.0.0."`
	Prereleases bool        `yaml:"prereleases" doc:"Follow prereleases too."`
	Calendar    bool        `yaml:"calendar" doc:"Its versions are dates, such as 24.1.0, so a new year is a minor step."`
	Suffixes    Suffixes    `yaml:"suffixes" doc:"What a suffix marks that does not say so itself, as in 1.2.3-1."`
	MinAge      Age         `yaml:"min-age" doc:"How old a release must be, such as 12h or 3d."`
	Steps       Steps       `yaml:"steps" doc:"The chart's level for each of its semver steps."`
	Notes       *bump.Level `yaml:"notes" doc:"The highest level that its release notes give. Their breaking changes are listed all the same."`
}

// App says whose releases a chart follows.
type App struct {
	Upstream
	Link bool `yaml:"link" doc:"Add a line to the app's release that names the chart version which carries it."`
}

// Steps maps the app's semver steps to levels.
type Steps struct {
	Patch *bump.Level `yaml:"patch" doc:"The level for a patch step."`
	Minor *bump.Level `yaml:"minor" doc:"The level for a minor step."`
	Major *bump.Level `yaml:"major" doc:"The level for a major step."`
}

// Scheme is how a chart is numbered.
type Scheme struct {
	Kind  SchemeKind `yaml:"kind" required:"true" short:"true" doc:"By default independent."`
	Label Label      `yaml:"label" doc:"What stands before the app's version under suffix and metadata, such as tf."`
}

// Images says what to do about the images that a release brings.
type Images struct {
	Wait       bool        `yaml:"wait" short:"true" doc:"Hold the merge until each rendered image with a new version is in its registry."`
	Also       []ImageName `yaml:"also" doc:"Further images to wait for, as NAME or NAME:TAG, where {version} is the app's without a v."`
	Credential SecretName  `yaml:"credential" doc:"The operator's login of this name, for private images."`
}

// Track returns the rule that picks the releases.
func (u *Upstream) Track() bump.Track {
	track := bump.Track{Prefix: u.Prefix, Prereleases: u.Prereleases, Calendar: u.Calendar, Suffixes: bump.Suffixes(u.Suffixes), MinAge: time.Duration(u.MinAge)}
	if u.Pattern != nil {
		track.Pattern = u.Pattern.Regexp
	}
	if u.Range != nil {
		track.Range = u.Range.Constraints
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
func (s Settings) WaitsForApp(home RepoName) bool {
	if s.Changes == "" {
		return s.App != nil && s.App.Repo.Is(home)
	}
	return s.Changes == WithApp
}

// AppVersion reads an appVersion. It is zero if that is no version.
func (s Settings) AppVersion(text string) bump.Version {
	version, _ := bump.ParseAppVersion(text)
	if s.App == nil {
		return version
	}
	return version.Reading(bump.Suffixes(s.App.Suffixes))
}

// Upstreams returns the app, and whatever the pins follow.
func (s Settings) Upstreams() []*Upstream {
	var upstreams []*Upstream
	if s.App != nil {
		upstreams = append(upstreams, &s.App.Upstream)
	}
	for _, pin := range s.Pins {
		if pin.Follows != nil {
			upstreams = append(upstreams, pin.Follows)
		}
	}
	return upstreams
}

// check reports the mistakes that lie between a chart's keys.
func (s Settings) check(fail func(key, problem string)) {
	scheme := bump.Scheme(s.Scheme.Kind)
	related := scheme != "" && scheme != bump.Independent
	for _, use := range []struct {
		key, problem string
		made         bool
	}{
		{"pins", "hold the app's version", slices.ContainsFunc(s.Pins, Pin.FollowsApp)},
		{"changes", "waits for an app release", s.Changes == WithApp},
		{"copy", "takes files from the app's tag", len(s.Copy) > 0},
		{"scheme", "uses the app's version", related},
		{"channel", "follows the app's prereleases", s.Channel != ""},
		{"images.also", "names the app's images", len(s.Images.Also) > 0},
	} {
		if use.made && s.App == nil {
			fail(use.key, use.problem+", but the chart has no app; add app: OWNER/NAME")
		}
	}
	if s.Channel != "" && related {
		fail("channel", fmt.Sprintf("numbers prereleases itself, which scheme %s does too; remove it, and set app.prereleases", scheme))
	}
	if s.Scheme.Label != "" && scheme != bump.Suffix && scheme != bump.Metadata {
		fail("scheme.label", "is used only by suffix and metadata; remove it")
	}
	for i, pin := range s.Pins {
		if problem := pin.problem(); problem != "" {
			fail(fmt.Sprintf("pins[%d]", i), problem)
		}
	}
	for i, command := range s.Generate {
		if problem := command.problem(); problem != "" {
			fail(fmt.Sprintf("generate[%d]", i), problem)
		}
	}
	for i, line := range s.Lines {
		key := fmt.Sprintf("lines[%d]", i)
		if slices.ContainsFunc(s.Lines[:i], func(other Line) bool { return other.Branch == line.Branch }) {
			fail(key, "repeats a branch; keep one")
		}
		if line.Branch.IsPattern() && (line.Versions != nil || line.App != nil) {
			fail(key, "is a pattern, whose branches each have the patches of their own versions; remove versions and app, or name one branch")
		} else if !line.Branch.IsPattern() && line.Versions == nil {
			fail(key, `needs the key "versions"`)
		}
		if line.App != nil && s.App == nil {
			fail(key+".app", "is a range of the app's versions, but the chart has no app; add app: OWNER/NAME")
		}
	}
}
