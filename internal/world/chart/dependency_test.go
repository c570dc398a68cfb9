package chart

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
)

func TestRequirements(t *testing.T) {
	s, err := Read(repo{
		"app/Chart.yaml": chartYAML("app", "1.0.0", "name: lib, version: ^1.0.0, repository: 'file://../lib'", "name: sub, version: 2.x",
			"name: d, version: 1.x, repository: 'oci://example.com'", "name: d, alias: e, version: 2.x, repository: 'oci://example.com'"),
		"app/Chart.lock":              "dependencies: [{name: lib, version: 1.1.0}, {name: gone}, {name: d, version: 1.5.0}, {name: d, version: 2.5.0}]",
		"app/charts/other/Chart.yaml": chartYAML("sub", "2.0.0"),
		"app/charts/d-1.5.0.tgz":      string(simple(t, "d", "1.5.0").Data),
		"lib/Chart.yaml":              chartYAML("lib", "1.1.0"),
	}.fs(), "app")
	must(t, err)
	want := []Requirement{
		{"lib", "^1.0.0", "file://../lib", 0, "app/Chart.yaml", "lib", "1.1.0"},
		{"sub", "2.x", "", 1, "app/Chart.yaml", "app/charts/other", ""},
		{"d", "1.x", "oci://example.com", 2, "app/Chart.yaml", "", "1.5.0"},
		{"d", "2.x", "oci://example.com", 3, "app/Chart.yaml", "", "2.5.0"},
	}
	if got := s.Requirements(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestHelmAcceptsTheNewLock(t *testing.T) {
	remote := newSite(t, nil)
	remote.publish("", "1.0.0", "2.0.0")
	list := func(lib, d string) string {
		return fmt.Sprintf("dependencies:\n- {name: lib, version: '%s', repository: 'file://../lib', tags: [a], import-values: [{child: a, parent: b}]}\n"+
			"- {name: d, version: '%s', repository: '@site', condition: d.on}\n- {name: d, alias: old, version: 1.0.0, repository: '%s'}\n", lib, d, remote.url)
	}
	for _, c := range []struct{ helm, file, lock, head string }{
		{"helm", chartFile, lockFile, chartYAML("app", "1.0.0")},
		{"helm4", chartFile, lockFile, chartYAML("app", "1.0.0")},
		{"helm", requirementsFile, requirementsLock, ""},
	} {
		t.Run(c.helm+" "+c.lock, func(t *testing.T) {
			h := newHelm(t, c.helm)
			files := repo{"app/Chart.yaml": "apiVersion: v1\nname: app\nversion: 1.0.0\n", "lib/Chart.yaml": chartYAML("lib", "1.0.0")}
			files["app/"+c.file] = c.head + list(">=1.0.0 <2.0.0", "~1.0.0")
			dir := files.onDisk(t)
			app := filepath.Join(dir, "app")
			h.run("repo", "add", "site", remote.url)
			h.run("dependency", "update", app)
			old, err := os.ReadFile(filepath.Join(app, c.lock))
			must(t, err)
			now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
			if same, err := chartlock.Relock([]byte(files["app/"+c.file]), old, map[string]string{"lib": "1.0.0"}, now); err != nil || string(same) != string(old) {
				t.Errorf("with nothing to do, got %s, %v", same, err)
			}

			constraint, err := chartlock.Reconstrain(">=1.0.0 <2.0.0", "2.0.0-rc.1")
			must(t, err)
			declaring := []byte(c.head + list(constraint, "~2.0.0"))
			must(t, os.WriteFile(filepath.Join(app, c.file), declaring, 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "lib", chartFile), []byte(chartYAML("lib", "2.0.0-rc.1")), 0o600))
			if out, err := h.try("dependency", "build", app); err == nil {
				t.Fatalf("Helm accepts the old lock: %s", out)
			}
			saved := "\ufeff# kept\r\n" + strings.ReplaceAll(string(old), "\n", "\r\n")
			lock, err := chartlock.Relock(declaring, []byte(saved), map[string]string{"lib": "2.0.0-rc.1", "d": "2.0.0"}, now)
			must(t, err)
			before := strings.Split(saved, "\r\n")
			changed := slices.DeleteFunc(strings.Split(string(lock), "\r\n"), func(line string) bool { return slices.Contains(before, line) })
			if len(changed) != 4 || changed[3] != `generated: "2030-01-02T03:04:05Z"` {
				t.Errorf("changed %q", changed)
			}
			must(t, os.WriteFile(filepath.Join(app, c.lock), lock, 0o600))
			h.run("dependency", "build", app)
			for _, name := range []string{"lib-2.0.0-rc.1.tgz", "d-2.0.0.tgz", "d-1.0.0.tgz"} {
				_, err := os.Stat(filepath.Join(app, subchartDir, name))
				must(t, err)
			}
		})
	}
}

func TestSiblingStandsInForAnUnpublishedChart(t *testing.T) {
	remote := newSite(t, nil)
	remote.publish("", "1.0.0")
	from := func(name, version string) string {
		return fmt.Sprintf("name: %s, version: %s, repository: '%s'", name, version, remote.url)
	}
	files := repo{
		"app/Chart.yaml":  chartYAML("app", "1.0.0", from("lib", "2.0.0")),
		"lib/Chart.yaml":  chartYAML("lib", "2.0.0", from("d", "1.0.0")),
		"ring/Chart.yaml": chartYAML("ring", "1.0.0", from("ring", "1.0.0")),
	}.fs()
	b := remote.builder
	b.Siblings = func(r Requirement) *Source {
		s, _ := Read(files, r.Name)
		return s
	}
	wantFiles(t, mustBuild(t, b, files, "app"), "Chart.yaml charts/lib/Chart.yaml charts/lib/charts/d/Chart.yaml")
	_, err := tryBuild(t, b, files, "ring")
	wantFixable(t, err, "in a circle")
}

func TestAbsentDependencyIsToldFromOtherFailures(t *testing.T) {
	remote := newSite(t, func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/stable/private") {
			w.WriteHeader(http.StatusForbidden)
			return true
		}
		return false
	})
	check := func(b Builder, repository, version string, want bool) {
		t.Helper()
		if _, err := tryBuild(t, b, needs(repository, version).fs(), "."); err == nil || errors.Is(err, ErrNoSuchVersion) != want {
			t.Errorf("%s %s: got %v", repository, version, err)
		}
	}
	check(remote.builder, remote.url, "1.0.0", true)
	remote.publish("", "1.0.0")
	check(remote.builder, remote.url, "2.0.0", true)
	check(remote.builder, remote.url+"/none", "1.0.0", true)
	check(remote.builder, remote.url+"/private", "1.0.0", false)
	registry := "oci://" + startRegistry(t)
	for _, version := range []string{"1.0.0", "^1"} {
		check(Builder{HTTP: &http.Client{}, PlainHTTP: true}, registry, version, true)
	}
}
