package simulation

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const indexFile = "index.yaml"

type version struct{ chart, number string }

func (v version) String() string { return v.chart + " " + v.number }

func versionOf(e *repo.ChartVersion) version { return version{e.Name, e.Version} }

func parseVersion(number string) *semver.Version { return must(semver.NewVersion(number)) }

func compareVersions(a, b string) int { return parseVersion(a).Compare(parseVersion(b)) }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// indexAt reads the site's index as Helm does. A missing one is empty.
func (w *world) indexAt(rev string) (*repo.IndexFile, error) {
	data, err := w.charts.ReadFile(rev, indexFile)
	if rev == "" || errors.Is(err, fs.ErrNotExist) {
		return repo.NewIndexFile(), nil
	}
	file := filepath.Join(w.dir, indexFile)
	check(errors.Join(err, os.WriteFile(file, data, 0o600)))
	return repo.LoadIndexFile(file)
}

func entriesOf(index *repo.IndexFile) (entries []*repo.ChartVersion) {
	for _, name := range keys(index.Entries) {
		entries = append(entries, index.Entries[name]...)
	}
	return entries
}

func find(index *repo.IndexFile, v version) *repo.ChartVersion {
	for _, e := range index.Entries[v.chart] {
		if e.Version == v.number {
			return e
		}
	}
	return nil
}

// archiveAt returns the file that an entry names, if a commit of the site has it with the entry's digest.
func (w *world) archiveAt(rev string, e *repo.ChartVersion) []byte {
	if e == nil || len(e.URLs) == 0 {
		return nil
	}
	data, err := w.charts.ReadFile(rev, strings.TrimPrefix(e.URLs[0], w.charts.PagesURL()))
	if err != nil || digest(data) != e.Digest {
		return nil
	}
	return data
}

// chartsAt loads the charts of a commit, each with its dependencies inside, in the order of their names.
func chartsAt(r *githubsim.Repo, rev string) (charts []*chart.Chart) {
	tree := must(r.ReadTree(rev))
	load := func(dir string) *chart.Chart {
		var buffered []*loader.BufferedFile
		for _, file := range keys(tree) {
			if rest, inside := strings.CutPrefix(file, dir+"/"); inside {
				buffered = append(buffered, &loader.BufferedFile{Name: rest, Data: tree[file]})
			}
		}
		return must(loader.LoadFiles(buffered))
	}
	for _, file := range keys(tree) {
		if path.Base(file) == "Chart.yaml" {
			c := load(path.Dir(file))
			for _, need := range c.Metadata.Dependencies {
				c.AddDependency(load("charts/" + need.Name))
			}
			charts = append(charts, c)
		}
	}
	return charts
}

// contentOf returns what Helm takes a chart to be, by file.
func contentOf(c *chart.Chart) files {
	content := files{"Chart.yaml": string(must(json.Marshal(c.Metadata))), "values.yaml": string(must(json.Marshal(c.Values)))}
	for _, file := range slices.Concat(c.Templates, c.Files) {
		content[file.Name] = string(file.Data)
	}
	for _, sub := range c.Dependencies() {
		for name, text := range contentOf(sub) {
			content[path.Join("charts", sub.Name(), name)] = text
		}
	}
	return content
}

func contentsAt(r *githubsim.Repo, rev string) map[string]files {
	contents := map[string]files{}
	for _, c := range chartsAt(r, rev) {
		contents[c.Name()] = contentOf(c)
	}
	return contents
}

func differences(a, b files) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(keys(both), func(name string) bool { return a[name] == b[name] })
}
