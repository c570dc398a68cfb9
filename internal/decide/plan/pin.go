package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// pin is a configured pin with the values that it matches.
type pin struct {
	config.Pin
	file  File
	found []edit.Scalar
	// from and to are its owner's versions; to is zero while that stays.
	from, to bump.Version
	digest   string
	// feed is set if it moves because that feed does.
	feed *FeedID
}

var (
	inBadge = regexp.MustCompile(`\bshields\.io/badge/[^\s"')?#]*$`)
	// tagKey matches a pin's path, and inTag the line before a match.
	tagKey = regexp.MustCompile(`(?i)(tag|image|image\W*version)["\]]*$`)
	inTag  = regexp.MustCompile(`(?i)(?:(?:tag|image)["']?\s*[:=]\s*["']?(?:[\w./-]+:)?|[\w.-]+/[\w./-]+:)v?$`)
)

// held reads one of the pin's values, in which a badge has doubled each dash.
func (p pin) held(value edit.Scalar, current, next bump.Version) pinned {
	if inBadge.MatchString(value.Before) {
		return splitPin(strings.ReplaceAll(value.Value, "--", "-"), current, next)
	}
	return splitPin(value.Value, current, next)
}

// version returns the lowest version that the pin holds, or zero. It is a rebuild only if the model is one of that kind.
func (p pin) version(model bump.Version) (lowest bump.Version) {
	if !model.IsRebuild() && !strings.Contains(model.String(), "+") {
		model = bump.Version{}
	}
	for _, value := range p.found {
		lowest = lower(lowest, p.held(value, model, model).version)
	}
	return lowest
}

// versionAmong is version for a pin that has no appVersion beside it, so that only the releases tell a rebuild from a variant.
func (p pin) versionAmong(releases []bump.Release) bump.Version {
	for _, release := range slices.Backward(releases) {
		if !release.Version.IsRebuild() {
			continue
		}
		if held := p.version(release.Version); held.CompareTags(release.Version) == 0 {
			return held
		}
	}
	return p.version(bump.Version{})
}

func lower(a, b bump.Version) bump.Version {
	if a.IsZero() || !b.IsZero() && b.CompareTags(a) < 0 {
		return b
	}
	return a
}

// moved returns a value as the release leaves it, spelled as its place does.
func (p pin) moved(value edit.Scalar) string {
	held := p.held(value, p.from, p.to)
	if p.to.IsZero() || p.Follows != nil && held.version.CompareTags(p.to) > 0 {
		return value.Value
	}
	if inBadge.MatchString(value.Before) {
		return strings.ReplaceAll(held.with(p.to, false), "-", "--")
	}
	isTag := p.DigestOf != "" || inTag.MatchString(value.Before) || p.Match == nil && (tagKey.MatchString(p.Path.String()) || tagKey.MatchString(p.HCL.String()))
	name, _, _ := strings.Cut(value.Value, "@")
	switch {
	case p.DigestOf == "":
		return held.with(p.to, isTag)
	case value.Value == "" || digest.MatchString(value.Value):
		return p.digest
	case held.version.IsZero() && name != "" && held.before != "":
		return name + "@" + p.digest
	}
	return held.with(p.to, isTag) + "@" + p.digest
}

// image returns the image whose digest the pin is to hold.
func (p pin) image() string {
	plus := imagePlus
	for _, value := range p.found {
		plus = cmp.Or(p.held(value, p.from, p.to).plus, plus)
	}
	return p.DigestOf.At(p.to.ForImage(plus))
}

// changes reports whether moving alters a byte. It need not: "~> 4.54" admits 4.54.1 as it is.
func (p pin) changes() bool {
	for _, value := range p.found {
		if p.moved(value) != value.Value {
			return true
		}
	}
	return false
}

// refusal says why the pin cannot move, if it cannot.
func (p pin) refusal() error {
	for _, value := range p.found {
		if p.DigestOf == "" && (strings.Contains(value.Value, "@sha256:") || digest.MatchString(value.Value)) {
			return fault.Fixable("%s:%d: pin %s names an image by digest, which would keep the old image running; remove the digest, or give the pin digest-of: IMAGE", p.file.Path, value.Line, p)
		}
		held := p.held(value, p.from, p.to)
		if rest, err := semver.NewConstraint(strings.Trim(held.after, ", ")); held.ranged && err == nil && !p.to.Within(rest) {
			return fault.Fixable("%s:%d: %q rules out %s; widen it, or follow a range that it admits", p.file.Path, value.Line, value.Value, p.to)
		}
	}
	return nil
}

// apply sets the pin in any revision of its file. Unless matches were added
// or removed, each value is made from the base's, so that it can also move back.
func (p pin) apply(data []byte) ([]byte, error) {
	found, err := edit.Find(p.file.Path, data, p.Place())
	if err != nil {
		return nil, err
	}
	if len(found) == len(p.found) {
		found = p.found
	}
	i := -1
	return edit.Rewrite(p.file.Path, data, p.Place(), func(string) (string, error) {
		i++
		return p.moved(found[i]), nil
	})
}
