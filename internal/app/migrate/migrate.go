// Package migrate drafts a configuration from what a repository holds: its
// charts, and the chart-releaser setup that published them so far, if any.
package migrate

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Draft is a configuration that config.Parse accepts.
type Draft struct {
	Text []byte
	// From lists the files that chart-releaser's settings were read from.
	From []string
	// Notes name what could not be carried over, and what was guessed.
	Notes []string
}

// Options says what a draft is for.
type Options struct {
	// Origin is the repository's name on GitHub.
	Origin        config.RepoName
	DefaultBranch string
	// ForWorkflow is set if a run is to release, which can do what the App cannot.
	ForWorkflow bool
}

// drafter is one run of Run.
type drafter struct {
	Draft
	Options
	repo   fs.FS
	charts []foundChart
	// lines holds the patterns of the branches that charts were released from.
	lines []string
	// bumpGate is the place of a step that fails a change without a bump.
	bumpGate string
	// writesChanges is set if a workflow filled in Artifact Hub's list of changes.
	writesChanges bool
}

// Run reads a repository.
func Run(repo fs.FS, o Options) (Draft, error) {
	d := &drafter{repo: repo, Options: o}
	old, err := d.readReleaser()
	if err != nil {
		return Draft{}, err
	}
	if d.charts, err = d.findCharts(old); err != nil {
		return Draft{}, err
	}
	if len(d.charts) == 0 {
		return Draft{}, fault.Fixable("the repository has no Chart.yaml; run init in the repository that holds the charts")
	}
	var out strings.Builder
	d.writeCharts(&out, old)
	d.writeDestinations(&out, old)
	d.writeBumpRule(&out)
	d.Text = []byte(out.String())
	if _, err := config.Parse(config.Path, d.Text); err != nil {
		return Draft{}, fmt.Errorf("the drafted configuration is not valid, so none is written: %w", err)
	}
	return d.Draft, nil
}

func (d *drafter) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

func (d *drafter) readFrom(file string) {
	if !slices.Contains(d.From, file) {
		d.From = append(d.From, file)
	}
}

// field is a key with its value, spelled as YAML. One without a value is left out.
type field struct{ key, value string }

func asYAML(value string) string {
	if value == "" {
		return ""
	}
	return edit.Inline(value)
}

func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}

// writeFields writes a map under head, in the short form if only its first key is set.
func writeFields(out *strings.Builder, head string, fields []field) {
	indent := strings.Repeat(" ", len(head)-len(strings.TrimLeft(head, " -"))+2)
	if !slices.ContainsFunc(fields[1:], func(f field) bool { return f.value != "" }) {
		fmt.Fprintf(out, "%s: %s\n", head, cmp.Or(fields[0].value, "{}"))
		return
	}
	fmt.Fprintf(out, "%s:\n", head)
	for _, f := range fields {
		if strings.HasPrefix(f.value, indent) {
			out.WriteString(f.value) // a nested map, with its own head
		} else if f.value != "" {
			fmt.Fprintf(out, "%s%s: %s\n", indent, f.key, f.value)
		}
	}
}
