package bump

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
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
	// SourceDescription is a change's BREAKING CHANGE footer.
	SourceDescription Source = "description"
)

// Evidence is one reason for a level. Detail is plain text, and may quote people.
type Evidence struct {
	Source Source `json:"source"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	URL    string `json:"url,omitempty"`

	// Subject says what it is about, where Detail may change while that stays the same. ID is made from it.
	Subject string `json:"-"`
	ID      string `json:"-"`
	// Rule and About are the rule and the subject of a finding.
	Rule, About string `json:"-"`
	// Waiting is set for what had landed before the change under a check.
	Waiting bool `json:"-"`
	// At is when it came to be, if that is known.
	At time.Time `json:"-"`
	// Capped is set if a setting keeps a break below Breaking, and Dismissed if a person has said that it does not apply.
	Capped    bool `json:"-"`
	Dismissed bool `json:"-"`
}

// IDLength is that of an Evidence's ID.
const IDLength = 6

// Identified returns the evidence with its ID, by which people and markers name it.
func (e Evidence) Identified() Evidence {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", e.Source, e.Level, cmp.Or(e.Subject, e.Detail)))
	e.ID = fmt.Sprintf("%x", sum[:IDLength/2])
	return e
}

// IsItemised reports whether only its ID tells if someone saw the evidence. For a release's many features, their times are enough.
func (e Evidence) IsItemised() bool { return e.Level >= Breaking || e.Level == Minor && e.At.IsZero() }

// Breaks reports whether users are to be warned of it.
func (e Evidence) Breaks() bool {
	return (e.Level >= Breaking || e.Capped) && !e.Dismissed && e.Source != SourceOverride
}

// Items returns the ids of the itemised evidence. It is never nil.
func Items(evidence []Evidence) []string {
	ids := []string{}
	for _, e := range evidence {
		if e.IsItemised() && e.ID != "" {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// SplitIDs undoes the joining of ids with no separator. It never returns nil.
func SplitIDs(joined string) []string {
	ids := []string{}
	for ; len(joined) >= IDLength; joined = joined[IDLength:] {
		ids = append(ids, joined[:IDLength])
	}
	return ids
}

// Highest returns the level that the evidence adds up to.
func Highest(evidence []Evidence) Level {
	level := None
	for _, e := range evidence {
		level = max(level, e.Level)
	}
	return level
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
	return Evidence{Source: SourceApp, Level: level, Detail: detail, URL: to.URL, Subject: "to " + to.Version.Series()}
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
	subject := release.Tag + "\n" + strings.Join(changes, "\n")
	return Evidence{Source: SourceNotes, Level: Breaking, Detail: detail, URL: release.URL, Subject: subject, At: release.Published}, true
}
