package chart

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartwright/chartwright/internal/decide/text"
)

// Differences returns the sorted paths at which two archives differ in content.
// It passes over whatever depends on the tool that packed them: dates, the
// spelling of Chart.yaml and of locks, BOMs, and whether subcharts are unpacked.
// Where git converts line ends it passes over those too, since helm package keeps them as they are on disk.
func Differences(a, b *Archive) ([]string, error) {
	left, err := openTree(a.Data, &budget{})
	if err != nil {
		return nil, err
	}
	right, err := openTree(b.Data, &budget{})
	if err != nil {
		return nil, err
	}
	content := text.TrimMark
	if a.converted || b.converted {
		content = func(data []byte) []byte { return bytes.ReplaceAll(text.TrimMark(data), []byte("\r\n"), []byte("\n")) }
	}
	paths := differences("", left, right, content)
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func differences(dir string, a, b *tree, content func([]byte) []byte) []string {
	var paths []string
	if !sameMetadata(a, b) {
		paths = append(paths, path.Join(dir, chartFile))
	}
	// Helm writes a lock where the source has none. What it locks is compared below, as subcharts.
	if a.lock != nil && b.lock != nil && (a.lock.Digest != b.lock.Digest || !sameJSON(a.lock.Dependencies, b.lock.Dependencies)) {
		paths = append(paths, path.Join(dir, a.lockFile()))
	}
	left, right := a.plainFiles(), b.plainFiles()
	for _, name := range keysOfBoth(left, right) {
		x, inLeft := left[name]
		y, inRight := right[name]
		if inLeft != inRight || !bytes.Equal(content(x), content(y)) {
			paths = append(paths, path.Join(dir, name))
		}
	}
	leftSubs, rightSubs := a.directories(), b.directories()
	for _, name := range keysOfBoth(leftSubs, rightSubs) {
		if x, y := leftSubs[name], rightSubs[name]; x != nil && y != nil {
			paths = append(paths, differences(path.Join(dir, name), x, y, content)...)
		} else {
			paths = append(paths, path.Join(dir, name, chartFile))
		}
	}
	return paths
}

func sameMetadata(a, b *tree) bool {
	x, y := *a.metadata, *b.metadata
	// `helm package` drops the dependencies from the Chart.yaml of a v1 chart.
	if x.APIVersion == helmchart.APIVersionV1 && (len(x.Dependencies) == 0 || len(y.Dependencies) == 0) {
		x.Dependencies, y.Dependencies = nil, nil
	}
	return sameJSON(&x, &y)
}

// plainFiles returns the files that `helm package` copies rather than writes anew.
func (t *tree) plainFiles() fileSet {
	files := maps.Clone(t.files)
	delete(files, chartFile)
	delete(files, lockFile)
	delete(files, requirementsLock)
	if t.metadata.APIVersion != helmchart.APIVersionV1 {
		delete(files, requirementsFile)
	}
	return files
}

func keysOfBoth[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// sameJSON compares as serialised, where an empty list and an absent one are the same.
func sameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
