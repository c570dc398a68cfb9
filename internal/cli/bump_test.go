package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

var versionValue = regexp.MustCompile(`(?m)^((?:\x{feff})?(?:version|appVersion)\s*:)(?:[ \t]*("[^"]*"|'[^']*'|[^\s#]+(?: +[^\s#]+)*))?`)

func TestBumpChangesOnlyItsValuesInPublicChartFiles(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Reference(t, "corpus", "chart-yaml"), "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatal("no files: ", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			dir := t.TempDir()
			before, _ := os.ReadFile(file)
			if err := os.WriteFile(filepath.Join(dir, "Chart.yaml"), before, 0o644); err != nil {
				t.Fatal(err)
			}
			old := loadedByHelm(t, dir)
			var out bytes.Buffer
			c := &console{stdout: &out, stderr: io.Discard, format: jsonFormat}
			var p plan.Plan
			if err := c.bump(t.Context(), dir, bumpOptions{flagFacts: flagFacts{tag: "v99999999999.10"}}); err != nil || json.Unmarshal(out.Bytes(), &p) != nil {
				t.Fatal(err)
			}

			want := *old
			want.Version, want.AppVersion = p.Version.To, p.AppVersion.To
			if got := loadedByHelm(t, dir); !reflect.DeepEqual(*got, want) || got.Version == old.Version || !slices.Contains([]string{"v99999999999.10", "99999999999.10"}, got.AppVersion) {
				t.Errorf("Helm reads %+v, want %+v", got, want)
			}
			after, _ := os.ReadFile(filepath.Join(dir, "Chart.yaml"))
			if !regexp.MustCompile(`(?m)^appVersion\s*:`).Match(before) {
				after = regexp.MustCompile(`\r?\nappVersion: \S+`).ReplaceAll(after, nil)
			}
			if !bytes.Equal(versionValue.ReplaceAll(before, []byte("$1")), versionValue.ReplaceAll(after, []byte("$1"))) {
				t.Errorf("other bytes changed:\n%s", after)
			}
		})
	}
}

func loadedByHelm(t *testing.T, dir string) *helmchart.Metadata {
	t.Helper()
	loaded, err := loader.LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Metadata
}
