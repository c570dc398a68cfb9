package config

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartwright/chartwright/internal/fault"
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
			taken := slices.ContainsFunc(matches, func(m Match) bool { return m.Dir == dir })
			if !taken && !isSubchart(dir, files) {
				matches = append(matches, Match{dir, chart})
			}
		}
	}
	return matches, unmatched, nil
}

func isSubchart(dir string, chartFiles []string) bool {
	return slices.ContainsFunc(chartFiles, func(file string) bool {
		return strings.HasPrefix(dir, path.Join(path.Dir(file), "charts")+"/")
	})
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
