package render

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/chartwright/chartwright/internal/decide/install"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/e2e/testenv/cluster"
	"github.com/chartwright/chartwright/internal/world/chart"
)

var installs atomic.Int32

// refusals installs a chart with each Helm, in a namespace of its own, and reads it with the library that Flux does.
func refusals(t *testing.T, server *cluster.Cluster, archive, values []byte, flags ...string) map[string]string {
	t.Helper()
	refused := map[string]string{}
	for _, tool := range []string{"helm", "helm4", "flux"} {
		space := fmt.Sprint("n", installs.Add(1))
		server.Write(t, space+".tgz", archive)
		server.Write(t, space+".yaml", values)
		args := []string{"r", space + ".tgz", "--values", space + ".yaml", "--namespace", space}
		if tool == "flux" {
			if text, err := server.Helm(t, slices.Concat([]string{"template"}, args, []string{"--no-hooks", "--validate"})...); err == nil {
				if err := readAsFlux(text); err != nil {
					refused[tool] = err.Error()
				}
			}
			continue
		}
		helm := server.Using(t, tool)
		server.Await(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "`+space+`"}}`, space)
		if output, err := helm.Helm(t, slices.Concat([]string{"install", "--timeout=20s"}, args, flags)...); err != nil {
			refused[tool] = output
		}
		if len(flags) > 0 { // a public chart has objects outside its namespace
			_, _ = helm.Helm(t, "uninstall", "r", "--namespace", space, "--no-hooks", "--timeout=1s")
			server.Request(t, http.MethodDelete, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "")
			server.Await(t, http.MethodGet, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "", `"items":[]`)
		}
	}
	return refused
}

func readAsFlux(output string) error {
	_, manifests, _ := strings.Cut(output, "---\n") // Helm's warnings come first
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(manifests))
	if err == nil {
		_, err = resources.AsYaml()
	}
	return err
}

func TestVerdictsAgreeWithAnAPIServer(t *testing.T) {
	server := cluster.Start(t)
	claims := map[string][]string{"Helm 4 refuses": {"helm4"}, "Flux refuses": {"flux"}, "Helm 3 lacks": {"helm"}, "Helm 3 and Flux refuse": {"helm"}}
	for _, c := range installCases(t) {
		t.Run(c.name, func(t *testing.T) {
			var values []byte
			if i := slices.IndexFunc(c.files, func(name string) bool { return strings.HasPrefix(name, "ci/") }); i >= 0 {
				values = []byte(c.files[i+1])
			}
			archive := c.archive(t, true)
			want := []string{"helm", "helm4"}
			for words, tools := range claims {
				if strings.Contains(fmt.Sprint(faults(t, Side{Archive: archive}, false)), words) {
					want = tools
				}
			}
			refused := refusals(t, server, archive, values)
			t.Log("refused by", slices.Sorted(maps.Keys(refused)))
			if slices.ContainsFunc(want, func(tool string) bool { return refused[tool] == "" }) {
				t.Errorf("want it refused by %s, got %q", want, refused)
			}
			if refused := refusals(t, server, c.archive(t, false), values); len(refused) > 0 {
				t.Errorf("the near miss is refused: %q", refused)
			}
		})
	}
}

// corpus returns every public chart, once.
func corpus(t *testing.T) map[string]Side {
	root, sides, seen := testenv.Reference(t, "corpus"), map[string]Side{}, map[string]bool{}
	archives, _ := filepath.Glob(filepath.Join(root, "*", "*", "*.tgz"))
	for _, file := range archives {
		if data := readFile(t, file); !seen[string(data)] {
			sides[filepath.ToSlash(strings.TrimPrefix(file, root))[1:]], seen[string(data)] = Side{Archive: data}, true
		}
	}
	dirs, _ := filepath.Glob(filepath.Join(root, "charts", "*"))
	for _, dir := range dirs {
		source, err := chart.Read(os.DirFS(dir), ".")
		if err != nil {
			t.Fatal(err)
		}
		archive, err := chart.Builder{}.Build(t.Context(), source, chart.Stamp{})
		if err != nil {
			t.Fatal(err)
		}
		values, err := chart.CIValues(os.DirFS(dir), ".")
		if err != nil {
			t.Fatal(err)
		}
		sides["charts/"+filepath.Base(dir)] = Side{archive.Data, values}
	}
	return sides
}

func TestNoPublicChartIsRefused(t *testing.T) {
	t.Parallel()
	for name, side := range corpus(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, f := range faults(t, side, false) {
				if t.Log(f); f.Severity == install.Fatal {
					t.Errorf("refused: %s", f)
				}
			}
		})
	}
}

// unseen matches a refusal that the check does not look for: for want of something in this cluster or of a required value, or by a custom resource's schema.
var unseen = regexp.MustCompile(`no matches for kind "\w+" in version "[\w.-]+\.(com|io|dev|sh)/|failed calling webhook|namespaces "[\w-]+" not found|` +
	`requires kubeVersion|library charts|execution error at|\b[A-Z]\w+\.\w+\.(io|com) "[\w.-]+" is invalid`)

// TestPublicFindingsAgreeWithAnAPIServer installs each public chart with its defaults, and with each ci file that has a finding.
func TestPublicFindingsAgreeWithAnAPIServer(t *testing.T) {
	server, sides := cluster.Start(t), corpus(t)
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		t.Run(name, func(t *testing.T) {
			l, err := load(sides[name])
			if err != nil {
				t.Fatal(err)
			}
			found := map[string][]install.Finding{"": nil}
			for _, f := range faults(t, sides[name], false) {
				if f.Severity >= install.Error {
					found[f.Values] = append(found[f.Values], f)
				}
			}
			for file, findings := range found {
				values, _ := chartutil.Values(l.chart.CIValues[file]).YAML()
				refused := refusals(t, server, sides[name].Archive, []byte(values), "--no-hooks")
				unsettled := len(findings) == 0 && slices.ContainsFunc(slices.Collect(maps.Values(refused)), unseen.MatchString)
				t.Logf("%q: %d findings, unsettled: %v\n%q\n%q", file, len(findings), unsettled, findings, refused)
				if !unsettled && (len(findings) > 0) != (len(refused) > 0) {
					t.Errorf("with %q, the findings are %q, and the refusals %q", file, findings, refused)
				}
			}
		})
	}
}
