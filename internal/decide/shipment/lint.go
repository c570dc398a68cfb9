package shipment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// Policy is what the configuration makes of a chart's findings.
type Policy struct {
	Mode     config.LintMode
	Silences []compat.Silence
	// Flag is set if --lint is the way to choose another mode.
	Flag bool
}

// PolicyFor returns the policy for a configured chart.
func PolicyFor(file *config.File, chart config.Chart) Policy {
	return Policy{Mode: file.Lint, Silences: chart.Silences()}
}

// Lint is a chart's findings, each as a line, by what they do.
type Lint struct {
	// Stopping gives Hold its cause, and Shown stops nothing.
	Stopping, Shown     []string
	Silenced, Unchecked []string
	Hold                hold.Hold

	shown []install.Finding
}

// Lines returns all that there is to say, the worst first.
func (l Lint) Lines() []string {
	lines := slices.Concat(l.Stopping, l.Shown, l.Silenced)
	for _, gap := range l.Unchecked {
		lines = append(lines, "not checked: "+gap)
	}
	return lines
}

// Since returns the shown findings that an earlier revision lacks. A name or a value may have a version in it, so their words do not count.
func (l Lint) Since(earlier Lint) (lines []string) {
	count := func(in []install.Finding, f install.Finding) int {
		return len(slices.DeleteFunc(slices.Clone(in), func(other install.Finding) bool { return other.Rule != f.Rule || other.File != f.File }))
	}
	for _, f := range l.shown {
		if !slices.Contains(earlier.shown, f) && count(l.shown, f) > count(earlier.shown, f) {
			lines = append(lines, f.String())
		}
	}
	return lines
}

// Judge sorts findings, and holds the chart if one of them stops it.
func (p Policy) Judge(findings []install.Finding) (lint Lint) {
	fatal := false
	for _, f := range findings {
		switch silence := f.SilencedBy(p.Silences); {
		case silence != nil:
			lint.Silenced = append(lint.Silenced, fmt.Sprintf("silenced (%s): %s", silence.Reason, f))
		case f.Severity == install.Note:
			lint.Unchecked = append(lint.Unchecked, f.String())
		case f.Severity == install.Fatal, f.Severity == install.Error && p.Mode == config.LintBlock:
			lint.Stopping, fatal = append(lint.Stopping, f.String()), fatal || f.Severity == install.Fatal
		default:
			lint.Shown, lint.shown = append(lint.Shown, f.String()), append(lint.shown, f)
		}
	}
	if len(lint.Stopping) == 0 {
		return lint
	}
	var why string
	switch {
	case fatal && p.Flag:
		why = "nobody could install the chart; fix these, or give --lint off"
	case fatal:
		why = fmt.Sprintf(`nobody could install the chart; fix these, or say "lint: off" in %s`, config.Path)
	case p.Flag:
		why = "lint fails, and is set to block; fix these, or give --lint show"
	default:
		why = fmt.Sprintf(`lint fails, and %s says "lint: block"; fix or silence these, or say "lint: show"`, config.Path)
	}
	lint.Hold = hold.Hold{Reason: hold.LintFails, Detail: why + ":\n" + strings.Join(lint.Stopping, "\n")}
	return lint
}
