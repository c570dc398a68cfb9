package render

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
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

// vetSchema returns a finding if Helm must not see the schema. It compiles the
// schema with Helm's own library, which finds every reference that Helm would
// follow, however $id, $schema and $ref are combined. One that does not compile
// is withheld too, since the error may hide a reference.
func vetSchema(name string, text []byte) *Finding {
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
		f := &Finding{Warning, name, "it refers to another document, which is never fetched here, so the values were not checked against it; copy the definitions into the file"}
		if !slices.ContainsFunc(loads.urls, remote) && !mentionsRemote(document) {
			f.Severity = Error
			f.Message = "it refers to a file, which Helm would look for on the machine of whoever installs the chart; copy the definitions into the file"
		}
		return f
	}
	if err == nil {
		return nil
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	return &Finding{Error, name, steady(fmt.Sprintf("not a valid schema: %s", strings.ReplaceAll(err.Error(), schemaURL, "")))}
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
