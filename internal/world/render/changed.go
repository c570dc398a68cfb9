package render

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// changedFiles lists where two loaded charts differ, apart from the top one's
// version. chart.Differences would count the version, and unpack both again.
func changedFiles(dir string, a, b *helmchart.Chart) []string {
	var changed []string
	if !bytes.Equal(metadataOf(a), metadataOf(b)) {
		changed = append(changed, path.Join(dir, chartFile))
	}
	left, right := contentOf(a), contentOf(b)
	for name, data := range left {
		if other, ok := right[name]; !ok || !bytes.Equal(data, other) {
			changed = append(changed, path.Join(dir, name))
		}
		delete(right, name)
	}
	for name := range right {
		changed = append(changed, path.Join(dir, name))
	}

	unmatched := slices.Clone(b.Dependencies())
	for _, sub := range a.Dependencies() {
		subdir := path.Join(dir, "charts", sub.Name())
		i := slices.IndexFunc(unmatched, func(c *helmchart.Chart) bool {
			return c.Name() == sub.Name() && c.Metadata.Version == sub.Metadata.Version
		})
		if i < 0 {
			changed = append(changed, subdir)
			continue
		}
		changed = append(changed, changedFiles(subdir, sub, unmatched[i])...)
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, sub := range unmatched {
		changed = append(changed, path.Join(dir, "charts", sub.Name()))
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

func metadataOf(c *helmchart.Chart) []byte {
	metadata := *c.Metadata
	metadata.Version = ""
	data, _ := json.Marshal(metadata) // it was read through JSON
	return data
}

// contentOf leaves out the files whose meaning is in the metadata and the subcharts.
func contentOf(c *helmchart.Chart) map[string][]byte {
	files := map[string][]byte{schemaFile: c.Schema, valuesFile: valuesText(c)}
	for _, f := range slices.Concat(c.Templates, c.Files) {
		if f.Name != "requirements.yaml" && f.Name != "requirements.lock" {
			files[f.Name] = f.Data
		}
	}
	return files
}
