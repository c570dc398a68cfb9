package bump

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Scheme is how a chart's version relates to its app's.
type Scheme string

// The schemes. The empty one is Independent.
const (
	Independent Scheme = "independent"
	// Lockstep gives the chart its app's version.
	Lockstep Scheme = "lockstep"
	// Suffix carries the app's version as in 1.0.0-tf1.3.0.
	Suffix Scheme = "suffix"
	// Metadata carries it as in 1.0.0+tf1.3.0.
	Metadata Scheme = "metadata"
)

// Numbering is everything but the evidence that decides a chart's next version.
type Numbering struct {
	Scheme Scheme
	// Label stands before the app's version in Suffix and Metadata.
	Label string
	// Channel, such as "rc", names the chart's prereleases while its app is at one.
	Channel string
	// Line holds the versions of the maintenance branch that is released, and Taken those of other branches.
	Line  *semver.Constraints
	Taken []*semver.Constraints
}

// Step is what a release brings.
type Step struct {
	Level Level
	// Own is the level without the app's evidence.
	Own Level
	// App is the app's version after the release, and Preview is set if that is a prerelease.
	App     Version
	Preview bool
	// Chosen is set if a person chose the level, which then counts as it is under every scheme.
	Chosen bool
}

// Next returns the version that follows floor. It is above floor in Helm's order, and
// on no other branch's line unless there is none such: see Owns.
func (n Numbering) Next(floor Version, step Step) Version {
	if step.Level == None {
		return floor
	}
	next := n.number(floor, step)
	if n.Owns(next) == nil {
		return next
	}
	// A maintenance line takes the largest step that it has room for, and any other branch the smallest.
	levels := []Level{Minor, Major}
	if n.Line != nil {
		levels = []Level{Minor, Patch}
	}
	step.Chosen = true
	for _, step.Level = range levels {
		if other := n.number(floor, step); n.Owns(other) == nil && other.Above(next) == (n.Line == nil) {
			return other
		}
	}
	return next
}

// Owns returns why a version is not this branch's to release, if it is not.
func (n Numbering) Owns(v Version) error {
	if n.Line != nil && !v.Within(n.Line) {
		return fmt.Errorf("version %s is outside %s, the line of this branch", v, n.Line)
	}
	for _, line := range n.Taken {
		if v.Within(line) {
			return fmt.Errorf("version %s is in %s, which a maintenance branch releases", v, line)
		}
	}
	return nil
}

func (n Numbering) number(floor Version, step Step) Version {
	switch {
	case step.App.IsZero():
	case n.Scheme == Lockstep && !step.Chosen:
		return inLockstep(floor, step)
	case n.Scheme == Suffix:
		return n.suffixed(floor, step)
	case n.Scheme == Metadata:
		return floor.Core().Next(step.Level).with("", n.Label+identifiers(step.App)).StyledLike(floor)
	}
	next := floor.Next(step.Level)
	if n.Channel == "" || !step.Preview {
		return next
	}
	count := 0
	if rest, ok := strings.CutPrefix(floor.parsed.Prerelease(), n.Channel+"."); ok && next.Core().Compare(floor.Core()) == 0 {
		count, _ = strconv.Atoi(rest)
	}
	next = next.with(fmt.Sprintf("%s.%d", n.Channel, count+1), "").StyledLike(floor)
	if next.Above(floor) {
		return next
	}
	return floor.amended()
}

// inLockstep takes the app's version if that is free, and else the next patch. A chart
// that is further ahead than that is numbered by its level until the app catches up.
func inLockstep(floor Version, step Step) Version {
	app := step.App.Core().StyledLike(floor)
	if step.App.IsPrerelease() {
		app = step.App.with(step.App.parsed.Prerelease(), "").StyledLike(floor)
	}
	switch {
	case app.Above(floor):
		return app
	case app.Core().Step(floor.Core()) > Patch:
		return floor.Next(step.Level)
	case floor.IsCandidate() && app.IsPrerelease():
		return floor.amended()
	}
	return floor.Next(Patch)
}

// suffixed leaves the wrapper's own version alone while only the wrapped tool moves, unless that breaks something.
func (n Numbering) suffixed(floor Version, step Step) Version {
	level := step.Own
	switch {
	case step.Chosen:
		level = step.Level
	case step.Level >= Breaking:
		level = max(level, Breaking)
	}
	at := func(level Level) Version {
		return floor.Core().Next(level).with(n.Label+identifiers(step.App), "").StyledLike(floor)
	}
	if next := at(level); next.Above(floor) {
		return next
	}
	return at(Patch)
}

var leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)

// identifiers writes a version so that semver allows it after another's "-".
func identifiers(v Version) string {
	return leadingZeros.ReplaceAllString(strings.ReplaceAll(v.Bare(), "+", "."), "$1$2")
}

// AppIn returns the app's version that a chart's version carries, or zero.
func (n Numbering) AppIn(v Version) Version {
	carried := map[Scheme]string{Suffix: v.parsed.Prerelease(), Metadata: v.parsed.Metadata()}[n.Scheme]
	text, ok := strings.CutPrefix(carried, n.Label)
	if !ok || !dotted.MatchString(text) {
		return Version{}
	}
	app, _ := ParseAppVersion(text)
	return app
}

// OnChannel reports whether a version is one of the chart's own prereleases.
func (n Numbering) OnChannel(v Version) bool {
	return n.Channel != "" && strings.HasPrefix(v.parsed.Prerelease(), n.Channel+".")
}

// Understates reports whether going from floor to next shows users less than a level asks.
func Understates(floor, next Version, level Level) bool {
	return floor.Next(level).Core().Above(next.Core())
}

// Caution returns what people should know of a version that this numbering gave, or "".
func (n Numbering) Caution(floor, next Version, step Step) string {
	switch {
	case n.Scheme == Suffix && next.IsPrerelease():
		return fmt.Sprintf("Helm takes %s for a prerelease, and hides it unless users pass --devel or --version. With scheme: metadata it shows the version, "+
			"but cannot order what follows the +, so the chart's own version then rises with each release.", next)
	case step.Chosen:
	case n.Line == nil && step.Level > None && n.Owns(n.number(floor, step)) != nil && n.Owns(next) == nil:
		return fmt.Sprintf("This steps on to %s, since %v.", next, n.Owns(n.number(floor, step)))
	case n.Scheme == Lockstep && !step.App.IsZero() && next.Core().Compare(step.App.Core()) != 0:
		return fmt.Sprintf("The chart has used %s or a higher version already, so it runs ahead of its app until the app passes %s.", step.App, next)
	case step.Level > Patch && Understates(floor, next, step.Level):
		return fmt.Sprintf("The evidence says %s, which %s does not show.", step.Level, next)
	}
	return ""
}
