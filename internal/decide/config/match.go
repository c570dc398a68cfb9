package config

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/links"
)

// Match is a chart's directory with the settings that apply to it.
type Match struct {
	Dir string
	Chart
}

// Locate finds the configured charts in a repository. The first entry that
// covers a directory decides its settings, and a glob passes over subcharts.
// Each entry that matches no chart gives an error, beside the other matches.
func (f *File) Locate(repo fs.FS) (matches []Match, unmatched []error, err error) {
	taken := map[string]bool{}
	for i, chart := range f.Charts {
		files, err := doublestar.Glob(repo, path.Join(string(chart.Path), "Chart.yaml"), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, nil, err
		}
		if len(files) == 0 {
			unmatched = append(unmatched, fault.Fixable("%s: charts[%d].path %q matches no directory with a Chart.yaml; write the path from the repository's root", Path, i, chart.Path))
		}
		slices.Sort(files)
		for _, file := range files {
			dir := path.Dir(file)
			if !taken[dir] && !isSubchart(dir, files) {
				match := Match{dir, chart}
				match.Lines = f.linesOf(dir, chart)
				matches, taken[dir] = append(matches, match), true
			}
		}
	}
	return matches, unmatched, nil
}

// LocateOn is Locate for a maintenance branch, or for the default one if line is empty. A line
// has only the charts that name it, with their settings there, and need not hold all of those.
func (f *File) LocateOn(repo fs.FS, line Branch) (matches []Match, unmatched []error, err error) {
	all, unmatched, err := f.Locate(repo)
	if line == "" || err != nil {
		return all, unmatched, err
	}
	for _, match := range all {
		var released bool
		match.Settings, released = match.on(line)
		if released {
			matches = append(matches, match)
		}
	}
	if len(matches) == 0 {
		return nil, []error{fault.Fixable("it holds none of the charts that name it under lines in %s; add an entry for the chart's path there", Path)}, nil
	}
	return matches, nil, nil
}

// LinkedChart is a symbolic link to a chart's directory.
type LinkedChart struct{ Link, Dir string }

// LinkedCharts returns the links that a glob matches, and whose charts no entry covers. Locate
// does not follow them, since git records a chart's history where its files are.
func (f *File) LinkedCharts(repo fs.FS) (linked []LinkedChart) {
	for _, chart := range f.Charts {
		// What cannot be read here, Locate reports.
		_ = doublestar.GlobWalk(repo, string(chart.Path), func(name string, entry fs.DirEntry) error {
			if entry.Type()&fs.ModeSymlink == 0 || name == string(chart.Path) || isInChart(repo, name) {
				return nil
			}
			if dir, err := links.Follow(repo, name); err == nil && !f.Covers(dir.Path) && holdsChart(repo, dir.Path) {
				linked = append(linked, LinkedChart{name, dir.Path})
			}
			return nil
		}, doublestar.WithNoFollow())
	}
	return linked
}

func holdsChart(repo fs.FS, dir string) bool {
	_, err := fs.Lstat(repo, path.Join(dir, "Chart.yaml"))
	return err == nil
}

func isInChart(repo fs.FS, name string) bool {
	parent := path.Dir(name)
	return path.Base(parent) == "charts" && holdsChart(repo, path.Dir(parent))
}

// isSubchart takes the files in order.
func isSubchart(dir string, chartFiles []string) bool {
	for parent := path.Dir(dir); parent != "."; parent = path.Dir(parent) {
		if _, found := slices.BinarySearch(chartFiles, path.Join(parent, "../Chart.yaml")); found && path.Base(parent) == "charts" {
			return true
		}
	}
	return false
}

// Covers reports whether some entry's path matches the directory.
func (f *File) Covers(dir string) bool {
	return slices.ContainsFunc(f.Charts, func(c Chart) bool { return c.Path.Matches(dir) })
}

// Exempts reports whether changes to a file of the repository need no release. Chart.yaml always does.
func (m Match) Exempts(file string) bool {
	inChart, inside := strings.CutPrefix(file, m.Dir+"/")
	return (inside || m.Dir == ".") && inChart != "Chart.yaml" && slices.ContainsFunc(m.Exempt, func(g Glob) bool { return g.Matches(inChart) })
}
