package released

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// schema is the part of a JSON Schema that says what may be written.
type schema struct {
	Ref                     string `json:"$ref"`
	Type                    any
	Enum                    []any
	Required                []string
	Properties, Definitions map[string]*schema
	Items                   *schema
	AnyOf                   []*schema
	// AdditionalProperties is a schema or a boolean.
	AdditionalProperties json.RawMessage
}

func schemaFacts(t *testing.T, text string) facts {
	var root schema
	must(t, json.Unmarshal([]byte(text), &root))
	f := facts{}
	f.addSchema("$", &root, root.Definitions)
	return f
}

func (f facts) addSchema(path string, s *schema, definitions map[string]*schema) {
	if s.Ref != "" {
		s = definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
	}
	switch kinds := s.Type.(type) {
	case string:
		f.add("%s takes %s", path, kinds)
	case []any:
		for _, kind := range kinds {
			f.add("%s takes %s", path, kind)
		}
	}
	for _, value := range s.Enum {
		f.add("%s may be %v", path, value)
	}
	for key, property := range s.Properties {
		if !slices.Contains(s.Required, key) {
			f.add("%s.%s is optional", path, key)
		}
		f.addSchema(path+"."+key, property, definitions)
	}
	for _, form := range s.AnyOf {
		f.addSchema(path, form, definitions)
	}
	if s.Items != nil {
		f.addSchema(path+"[]", s.Items, definitions)
	}
	var other schema
	if json.Unmarshal(s.AdditionalProperties, &other) == nil {
		f.addSchema(path+".*", &other, definitions)
	}
}

func settingFacts(t *testing.T, p program) facts {
	return schemaFacts(t, succeed(t, command(t.TempDir(), p.binary, "validate", "--schema")))
}

// chartFacts reads the values of Chartwright's own chart.
func chartFacts(t *testing.T, p program) facts {
	f := schemaFacts(t, read(t, p.source, "charts/chartwright/values.schema.json"))
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, p.source, "charts/chartwright/values.yaml")), &values))
	f.addDefaults("$", values)
	return f
}

func (f facts) addDefaults(path string, values map[string]any) {
	for key, value := range values {
		if section, ok := value.(map[string]any); ok {
			f.addDefaults(path+"."+key, section)
		} else {
			f.add("%s.%s defaults to %#v", path, key, value)
		}
	}
}

func actionFacts(t *testing.T, p program) facts {
	var action struct {
		Inputs map[string]struct {
			Default  string
			Required bool
		}
		Outputs map[string]any
	}
	must(t, yaml.Unmarshal([]byte(read(t, p.source, "action.yml")), &action))
	f := facts{}
	for name, input := range action.Inputs {
		f.add("input %s defaults to %q", name, input.Default)
		if !input.Required {
			f.add("input %s is optional", name)
		}
	}
	for name := range action.Outputs {
		f.add("output %s is set", name)
	}
	return f
}

// webhooksFacts reads the exported API of the one package that others can import.
func webhooksFacts(t *testing.T, p program) facts {
	files, err := filepath.Glob(filepath.Join(p.source, "webhooks", "*.go"))
	must(t, err)
	f := facts{}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		must(t, err)
		ast.FileExports(file)
		ast.Inspect(file, f.addDeclaration)
	}
	return f
}

func (f facts) addDeclaration(node ast.Node) (descend bool) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		f.add("func (%s) %s(%s) (%s)", typesOf(node.Recv), node.Name, typesOf(node.Type.Params), typesOf(node.Type.Results))
		return false
	case *ast.ValueSpec:
		for _, name := range node.Names {
			f.add("%s is declared", name)
		}
	case *ast.TypeSpec:
		structure, ok := node.Type.(*ast.StructType)
		if !ok {
			f.add("type %s is %s", node.Name, types.ExprString(node.Type))
			return false
		}
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				f.add("field %s.%s is %s", node.Name, name, types.ExprString(field.Type))
			}
		}
	}
	return true
}

// typesOf leaves out the parameters' names, which callers do not see.
func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var all []string
	for _, field := range fields.List {
		all = append(all, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(all, ", ")
}
