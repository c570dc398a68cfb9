package world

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

	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Index reads gh-pages' index with Helm's own loader. It is empty if there is no branch.
func (w *World) Index() *repo.IndexFile {
	w.Helper()
	if w.Charts.Head("gh-pages") == "" {
		return repo.NewIndexFile()
	}
	file := filepath.Join(w.TempDir(), "index.yaml")
	w.Must(os.WriteFile(file, []byte(w.Read(w.Charts, "gh-pages", "index.yaml")), 0o600))
	index, err := repo.LoadIndexFile(file)
	w.Must(err)
	return index
}

// WantPublished expects exactly these versions of the chart, lowest first, each with its archive.
func (w *World) WantPublished(name string, versions ...string) {
	w.Helper()
	var got []string
	for _, entry := range slices.Backward(w.Index().Entries[name]) {
		got = append(got, entry.Version)
		archive := w.Read(w.Charts, "gh-pages", fmt.Sprintf("%s-%s.tgz", name, entry.Version))
		if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(archive))); digest != entry.Digest {
			w.Fatalf("the entry of %s has digest %s, but its archive has %s", entry.Version, entry.Digest, digest)
		}
	}
	if !slices.Equal(got, versions) {
		w.Fatalf("%s is published at %v, want %v; the branch's check says: %s", name, got, versions, w.Status().Summary)
	}
}

// Pulled downloads a version from the Pages site, and loads it as Helm does.
func (w *World) Pulled(name, version string) *chart.Chart {
	w.Helper()
	entry, err := w.Index().Get(name, version)
	w.Must(err)
	address, err := repo.ResolveReferenceURL(w.Charts.PagesURL(), entry.URLs[0])
	w.Must(err)
	var archive bytes.Buffer
	w.Must(destination.Download(w.Context(), http.DefaultClient, address, &archive))
	loaded, err := loader.LoadArchive(&archive)
	w.Must(err)
	return loaded
}

// HasExtra reports whether a chart was packaged with ExtraFile.
func HasExtra(c *chart.Chart) bool {
	return slices.ContainsFunc(c.Templates, func(f *chart.File) bool { return f.Name == "templates/extra.yaml" })
}

// WantReleases expects exactly these releases, oldest first, each as its tag, its marks and its assets.
func (w *World) WantReleases(repo *githubsim.Repo, want ...string) {
	w.Helper()
	var got []string
	for _, release := range repo.Releases() {
		line := release.Tag + map[bool]string{true: " draft"}[release.Draft] + map[bool]string{true: " latest"}[release.Latest]
		for _, asset := range release.Assets {
			line += " " + asset.Name
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the releases are %q, want %q; the branch's check says: %s", got, want, w.Status().Summary)
	}
}
