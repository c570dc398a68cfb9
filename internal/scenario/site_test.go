package scenario

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/destination"
)

// index reads gh-pages' index with Helm's own loader. It is empty if there is no branch.
func (w *world) index() *repo.IndexFile {
	w.Helper()
	if w.charts.Head("gh-pages") == "" {
		return repo.NewIndexFile()
	}
	file := filepath.Join(w.TempDir(), "index.yaml")
	w.must(os.WriteFile(file, []byte(w.read(w.charts, "gh-pages", "index.yaml")), 0o600))
	index, err := repo.LoadIndexFile(file)
	w.must(err)
	return index
}

// wantPublished expects exactly these versions of the chart, lowest first, each with its archive.
func (w *world) wantPublished(name string, versions ...string) {
	w.Helper()
	var got []string
	for _, entry := range slices.Backward(w.index().Entries[name]) {
		got = append(got, entry.Version)
		archive := w.read(w.charts, "gh-pages", fmt.Sprintf("%s-%s.tgz", name, entry.Version))
		if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(archive))); digest != entry.Digest {
			w.Fatalf("the entry of %s has digest %s, but its archive has %s", entry.Version, entry.Digest, digest)
		}
	}
	if !slices.Equal(got, versions) {
		w.Fatalf("%s is published at %v, want %v; the branch's check says: %s", name, got, versions, w.status().Summary)
	}
}

// pulled downloads a version from the Pages site, and loads it as Helm does.
func (w *world) pulled(name, version string) *chart.Chart {
	w.Helper()
	entry, err := w.index().Get(name, version)
	w.must(err)
	address, err := repo.ResolveReferenceURL(w.charts.PagesURL(), entry.URLs[0])
	w.must(err)
	var archive bytes.Buffer
	w.must(destination.Download(w.Context(), http.DefaultClient, address, &archive))
	loaded, err := loader.LoadArchive(&archive)
	w.must(err)
	return loaded
}

func hasExtra(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Templates, func(f *chart.File) bool { return f.Name == "templates/extra.yaml" })
}
