package config

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func docPath(name string) string { return filepath.Join(testenv.ModuleRoot(), name) }

func readDoc(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSchemaFileIsCurrent(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, docPath("docs/chartwright.schema.json"), string(schema))
}

func TestReferenceIsCurrent(t *testing.T) {
	const marker = "<!-- reference -->\n"
	path := docPath("docs/configuration.md")
	prose, _, _ := strings.Cut(readDoc(t, path), marker)
	testenv.Golden(t, path, prose+marker+"\n| Key | Value | Meaning |\n|---|---|---|\n"+rows(reflect.TypeFor[File](), ""))
}

func rows(t reflect.Type, prefix string) (table string) {
	for _, f := range fieldsOf(t) {
		key, typ := prefix+f.key, f.typ
		kind := ""
		for ; typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice; typ = typ.Elem() {
			if typ.Kind() == reflect.Slice {
				kind = "list of "
			}
		}
		name, nested := valueName(typ)
		notes := map[bool]string{true: ", required"}[f.required] + map[bool]string{true: ", short"}[f.short]
		doc := strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`).Replace(f.doc)
		table += fmt.Sprintf("| `%s` | %s%s%s | %s |\n", key, kind, name, notes, doc)
		if nested && typ != reflect.TypeFor[Settings]() && typ != reflect.TypeFor[Upstream]() {
			table += rows(typ, key+map[bool]string{true: "[]"}[kind != ""]+".")
		}
	}
	return table
}

func valueName(t reflect.Type) (name string, nested bool) {
	switch value := reflect.New(t).Interface().(type) {
	case *bump.Level:
		return "level", false
	case *bump.Labels:
		return "map of levels", false
	case *Count, *int64:
		return "number", false
	case *bool:
		return "boolean", false
	case *Freeze:
		return "boolean or text", false
	case *Pin:
		return "text or map", true
	case *RuleName:
		return "rule of [upgrades](upgrade-rules.md#rules) or of [installs](install-check.md#rules)", false
	case interface{ choices() []string }:
		return "`" + strings.Join(value.choices(), "`, `") + "`", false
	case encoding.TextUnmarshaler, *string:
		return "text", false
	}
	return "map", true
}

func TestDocumentedExamplesAreValid(t *testing.T) {
	pages, _ := filepath.Glob(docPath("docs/*.md"))
	block := regexp.MustCompile("(?s)```yaml\n((?:#[^\n]*\n)*(?:charts|defaults|publish|accept|share):.*?)```")
	count := 0
	for _, page := range append(pages, docPath("README.md")) {
		for _, example := range block.FindAllStringSubmatch(readDoc(t, page), -1) {
			if _, err := Parse(filepath.Base(page), []byte(example[1])); err != nil {
				t.Errorf("%v in:\n%s", err, example[1])
			}
			count++
		}
	}
	if count == 0 {
		t.Error("no example was found")
	}
}
