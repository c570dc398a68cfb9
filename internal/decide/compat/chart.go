package compat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// Namespace is the namespace that a Renderer must install into.
const Namespace = "release-namespace"

// Values is a parsed values file, with JSON's types.
type Values = map[string]any

// Chart is what the rules need to know of one version of a chart.
type Chart struct {
	Name, Version, AppVersion, KubeVersion string
	Library                                bool
	// OwnValues is the chart's values.yaml; Defaults adds those of every subchart.
	OwnValues, Defaults Values
	// CIValues holds the ci/*-values.yaml files, by name.
	CIValues map[string]Values
	// Parts holds the chart and then its subcharts, enabled or not.
	Parts    []Part
	Renderer Renderer
}

// Part is a chart or one of its subcharts.
type Part struct {
	usage.Source
	Version, AppVersion string
	// Schema is the parsed values.schema.json, or nil.
	Schema any
	// CRDFiles holds the text of the files in crds/, by path within the whole chart.
	CRDFiles map[string]string
	// ValuesText is values.yaml, with its comments.
	ValuesText string
}

// Renderer runs a chart's schemas and templates. It must give the same answer to
// the same question, leave the values as they are, and allow concurrent calls.
type Renderer interface {
	// Render returns the output by template name, or why Helm would refuse the values.
	Render(values Values, run Run) (map[string]string, *Refusal)
}

// Run is what a render depends on, beside the values.
type Run struct {
	// Release is the release's name, or empty for one that has nothing to do with the chart's.
	Release string
	Upgrade bool
	// Reroll gives the random and time functions other results.
	Reroll bool
	// Experiment passes over the schemas, and makes every checksum the same.
	Experiment bool
	Way        Way
	// Only holds the templates to render.
	Only *Templates
}

// Way is a way of upgrading that gives templates other values.
type Way int

// The ways, beside the usual one.
const (
	// ReusingValues leaves out the chart's own defaults, as --reuse-values does.
	ReusingValues Way = iota + 1
	AsSubchart
)

// Templates is a set of them, by Helm's names. A nil one has all.
type Templates struct{ names []string }

// Has reports whether a template is in the set.
func (t *Templates) Has(name string) bool {
	if t == nil {
		return true
	}
	_, has := slices.BinarySearch(t.names, name)
	return has
}

// Refusal is the reason why a chart does not render.
type Refusal struct {
	// Place is the file at fault, without a line number.
	Place   string
	Message string
	// Value is the path of the value at fault, where a schema names it.
	Value usage.Path
	// Missing says that Value must be set, and is not.
	Missing bool
	// Spelling says that Value has the right type, and is none of the texts that it may be.
	Spelling bool
	// Crashed says that a template broke down, rather than refused on purpose.
	Crashed bool
}

// String quotes a refusal within a sentence.
func (r *Refusal) String() string { return r.about("") }

var banner = regexp.MustCompile(`[#*=_~!-]{3,}`)

// about quotes the lines of a refusal that name something, or else all. A long one is cut at its start, where banners stand.
func (r *Refusal) about(name string) string {
	lines := strings.Split(banner.ReplaceAllString(r.Message, ""), "\n")
	if naming := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, name) }); len(naming) > 0 {
		lines = naming
	}
	for r.deliberate() && len(lines) > 1 && len(strings.Join(lines, " ")) > maxQuote && len(strings.TrimSpace(strings.Join(lines[1:], ""))) > 0 {
		lines = lines[1:]
	}
	return shorten(r.Place + ": " + strings.Join(lines, " "))
}

// deliberate reports whether a template called fail or required.
func (r *Refusal) deliberate() bool { return r != nil && !r.Crashed && r.Value == nil }

// Input is two versions of a chart.
type Input struct {
	Old, New Chart
	// UserValues holds further values files, by name.
	UserValues map[string]Values
	// Changed lists the files that differ in more than the chart's version.
	Changed []string
	// NotChecked is what the caller already had to leave out.
	NotChecked []string
	// Faults says what a cluster would refuse of an object.
	Faults func(object Values) []Fault
}

// Fault is what a cluster would refuse. ServerSide is set if only server-side apply does.
type Fault struct {
	Detail     string
	ServerSide bool
}
