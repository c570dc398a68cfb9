package cli

import (
	"context"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
)

// localChart is a configured chart of the checkout, which is packaged only if some destination lacks it.
type localChart struct {
	destination.Version
	dir     string
	built   bool
	source  *chart.Source
	archive *chart.Archive
}

// localCharts returns the configured charts, each after its dependencies, and why any others cannot be read.
func (p *project) localCharts() (charts []*localChart, failures []error) {
	matches, failures, err := p.config.Locate(p.FS)
	if err != nil {
		return nil, []error{err}
	}
	for _, match := range matches {
		var identity plan.Identity
		name, data, err := p.chartFile(match.Dir)
		if err == nil {
			identity, err = plan.ReadIdentity(name, data)
		}
		if failures = append(failures, err); err == nil {
			charts = append(charts, &localChart{Version: destination.Version{Chart: identity.Name, Version: identity.Version.String()}, dir: match.Dir})
		}
	}
	graph, err := check.Graph(p.FS, p.config, matches)
	if err != nil {
		return nil, append(failures, err)
	}
	order := graph.Order()
	slices.SortStableFunc(charts, func(a, b *localChart) int { return slices.Index(order, a.Chart) - slices.Index(order, b.Chart) })
	return charts, failures
}

// build packages a chart once, and reports whether that worked. A failure holds up no other chart.
func (r *configuredRun) build(ctx context.Context, local *localChart) bool {
	if local.built {
		return local.archive != nil
	}
	local.built = true
	var err error
	if local.source, err = chart.Read(r.FS, local.dir); err == nil {
		err = r.mustNotHoldOutput(local.source)
	}
	if builder := r.builder; err == nil {
		builder.Siblings = r.sibling
		local.archive, err = builder.Build(ctx, local.source, chart.Stamp{})
	}
	if err != nil {
		r.failures = append(r.failures, err)
		return false
	}
	for _, warning := range local.archive.Warnings {
		r.console.warn("%s", warning)
	}
	return true
}

// sibling returns a dependency that this very run publishes, and that no address serves yet.
func (r *configuredRun) sibling(need chart.Requirement) *chart.Source {
	own := slices.ContainsFunc(r.config.Addresses(), depgraph.Need{Repository: need.Repository}.IsAt)
	for _, local := range r.charts {
		if own && local.archive != nil && local.Chart == need.Name && source.Admits(need, local.Version.Version) {
			return local.source
		}
	}
	return nil
}

// mustNotHoldOutput keeps a chart from carrying its own earlier archives.
func (r *configuredRun) mustNotHoldOutput(src *chart.Source) error {
	for _, d := range r.config.Publish {
		if d.Directory == nil {
			continue
		}
		if index := path.Join(string(d.Directory.Path), "index.yaml"); slices.Contains(src.Paths(), index) {
			return fault.Fixable("%s would be packaged into the chart; add its directory to %s", index, path.Join(src.Dir, ".helmignore"))
		}
	}
	return nil
}
