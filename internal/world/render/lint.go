package render

import (
	"path/filepath"
	"regexp"
	"strings"

	"helm.sh/helm/v3/pkg/lint/rules"
	"helm.sh/helm/v3/pkg/lint/support"

	"github.com/chartwright/chartwright/internal/decide/install"
	"github.com/chartwright/chartwright/internal/world/chart"
)

const chartFile = "Chart.yaml"

// covered matches what the install check finds too. Helm's lint sees a cluster with every API that ever was, and its findings cannot be silenced.
var covered = regexp.MustCompile(`^(unable to parse YAML|object name does not conform|a \w+ must contain matchLabels)|unavailable in v1\.`)

// helmLint returns what only Helm's lint finds. Schemas are kept from it, since it would follow their references to files and URLs.
func helmLint(archive []byte, kubernetes int) (findings []install.Finding, err error) {
	opened, err := chart.Open(archive)
	if err != nil {
		return nil, err
	}
	files, err := opened.Files()
	if err != nil {
		return nil, err
	}
	dir, err := writeConfined(files)
	if err != nil {
		return nil, err
	}
	const skipSchemas = true
	linter := support.Linter{ChartDir: dir}
	rules.Chartfile(&linter)
	rules.TemplatesWithSkipSchemaValidation(&linter, nil, "default", new(kubeMinor(kubernetes)), skipSchemas)
	rules.Dependencies(&linter)

	withoutDir := strings.NewReplacer(dir+string(filepath.Separator), "", dir, ".")
	for _, m := range linter.Messages {
		f := install.Finding{Severity: install.Error, File: m.Path, Detail: steady(withoutDir.Replace(m.Err.Error()))}
		if unrendered := m.Path == "templates/"; unrendered || m.Severity == support.InfoSev || covered.MatchString(f.Detail) {
			continue
		}
		if m.Severity == support.WarningSev {
			f.Severity = install.Warning
		}
		if f.File == "" || f.File == dir {
			f.File = chartFile
		}
		findings = append(findings, f)
	}
	return findings, nil
}
