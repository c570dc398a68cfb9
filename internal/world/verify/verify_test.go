package verify_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/directory"
	"github.com/chartwright/chartwright/internal/world/verify"
)

func TestIngressNginxListsAVersionNineTimes(t *testing.T) {
	data, err := os.ReadFile(testenv.Reference(t, "corpus", "indexes", "ingress-nginx.yaml"))
	file := filepath.Join(t.TempDir(), "index.yaml")
	if err == nil {
		err = os.WriteFile(file, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	report, err := verify.Auditor{IndexOnly: true}.Repository(t.Context(), destination.Repository{Store: directory.Directory{IndexFile: file}})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(report.Problems, func(p verify.Problem) bool {
		return p.Kind == verify.Duplicate && strings.Contains(p.Detail, "9 times")
	}) {
		t.Errorf("the problems are %v", report.Problems)
	}
}

func TestArchivesAreDownloadedTogether(t *testing.T) {
	arrived := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Each of the two archives is answered only while the other is being asked for.
		switch r.URL.Path {
		case "/index.yaml":
			_, _ = w.Write([]byte(`{"apiVersion": "v1", "entries": {"a": [{"name": "a", "version": "1.0.0", "urls": ["a.tgz"]}], "b": [{"name": "b", "version": "1.0.0", "urls": ["b.tgz"]}]}}`))
			return
		case "/a.tgz":
			arrived <- struct{}{}
		default:
			<-arrived
		}
		http.NotFound(w, r)
	}))
	defer server.Close()
	var progress []int
	report, err := verify.Auditor{HTTP: server.Client(), Progress: func(done, total int) { progress = append(progress, done, total) }}.URL(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	if report.Open() != 2 || report.Problems[0].Kind != verify.Missing || !slices.Equal(progress, []int{1, 2, 2, 2}) {
		t.Errorf("the problems are %v, and the progress was %v", report.Problems, progress)
	}
}
