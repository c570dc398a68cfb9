package bump

import (
	"cmp"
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
	// Calendar says that the versions are dates, which is otherwise known only of years with four digits.
	Calendar bool
	Suffixes Suffixes
	// MinAge is how old a release must be at Now.
	MinAge time.Duration
	Now    time.Time
	// Past is set if Now is a time gone by, so that what was published after it is left out.
	Past bool
	// UpTo, if it is set, is the release that a person wants first. Unready holds those that lack an image.
	UpTo    Version
	Unready []Version
}

// Refusal records that a person turned down every release up to a version.
// It does not cover a release that was published later.
type Refusal struct {
	UpTo Version
	At   time.Time
	// Left is set if the chart had that version, and went on to another. It is a refusal only if that was a lower one.
	Left bool
}

// Covers reports whether a release, whose Version is read, is among those that were turned down.
func (r Refusal) Covers(release Release) bool {
	return release.Version.CompareTags(r.UpTo) <= 0 && !release.Published.After(r.At)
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
	// Preview is set if the release to move to, or else the current one, is a prerelease.
	Preview bool
	// EligibleAt is when the first release that is too young is old enough.
	EligibleAt time.Time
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
		target    Release
		unread    []Release
	)
	current = current.Reading(t.Suffixes)
	present := t.present(current, releases)
	selection.CurrentTag, selection.Preview = present.Tag, present.Prerelease
	for _, release := range releases {
		if !t.covers(release.Tag) || t.Past && release.Published.After(t.Now) {
			continue
		}
		version, ok := t.VersionOf(release.Tag)
		if !ok {
			unread = append(unread, release)
			continue
		}
		release.Version = version
		order := version.CompareTags(current)
		if reason := unordered(present, release); reason != "" && (order > 0 || !release.Published.Before(present.Published)) {
			isNews := !present.Published.IsZero() && release.Published.After(present.Published)
			selection.Skipped = append(selection.Skipped, Skip{release.Tag, reason, isNews})
			continue
		}
		if order <= 0 {
			continue
		}
		newer = append(newer, release)
		if reason, surprising := t.whySkipped(current, release, refusals); reason != "" {
			selection.Skipped = append(selection.Skipped, Skip{release.Tag, reason, surprising})
		} else if eligibleAt := release.Published.Add(t.MinAge); t.MinAge > 0 && eligibleAt.After(t.Now) {
			reason = "it reaches the minimum age at " + eligibleAt.UTC().Format("2006-01-02 15:04 MST")
			selection.Skipped = append(selection.Skipped, Skip{Tag: release.Tag, Reason: reason})
			if selection.EligibleAt.IsZero() || eligibleAt.Before(selection.EligibleAt) {
				selection.EligibleAt = eligibleAt
			}
		} else if byVersion(release, target) > 0 {
			target = release
		}
	}
	selection.Range = slices.DeleteFunc(newer, func(r Release) bool { return byVersion(r, target) > 0 })
	slices.SortFunc(selection.Range, byVersion)
	selection.Preview = selection.Preview || current.IsPrerelease()
	if len(selection.Range) > 0 {
		selection.Preview = target.Prerelease || target.Version.IsPrerelease()
	}
	selection.Skipped = slices.DeleteFunc(selection.Skipped, func(s Skip) bool {
		return slices.ContainsFunc(selection.Range, func(r Release) bool { return r.Tag == s.Tag })
	})
	for _, release := range unread {
		if !release.Published.Before(present.Published) {
			selection.Skipped = append(selection.Skipped, Skip{release.Tag, "it is not a version such as " + t.Prefix + "v1.2.3", true})
		}
	}
	slices.SortFunc(selection.Skipped, func(a, b Skip) int { return strings.Compare(a.Tag, b.Tag) })
	return selection
}

// present returns the release of the current version, which has no tag if there is none. Of several, that which spells it alike counts.
func (t Track) present(current Version, releases []Release) Release {
	present := Release{Version: current}
	for _, release := range t.Read(releases) {
		if release.Version.CompareTags(current) == 0 && (present.Tag == "" || release.Version.Bare() == current.Bare()) {
			release.Version = current
			present = release
		}
	}
	return present
}

// Read returns the releases that are versions of the app, lowest first, each with its Version.
func (t Track) Read(releases []Release) (read []Release) {
	for _, release := range releases {
		version, ok := t.VersionOf(release.Tag)
		if ok && t.covers(release.Tag) && (!t.Past || !release.Published.After(t.Now)) {
			release.Version = version
			read = append(read, release)
		}
	}
	slices.SortStableFunc(read, byVersion)
	return read
}

// byVersion also orders two tags of one version, so that the order of a list never matters.
func byVersion(a, b Release) int {
	return cmp.Or(a.Version.CompareTags(b.Version), strings.Compare(a.Tag, b.Tag))
}

// Reads reports whether a tag is one of the app's versions.
func (t Track) Reads(tag string) bool {
	_, ok := t.VersionOf(tag)
	return ok && t.covers(tag)
}

// StepBetween returns the app's step. The turn of a year breaks nothing, so between dates it is minor at most.
func (t Track) StepBetween(from, to Version) Level {
	if t.Calendar || from.isCalendar() && to.isCalendar() {
		return min(from.Step(to), Minor)
	}
	return from.Step(to)
}

func (t Track) covers(tag string) bool {
	return strings.HasPrefix(tag, t.Prefix) && (t.Pattern == nil || t.Pattern.MatchString(tag))
}

// A lone number is a moving tag ("v1") or a build number more often than a version, unless it is a date.
var dotted = regexp.MustCompile(`^v?(\d+\.\d|20\d\d[01]\d[0-3]\d$|20\d\d-[01]\d-[0-3]\d)`)

// VersionOf strips the prefix from a tag and reads the whole rest as a version.
func (t Track) VersionOf(tag string) (Version, bool) {
	text, ok := strings.CutPrefix(tag, t.Prefix)
	if !ok || !dotted.MatchString(text) {
		return Version{}, false
	}
	version, err := ParseAppVersion(text)
	return version.Reading(t.Suffixes), err == nil
}

func (t Track) whySkipped(current Version, release Release, refusals []Refusal) (reason string, surprising bool) {
	version := release.Version
	switch {
	case !t.Prereleases && !release.Prerelease && version.hasUnknownSuffix():
		return fmt.Sprintf("it is a prerelease, unless -%s marks a rebuild; if so, set suffixes to rebuild, under app or as --suffixes", version.parsed.Prerelease()), false
	case !t.Prereleases && (release.Prerelease || version.IsPrerelease()):
		return "it is a prerelease", false
	case !t.Prereleases && t.Pattern == nil && isForOthers(current, version):
		return "it is a distribution's rebuild, and the chart runs none of that kind; set app.pattern to follow those", false
	case t.Range != nil && !version.Within(t.Range):
		return fmt.Sprintf("it is outside the range %s", t.Range), false
	case t.Range == nil && !t.Leaps && !t.Calendar && !current.IsZero() && version.isCalendar() && !current.isCalendar():
		return fmt.Sprintf("it leaps from %s to a calendar version, which is followed only when asked for", current), true
	case !t.UpTo.IsZero() && version.CompareTags(t.UpTo) > 0:
		return fmt.Sprintf("%s was chosen to go first", t.UpTo), false
	case slices.ContainsFunc(t.Unready, func(v Version) bool { return v.CompareTags(version) == 0 }):
		return "its image is not in its registry yet", false
	}
	for _, refusal := range refusals {
		if refusal.Covers(release) {
			return fmt.Sprintf("the move to %s was declined", refusal.UpTo), false
		}
	}
	return "", false
}
