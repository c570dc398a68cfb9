package render

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
)

// record returns the size of a release as Helm stores it, and the file that adds most. It returns 0 for one that is sure to fit.
// Helm keeps the chart without its subcharts, the given values and the output, as JSON, in gzip, in base64.
func record(c *helmchart.Chart, values compat.Values, files map[string]string) (size int, heaviest string) {
	rel := &release.Release{Name: releaseName, Namespace: releaseNamespace, Version: 1, Chart: c, Config: values, Info: &release.Info{}}
	rel.Info.Notes = files[path.Join(c.Name(), "templates", "NOTES.txt")]
	manifests := maps.Clone(files)
	maps.DeleteFunc(manifests, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	var unsorted strings.Builder
	for _, name := range slices.Sorted(maps.Keys(manifests)) {
		unsorted.WriteString(manifests[name])
	}
	rel.Manifest = unsorted.String()
	// The order of the objects matters little, and finding it means parsing them all again.
	const margin = install.MaxRecord / 10
	if rough, _ := json.Marshal(rel); base64.StdEncoding.EncodedLen(len(rough)) < install.MaxRecord-margin || stored(rough, gzip.BestSpeed) < install.MaxRecord-margin {
		return 0, ""
	}
	if hooks, sorted, err := releaseutil.SortManifests(manifests, nil, releaseutil.InstallOrder); err == nil {
		var text strings.Builder
		for _, m := range sorted {
			fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", m.Name, m.Content)
		}
		rel.Hooks, rel.Manifest = hooks, text.String()
	}
	data, _ := json.Marshal(rel)
	if size = stored(data, gzip.BestCompression); size <= install.MaxRecord {
		return size, ""
	}
	weights := map[string]int{}
	for _, f := range c.Raw {
		if !strings.HasPrefix(f.Name, "charts/") {
			weights[f.Name] = stored(f.Data, gzip.BestSpeed)
		}
	}
	for name, text := range files {
		weights[within(name)] += stored([]byte(text), gzip.BestSpeed)
	}
	return size, slices.MaxFunc(slices.Sorted(maps.Keys(weights)), func(a, b string) int { return weights[a] - weights[b] })
}

func stored(data []byte, level int) int {
	var size counter
	packer, _ := gzip.NewWriterLevel(&size, level)
	_, _ = packer.Write(data)
	_ = packer.Close()
	return base64.StdEncoding.EncodedLen(int(size))
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
