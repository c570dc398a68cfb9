package render

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// maxDepth is Helm's limit on a template that includes itself.
const maxDepth = 1000

// machine runs templates that are already parsed, for one render at a time.
type machine struct {
	templates *template.Template
	depths    map[string]int
	// given holds the texts that tpl has parsed.
	given map[string]*template.Template
	// blind makes every checksum the same.
	blind bool
	// included holds what each template gave for a chart's own dot, since the last change to any map.
	included map[inclusion]string
	changes  int
	// dots holds those dots, by their address.
	dots map[uintptr]bool
}

type inclusion struct {
	name string
	dot  uintptr
}

func newMachine(parsed *template.Template, shared template.FuncMap) *machine {
	templates, _ := parsed.Clone() // it never fails
	m := &machine{templates: templates, depths: map[string]int{}, given: map[string]*template.Template{}, included: map[inclusion]string{}, dots: map[uintptr]bool{}}
	own := m.functionsFor(templates)
	for _, name := range usage.Checksums() {
		sum := shared[name].(func(string) string)
		own[name] = func(text string) string {
			if m.blind {
				text = ""
			}
			return sum(text)
		}
	}
	for _, name := range []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		change := reflect.ValueOf(shared[name])
		own[name] = reflect.MakeFunc(change.Type(), func(args []reflect.Value) []reflect.Value {
			if m.forget(); change.Type().IsVariadic() {
				return change.CallSlice(args)
			}
			return change.Call(args)
		}).Interface()
	}
	templates.Funcs(own)
	return m
}

func (m *machine) forget() {
	m.changes++
	clear(m.included)
}

// include runs a template once for a chart's own dot, since most charts ask for their names and labels many times.
func (m *machine) include(templates *template.Template, name string, dot any) (string, error) {
	key, changes := inclusion{name: name}, m.changes
	if value := reflect.ValueOf(dot); value.Kind() == reflect.Map && m.dots[value.Pointer()] && templates == m.templates {
		key.dot = value.Pointer()
	}
	if text, known := m.included[key]; known {
		return text, nil
	}
	if m.depths[name] > maxDepth {
		return "", errors.New("rendering template has a nested reference name: " + name)
	}
	m.depths[name]++
	defer func() { m.depths[name]-- }()
	var out strings.Builder
	err := templates.ExecuteTemplate(&out, name, dot)
	if key.dot != 0 && changes == m.changes && err == nil {
		m.included[key] = out.String()
	}
	return out.String(), err
}

func (m *machine) functionsFor(templates *template.Template) template.FuncMap {
	return template.FuncMap{
		"include": func(name string, dot any) (string, error) { return m.include(templates, name, dot) },
		"includeForSum": func(name string, dot any) (string, error) {
			if m.blind {
				return "", nil
			}
			return m.include(templates, name, dot)
		},
		"tpl": func(text string, dot any) (string, error) {
			if !strings.Contains(text, "{{") {
				return withoutGaps(text), nil
			}
			parsed, err := m.parse(templates, text)
			if err != nil {
				return "", fmt.Errorf("cannot parse template %q: %w", text, err)
			}
			return execute(parsed, dot)
		},
	}
}

// parse gives a text that defines templates a set of its own, so that they are gone afterwards.
func (m *machine) parse(templates *template.Template, text string) (parsed *template.Template, err error) {
	if templates != m.templates || strings.Contains(text, "define") || strings.Contains(text, "block") {
		own, _ := templates.Clone()
		return own.Funcs(m.functionsFor(own)).New(fmt.Sprint("tpl ", len(own.Templates()))).Parse(text)
	}
	if m.given[text] == nil {
		m.given[text], err = templates.New(fmt.Sprint("tpl ", len(m.given), " ")).Parse(text)
	}
	return m.given[text], err
}

func execute(t *template.Template, dot any) (string, error) {
	var out strings.Builder
	err := t.Execute(&out, dot)
	return withoutGaps(out.String()), err
}

// withoutGaps removes what Go prints for a missing value, as Helm does.
func withoutGaps(text string) string { return strings.ReplaceAll(text, "<no value>", "") }
