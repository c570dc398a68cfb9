package cli

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/fault"
)

// renderManifests returns the CRDs and the templates of the user's own chart,
// rendered with its default values. It runs in this process, without caps; the
// engine has no access to files or the network, and the schema, which could ask for both, is not consulted.
func renderManifests(_ context.Context, archive *chart.Archive) ([]byte, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive.Data))
	if err != nil || archive.Metadata.Type == "library" {
		return nil, err
	}
	var (
		values   chartutil.Values
		rendered map[string]string
	)
	if err = chartutil.ProcessDependenciesWithMerge(loaded, nil); err == nil {
		release := chartutil.ReleaseOptions{Name: strings.ToLower(loaded.Name()), Namespace: "default", Revision: 1, IsInstall: true}
		values, err = chartutil.ToRenderValuesWithSchemaValidation(loaded, nil, release, chartutil.DefaultCapabilities.Copy(), true)
	}
	if err == nil {
		rendered, err = engine.Render(loaded, values)
	}
	if err != nil {
		return nil, fault.Fixable("%s does not render with its default values (%v); give it defaults, or remove releases.manifests", archive.FileName(), err)
	}
	var out bytes.Buffer
	add := func(name, text string) {
		if text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "---")); text != "" {
			fmt.Fprintf(&out, "---\n# Source: %s\n%s\n", name, text)
		}
	}
	for _, crd := range loaded.CRDObjects() {
		add(crd.Filename, string(crd.File.Data))
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) != "NOTES.txt" && !strings.Contains(name, "/templates/tests/") {
			add(name, rendered[name])
		}
	}
	return out.Bytes(), nil
}
