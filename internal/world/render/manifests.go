package render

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
	helmengine "helm.sh/helm/v3/pkg/engine"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Manifests returns a chart's CRDs and templates, without its tests, rendered
// with the default values for a plain cluster. A library chart has none.
func (s Sandbox) Manifests(ctx context.Context, archive []byte) ([]byte, error) {
	resp, err := s.run(ctx, request{Operation: manifestsOperation, Archive: archive})
	return resp.Manifests, err
}

func renderManifests(archive []byte) ([]byte, error) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil || isLibrary(loaded) {
		return nil, err
	}
	var (
		values   chartutil.Values
		rendered map[string]string
	)
	if err = chartutil.ProcessDependenciesWithMerge(loaded, nil); err == nil {
		release := chartutil.ReleaseOptions{Name: strings.ToLower(loaded.Name()), Namespace: "default", Revision: 1, IsInstall: true}
		cluster := chartutil.DefaultCapabilities.Copy()
		cluster.KubeVersion = kubeMinor(newestAllowed(loaded))
		// The schema is skipped, since it could ask for files and URLs.
		values, err = chartutil.ToRenderValuesWithSchemaValidation(loaded, nil, release, cluster, true)
	}
	if err == nil {
		rendered, err = helmengine.Render(loaded, values)
	}
	if err != nil {
		return nil, fault.Fixable("%s does not render with its default values (%v); give it defaults, or remove releases.manifests", loaded.Name(), err)
	}
	var out bytes.Buffer
	add := func(name, text string) {
		text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "---"))
		if text != "" {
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
