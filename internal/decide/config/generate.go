package config

import (
	"fmt"
	"slices"
	"strings"
)

// Command writes some of a chart's files from the others.
type Command struct {
	Run    string      `yaml:"run" required:"true" doc:"A command for sh, such as helm-docs. It starts in the chart's directory, and gets no token."`
	Writes []ChartGlob `yaml:"writes" required:"true" doc:"The files that it writes, as globs from the chart's directory. Any other change of it is left out."`
}

// ChartGlob matches paths from a chart's directory.
type ChartGlob Glob

// UnmarshalText cleans and checks the pattern.
func (g *ChartGlob) UnmarshalText(text []byte) error {
	if new(ChartDir).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not inside the chart; write a path from its directory, such as README.md", text)
	}
	return (*Glob)(g).UnmarshalText(text)
}

// OwnFiles are what a release sets or reads itself, which no copy and no command may replace.
var OwnFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"}

// Generates reports whether one of the chart's commands writes a file of the repository.
func (m Match) Generates(file string) bool {
	inChart, inside := strings.CutPrefix(file, m.Dir+"/")
	return (inside || m.Dir == ".") && IsWritable(file) && !slices.Contains(OwnFiles, inChart) && slices.ContainsFunc(m.Generate, func(c Command) bool {
		return slices.ContainsFunc(c.Writes, func(g ChartGlob) bool { return Glob(g).Matches(inChart) })
	})
}

func (c Command) problem() string {
	switch {
	case strings.TrimSpace(c.Run) == "":
		return "has no command; write one under run"
	case len(c.Writes) == 0:
		return "names no file; list what it writes under writes"
	case slices.ContainsFunc(c.Writes, func(g ChartGlob) bool { return slices.Contains(OwnFiles, string(g)) }):
		return "would write Chart.yaml, a lock or .helmignore, which a release sets or reads itself; use pins for that"
	}
	return ""
}
