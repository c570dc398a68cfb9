package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// LineBranch is a branch's name, or a pattern in which * stands for a series of versions, such as 2, v1.4 or 1.4.x.
// What lands on a line is published, so a topic branch such as release-notes or release-1.4.0 must not fit.
type LineBranch string

// UnmarshalText checks the form.
func (b *LineBranch) UnmarshalText(text []byte) error {
	err := new(Branch).UnmarshalText(bytes.ReplaceAll(text, []byte("*"), []byte("x")))
	if *b = LineBranch(text); err != nil && b.IsPattern() {
		return fmt.Errorf("%q is not a pattern of branches; write one such as release-*", text)
	}
	return err
}

// IsPattern reports whether it may stand for several branches.
func (b LineBranch) IsPattern() bool { return strings.Contains(string(b), "*") }

// Matches reports whether it stands for a branch.
func (b LineBranch) Matches(branch Branch) bool {
	if !b.IsPattern() {
		return Branch(b) == branch
	}
	matches, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(string(b)), `\*`, `v?\d+(\.\d+)?(\.x)?`)+"$", string(branch))
	return matches
}

// HasLine reports whether some chart has a line that names a branch, or whose pattern fits it.
func (f *File) HasLine(branch Branch) bool {
	return slices.ContainsFunc(f.Charts, func(c Chart) bool { return c.hasLine(branch) })
}

func (s Settings) hasLine(branch Branch) bool {
	return slices.ContainsFunc(s.Lines, func(line Line) bool { return line.Branch.Matches(branch) })
}

// HasPatterns reports whether the lines depend on which branches there are.
func (f *File) HasPatterns() bool {
	return slices.ContainsFunc(f.Charts, func(c Chart) bool {
		return slices.ContainsFunc(c.Lines, func(line Line) bool { return line.Branch.IsPattern() })
	})
}

// Finds reports whether only a pattern makes a branch a line of the chart at a directory.
func (f *File) Finds(dir string, branch Branch) bool {
	i := slices.IndexFunc(f.Charts, func(c Chart) bool { return c.Path.Matches(dir) })
	return i >= 0 && f.Charts[i].hasLine(branch) && !slices.ContainsFunc(f.Charts[i].Lines, func(line Line) bool { return Branch(line.Branch) == branch })
}

// Found is a chart as a branch that a pattern fits has it.
type Found struct {
	Dir          string
	Branch       Branch
	Version, App bump.Version
	// Cut is the time of the last commit that it shares with the default branch, and Moved that of its own last.
	Cut, Moved time.Time
}

// WithLines returns the configuration with a line for each of those. It has the patches of the chart's version there, and follows those of its app's.
func (f *File) WithLines(found []Found) *File {
	patchesOf := func(v bump.Version) *Constraint {
		core, patches := v.Core().Bare(), &Constraint{}
		_ = patches.UnmarshalText([]byte(core[:strings.LastIndex(core, ".")] + ".x")) // a version gives a range
		return patches
	}
	expanded := *f
	expanded.found = map[string][]Line{}
	for _, on := range found {
		line := Line{Branch: LineBranch(on.Branch), Versions: patchesOf(on.Version), Found: &on}
		if !on.App.IsZero() {
			line.App = patchesOf(on.App)
		}
		expanded.found[on.Dir] = append(expanded.found[on.Dir], line)
	}
	return &expanded
}

// linesOf returns those that a chart names, and then those that its patterns have found.
func (f *File) linesOf(dir string, chart Chart) []Line {
	return append(slices.DeleteFunc(slices.Clone(chart.Lines), func(line Line) bool { return line.Branch.IsPattern() }), f.found[dir]...)
}

// dormancy keeps a pattern from reviving every old release branch.
const dormancy = 365 * 24 * time.Hour

// IsDormant reports whether a branch that only a pattern has found has had no commit for a year.
func (f *File) IsDormant(branch Branch, now time.Time) bool {
	return !slices.ContainsFunc(f.allLines(), func(line Line) bool {
		return Branch(line.Branch) == branch && (line.Found == nil || now.Sub(line.Found.Moved) < dormancy)
	})
}
