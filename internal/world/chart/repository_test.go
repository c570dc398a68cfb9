package chart

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
)

// site is a chart repository in a directory, served under /stable.
type site struct {
	t        *testing.T
	dir, url string
	builder  Builder
	requests atomic.Int32
}

func newSite(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) *site {
	s := &site{t: t, dir: t.TempDir()}
	files := http.StripPrefix("/stable", http.FileServer(http.Dir(s.dir)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.requests.Add(1); intercept == nil || !intercept(w, r) {
			files.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.url, s.builder = server.URL+"/stable", Builder{HTTP: server.Client()}
	s.write("index.yaml", []byte("apiVersion: v1\nentries: {}\n"))
	return s
}

func (s *site) write(name string, data []byte) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
}

// publish lists versions of the chart d, with URLs under base.
func (s *site) publish(base string, versions ...string) {
	var entries []index.Entry
	for _, version := range versions {
		a := simple(s.t, "d", version)
		s.write(a.FileName(), a.Data)
		entries = append(entries, index.Entry{Metadata: a.Metadata, Digest: a.Digest, URLs: []string{index.ArchiveURL(base, a.FileName())}})
	}
	old, err := os.ReadFile(filepath.Join(s.dir, "index.yaml"))
	must(s.t, err)
	var out bytes.Buffer
	must(s.t, index.Add(&out, bytes.NewReader(old), entries, time.Unix(0, 0)))
	s.write("index.yaml", out.Bytes())
}

func needs(repository, version string) repo {
	return repo{"Chart.yaml": chartYAML("app", "1.0.0", fmt.Sprintf("name: d, version: '%s', repository: '%s'", version, repository))}
}

func wantSubchart(t *testing.T, a *Archive, version string, warnings int) {
	t.Helper()
	if got := string(filesOf(t, a)["charts/d/Chart.yaml"]); got != chartYAML("d", version) || len(a.Warnings) != warnings {
		t.Errorf("got %q with the warnings %q; want %s with %d", got, a.Warnings, version, warnings)
	}
}

func TestRepositoryDependency(t *testing.T) {
	s := newSite(t, nil)
	s.publish("", "1.0.0", "1.10.0", "1.11.0-rc.1", "2.0.0+1")
	s.publish(s.url, "2.0.0+2")
	wantSubchart(t, mustBuild(t, s.builder, needs(s.url+"/", "^1").fs(), "."), "1.10.0", 1)
	wantSubchart(t, mustBuild(t, s.builder, needs(s.url, "2.0.0+1").fs(), "."), "2.0.0+1", 0)
	wantSubchart(t, mustBuild(t, s.builder, needs(s.url, "2.0.0+2").fs(), "."), "2.0.0+2", 0)
	for version, want := range map[string]string{"3.0.0": "no version that matches", "2.0.0+3": "no version that matches", "latest": "neither a version nor a range"} {
		_, err := tryBuild(t, s.builder, needs(s.url, version).fs(), ".")
		wantFixable(t, err, want)
	}
	_, err := tryBuild(t, Builder{}, needs(s.url, "1.0.0").fs(), ".")
	wantFixable(t, err, "--allow-network")

	s.write("d-1.0.0.tgz", simple(t, "d", "1.0.1").Data)
	_, err = tryBuild(t, s.builder, needs(s.url, "1.0.0").fs(), ".")
	wantFixable(t, err, "does not match the digest")
}

func TestAliasesShareOneIndexDownload(t *testing.T) {
	s := newSite(t, nil)
	s.publish("", "1.0.0", "2.0.0")
	dep := "name: d, repository: '" + s.url + "', "
	r := repo{"Chart.yaml": chartYAML("app", "1.0.0", dep+"alias: a, version: 1.0.0", dep+"alias: b, version: 2.0.0", dep+"alias: c, version: 2.0.0")}
	wantFiles(t, mustBuild(t, s.builder, r.fs(), "."), "Chart.yaml charts/d-1.0.0/Chart.yaml charts/d-2.0.0/Chart.yaml")
	if got := s.requests.Load(); got != 3 {
		t.Errorf("made %d requests", got)
	}
}

func TestVendoredCopyGivesTheSameArchive(t *testing.T) {
	s := newSite(t, nil)
	s.publish("", "1.0.0")
	r := needs(s.url, "1.0.0")
	downloaded := mustBuild(t, s.builder, r.fs(), ".")

	r["charts/d-0.9.0.tgz"] = string(simple(t, "d", "0.9.0").Data)
	wantSubchart(t, mustBuild(t, s.builder, r.fs(), "."), "1.0.0", 1)
	r["charts/d-1.0.0.tgz"] = string(simple(t, "d", "1.0.0").Data)
	if offline := mustBuild(t, Builder{}, r.fs(), "."); offline.Digest != downloaded.Digest {
		t.Error("the archives differ")
	}
}

func TestHelmsLockIsHonoured(t *testing.T) {
	for _, c := range []struct{ program, declaration, repository string }{
		{"helm", chartFile, "@stable"}, {"helm", requirementsFile, ""}, {"helm4", chartFile, ""},
	} {
		t.Run(c.program+" "+c.declaration, func(t *testing.T) {
			s, h := newSite(t, nil), newHelm(t, c.program)
			s.publish("", "1.0.0")
			r := needs(s.url, ">=1.0.0")
			if c.repository != "" {
				h.run("repo", "add", "stable", s.url)
				r = needs(c.repository, ">=1.0.0")
			}
			if c.declaration == requirementsFile {
				metadata, dependencies, _ := strings.Cut(r[chartFile], "dependencies")
				r = repo{chartFile: strings.Replace(metadata, "v2", "v1", 1), requirementsFile: "dependencies" + dependencies}
			}
			dir := r.onDisk(t)
			h.run("dependency", "update", dir)
			theirs := h.pack(dir)
			if c.repository == "" {
				wantDifferences(t, mustBuild(t, s.builder, r.fs(), "."), theirs, "")
			}

			must(t, os.RemoveAll(filepath.Join(dir, "charts")))
			s.publish("", "1.1.0")
			ours := mustBuild(t, s.builder, os.DirFS(dir), ".")
			wantSubchart(t, ours, "1.0.0", 0)
			wantDifferences(t, ours, theirs, "")

			must(t, os.WriteFile(filepath.Join(dir, c.declaration), []byte(strings.Replace(r[c.declaration], ">=1.0.0", ">=1.1.0", 1)), 0o600))
			_, err := tryBuild(t, s.builder, os.DirFS(dir), ".")
			wantFixable(t, err, ".lock is out of date with "+c.declaration)
		})
	}
}

func TestRepositoryTrouble(t *testing.T) {
	for status, passing := range map[int]bool{404: false, 401: false, 429: true, 503: true} {
		s := newSite(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
			return true
		})
		_, err := tryBuild(t, s.builder, needs(s.url+"?token=secret", "1.0.0").fs(), ".")
		wait, retried := fault.RetryAfter(err)
		if retried != passing || fault.IsFixable(err) == passing || passing && wait != 7*time.Second || strings.Contains(err.Error(), "secret") {
			t.Errorf("%d: got %v after %v", status, err, wait)
		}
	}
	promising := func(size int) error {
		s := newSite(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Length", fmt.Sprint(size))
			return true
		})
		_, err := tryBuild(t, s.builder, needs(s.url, "1.0.0").fs(), ".")
		return err
	}
	wantFixable(t, promising(maxIndexSize+1), "larger than the limit")
	if _, passing := fault.RetryAfter(promising(100)); !passing {
		t.Error("a broken download is not retried")
	}
}

func TestLoginGoesToItsRepositoryOnly(t *testing.T) {
	mirror := newSite(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the login went to another server")
		}
		return false
	})
	private := newSite(t, func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		if password != "p" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return password != "p"
	})
	mirror.publish("", "1.0.0")
	private.publish(mirror.url, "1.0.0")
	config := repo{"r.yaml": "repositories:\n- {name: private, username: u, password: p, url: '" + private.url + "'}\n"}.onDisk(t)
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(config, "r.yaml"))

	_, err := tryBuild(t, private.builder, needs(private.url, "1.0.0").fs(), ".")
	wantFixable(t, err, "401")
	private.builder.Credentials = UserCredentials()
	wantSubchart(t, mustBuild(t, private.builder, needs("@private", "1.0.0").fs(), "."), "1.0.0", 0)
}

func TestHelmPullsEscapedURLs(t *testing.T) {
	s := newSite(t, nil)
	s.publish("", "1.0.0+1")
	s.publish(s.url, "2.0.0+1")
	for _, program := range []string{"helm", "helm4"} {
		h := newHelm(t, program)
		h.run("repo", "add", "s", s.url)
		for _, version := range []string{"1.0.0+1", "2.0.0+1"} {
			h.run("pull", "s/d", "--version", version)
			if _, err := os.Stat(filepath.Join(h.home, "d-"+version+".tgz")); err != nil {
				t.Errorf("%s: %v", program, err)
			}
		}
	}
}
