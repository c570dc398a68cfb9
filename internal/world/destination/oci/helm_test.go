package oci

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/chart"
)

func TestManifestHasTheAnnotationsOfHelmPush(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, committed := t.TempDir(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	settings, file := filepath.Join(dir, "registry.yaml"), filepath.Join(dir, "web.tgz")
	check(os.WriteFile(settings, []byte("version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {inmemory: {}}\n"), 0o600))
	host := testenv.StartRegistry(t, exec.CommandContext(t.Context(), testenv.Program(t, "docker-registry"), "serve", settings))
	source, err := chart.Read(fstest.MapFS{"Chart.yaml": {Data: []byte(`{apiVersion: v2, name: web, version: v1.4.0, description: A site, home: "https://example.com",
  sources: ["https://example.com/a", "https://example.com/b"], maintainers: [{name: ops, email: ops@example.com}, {name: web}],
  annotations: {own: kept, empty: "", org.opencontainers.image.title: other}}`)}}, ".")
	check(err)
	archive, err := chart.Builder{}.Build(t.Context(), source, chart.Stamp{})
	check(err)

	check(os.WriteFile(file, archive.Data, 0o600))
	check(os.Chtimes(file, committed, committed)) // Helm dates a manifest by the file
	helm := func(args ...string) error {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "helm"), append(args, "--plain-http")...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TZ=UTC"}
		return cmd.Run()
	}
	check(helm("push", file, "oci://"+host+"/theirs"))
	options := Options{HTTP: &http.Client{}, PlainHTTP: true, Date: func(*chart.Archive) time.Time { return committed.In(time.FixedZone("", 3600)) }}
	outcomes, err := New(config.RegistryURL("oci://"+host+"/ours"), options).Publish(t.Context(), []*chart.Archive{archive}, nil)
	check(err)

	annotationsAt := func(path string) map[string]string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host+"/v2/"+path+"/web/manifests/v1.4.0", nil)
		check(err)
		request.Header.Set("Accept", ocispec.MediaTypeImageManifest)
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		var manifest ocispec.Manifest
		check(json.NewDecoder(response.Body).Decode(&manifest))
		return manifest.Annotations
	}
	if theirs := annotationsAt("theirs"); len(theirs) == 0 || !cmp.Equal(theirs, annotationsAt("ours")) {
		t.Errorf("-helm +ours:\n%s", cmp.Diff(theirs, annotationsAt("ours")))
	}
	if !strings.Contains(strings.Join(outcomes[0].Warnings, ""), "only with --version v1.4.0") {
		t.Errorf("the warnings are %q", outcomes[0].Warnings)
	}
	if helm("pull", "oci://"+host+"/ours/web") == nil || helm("pull", "oci://"+host+"/ours/web", "--version", "v1.4.0") != nil {
		t.Error("Helm does otherwise than the warning says")
	}
}
