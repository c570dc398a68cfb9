package plan

import (
	"regexp"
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

// version returns the lowest version that the pin holds, or zero.
func (p pin) version() (lowest bump.Version) {
	for _, value := range p.found {
		lowest = lower(lowest, splitPin(value.Value, bump.Version{}).version)
	}
	return lowest
}

func lower(a, b bump.Version) bump.Version {
	if a.IsZero() || !b.IsZero() && b.CompareTags(a) < 0 {
		return b
	}
	return a
}

// moved returns a value as the release leaves it.
func (p pin) moved(value string) string {
	held := splitPin(value, p.from)
	switch {
	case p.to.IsZero(), p.Follows != nil && held.version.CompareTags(p.to) > 0:
		return value
	case p.DigestOf == "":
		return held.with(p.to)
	case value == "" || digest.MatchString(value):
		return p.digest
	}
	name, _, _ := strings.Cut(value, "@")
	if held.version.IsZero() && name != "" && held.before != "" {
		return name + "@" + p.digest
	}
	return held.with(p.to) + "@" + p.digest
}

// changes reports whether moving alters a byte. It need not: "~> 4.54" admits 4.54.1 as it is.
func (p pin) changes() bool {
	for _, value := range p.found {
		if p.moved(value.Value) != value.Value {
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
		held := splitPin(value.Value, p.from)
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
	i := -1
	return edit.Rewrite(p.file.Path, data, p.Place(), func(value string) (string, error) {
		i++
		if len(found) == len(p.found) {
			value = p.found[i].Value
		}
		return p.moved(value), nil
	})
}

// pinned is a pin's value cut around the version in it, as in
// "example.com/app:" + "v1.2.3" + "-alpine", or "~> " + "4.54" + "".
type pinned struct {
	before  string
	version bump.Version
	after   string
	ranged  bool
}

var (
	digest   = regexp.MustCompile(`^sha(256|512):[0-9a-f]+$`)
	rangeOf  = regexp.MustCompile(`^(\s*(?:~>|>=|==?|\^|~)\s*)(v?\d[\w.+-]*)(.*)$`)
	numbered = regexp.MustCompile(`^v?\d+(\.\d+)*`)
)

// splitPin finds the version in a value. What follows it, and announces no prerelease, is a variant of the image, and stays.
func splitPin(value string, current bump.Version) pinned {
	var p pinned
	if match := rangeOf.FindStringSubmatch(value); match != nil {
		p.version, _ = bump.ParseVersion(match[2])
		p.before, p.after, p.ranged = match[1], match[3], true
		return p
	}
	if digest.MatchString(value) {
		return p
	}
	value, _, _ = strings.Cut(value, "@sha")
	tag := value
	if colon := strings.LastIndex(value, ":"); colon > strings.LastIndex(value, "/") {
		p.before, tag = value[:colon+1], value[colon+1:]
	} else if strings.Contains(value, "/") {
		p.before, tag = value+":", ""
	}
	if start := strings.Index(tag, current.Bare()); !current.IsZero() && start >= 0 {
		head, tail := tag[:start], tag[start+len(current.Bare()):]
		name := strings.TrimSuffix(head, "v")
		if standsApart(name, len(name)-1) && standsApart(tail, 0) {
			p.before, p.after = p.before+name, tail
			p.version, _ = bump.ParseVersion(head[len(name):] + current.Bare())
			return p
		}
	}
	p.version, _ = bump.ParseVersion(tag)
	if p.version.IsPrerelease() && !p.version.IsCandidate() {
		core := numbered.FindString(tag)
		p.version, _ = bump.ParseVersion(core)
		p.after = tag[len(core):]
	}
	return p
}

// standsApart reports whether text is empty or has a separator at i.
func standsApart(text string, i int) bool {
	return text == "" || strings.ContainsRune("-_", rune(text[i]))
}

// with returns the value with another version. One that held none, such as "latest", takes
// the tag's own style. A range keeps its number of parts, which decides what it admits.
func (p pinned) with(to bump.Version) string {
	if !p.version.IsZero() {
		to = to.StyledLike(p.version)
	}
	text := to.String()
	if parts := strings.Count(p.version.String(), ".") + 1; p.ranged && parts < 3 && !to.IsPrerelease() && !strings.Contains(p.before, "=") {
		all := strings.Split(text, ".")
		text = strings.Join(all[:min(parts, len(all))], ".")
	}
	return p.before + text + p.after
}

// Runs reports whether an image's tag is at a version.
func Runs(image string, version bump.Version) bool {
	return !version.IsZero() && splitPin(image, version).version.CompareTags(version) == 0
}
