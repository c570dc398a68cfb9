package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/e2e/testenv/s3server"
)

const bucketSecret = "simulation-secret"

// servers holds the addresses of a real registry and a real S3 server, which stories share. Either may be empty.
type servers struct{ registry, bucket string }

// startServers starts those that some of the seeds publish to, as far as their programs are there.
func startServers(t *testing.T, first, last int) (s servers) {
	var wanted features
	for seed := first; seed <= last; seed++ {
		f := newNumbersScript(seed).uses
		wanted.oci, wanted.s3 = wanted.oci || f.oci, wanted.s3 || f.s3
	}
	if program, found := testenv.OptionalProgram(t, "docker-registry"); found && wanted.oci {
		settings := filepath.Join(t.TempDir(), "registry.yaml")
		check(os.WriteFile(settings, []byte("version: 0.1\nlog: {accesslog: {disabled: true}}\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\n"), 0o600))
		s.registry = testenv.StartRegistry(t, exec.CommandContext(t.Context(), program, "serve", settings))
	}
	if _, found := testenv.OptionalProgram(t, "weed"); found && wanted.s3 {
		s.bucket = s3server.Start(t, "robot", bucketSecret).EndpointURL().Host
	}
	return s
}

// door stands between the App and a server, to take that down.
type door struct {
	*httptest.Server
	down atomic.Bool
}

func newDoor(address string) *door {
	d, proxy := &door{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	return d
}

func (d *door) host() string { return d.Listener.Addr().String() }

// shelf is a destination as its users see it.
type shelf interface {
	// destination is its entry in the configuration.
	destination() string
	versions() []version
	pull(version) *chart.Chart
}

func loadArchive(data []byte) *chart.Chart { return must(loader.LoadArchive(bytes.NewReader(data))) }

func versionsIn(index *repo.IndexFile) (versions []version) {
	for _, e := range entriesOf(index) {
		versions = append(versions, versionOf(e))
	}
	return versions
}

// get returns nil for what is not there.
func (w *world) get(address, accept string) []byte {
	req := must(http.NewRequestWithContext(w.ctx, http.MethodGet, address, nil))
	req.Header.Set("Accept", accept)
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return nil
	}
	return must(io.ReadAll(resp.Body))
}

type pagesShelf struct{ w *world }

func (pagesShelf) destination() string   { return "pages: acme/charts" }
func (s pagesShelf) versions() []version { return versionsIn(must(s.w.indexAt(site))) }

func (s pagesShelf) pull(v version) *chart.Chart {
	return loadArchive(s.w.archiveAt(site, find(must(s.w.indexAt(site)), v)))
}

type bucketShelf struct {
	w   *world
	dir string
}

func (s bucketShelf) destination() string {
	return "s3: {bucket: charts, dir: " + s.dir + ", credential: bucket}"
}

func (s bucketShelf) file(name string) []byte {
	return s.w.get(fmt.Sprintf("http://%s/charts/%s/%s", s.w.servers.bucket, s.dir, name), "*/*")
}

func (s bucketShelf) versions() []version {
	data, file := s.file(indexFile), filepath.Join(s.w.dir, indexFile)
	if data == nil {
		return nil
	}
	check(os.WriteFile(file, data, 0o600))
	return versionsIn(must(repo.LoadIndexFile(file)))
}

func (s bucketShelf) pull(v version) *chart.Chart {
	return loadArchive(s.file(v.chart + "-" + v.number + ".tgz"))
}

type registryShelf struct {
	w    *world
	path string
}

func (s registryShelf) destination() string {
	return fmt.Sprintf("oci: {url: 'oci://%s/%s', credential: registry}", s.w.registry.host(), s.path)
}

func (s registryShelf) ask(chart, rest string) []byte {
	return s.w.get(fmt.Sprintf("http://%s/v2/%s/%s/%s", s.w.servers.registry, s.path, chart, rest), "application/vnd.oci.image.manifest.v1+json")
}

func (s registryShelf) versions() (versions []version) {
	for _, name := range []string{"app", "lib", "web"} {
		var list struct{ Tags []string }
		if data := s.ask(name, "tags/list"); data != nil {
			check(json.Unmarshal(data, &list))
		}
		for _, tag := range list.Tags {
			versions = append(versions, version{name, tag})
		}
	}
	return versions
}

func (s registryShelf) pull(v version) *chart.Chart {
	var manifest struct{ Layers []struct{ Digest string } }
	check(json.Unmarshal(s.ask(v.chart, "manifests/"+v.number), &manifest))
	return loadArchive(s.ask(v.chart, "blobs/"+manifest.Layers[0].Digest))
}
