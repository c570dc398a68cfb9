package chart

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/text"
)

const (
	chartFile        = "Chart.yaml"
	lockFile         = "Chart.lock"
	requirementsFile = "requirements.yaml"
	requirementsLock = "requirements.lock"
	valuesFile       = "values.yaml"
	schemaFile       = "values.schema.json"
	subchartDir      = "charts"
)

var (
	hiddenSubchart = regexp.MustCompile(`^(?:charts/[^/]+/)*charts/[_.]`)
	safeName       = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)
)

// parsedFiles names the files that Helm's loader parses, in the order in which it meets them.
func parsedFiles() []string {
	return []string{chartFile, lockFile, requirementsLock, requirementsFile, valuesFile}
}

// fileSet holds files by their path within a chart.
type fileSet map[string][]byte

// names sorts directory by directory, as Helm walks: it installs CRDs in this order.
func (f fileSet) names() []string {
	return slices.SortedFunc(maps.Keys(f), func(a, b string) int {
		return cmp.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
	})
}

// tree is a chart with its subcharts unpacked. In this form it no longer
// matters whether a subchart came as a directory, an archive or a download.
type tree struct {
	metadata  *Metadata
	lock      *helmchart.Lock
	files     fileSet // without the subcharts'
	subcharts []*tree
	directory string // its name in charts/, if it lies there unpacked
}

// isHiddenSubchart reports whether Helm's loader passes over the path.
func isHiddenSubchart(name string) bool {
	return hiddenSubchart.MatchString(name) && path.Ext(name) != ".prov"
}

// newTree sorts files into a chart and its subcharts. Errors name files as under place.
func newTree(place string, files fileSet, b *budget, depth int) (*tree, error) {
	if depth > maxNesting {
		return nil, fault.Fixable("%s: subcharts nest more than %d deep; flatten them", place, maxNesting)
	}
	t := &tree{files: fileSet{}}
	groups := map[string]fileSet{}
	for name, data := range files {
		inner, isSubchart := strings.CutPrefix(name, subchartDir+"/")
		if !isSubchart || path.Ext(name) == ".prov" {
			t.files[name] = data
		} else if !isHiddenSubchart(name) {
			group, rest, _ := strings.Cut(inner, "/")
			if groups[group] == nil {
				groups[group] = fileSet{}
			}
			groups[group][rest] = data
		}
	}
	if err := t.load(place, b); err != nil {
		return nil, err
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		subPlace, subFiles := path.Join(place, subchartDir, group), groups[group]
		if data, isFile := subFiles[""]; isFile {
			if path.Ext(group) != ".tgz" {
				return nil, fault.Fixable("%s: Helm takes everything in charts/ for a chart; move this file or list it in .helmignore", subPlace)
			}
			var err error
			if subFiles, err = unpack(data, b); err != nil {
				return nil, fmt.Errorf("%s: %w", subPlace, err)
			}
		}
		sub, err := newTree(subPlace, subFiles, b, depth+1)
		if err != nil {
			return nil, err
		}
		if _, isFile := groups[group][""]; !isFile {
			sub.directory = group
		}
		t.add(sub)
	}
	return t, nil
}

// load has Helm's loader read the chart's own YAML files.
func (t *tree) load(place string, b *budget) error {
	if _, ok := t.files[chartFile]; !ok {
		return fault.Fixable("%s is missing; every chart and subchart needs one", path.Join(place, chartFile))
	}
	var buffered []*loader.BufferedFile
	for _, name := range parsedFiles() {
		if data, ok := t.files[name]; ok {
			if err := b.yaml.Spend(path.Join(place, name), data); err != nil {
				return err
			}
			buffered = append(buffered, &loader.BufferedFile{Name: name, Data: text.TrimMark(data)})
		}
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		name, reason := chartFile, strings.TrimPrefix(err.Error(), "validation: ")
		if rest, ok := strings.CutPrefix(reason, "cannot load "); ok {
			name, reason, _ = strings.Cut(rest, ": ")
		}
		reason = strings.NewReplacer("error converting YAML to JSON: yaml: ", "", "chart.metadata.", "").Replace(reason)
		return fault.Fixable("%s: %s; correct it, since Helm cannot load the chart", path.Join(place, name), reason)
	}
	t.metadata, t.lock = loaded.Metadata, loaded.Lock
	return nil
}

// add takes in a subchart, unless that very version is already there.
func (t *tree) add(sub *tree) {
	if !slices.ContainsFunc(t.subcharts, func(other *tree) bool {
		return other.metadata.Name == sub.metadata.Name && other.metadata.Version == sub.metadata.Version
	}) {
		t.subcharts = append(t.subcharts, sub)
	}
}

// find returns the subchart of this name that best meets a version or range.
func (t *tree) find(name, wanted string) *tree {
	var versions []string
	byVersion := map[string]*tree{}
	for _, sub := range t.subcharts {
		if sub.metadata.Name == name {
			versions, byVersion[sub.metadata.Version] = append(versions, sub.metadata.Version), sub
		}
	}
	return byVersion[chartlock.BestVersion(versions, wanted)]
}

// missing names the declared dependencies for which there is no subchart.
func (t *tree) missing() []string {
	var names []string
	for _, dep := range t.metadata.Dependencies {
		if t.find(dep.Name, "") == nil {
			names = append(names, dep.Name)
		}
	}
	return names
}

func (t *tree) dependencyFile() string {
	if _, ok := t.files[requirementsFile]; ok {
		return requirementsFile
	}
	return chartFile
}

func (t *tree) lockFile() string {
	if _, ok := t.files[requirementsLock]; ok {
		return requirementsLock
	}
	return lockFile
}

// directories gives each subchart its path: charts/NAME, as Helm does, or
// charts/NAME-VERSION where aliases bring in several versions of one chart.
func (t *tree) directories() map[string]*tree {
	count := map[string]int{}
	for _, sub := range t.subcharts {
		count[sub.metadata.Name]++
	}
	dirs := map[string]*tree{}
	for _, sub := range t.subcharts {
		name := sub.metadata.Name
		if count[name] > 1 {
			name += "-" + sub.metadata.Version
		}
		if !safeName.MatchString(name) || path.Ext(name) == ".tgz" {
			name = "chart-" + digest([]byte(name))[:12] // the loader would skip or misread such a directory
		}
		for dirs[path.Join(subchartDir, name)] != nil {
			name += "+"
		}
		dirs[path.Join(subchartDir, name)] = sub
	}
	return dirs
}

func (t *tree) flatten() fileSet {
	files := maps.Clone(t.files)
	for dir, sub := range t.directories() {
		for name, data := range sub.flatten() {
			files[dir+"/"+name] = data
		}
	}
	return files
}
