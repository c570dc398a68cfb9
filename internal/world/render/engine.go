package render

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

const (
	releaseName      = "release-name"
	releaseNamespace = compat.Namespace
)

// engine renders as `helm template` does, with Helm's own engine, which makes no
// DNS or cluster lookups unless it is asked to.
type engine struct {
	chart    *helmchart.Chart
	rerolled func() *helmchart.Chart
	schemas  map[string]valuesSchema
	cluster  *chartutil.Capabilities
	revision int
}

func newEngine(l *loaded, cluster *chartutil.Capabilities, revision int) engine {
	c := withoutUnreadFiles(l.helm)
	return engine{
		chart:    firstRoll.chart(c),
		rerolled: sync.OnceValue(func() *helmchart.Chart { return secondRoll.chart(c) }),
		schemas:  l.schemas, cluster: cluster, revision: revision,
	}
}

// withoutUnreadFiles drops the files of a chart that never mentions .Files. A
// template's `deepCopy .` copies them byte by byte, which can take most of a render.
func withoutUnreadFiles(c *helmchart.Chart) *helmchart.Chart {
	read := false
	eachChart(c, func(part *helmchart.Chart) {
		read = read || bytes.Contains(rawFile(part, valuesFile), []byte(".Files")) ||
			slices.ContainsFunc(part.Templates, func(f *helmchart.File) bool {
				return bytes.Contains(f.Data, []byte(".Files")) || bytes.Contains(f.Data, []byte(`"Files"`))
			})
	})
	if !read {
		c = clone(c)
		eachChart(c, func(part *helmchart.Chart) { part.Files = nil })
	}
	return c
}

// Render implements compat.Renderer.
func (e engine) Render(values compat.Values, run compat.Run) (map[string]string, *compat.Refusal) {
	c, dice := e.chart, firstRoll
	if run.Reroll {
		c, dice = e.rerolled(), secondRoll
	}
	c, values = clone(c), dice.values(values)
	if err := chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
		return nil, &compat.Refusal{Place: valuesFile, Message: err.Error(), Crashed: true}
	}
	release := chartutil.ReleaseOptions{Name: cmp.Or(run.Release, releaseName), Namespace: releaseNamespace, Revision: e.revision, IsInstall: !run.Upgrade, IsUpgrade: run.Upgrade}
	const skipSchemas = true // Helm's validation would follow references to files and URLs
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, values, release, e.cluster, skipSchemas)
	if err != nil {
		return nil, &compat.Refusal{Place: valuesFile, Message: err.Error(), Crashed: true}
	}
	merged, _ := top["Values"].(chartutil.Values)
	if refusal := e.validate(c, nil, merged); refusal != nil {
		return nil, refusal
	}
	files, err := helmengine.Render(c, top)
	if err != nil {
		return nil, templateRefusal(err.Error())
	}
	return files, nil
}

func (e engine) validate(c *helmchart.Chart, prefix usage.Path, values compat.Values) *compat.Refusal {
	refusal := e.schemas[string(c.Schema)].validate(prefix, values)
	if refusal != nil {
		return refusal
	}
	for _, sub := range c.Dependencies() {
		own, ok := values[sub.Name()].(compat.Values)
		if !ok {
			continue
		}
		if r := e.validate(sub, prefix.Child(sub.Name()), own); r != nil && (refusal == nil || r.Value.String() < refusal.Value.String()) {
			refusal = r
		}
	}
	return refusal
}

var (
	templatePlace = regexp.MustCompile(`[^\s(/]+/((?:charts/[^/\s]+/)*templates/[^\s:]+):\d+(?::\d+)?\)?: `)
	executing     = regexp.MustCompile(`^executing "[^"]*" `)
)

// templateRefusal keeps the innermost step of Helm's chain of includes.
func templateRefusal(message string) *compat.Refusal {
	places := templatePlace.FindAllStringSubmatchIndex(message, -1)
	if len(places) == 0 {
		return &compat.Refusal{Place: "templates", Message: message, Crashed: true}
	}
	last := places[len(places)-1]
	return &compat.Refusal{
		Place:   message[last[2]:last[3]],
		Message: strings.TrimSpace(executing.ReplaceAllString(message[last[1]:], "")),
		Crashed: !strings.HasPrefix(message, "execution error at"), // how Helm reports fail and required
	}
}
