package cli_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestHelmRendersAMigratedFileAsItDidTheOriginal(t *testing.T) {
	helm, dir := testenv.Program(t, "helm"), t.TempDir()
	script, err := txtar.ParseFile("testdata/script/migrate_values.txtar")
	must(t, err)
	must(t, txtar.Write(script, dir))
	site, values := filepath.Join(dir, "site"), filepath.Join(dir, "same.yaml")
	mustRun(t, "chartwright", "package", filepath.Join(dir, "old"), filepath.Join(dir, "new"), "-d", site)
	mustRun(t, helm, "repo", "index", site)
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer server.Close()

	render := func(chart string) string {
		return mustRun(t, helm, "template", filepath.Join(dir, chart), "--values", values, "--show-only", "templates/app.yaml")
	}
	before := render("old")
	// The new chart is named by a range.
	said := mustRun(t, "chartwright", "migrate-values", server.URL+"/app@1.0.0", server.URL+"/app@2.x", "-f", values, "--write", "--allow-network", "127.0.0.1")
	if after := render("new"); after != before || !strings.Contains(before, "api-cert: b") {
		t.Errorf("before:\n%s\nafter:\n%s\n%s", before, after, said)
	}
	command := "chartwright migrate-values " + server.URL + "/app@1.0.0 " + server.URL + "/app@2.0.0 --values"
	if said := mustRun(t, "chartwright", "diff", server.URL+"/app@1.0.0", server.URL+"/app", "--allow-network", "127.0.0.1"); !strings.Contains(said, command) {
		t.Errorf("want %q in\n%s", command, said)
	}
}
