package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

const invalidSchema = "not a valid schema"

// valuesSchema is a schema compiled once, in which every other document allows anything.
// The zero value accepts all values.
type valuesSchema struct {
	document any
	compiled *jsonschema.Schema
	invalid  bool
	external bool
}

func compileSchema(text []byte) valuesSchema {
	var s valuesSchema
	var loads recorder
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(&loads)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = errors.Join(json.Unmarshal(text, &s.document), compiler.AddResource(schemaURL, document))
	}
	if err == nil {
		s.compiled, err = compiler.Compile(schemaURL)
	}
	// A pointer into a document that was not fetched fails to compile, through no fault of the chart.
	s.external = len(loads.urls) > 0
	s.invalid = err != nil && !s.external
	return s
}

// schemas holds a chart's, by their text.
type schemas map[string]valuesSchema

// validate returns what a chart's own schema refuses, and then what those of its subcharts do.
func (all schemas) validate(c *helmchart.Chart, prefix usage.Path, values compat.Values) []*compat.Refusal {
	var below []*compat.Refusal
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(compat.Values); ok {
			below = append(below, all.validate(sub, prefix.Child(sub.Name()), own)...)
		}
	}
	slices.SortStableFunc(below, func(a, b *compat.Refusal) int { return strings.Compare(a.Value.String(), b.Value.String()) })
	return append(all[string(c.Schema)].validate(prefix, values), below...)
}

func (s valuesSchema) validate(prefix usage.Path, values compat.Values) []*compat.Refusal {
	if s.invalid {
		return []*compat.Refusal{{Place: schemaFile, Message: invalidSchema, Crashed: true}}
	}
	if s.compiled == nil {
		return nil
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(values))
	if !failed {
		return nil
	}
	// The validator finds faults in the order of a Go map.
	return slices.SortedFunc(slices.Values(schemaRefusals(prefix, failure)), func(a, b *compat.Refusal) int {
		return strings.Compare(a.Value.String()+" "+a.Message, b.Value.String()+" "+b.Message)
	})
}

func schemaRefusals(prefix usage.Path, failure *jsonschema.ValidationError) []*compat.Refusal {
	var all []*compat.Refusal
	for _, cause := range failure.Causes {
		all = append(all, schemaRefusals(prefix, cause)...)
	}
	if len(all) > 0 {
		return all
	}
	r := &compat.Refusal{Place: schemaFile, Value: slices.Concat(prefix, failure.InstanceLocation), Message: steady(failure.Error())}
	switch fault := failure.ErrorKind.(type) {
	case *kind.Required:
		r.Value, r.Missing = r.Value.Child(slices.Min(fault.Missing)), true
	case *kind.AdditionalProperties:
		r.Value = r.Value.Child(slices.Min(fault.Properties))
	case *kind.MinLength:
		r.Missing = fault.Got == 0
	case *kind.MinItems:
		r.Missing = fault.Got == 0
	case *kind.MinProperties:
		r.Missing = fault.Got == 0
	case *kind.Pattern:
		r.Missing, r.Spelling = fault.Got == "", true
	case *kind.Format:
		r.Spelling = true
	case *kind.Type:
		r.Missing = fault.Got == "null"
	case *kind.Enum:
		r.Missing, r.Spelling = fault.Got == nil || fault.Got == "", true
	}
	return []*compat.Refusal{r}
}
