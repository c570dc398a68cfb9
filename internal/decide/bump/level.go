// Package bump decides a chart's next version: evidence gives a level, and a
// level gives a version. It takes values and returns values.
package bump

import (
	"fmt"
	"slices"
	"strings"
)

// Level is how far a change reaches. Levels are ordered, so max combines them.
type Level int

// The levels. Breaking raises the major from 1.0.0 on and the minor below it;
// only Major takes a 0.x chart to 1.0.0.
const (
	None Level = iota
	Patch
	Minor
	Breaking
	Major
)

// LevelNames lists the levels from lowest to highest.
func LevelNames() []string { return []string{"none", "patch", "minor", "breaking", "major"} }

func (l Level) String() string { return LevelNames()[l] }

// ParseLevel reads a level's name, in any case.
func ParseLevel(name string) (Level, error) {
	i := slices.Index(LevelNames(), strings.ToLower(name))
	if i < 0 {
		return None, fmt.Errorf("%q is not a level; use one of %s", name, strings.Join(LevelNames(), ", "))
	}
	return Level(i), nil
}

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads the level's name.
func (l *Level) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLevel(string(text))
	return err
}
