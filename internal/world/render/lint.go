package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/lint"
	"helm.sh/helm/v3/pkg/lint/support"

	"github.com/chartwright/chartwright/internal/world/chart"
)

const (
	chartFile = "Chart.yaml"
	// kubeVersion matches the client-go in go.mod, as in a release of helm. The SDK's own default is 1.20.
	kubeVersion = "v1.37.0"
)

// Lint runs Helm's lint on an archive. If the default values fail and the
// archive has ci/*-values.yaml files, those decide instead, as in chart-testing.
func (s Sandbox) Lint(ctx context.Context, archive []byte) ([]Finding, error) {
	return s.LintWith(ctx, archive, nil)
}

// LintWith is Lint with further ci/*-values.yaml files, for charts whose
// .helmignore keeps them out of the archive. See chart.CIValues.
func (s Sandbox) LintWith(ctx context.Context, archive []byte, ciValues map[string][]byte) ([]Finding, error) {
	resp, err := s.run(ctx, request{Operation: lintOperation, Archive: archive, Values: ciValues})
	return resp.Findings, err
}

// lintArchive runs in the child.
func lintArchive(archive []byte, extra map[string][]byte) ([]Finding, error) {
	opened, err := chart.Open(archive)
	if err != nil {
		return nil, err
	}
	files, err := opened.Files()
	if err != nil {
		return nil, err
	}
	dir, findings, err := writeConfined(files)
	if err != nil {
		return nil, err
	}
	kube, err := chartutil.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, err
	}
	ci := map[string][]byte{}
	for name, data := range files {
		if matches, _ := path.Match("ci/*-values.yaml", name); matches {
			ci[name] = data
		}
	}
	maps.Copy(ci, extra)

	withDefaults := lintDir(dir, nil, kube)
	if !hasError(withDefaults) || len(ci) == 0 {
		return tidy(append(findings, withDefaults...)), nil
	}
	for _, name := range slices.Sorted(maps.Keys(ci)) {
		values, err := chartutil.ReadValues(ci[name])
		if err != nil {
			findings = append(findings, Finding{Error, name, err.Error()})
			continue
		}
		for _, f := range lintDir(dir, values, kube) {
			if f.Severity == Error && !slices.Contains(withDefaults, f) {
				f.Message = fmt.Sprintf("with %s: %s", name, f.Message)
			}
			findings = append(findings, f)
		}
	}
	if !hasError(findings) {
		findings = append(findings, Finding{Info, "values.yaml", "the default values alone fail the lint; it passes with each of ci/*-values.yaml"})
	}
	return tidy(findings), nil
}

func lintDir(dir string, values chartutil.Values, kube *chartutil.KubeVersion) []Finding {
	withoutDir := strings.NewReplacer(dir+string(filepath.Separator), "", dir, ".")
	var findings []Finding
	for _, m := range lint.AllWithKubeVersion(dir, values, "default", kube).Messages {
		f := Finding{Severity: Error, Path: m.Path, Message: steady(withoutDir.Replace(m.Err.Error()))}
		switch m.Severity {
		case support.InfoSev:
			f.Severity = Info
		case support.WarningSev:
			f.Severity = Warning
		}
		if f.Path == "" || f.Path == dir {
			f.Path = chartFile
		}
		findings = append(findings, f)
	}
	return findings
}
