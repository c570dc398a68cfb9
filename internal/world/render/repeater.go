package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

// repeater is a compat.Renderer for the hundreds of renders of one comparison. Helm's engine would parse every template and
// copy every value by reflection for each of them. A test holds the two to the same output, over every public chart.
type repeater struct {
	*loaded
	cluster   *chartutil.Capabilities
	revision  int
	functions template.FuncMap
	// assemblies holds a function for each assemblyKey.
	assemblies sync.Map
}

type assemblyKey struct {
	conditions string
	dice       roll
	nested     bool
}

const parentName = "parent"

// Render implements compat.Renderer.
func (r *repeater) Render(given compat.Values, run compat.Run) (map[string]string, *compat.Refusal) {
	key := assemblyKey{r.conditionsIn(given), firstRoll, run.Way == compat.AsSubchart}
	if run.Reroll {
		key.dice = secondRoll
	}
	a, err := r.assembly(key, given)
	if err != nil {
		return nil, &compat.Refusal{Place: valuesFile, Message: err.Error(), Crashed: true}
	}
	values, own, prefix := key.dice.values(given), a.chart, ""
	if key.nested {
		values["enabled"] = cmp.Or(values["enabled"], any(true)) // a parent's usual condition
		own, prefix = a.chart.Dependencies()[0], parentName+"/charts/"
	}
	defaults := own.Values
	if run.Way == compat.ReusingValues {
		defaults = nil
	}
	if _, set := values[chartutil.GlobalKey]; key.nested && !set {
		values[chartutil.GlobalKey] = compat.Values{}
	}
	if refusal := coalesce(own, defaults, values); refusal != nil {
		return nil, refusal
	}
	if !run.Experiment {
		if refusals := r.schemas.validate(own, nil, values); len(refusals) > 0 {
			return nil, refusals[0]
		}
	}
	if key.nested {
		values = compat.Values{own.Name(): values}
	}
	top := compat.Values{"Capabilities": r.cluster, "Release": compat.Values{
		"Name": cmp.Or(run.Release, releaseName), "Namespace": releaseNamespace, "Revision": r.revision, "Service": "Helm", "IsInstall": !run.Upgrade, "IsUpgrade": run.Upgrade,
	}}
	files, refusal := a.run(top, values, run.Experiment, func(name string) bool { return run.Only.Has(strings.TrimPrefix(name, prefix)) })
	if !key.nested {
		return files, refusal
	}
	if refusal != nil {
		inner := *refusal
		inner.Place = strings.TrimPrefix(inner.Place, "charts/"+own.Name()+"/")
		return nil, &inner
	}
	renamed := map[string]string{}
	for name, text := range files {
		renamed[strings.TrimPrefix(name, prefix)] = text
	}
	return renamed, nil
}

// conditionsIn returns what some values say of the subcharts' conditions and tags.
func (r *repeater) conditionsIn(values compat.Values) string {
	var said strings.Builder
	for _, part := range r.chart.Parts {
		for _, condition := range part.Conditions {
			if value, set := valueOnTheWay(values, condition); set {
				fmt.Fprintln(&said, condition, value)
			}
		}
	}
	return said.String()
}

// valueOnTheWay returns the value at a path, or what stands in its way.
func valueOnTheWay(values compat.Values, at usage.Path) (value any, set bool) {
	value, set = values[at[0]]
	if inner, isMap := value.(compat.Values); isMap && len(at) > 1 {
		return valueOnTheWay(inner, at[1:])
	}
	return value, set
}

func (r *repeater) assembly(key assemblyKey, values compat.Values) (*assembly, error) {
	once, _ := r.assemblies.LoadOrStore(key, sync.OnceValues(func() (*assembly, error) {
		c := key.dice.chart(r.helm)
		if err := chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
			return nil, err
		}
		if key.nested {
			parent := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: parentName}}
			parent.AddDependency(c)
			c = parent
		}
		return assemble(c, r.functions), nil
	}))
	return once.(func() (*assembly, error))()
}

// coalesce fills a chart's defaults, and those of its subcharts, into values, as chartutil.CoalesceValues does.
func coalesce(c *helmchart.Chart, defaults, values compat.Values) *compat.Refusal {
	for key, fallback := range defaults {
		value, set := values[key]
		table, isTable := value.(compat.Values)
		switch fallbacks, _ := fallback.(compat.Values); {
		case !set:
			values[key] = deepCopy(fallback)
		case value == nil:
			delete(values, key)
		case !isTable || fallbacks == nil:
		case slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == key }):
			chartutil.MergeTables(table, copyOf(fallbacks)) // a null is kept, for the subchart's own defaults
		default:
			chartutil.CoalesceTables(table, copyOf(fallbacks))
		}
	}
	for _, sub := range c.Dependencies() {
		if _, set := values[sub.Name()]; !set {
			values[sub.Name()] = compat.Values{}
		}
		own, isTable := values[sub.Name()].(compat.Values)
		if !isTable {
			return &compat.Refusal{Place: valuesFile, Message: "type mismatch on " + sub.Name(), Crashed: true}
		}
		own[chartutil.GlobalKey] = globalsFor(own, values)
		if refusal := coalesce(sub, sub.Values, own); refusal != nil {
			return refusal
		}
	}
	return nil
}

// globalsFor lays a parent's globals over a subchart's.
func globalsFor(sub, parent compat.Values) compat.Values {
	theirs, _ := parent[chartutil.GlobalKey].(compat.Values)
	own, _ := sub[chartutil.GlobalKey].(compat.Values)
	return chartutil.MergeTables(copyOf(theirs), maps.Clone(own))
}
