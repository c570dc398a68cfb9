package bump

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Suffixes says what a suffix means that does not say so itself, as in 1.2.3-1.
type Suffixes string

// With neither, such a suffix is a prerelease's, and no step rests on that alone.
const (
	AsRebuilds    Suffixes = "rebuild"
	AsPrereleases Suffixes = "prerelease"
)

// appForm is what an app's version has beyond semver.
type appForm struct {
	text string
	// more holds the numbers after the third, with dots.
	more     string
	suffixes Suffixes
}

var (
	longVersion = regexp.MustCompile(`^(v?\d+\.\d+\.\d+)((?:\.\d+)+)([-+].*)?$`)
	dashedDate  = regexp.MustCompile(`^(v?20\d\d)-([01]\d)-([0-3]\d)((?:[.-]\d{1,6})*|T\d\d[-:]?\d\d[-:]?\d\dZ?)([-+].*)?$`)
	number      = regexp.MustCompile(`\d+`)
	paddedPart  = regexp.MustCompile(`([-.])0+(\d+(?:[.+]|$))`)
)

// ParseAppVersion reads a version as projects write theirs: also 4.0.9.1002 and 2024-01-15.
func ParseAppVersion(text string) (Version, error) {
	text = strings.TrimSpace(text)
	plain, more := text, ""
	if match := longVersion.FindStringSubmatch(text); match != nil {
		plain, more = match[1]+match[3], match[2][1:]
	} else if match := dashedDate.FindStringSubmatch(text); match != nil {
		plain, more = strings.Join(match[1:4], ".")+match[5], strings.Join(number.FindAllString(match[4], -1), ".")
	}
	parsed, err := semver.NewVersion(plain)
	if err != nil { // semver allows no leading zero in a suffix
		parsed, err = semver.NewVersion(paddedPart.ReplaceAllString(plain, "$1$2"))
	}
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version such as 1.2.3", text)
	}
	return Version{parsed, appForm{text: text, more: more}}, nil
}

// Reading returns an app's version with a meaning for unknown suffixes, which holds for whatever it is compared with.
func (v Version) Reading(suffixes Suffixes) Version {
	v.app.suffixes = suffixes
	return v
}

// ForImage returns the version as an image's tag has it, which allows no plus.
func (v Version) ForImage(plus string) Version {
	v.app.text = strings.ReplaceAll(v.String(), "+", plus)
	return v
}

func (v Version) isApp() bool { return v.app.text != "" }

const (
	fixWords          = `r|rev|revision|rebuild|p|patch|post|fix|hotfix|sec|security|cve`
	distributionWords = `deb|debian|ubuntu|el|fc|dist|ls|eks|eksbuild|gke|aks|k3s|rke2r?|k0s|rancher|vmware|redhat`
)

var (
	fixSuffix          = regexp.MustCompile(`(?i)^(?:` + fixWords + `)[.-]?\d[\d.-]*$|^(?:hotfix|security)$`)
	distributionSuffix = regexp.MustCompile(`(?i)^(?:\d+[.-]?)?(?:` + distributionWords + `)[.-]?\d`)
	announces          = regexp.MustCompile(`(?i)(?:^|[\d.-])(?:alpha|beta|rc|pre|preview|dev|next|snapshot|canary|nightly)(?:\d|v\d|[.-]|$)`)
	commitHash         = regexp.MustCompile(`(?:^|[.-])g?[0-9a-f]{7,40}(?:$|[.-])`)
	notLetters         = regexp.MustCompile(`[^a-z]+`)
)

// hasRebuildSuffix reports whether what semver takes for a prerelease comes after the plain version.
func (v Version) hasRebuildSuffix() bool {
	suffix := v.parsed.Prerelease()
	if !v.isApp() || suffix == "" || announces.MatchString(suffix) || v.app.suffixes == AsPrereleases {
		return false
	}
	return v.app.suffixes == AsRebuilds || fixSuffix.MatchString(suffix) || distributionSuffix.MatchString(suffix)
}

// hasUnknownSuffix reports whether only semver's rule makes the version a prerelease.
func (v Version) hasUnknownSuffix() bool {
	return v.app.suffixes == "" && v.IsPrerelease() && !announces.MatchString(v.parsed.Prerelease())
}

// rebuild returns what marks an app's version as built anew, or "". A flavour such as +ent has no number, and a commit's hash no order.
func (v Version) rebuild() (mark string) {
	if v.IsZero() || !v.isApp() {
		return ""
	}
	if v.hasRebuildSuffix() {
		mark = v.parsed.Prerelease()
	}
	build := v.parsed.Metadata()
	hash := commitHash.FindString(build)
	if number.MatchString(build) && !strings.ContainsAny(hash, "abcdef") || fixSuffix.MatchString(build) {
		mark = strings.TrimPrefix(mark+"-"+build, "-")
	}
	return mark
}

// kindOf returns what two rebuilds share if their numbers order them: r1 and r2, but not r1 and gke.1.
func kindOf(mark string) string { return notLetters.ReplaceAllString(strings.ToLower(mark), "") }

// IsRebuild reports whether an app's version is a later build of the plain one, as 1.2.3+dist2 and 1.2.3-r1 are.
func (v Version) IsRebuild() bool { return v.rebuild() != "" }

// RebuiltAs returns a plain version with a suffix, if that marks a rebuild of v's own kind.
func (v Version) RebuiltAs(plain Version, suffix string) (Version, bool) {
	join := "+"
	if !v.IsRebuild() || kindOf(suffix) != kindOf(v.rebuild()) {
		return Version{}, false
	} else if v.hasRebuildSuffix() {
		join = "-"
	}
	rebuilt, err := ParseAppVersion(plain.String() + join + suffix)
	return rebuilt.Reading(v.app.suffixes), err == nil
}

// compareNumbers takes any length of digits, and a missing number for 0.
func compareNumbers(a, b string) int {
	read := func(text string) (numbers []string) {
		for _, digits := range number.FindAllString(text, -1) {
			numbers = append(numbers, strings.TrimLeft(digits, "0"))
		}
		for len(numbers) > 0 && numbers[len(numbers)-1] == "" {
			numbers = numbers[:len(numbers)-1]
		}
		return numbers
	}
	return slices.CompareFunc(read(a), read(b), func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) })
}

func (v Version) compareBases(other Version) int {
	a, b := v.parsed, other.parsed
	if order := cmp.Or(cmp.Compare(a.Major(), b.Major()), cmp.Compare(a.Minor(), b.Minor()), cmp.Compare(a.Patch(), b.Patch())); order != 0 {
		return order
	}
	return min(max(compareNumbers(v.app.more, other.app.more), -1), 1)
}

var letterThenDigit = regexp.MustCompile(`([A-Za-z])-?0*(\d)`)

// CompareTags orders an app's versions as their authors mean them: beta10 follows beta9, and a rebuild its base, which semver denies.
func (v Version) CompareTags(other Version) int {
	if v.IsZero() || other.IsZero() {
		return v.Compare(other)
	}
	if order := v.compareBases(other); order != 0 {
		return order
	}
	if v.isApp() || other.isApp() {
		suffixes := cmp.Or(v.app.suffixes, other.app.suffixes)
		v.app, other.app = appForm{v.String(), v.app.more, suffixes}, appForm{other.String(), other.app.more, suffixes}
	}
	announced := func(v Version) Version {
		if !v.IsPrerelease() {
			return v.Core()
		}
		return v.with(letterThenDigit.ReplaceAllString(v.parsed.Prerelease(), "$1.$2"), "")
	}
	if order := announced(v).Compare(announced(other)); order != 0 {
		return order
	}
	a, b := v.rebuild(), other.rebuild()
	return min(max(cmp.Or(min(len(a), 1)-min(len(b), 1), strings.Compare(kindOf(a), kindOf(b)), compareNumbers(a, b)), -1), 1)
}

// unordered says why it is not known whether a release comes after the present one, or "". present may have only its Version.
func unordered(present, release Release) string {
	a, b := present.Version, release.Version
	if a.IsZero() || a.compareBases(b) != 0 {
		return ""
	}
	suffixed, plain := present, release
	if b.hasUnknownSuffix() {
		suffixed, plain = release, present
	}
	// GitHub's mark settles it, and so does a plain version that came out later.
	settled := suffixed.Prerelease || !suffixed.Published.IsZero() && plain.Published.After(suffixed.Published)
	switch {
	case suffixed.Version.hasUnknownSuffix() && !plain.Version.IsPrerelease() && !settled:
		return fmt.Sprintf("-%s may mark a prerelease or a rebuild, so its order beside %s is not known; set suffixes to prerelease or rebuild, under app or as --suffixes", suffixed.Version.parsed.Prerelease(), a)
	case a.IsPrerelease() || b.IsPrerelease():
	case a.IsRebuild() && b.IsRebuild() && kindOf(a.rebuild()) != kindOf(b.rebuild()):
		return fmt.Sprintf("it is another kind of rebuild than %s, so their order is not known; set app.pattern to the kind to follow", a)
	case a.CompareTags(b) == 0 && a.parsed.Metadata() != "" && b.parsed.Metadata() != "" && a.parsed.Metadata() != b.parsed.Metadata():
		return fmt.Sprintf("it differs from %s only after the +, where no number orders them; set app.pattern to the kind to follow, or appVersion by hand", a)
	}
	return ""
}

// isForOthers reports whether a version is a distribution's rebuild of another kind than the present one.
func isForOthers(present, v Version) bool {
	return v.app.suffixes == "" && v.hasRebuildSuffix() && !fixSuffix.MatchString(v.parsed.Prerelease()) && kindOf(v.rebuild()) != kindOf(present.rebuild())
}
