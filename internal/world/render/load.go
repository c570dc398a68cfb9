package render

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

const valuesFile = "values.yaml"

// loaded is a chart as Helm sees it, and as the rules do.
type loaded struct {
	helm       *helmchart.Chart
	chart      compat.Chart
	schemas    schemas
	notChecked []string
	unreadCI   []string
}

// load needs no bounds of its own: it writes no file, and the child's memory is capped.
func load(side Side) (*loaded, error) {
	c, err := loader.LoadArchive(bytes.NewReader(side.Archive))
	if err != nil {
		return nil, fault.Fixable("Helm cannot load it: %w; correct that and package it again", err)
	}
	l := &loaded{helm: c, schemas: schemas{}, chart: compat.Chart{
		Name:        c.Name(),
		Version:     c.Metadata.Version,
		AppVersion:  c.Metadata.AppVersion,
		KubeVersion: c.Metadata.KubeVersion,
		Library:     isLibrary(c),
		OwnValues:   c.Values,
		CIValues:    map[string]compat.Values{},
	}}

	whole := clone(c)
	conditions := map[*helmchart.Dependency]helmchart.Dependency{}
	eachChart(whole, func(part *helmchart.Chart) {
		for _, d := range part.Metadata.Dependencies {
			conditions[d] = *d
			d.Condition, d.Tags = "", nil
		}
	})
	if err = chartutil.ProcessDependenciesWithMerge(whole, nil); err == nil {
		l.chart.Defaults, err = chartutil.CoalesceValues(whole, nil)
	}
	if err != nil {
		return nil, fault.Fixable("%s: %w; make each subchart's values a map", valuesFile, err)
	}
	l.addPart(whole, "", nil, l.chart.Defaults, conditions)

	ci := map[string][]byte{}
	for _, f := range c.Files {
		if matches, _ := path.Match("ci/*-values.yaml", f.Name); matches {
			ci[f.Name] = f.Data
		}
	}
	maps.Copy(ci, side.CIValues)
	for name, data := range ci {
		values, err := chartutil.ReadValues(data)
		if err != nil {
			l.notChecked = append(l.notChecked, name+" is not a YAML map, so nothing was rendered with it.")
			l.unreadCI = append(l.unreadCI, name)
			continue
		}
		l.chart.CIValues[name] = values
	}
	return l, nil
}

func (l *loaded) addPart(c *helmchart.Chart, dir string, prefix usage.Path, defaults compat.Values, declared map[*helmchart.Dependency]helmchart.Dependency) {
	part := compat.Part{
		Source:     usage.Source{Prefix: prefix, Dir: path.Join(l.helm.Name(), dir), Templates: map[string]string{}},
		Version:    c.Metadata.Version,
		AppVersion: c.Metadata.AppVersion,
		CRDFiles:   map[string]string{},
		ValuesText: string(valuesText(c)),
	}
	for _, f := range c.Templates {
		if !isLibrary(c) || isPartial(f.Name) {
			part.Templates[path.Join(l.helm.Name(), dir, f.Name)] = string(f.Data)
		}
	}
	part.Files = map[string][]byte{}
	for _, f := range c.Files {
		part.Files[f.Name] = f.Data
		if strings.HasPrefix(f.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(f.Name))) {
			part.CRDFiles[path.Join(dir, f.Name)] = string(f.Data)
		}
	}
	if len(c.Schema) > 0 {
		schema, known := l.schemas[string(c.Schema)]
		if !known {
			schema = compileSchema(c.Schema)
			l.schemas[string(c.Schema)] = schema
		}
		part.Schema = schema.document
		if schema.external {
			l.notChecked = append(l.notChecked, path.Join(dir, schemaFile)+" refers to other documents, which are never fetched, so values were not checked against those.")
		}
	}

	// Helm keeps subcharts in the order of a Go map.
	subs := slices.SortedFunc(slices.Values(c.Dependencies()), func(a, b *helmchart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, d := range c.Metadata.Dependencies {
		conditions, imports := dependencyValues(declared[d], prefix, prefix.Child(d.Name))
		part.Conditions, part.Opaque = append(part.Conditions, conditions...), append(part.Opaque, imports...)
		if !slices.ContainsFunc(subs, func(sub *helmchart.Chart) bool { return sub.Name() == d.Name }) {
			part.Opaque = append(part.Opaque, prefix.Child(d.Name), usage.Path{chartutil.GlobalKey})
			l.notChecked = append(l.notChecked, fmt.Sprintf("The dependency %s is not in the archive, so its values and resources were not compared.", prefix.Child(d.Name)))
		}
	}
	l.chart.Parts = append(l.chart.Parts, part)
	for _, sub := range subs {
		subDefaults, _ := defaults[sub.Name()].(compat.Values)
		l.addPart(sub, path.Join(dir, "charts", sub.Name()), prefix.Child(sub.Name()), subDefaults, declared)
		delete(subDefaults, chartutil.GlobalKey) // a copy of the parent's, which would be reported twice
	}
}

// dependencyValues returns the values that Helm itself reads for a dependency.
func dependencyValues(d helmchart.Dependency, parent, own usage.Path) (conditions, imports []usage.Path) {
	for condition := range strings.SplitSeq(d.Condition, ",") {
		condition = strings.TrimSpace(condition)
		if condition != "" {
			conditions = append(conditions, slices.Concat(parent, strings.Split(condition, ".")))
		}
	}
	for _, tag := range d.Tags {
		conditions = append(conditions, usage.Path{"tags", tag})
	}
	for _, imported := range d.ImportValues {
		child := fmt.Sprint("exports.", imported)
		if pair, ok := imported.(map[string]any); ok {
			child = fmt.Sprint(pair["child"])
		}
		imports = append(imports, slices.Concat(own, strings.Split(child, ".")))
	}
	return conditions, imports
}

// clone copies the parts of a chart that Helm changes when it resolves dependencies.
func clone(c *helmchart.Chart) *helmchart.Chart {
	metadata := *c.Metadata
	metadata.Dependencies = nil
	for _, d := range c.Metadata.Dependencies {
		metadata.Dependencies = append(metadata.Dependencies, new(*d))
	}
	out := &helmchart.Chart{Raw: c.Raw, Metadata: &metadata, Templates: c.Templates, Values: c.Values, Schema: c.Schema, Files: c.Files}
	for _, sub := range c.Dependencies() {
		out.AddDependency(clone(sub))
	}
	return out
}

func eachChart(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	visit(c)
	for _, sub := range c.Dependencies() {
		eachChart(sub, visit)
	}
}

func isLibrary(c *helmchart.Chart) bool { return strings.EqualFold(c.Metadata.Type, "library") }

func valuesText(c *helmchart.Chart) []byte {
	for _, f := range c.Raw {
		if f.Name == valuesFile {
			return f.Data
		}
	}
	return nil
}
