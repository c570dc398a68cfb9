package bump

import (
	"fmt"
	"regexp"
	"strings"
)

// Source names a kind of evidence. The names are part of the JSON output.
type Source string

// The sources of evidence.
const (
	SourceApp      Source = "app"
	SourceLabel    Source = "label"
	SourceTitle    Source = "title"
	SourceNotes    Source = "notes"
	SourceChart    Source = "chart"
	SourceAnalysis Source = "analysis"
	SourceOverride Source = "override"
	// SourceUpstream is the step of a project that a pin follows, and SourceDependency that of another chart of the repository.
	SourceUpstream   Source = "upstream"
	SourceDependency Source = "dependency"
)

// Evidence is one reason for a level. Detail is plain text, and may quote people.
type Evidence struct {
	Source Source `json:"source"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	URL    string `json:"url,omitempty"`
}

// Highest returns the level that the evidence adds up to.
func Highest(evidence []Evidence) Level {
	level := None
	for _, e := range evidence {
		level = max(level, e.Level)
	}
	return level
}

// Change is a merged pull request, or a commit that came without one.
type Change struct {
	// Name is how people refer to it, such as "#12". It may be empty.
	Name   string
	Title  string
	URL    string
	Labels []string
}

func (c Change) describe(reason string) string {
	subject := strings.TrimSpace(c.Name + " " + c.Title)
	if subject == "" {
		return reason
	}
	return subject + " (" + reason + ")"
}

// Steps maps the app's semver step to the chart's level. A missing step maps to itself.
type Steps map[Level]Level

// StepEvidence weighs the app's own step. With no usable current version the step counts as minor.
func (s Steps) StepEvidence(track Track, from Version, to Release) Evidence {
	step := Minor
	detail := fmt.Sprintf("the app moves to %s from an unknown version, which counts as a minor step", to.Version)
	if !from.IsZero() {
		step = track.StepBetween(from, to.Version)
		detail = fmt.Sprintf("the app's %s step from %s to %s", step, from, to.Version.StyledLike(from))
	}
	level, mapped := s[step]
	if !mapped {
		level = step
	}
	return Evidence{Source: SourceApp, Level: level, Detail: detail, URL: to.URL}
}

// AppEvidence weighs one of the app's changes by its labels, or else by its title.
func (m Labels) AppEvidence(change Change) (Evidence, bool) {
	if label, level := m.highest(change.Labels); label != "" {
		return Evidence{SourceLabel, level, change.describe(fmt.Sprintf("label %q", label)), change.URL}, true
	}
	if level := titleLevel(change.Title); level != None {
		return Evidence{SourceTitle, level, change.describe("by its title"), change.URL}, true
	}
	return Evidence{}, false
}

// ChartEvidence weighs a change to the chart's packaged files, which is a patch unless it says otherwise.
func (m Labels) ChartEvidence(change Change) Evidence {
	if evidence, ok := m.AppEvidence(change); ok {
		return evidence
	}
	return Evidence{SourceChart, Patch, change.describe("changes the chart"), change.URL}
}

var conventional = regexp.MustCompile(`^\s*([A-Za-z]+)(?:\([^()]*\))?(!)?:\s*\S`)

// titleLevel reads a Conventional Commit title.
func titleLevel(title string) Level {
	match := conventional.FindStringSubmatch(title)
	switch {
	case match == nil:
		return None
	case match[2] == "!":
		return Breaking
	case strings.EqualFold(match[1], "feat"):
		return Minor
	case strings.EqualFold(match[1], "fix"):
		return Patch
	}
	return None
}

// NotesEvidence weighs the breaking changes that a release's notes announce.
func NotesEvidence(release Release) (Evidence, bool) {
	changes := BreakingChanges(release.Notes)
	if len(changes) == 0 {
		return Evidence{}, false
	}
	notes := "the notes"
	if release.Tag != "" {
		notes += " of " + release.Tag
	}
	detail := fmt.Sprintf("%s announce a breaking change: %s", notes, changes[0])
	if len(changes) > 1 {
		detail += fmt.Sprintf(" (and %d more)", len(changes)-1)
	}
	return Evidence{SourceNotes, Breaking, detail, release.URL}, true
}
