package render

import (
	"context"
	"maps"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// Check says what an install would meet, with the default values and with each ci file. withHelms adds Helm's own lint.
func (s Sandbox) Check(ctx context.Context, chart Side, withHelms bool) ([]install.Finding, error) {
	resp, err := s.run(ctx, request{Operation: checkOperation, New: chart, HelmLint: withHelms})
	return resp.Findings, err
}

// checkArchive runs in the child.
func checkArchive(side Side, withHelms bool) ([]install.Finding, error) {
	debug.SetGCPercent(400)
	l, err := load(side)
	if err != nil {
		return nil, err
	}
	findings := unparsed(l.helm)
	if len(findings) == 0 && !l.chart.Library {
		findings = l.installs()
	}
	findings = append(findings, install.Hub(l.helm.Name(), l.helm.Metadata.Annotations)...)
	if slices.ContainsFunc(slices.Collect(maps.Values(l.schemas)), func(s valuesSchema) bool { return s.invalid || s.external }) {
		// The renders say only that a schema is not valid, and these say why.
		findings = slices.DeleteFunc(findings, func(f install.Finding) bool { return strings.Contains(f.Detail, "("+invalidSchema+")") })
		findings = append(findings, vetSchemas(l.helm)...)
	}
	if withHelms {
		linted, err := helmLint(side.Archive, newestAllowed(l.helm))
		if err != nil {
			return nil, err
		}
		findings = append(findings, linted...)
	}
	return install.Tidy(findings), nil
}

var parseError = regexp.MustCompile(`(?s)^parse error at \(c/_(\d+):(\d+)[:\d]*\): (.*)`)

// unparsed has Helm parse every template, those of switched-off subcharts too. As partials, they are not run.
func unparsed(c *helmchart.Chart) (findings []install.Finding) {
	const most = 10
	partials := &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "c"}}
	var names []string
	eachChart(c, func(part *helmchart.Chart) {
		for _, f := range part.Templates {
			if !isLibrary(part) || isPartial(f.Name) {
				partials.Templates = append(partials.Templates, &helmchart.File{Name: "_" + strconv.Itoa(len(names)), Data: f.Data})
				names = append(names, within(path.Join(part.ChartFullPath(), f.Name)))
			}
		}
	})
	// One that needs Helm 4 must not hide one that no Helm parses.
	for fatal := 0; fatal < most; {
		_, err := helmengine.Render(partials, chartutil.Values{})
		if err == nil {
			break
		}
		match := parseError.FindStringSubmatch(err.Error())
		if match == nil {
			break // the renders will say what is wrong
		}
		i, _ := strconv.Atoi(match[1])
		line, _ := strconv.Atoi(match[2])
		finding := install.Unparsed(names[i], line, strings.ReplaceAll(match[3], "c/_"+match[1]+":", "line "))
		if findings, partials.Templates[i].Data = append(findings, finding), nil; finding.Severity == install.Fatal {
			fatal++
		}
	}
	return findings
}

// within takes the chart's name off a path of Helm's.
func within(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	return rest
}

func (l *loaded) installs() []install.Finding {
	checker := &install.Checker{Kubernetes: newestAllowed(l.helm)}
	cluster := chartutil.DefaultCapabilities.Copy()
	cluster.KubeVersion, cluster.APIVersions = kubeMinor(checker.Kubernetes), install.Served(checker.Kubernetes)
	e := newEngine(l, cluster)

	names := slices.Concat([]string{""}, slices.Sorted(maps.Keys(l.chart.CIValues)))
	renders, findings := make([]install.Render, len(names)), make([][]install.Finding, len(names))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i, name := range names {
		group.Go(func() error {
			r := l.install(e, name)
			renders[i], findings[i] = install.Render{Refusals: r.Refusals}, checker.Check(r)
			return nil
		})
	}
	_ = group.Wait()
	all := install.Merge(renders, findings)
	for _, name := range l.unreadCI {
		all = append(all, install.Finding{Rule: install.RenderFails, Severity: install.Error, File: name, Detail: "it is not a YAML map of values; correct it"})
	}
	return all
}

func (l *loaded) install(e engine, valuesName string) install.Render {
	values := l.chart.CIValues[valuesName]
	out := e.output(e.chart, firstRoll.values(values))
	if len(out.refusals) > 0 && out.refusals[0].Crashed {
		out = e.output(l.helm, values) // a stand-in for a random function may be the cause
	}
	r := install.Render{Values: valuesName, Refusals: out.refusals, Templates: map[string]string{}, CRDs: map[string]string{}}
	if len(out.refusals) > 0 {
		file := path.Join(l.helm.Name(), out.refusals[0].Place)
		r.LooksUp = slices.ContainsFunc(l.chart.Parts, func(part compat.Part) bool {
			return slices.ContainsFunc(actions(part.Templates[file]), lookup.MatchString)
		})
		return r
	}
	for name, text := range out.files {
		r.Templates[within(name)] = text
	}
	// The engine's chart may be without its files.
	whole := clone(l.helm)
	if chartutil.ProcessDependenciesWithMerge(whole, values) == nil {
		for _, crd := range whole.CRDObjects() {
			r.CRDs[within(crd.Filename)] = string(crd.File.Data)
		}
		r.Record, r.Heaviest = record(whole, values, out.files)
	}
	return r
}

var lookup = regexp.MustCompile(`\blookup\b`)
