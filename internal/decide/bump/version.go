package bump

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
)

// Version is a version together with the way it was written.
type Version struct {
	parsed *semver.Version
	// app is zero for a chart's version.
	app appForm
}

// ParseVersion reads a version as leniently as Helm does: "v1.2.3" and "0.6" are versions.
func ParseVersion(text string) (Version, error) {
	parsed, err := semver.NewVersion(strings.TrimSpace(text))
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a semantic version such as 1.2.3", text)
	}
	return Version{parsed: parsed}, nil
}

// IsZero reports whether v holds no version. It is lower than every version.
func (v Version) IsZero() bool { return v.parsed == nil }

// String returns the version as it was written.
func (v Version) String() string {
	if v.IsZero() {
		return ""
	}
	return cmp.Or(v.app.text, v.parsed.Original())
}

// Bare returns the version as it was written, without a leading "v".
func (v Version) Bare() string { return strings.TrimPrefix(v.String(), "v") }

// IsPrerelease reports whether Helm hides a chart's version without --devel, or whether an app's comes before its plain one.
func (v Version) IsPrerelease() bool {
	return !v.IsZero() && v.parsed.Prerelease() != "" && !v.hasRebuildSuffix()
}

// Core returns the version without its prerelease and its metadata.
func (v Version) Core() Version {
	if v.IsZero() {
		return v
	}
	return Version{parsed: semver.New(v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch(), "", "")}
}

// Series returns the major and the minor number, as in "1.2".
func (v Version) Series() string {
	if v.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d.%d", v.parsed.Major(), v.parsed.Minor())
}

// IsPlaceholder reports whether v only stands in for a version that a pipeline stamps: 0.0.0, alone or with a word such as -dev.
func (v Version) IsPlaceholder() bool {
	return v.Core().String() == "0.0.0" && !strings.ContainsAny(v.parsed.Prerelease(), "0123456789")
}

// Compare orders versions by semver precedence.
func (v Version) Compare(other Version) int {
	switch {
	case v.IsZero() && other.IsZero():
		return 0
	case v.IsZero():
		return -1
	case other.IsZero():
		return 1
	}
	return v.parsed.Compare(other.parsed)
}

// Above reports whether v is higher than other.
func (v Version) Above(other Version) bool { return v.Compare(other) > 0 }

// StyledLike writes v with a leading "v" exactly when model has one.
func (v Version) StyledLike(model Version) Version {
	text := v.Bare()
	if strings.HasPrefix(model.String(), "v") {
		text = "v" + text
	}
	if v.isApp() {
		v.app.text = text
		return v
	}
	return Version{parsed: semver.MustParse(text)}
}

// MarshalText writes the version as it was written.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a stored version, which may be an app's; empty text is the zero Version.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v = Version{}
	if len(text) > 0 {
		*v, err = ParseAppVersion(string(text))
	}
	return err
}

// A suffix like these announces a release to come. Any other, such as
// "-custom", is part of the chart's way of numbering.
var channel = regexp.MustCompile(`(?i)^(\d|(alpha|beta|rc|pre|preview|dev|next|snapshot|canary|nightly)(\d|v\d|[.-]|$))`)

// IsCandidate reports whether v announces a release to come, as 1.0.0-rc.1 does.
func (v Version) IsCandidate() bool {
	return v.IsPrerelease() && channel.MatchString(v.parsed.Prerelease())
}

// Within reports whether a range holds the version, or the one that it announces.
func (v Version) Within(versions *semver.Constraints) bool { return versions.Check(v.Core().parsed) }

func (v Version) with(prerelease, metadata string) Version {
	return Version{parsed: semver.New(v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch(), prerelease, metadata)}
}

// amended returns a version between a prerelease and the next: rc.1.1 after rc.1.
func (v Version) amended() Version {
	parts := strings.Split(v.parsed.Prerelease(), ".")
	last := len(parts) - 1
	if n, err := strconv.Atoi(parts[last]); err == nil && last > 0 && unicode.IsDigit(rune(parts[last-1][len(parts[last-1])-1])) {
		parts[last] = strconv.Itoa(n + 1)
	} else {
		parts = append(parts, "1")
	}
	return v.with(strings.Join(parts, "."), "").StyledLike(v)
}

// Next returns the version that follows v at the given level. A release
// candidate graduates when the version it announces is a large enough step.
func (v Version) Next(level Level) Version {
	if level == None {
		return v
	}
	major, minor, patch := v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch()
	suffix := v.parsed.Prerelease()
	candidate := v.IsCandidate()
	switch v.position(level) {
	case Major:
		if !candidate || minor != 0 || patch != 0 {
			major, minor, patch = major+1, 0, 0
		}
	case Minor:
		if !candidate || patch != 0 {
			minor, patch = minor+1, 0
		}
	default:
		if !candidate {
			patch++
		}
	}
	if candidate {
		suffix = ""
	}
	return Version{parsed: semver.New(major, minor, patch, suffix, "")}.StyledLike(v)
}

// position returns the part of v that a level raises.
func (v Version) position(level Level) Level {
	switch {
	case level != Breaking:
		return level
	case v.parsed.Major() == 0:
		return Minor
	}
	return Major
}

// Step returns the highest semver position in which a later version differs from v.
func (v Version) Step(to Version) Level {
	switch {
	case to.CompareTags(v) <= 0:
		return None
	case to.parsed.Major() != v.parsed.Major():
		return Major
	case to.parsed.Minor() != v.parsed.Minor():
		return Minor
	}
	return Patch
}

var calendar = regexp.MustCompile(`^20\d\d([01]\d([0-3]\d)?)?$`)

func (v Version) isCalendar() bool { return calendar.MatchString(fmt.Sprint(v.parsed.Major())) }

// HighestOf returns the highest of the texts that are versions, or zero.
func HighestOf(texts []string) (highest Version) {
	for _, text := range texts {
		if v, _ := ParseVersion(text); v.Above(highest) {
			highest = v
		}
	}
	return highest
}
