package config

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Copy keeps files of the chart the same as at the app's tag.
type Copy struct {
	From Glob     `yaml:"from" required:"true" doc:"A file or a glob in the app's repository."`
	To   ChartDir `yaml:"to" required:"true" doc:"The directory in the chart. Directories that the glob's wildcards match are kept below it."`
	As   FileName `yaml:"as" doc:"One name for the copy. Several files are joined under it, as YAML documents in the order of their names."`
	Wrap *Wrap    `yaml:"wrap" doc:"Lines to put around each copy, for one that is a template. Any {{ in the app's text then stays text."`
}

// Wrap is what stands around a copy.
type Wrap struct {
	Before string `yaml:"before" required:"true" short:"true" doc:"The first lines, such as {{- if .Values.crds.install }}."`
	After  string `yaml:"after" doc:"The last lines. By default {{- end }}."`
}

func (w *Wrap) setDefaults() { w.After = "{{- end }}" }

// Target returns where in the chart a file of the app goes, if it is copied.
func (c Copy) Target(file string) (string, bool) {
	base, _ := doublestar.SplitPattern(string(c.From))
	return path.Join(string(c.To), cmp.Or(string(c.As), strings.TrimPrefix(file, base+"/"))), c.From.Matches(file)
}

// Original is the reverse of Target: it returns the app's file that would be copied to a file of the chart. A renamed copy tells of none.
func (c Copy) Original(target string) (string, bool) {
	base, _ := doublestar.SplitPattern(string(c.From))
	below, inside := strings.CutPrefix(target, string(c.To)+"/")
	file := path.Join(base, below)
	return file, (inside || c.To == ".") && c.As == "" && c.From.Matches(file)
}

// FileName is a name without a directory.
type FileName string

var fileName = regexp.MustCompile(`^[\w][\w.+-]*$`)

// UnmarshalText checks the form.
func (n *FileName) UnmarshalText(text []byte) error {
	return matching(n, text, fileName, "a file's name; write one such as crds.yaml, and put its directory in to")
}

// ChartDir is a directory inside a chart.
type ChartDir string

// UnmarshalText cleans the path.
func (d *ChartDir) UnmarshalText(text []byte) error {
	var dir Dir
	if dir.UnmarshalText(text) != nil {
		return errors.New("this is not a directory inside the chart; write one such as crds")
	}
	*d = ChartDir(dir)
	return nil
}

// IsWritable reports whether a file that no maintainer wrote may be put at a path of the repository.
func IsWritable(file string) bool {
	var dir Dir
	return dir.UnmarshalText([]byte(file)) == nil && !strings.HasPrefix(strings.ToLower(path.Base(file)), ".git")
}
