package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

const (
	releaseName      = install.Release
	releaseNamespace = compat.Namespace
)

// engine renders as `helm template` does, with Helm's own engine, which makes no
// DNS or cluster lookups unless it is asked to.
type engine struct {
	chart   *helmchart.Chart
	schemas schemas
	cluster *chartutil.Capabilities
}

func newEngine(l *loaded, cluster *chartutil.Capabilities) engine {
	return engine{firstRoll.chart(withoutUnreadFiles(l.helm)), l.schemas, cluster}
}

// withoutUnreadFiles drops the files of a chart that never mentions .Files. A
// template's `deepCopy .` copies them byte by byte, which can take most of a render.
func withoutUnreadFiles(c *helmchart.Chart) *helmchart.Chart {
	read := false
	eachChart(c, func(part *helmchart.Chart) {
		read = read || bytes.Contains(valuesText(part), []byte(".Files")) ||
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

// output is a render's files, or why there are none. Only a schema gives several reasons.
type output struct {
	files    map[string]string
	refusals []*compat.Refusal
}

func (e engine) output(c *helmchart.Chart, values compat.Values) output {
	crashed := func(err error) output {
		return output{refusals: []*compat.Refusal{{Place: valuesFile, Message: err.Error(), Crashed: true}}}
	}
	c = clone(c)
	if err := chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
		return crashed(err)
	}
	release := chartutil.ReleaseOptions{Name: releaseName, Namespace: releaseNamespace, Revision: 1, IsInstall: true}
	const skipSchemas = true // Helm's validation would follow references to files and URLs
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, values, release, e.cluster, skipSchemas)
	if err != nil {
		return crashed(err)
	}
	merged, _ := top["Values"].(chartutil.Values)
	if refusals := e.schemas.validate(c, nil, merged); len(refusals) > 0 {
		return output{refusals: refusals}
	}
	files, err := helmengine.Render(c, top)
	if err != nil {
		return output{refusals: []*compat.Refusal{templateRefusal(err.Error())}}
	}
	return output{files: files}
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
