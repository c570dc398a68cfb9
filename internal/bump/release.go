package bump

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
)

// Release is a published release of the app.
type Release struct {
	Tag        string
	Prerelease bool
	Notes      string
	URL        string
	Published  time.Time
	// Version is read from the tag by Track.Select.
	Version Version
}

// Track says which of an app's releases a chart follows.
type Track struct {
	// Prefix stands before the version in each tag, as in "controller-v1.2.3".
	Prefix      string
	Pattern     *regexp.Regexp
	Range       *semver.Constraints
	Prereleases bool
	// Leaps allows a step from semantic to calendar versions. A Range allows it too.
	Leaps bool
}

// Refusal records that a person turned down every release up to a version.
// It does not cover a release that was published later.
type Refusal struct {
	UpTo Version
	At   time.Time
}

// Skip is a release that is not followed, and why.
type Skip struct {
	Tag    string
	Reason string
	// Surprising is set when neither the configuration nor a person asked for the skip.
	Surprising bool
}

// Selection is the outcome of Track.Select.
type Selection struct {
	// Range holds the releases after the current version up to the one to move
	// to, lowest first and prereleases included. It is empty if there is none.
	Range []Release
	// CurrentTag is the tag of the current version, if it has a release.
	CurrentTag string
	// Skipped holds the releases that someone could have expected to be followed.
	Skipped []Skip
}

// Target returns the release to move to.
func (s Selection) Target() (Release, bool) {
	if len(s.Range) == 0 {
		return Release{}, false
	}
	return s.Range[len(s.Range)-1], true
}

// Select picks the highest release above current, by semver and not by date.
func (t Track) Select(current Version, releases []Release, refusals []Refusal) Selection {
	var (
		selection Selection
		newer     []Release
		target    Version
		unread    []Release
		since     time.Time
	)
	for _, release := range releases {
		if !t.covers(release.Tag) {
			continue
		}
		version, ok := t.VersionOf(release.Tag)
		if !ok {
			unread = append(unread, release)
			continue
		}
		release.Version = version
		if version.Compare(current) == 0 {
			selection.CurrentTag, since = release.Tag, release.Published
		}
		if !version.Above(current) {
			continue
		}
		newer = append(newer, release)
		if reason, surprising := t.objection(current, release, refusals); reason != "" {
			selection.Skipped = append(selection.Skipped, Skip{release.Tag, reason, surprising})
		} else if version.Above(target) {
			target = version
		}
	}
	selection.Range = slices.DeleteFunc(newer, func(r Release) bool { return r.Version.Above(target) })
	slices.SortStableFunc(selection.Range, func(a, b Release) int { return a.Version.Compare(b.Version) })
	selection.Skipped = slices.DeleteFunc(selection.Skipped, func(s Skip) bool {
		return slices.ContainsFunc(selection.Range, func(r Release) bool { return r.Tag == s.Tag })
	})
	for _, release := range unread {
		if !release.Published.Before(since) {
			selection.Skipped = append(selection.Skipped, Skip{release.Tag, "it is not a version such as " + t.Prefix + "v1.2.3", true})
		}
	}
	slices.SortFunc(selection.Skipped, func(a, b Skip) int { return strings.Compare(a.Tag, b.Tag) })
	return selection
}

func (t Track) covers(tag string) bool {
	return strings.HasPrefix(tag, t.Prefix) && (t.Pattern == nil || t.Pattern.MatchString(tag))
}

// A lone number is a moving tag ("v1") or a build number more often than a version.
var dotted = regexp.MustCompile(`^v?\d+\.\d`)

// VersionOf strips the prefix from a tag and reads the whole rest as a version.
func (t Track) VersionOf(tag string) (Version, bool) {
	text, ok := strings.CutPrefix(tag, t.Prefix)
	if !ok || !dotted.MatchString(text) {
		return Version{}, false
	}
	version, err := ParseVersion(text)
	return version, err == nil
}

func (t Track) objection(current Version, release Release, refusals []Refusal) (reason string, surprising bool) {
	version := release.Version
	switch {
	case !t.Prereleases && (release.Prerelease || version.IsPrerelease()):
		return "it is a prerelease", false
	case t.Range != nil && !t.Range.Check(version.Core().parsed):
		return fmt.Sprintf("it is outside the range %s", t.Range), false
	case t.Range == nil && !t.Leaps && !current.IsZero() && version.isCalendar() && !current.isCalendar():
		return fmt.Sprintf("it leaps from %s to a calendar version, which is followed only when asked for", current), true
	}
	for _, refusal := range refusals {
		if !version.Above(refusal.UpTo) && !release.Published.After(refusal.At) {
			return fmt.Sprintf("the move to %s was declined", refusal.UpTo), false
		}
	}
	return "", false
}
