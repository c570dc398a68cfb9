package render

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// assembly is a chart with the subcharts that some values leave on, parsed once.
type assembly struct {
	chart *helmchart.Chart
	// files holds each chart's .Files, which is of a type of Helm's own.
	files map[*helmchart.Chart]any
	// outputs holds the templates that give a file, in the order in which Helm runs them.
	outputs []source
	// broken is set if one does not parse.
	broken *compat.Refusal
	// asksForFile is set if a named template may give something else in each file.
	asksForFile bool

	parsed    *template.Template
	functions template.FuncMap
	mutex     sync.Mutex
	idle      []*machine
}

type source struct {
	name string
	text []byte
	part *helmchart.Chart
}

func assemble(c *helmchart.Chart, shared template.FuncMap) *assembly {
	a := &assembly{chart: c, files: map[*helmchart.Chart]any{}, functions: shared}
	var sources []source
	eachChart(c, func(part *helmchart.Chart) {
		a.files[part] = filesOf(part)
		for _, f := range part.Templates {
			if !isLibrary(part) || isPartial(f.Name) {
				sources = append(sources, source{path.Join(part.ChartFullPath(), f.Name), f.Data, part})
			}
		}
	})
	// The deepest come first, so that a parent's definition of a name wins.
	slices.SortFunc(sources, func(x, y source) int {
		return cmp.Or(strings.Count(y.name, "/")-strings.Count(x.name, "/"), strings.Compare(y.name, x.name))
	})
	a.parsed = template.New("gotpl").Option("missingkey=zero").Funcs(shared).Funcs(new(machine).functionsFor(nil))
	for _, s := range sources {
		a.asksForFile = a.asksForFile || bytes.Contains(s.text, []byte(".Template.Name"))
		if _, err := a.parsed.New(s.name).Parse(marked(s.text)); err != nil {
			a.broken = templateRefusal(err.Error())
			break
		}
	}
	a.outputs = slices.DeleteFunc(sources, func(s source) bool { return isPartial(s.name) })
	return a
}

var includedForSum = regexp.MustCompile(`(\{\{-? *)include( [^{}|]*\| *sha256sum)`)

// marked tells apart each include that gives only a checksum, which an experiment can do without.
func marked(text []byte) string {
	if !bytes.Contains(text, []byte("sha256sum")) {
		return string(text)
	}
	return includedForSum.ReplaceAllString(string(text), "${1}includeForSum$2")
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

// filesOf has Helm make a chart's .Files.
func filesOf(c *helmchart.Chart) (files any) {
	asker := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "c"}, Files: c.Files, Templates: []*helmchart.File{{Name: "t", Data: []byte("{{ call .Values.keep .Files }}")}}}
	_, _ = helmengine.Render(asker, chartutil.Values{"Values": compat.Values{"keep": func(given any) string { files = given; return "" }}})
	return files
}

// run renders the templates that are wanted, with values that it may change.
func (a *assembly) run(top compat.Values, values compat.Values, blind bool, wanted func(name string) bool) (map[string]string, *compat.Refusal) {
	if a.broken != nil {
		return nil, a.broken
	}
	m := a.borrow()
	defer a.giveBack(m)
	m.blind = blind
	dots := map[*helmchart.Chart]chartutil.Values{}
	a.dot(a.chart, top, values, dots)
	m.forget()
	clear(m.dots)
	for _, dot := range dots {
		m.dots[reflect.ValueOf(dot).Pointer()] = true
	}
	files := map[string]string{}
	for _, s := range a.outputs {
		if !wanted(s.name) {
			continue
		}
		dot := dots[s.part]
		if a.asksForFile {
			m.forget()
		}
		dot["Template"] = chartutil.Values{"Name": s.name, "BasePath": path.Join(s.part.ChartFullPath(), "templates")}
		text, err := execute(m.templates.Lookup(s.name), dot)
		if message, deliberate := errors.AsType[refused](err); deliberate {
			return nil, &compat.Refusal{Place: within(s.name), Message: strings.TrimSpace(string(message))}
		} else if err != nil {
			return nil, templateRefusal(err.Error())
		}
		files[s.name] = text
	}
	return files, nil
}

// dot makes what the templates of a chart, and of each subchart, are given.
func (a *assembly) dot(c *helmchart.Chart, top, values compat.Values, dots map[*helmchart.Chart]chartutil.Values) compat.Values {
	type metadata struct {
		helmchart.Metadata
		IsRoot bool
	}
	subcharts := compat.Values{}
	for _, sub := range c.Dependencies() {
		own, _ := values[sub.Name()].(compat.Values)
		subcharts[sub.Name()] = a.dot(sub, top, own, dots)
	}
	dot := compat.Values{"Chart": metadata{*c.Metadata, c.IsRoot()}, "Files": a.files[c], "Values": chartutil.Values(values), "Subcharts": subcharts}
	maps.Copy(dot, top)
	dots[c] = dot
	return dot
}

func (a *assembly) borrow() *machine {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.idle) == 0 {
		return newMachine(a.parsed, a.functions)
	}
	m := a.idle[len(a.idle)-1]
	a.idle = a.idle[:len(a.idle)-1]
	return m
}

func (a *assembly) giveBack(m *machine) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.idle = append(a.idle, m)
}
