package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestHelmUsesTheDemosRepository(t *testing.T) {
	t.Parallel()
	programs := []string{testenv.Program(t, "helm"), testenv.Program(t, "helm4")}
	demo, address := startUntil(t, regexp.MustCompile(`^helm repo add demo (\S+)`), nil, "demo", "--listen", "127.0.0.1:0")
	for _, program := range programs {
		dir := t.TempDir()
		helm := func(args ...string) string {
			return mustRun(t, program, append(args, "--repository-config", filepath.Join(dir, "repos.yaml"), "--repository-cache", dir)...)
		}
		helm("repo", "add", "demo", address)
		if found := helm("search", "repo", "demo"); !regexp.MustCompile(`demo/controller\s+0.10.3\s+0.17.1`).MatchString(found) {
			t.Errorf("%s search gives:\n%s", program, found)
		}
		helm("pull", "demo/controller", "--destination", dir)
		if manifests := helm("template", filepath.Join(dir, "controller-0.10.3.tgz")); !strings.Contains(manifests, "controller:v0.17.1") {
			t.Errorf("%s template gives:\n%s", program, manifests)
		}
	}
	interrupt(t, demo)
}

// demoOnce releases a chart, and returns the version and the archive that Helm finds for it.
func demoOnce(t *testing.T, args ...string) (version, archive string) {
	t.Helper()
	var result struct{ Chart, Version, Site string }
	out := mustRun(t, "chartwright", append([]string{"demo", "--once", "-o", "json", "--data", t.TempDir()}, args...)...)
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		t.Fatal(err)
	}
	index, err := repo.LoadIndexFile(filepath.Join(result.Site, "index.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	newest, err := index.Get(result.Chart, "")
	if err != nil || newest.Version != result.Version {
		t.Fatalf("Helm finds %v, %v; want %s", newest, err, result.Version)
	}
	return result.Version, filepath.Join(result.Site, newest.URLs[0])
}

func TestDemoReleasesEveryPublicChart(t *testing.T) {
	t.Parallel()
	corpus := testenv.Reference(t, "corpus", "charts")
	entries, err := os.ReadDir(corpus)
	if err != nil || len(entries) == 0 {
		t.Fatal("no charts: ", err)
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(corpus, entry.Name())
			before, err := loader.Load(dir)
			if err != nil {
				t.Fatal(err)
			}
			version, archive := demoOnce(t, "--chart", dir)
			after, err := loader.Load(archive)
			if err != nil {
				t.Fatal(err)
			}
			if version == before.Metadata.Version || len(after.Templates) != len(before.Templates) || len(after.Dependencies()) != len(before.Dependencies()) {
				t.Errorf("%s became %s, with %d of %d templates", before.Metadata.Version, version, len(after.Templates), len(before.Templates))
			}
		})
	}
}

func TestDemoMovesTheImageOfActionsRunnerController(t *testing.T) {
	t.Parallel()
	dir, helm := testenv.Reference(t, "corpus", "charts", "actions-runner-controller"), testenv.Program(t, "helm")
	for tag, want := range map[string]string{"v0.18.0": "0.11.0", "v0.17.1": "0.10.3"} {
		version, archive := demoOnce(t, "--chart", dir, "--pin", "values.yaml:image.tag", "--release", tag)
		if manifests := mustRun(t, helm, "template", archive); version != want || !strings.Contains(manifests, "actions-runner-controller:"+tag) {
			t.Errorf("%s gives %s, want %s with the new image", tag, version, want)
		}
	}
}
