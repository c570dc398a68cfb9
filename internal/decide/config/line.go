package config

import (
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Line is a maintenance branch, with the versions that only it releases.
type Line struct {
	Branch   LineBranch  `yaml:"branch" required:"true" short:"true" doc:"The branch, such as release-0.3, or a pattern such as release-*, where * is a series such as 0.3."`
	Versions *Constraint `yaml:"versions" doc:"The chart's versions that only this branch releases, such as 0.3.x. Only a pattern goes without."`
	App      *Constraint `yaml:"app" doc:"The app's versions that it follows, such as 0.17.x. By default it follows none."`
	// Found is nil unless a pattern stands for it.
	Found *Found
}

// Branches returns the maintenance branches of all charts.
func (f *File) Branches() []Branch {
	var branches []Branch
	for _, line := range f.allLines() {
		branches = append(branches, Branch(line.Branch))
	}
	return slices.Compact(slices.Sorted(slices.Values(branches)))
}

func (f *File) allLines() (lines []Line) {
	for _, chart := range f.Charts {
		lines = append(lines, f.linesOf("", chart)...)
	}
	for _, found := range f.found {
		lines = append(lines, found...)
	}
	return lines
}

// Numbering returns how the chart is numbered on a branch. Where lines overlap, the first has the version.
func (s Settings) Numbering(branch Branch) bump.Numbering {
	n := bump.Numbering{Scheme: bump.Scheme(s.Scheme.Kind), Label: string(s.Scheme.Label), Channel: string(s.Channel)}
	for _, line := range s.Lines {
		if line.Branch.IsPattern() {
			continue
		}
		if Branch(line.Branch) == branch {
			n.Line = line.Versions.Constraints
			break
		}
		n.Taken = append(n.Taken, line.Versions.Constraints)
	}
	return n
}

// on returns the settings on a maintenance branch, and whether it releases the chart.
// A line follows the app within its own range, and no other upstream.
func (s Settings) on(branch Branch) (Settings, bool) {
	i := slices.IndexFunc(s.Lines, func(line Line) bool { return Branch(line.Branch) == branch })
	if i < 0 {
		return s, false
	}
	s.Pins = slices.DeleteFunc(slices.Clone(s.Pins), func(pin Pin) bool { return pin.Follows != nil })
	if s.Lines[i].App == nil {
		s.App, s.Changes = nil, AtOnce
		return s, true
	}
	app := *s.App
	app.Range, s.App = s.Lines[i].App, &app
	return s, true
}

// ForLines returns the configuration as maintenance branches use it. What stands for a
// chart's newest version, the unpacked sources and the latest release, is left to the default branch.
func (f *File) ForLines() *File {
	narrowed := *f
	narrowed.Publish = slices.Clone(f.Publish)
	for i, d := range f.Publish {
		if d.Pages == nil {
			continue
		}
		pages := *d.Pages
		pages.Sources = nil
		if pages.Releases != nil {
			releases := *pages.Releases
			releases.Latest, pages.Releases = false, &releases
		}
		narrowed.Publish[i].Pages = &pages
	}
	return &narrowed
}
