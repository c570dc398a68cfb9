package compat

import "github.com/chartwright/chartwright/internal/decide/compat/usage"

// Namespace is the namespace that a Renderer must install into.
const Namespace = "release-namespace"

// Values is a parsed values file, with JSON's types.
type Values = map[string]any

// Chart is what the rules need to know of one version of a chart.
type Chart struct {
	Name, Version, KubeVersion string
	Library                    bool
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
	// Schema is the parsed values.schema.json, or nil.
	Schema any
	// CRDFiles holds the text of the files in crds/, by path within the whole chart.
	CRDFiles map[string]string
	// Manual is the text in which a user learns of values: values.yaml, with its comments, and the README.
	Manual string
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
	// Crashed says that a template broke down, rather than refused on purpose.
	Crashed bool
}

// String quotes a refusal within a sentence.
func (r *Refusal) String() string { return shorten(r.Place + ": " + r.Message) }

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
}
