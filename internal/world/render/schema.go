package render

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/install"
)

const (
	schemaFile = "values.schema.json"
	schemaURL  = "file:///" + schemaFile // what Helm calls every schema
)

// recorder stands in for Helm's schema loader, and loads nothing.
type recorder struct{ urls []string }

func (r *recorder) Load(url string) (any, error) {
	if !strings.HasPrefix(url, "urn:") { // Helm, too, takes an unknown URN for "anything"
		r.urls = append(r.urls, url)
	}
	return true, nil
}

func vetSchemas(c *helmchart.Chart) (findings []install.Finding) {
	eachChart(c, func(part *helmchart.Chart) {
		if len(part.Schema) == 0 {
			return
		}
		if f := vetSchema(within(path.Join(part.ChartFullPath(), schemaFile)), part.Schema); f != nil {
			findings = append(findings, *f)
		}
	})
	return findings
}

// vetSchema returns a finding if a schema does not stand by itself. It compiles the schema with Helm's own
// library, which finds every reference that Helm would follow, however $id, $schema and $ref are combined.
func vetSchema(name string, text []byte) *install.Finding {
	var loads recorder
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(&loads)
		if err = compiler.AddResource(schemaURL, document); err == nil {
			_, err = compiler.Compile(schemaURL)
		}
	}
	if len(loads.urls) > 0 {
		// Which reference the compiler meets first varies, so the finding is made from the document.
		remote := func(url string) bool { return strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") }
		f := &install.Finding{Severity: install.Note, File: name, Detail: "it refers to another document, which is never fetched here, so the values were not checked against it; copy the definitions into the file"}
		if !slices.ContainsFunc(loads.urls, remote) && !mentionsRemote(document) {
			f.Rule, f.Severity = install.RenderFails, install.Error
			f.Detail = "it refers to a file, which Helm would look for on the machine of whoever installs the chart; copy the definitions into the file"
		}
		return f
	}
	if err == nil {
		return nil
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	return &install.Finding{Rule: install.RenderFails, Severity: install.Error, File: name,
		Detail: fmt.Sprintf("not a valid schema (%s); correct it", steady(strings.ReplaceAll(err.Error(), schemaURL, "")))}
}

// mentionsRemote reports whether any $ref in a JSON document is an HTTP URL.
func mentionsRemote(node any) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, mentionsRemote)
	case map[string]any:
		if ref, _ := node["$ref"].(string); strings.HasPrefix(ref, "https://") || strings.HasPrefix(ref, "http://") {
			return true
		}
		for _, child := range node {
			if mentionsRemote(child) {
				return true
			}
		}
	}
	return false
}
