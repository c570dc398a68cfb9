package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func commented() repo {
	return repo{
		"Chart.yaml":       "# keep\napiVersion: v2\nname: app\nversion: 1.0.0 # me\n",
		"values.yaml":      "# and me\na: 1\n",
		"templates/a.yaml": "kind: A\n",
	}
}

// A change of this digest changes every user's archives; the Go release's compressor can cause one.
func TestGoldenDigest(t *testing.T) {
	a := mustBuild(t, Builder{}, commented().fs(), ".")
	if want := "e6a3adc2e3bf3d2c52b9cfb436027db19d26b483d2e74a8dbf52d663d8d98d8d"; a.Digest != want || a.FileName() != "app-1.0.0.tgz" {
		t.Errorf("%s has the digest %s, want %s", a.FileName(), a.Digest, want)
	}
	for name, text := range commented() {
		if got := filesOf(t, a)[name]; string(got) != text {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestStamp(t *testing.T) {
	s, err := Read(commented().fs(), ".")
	must(t, err)
	stamp := Stamp{Version: "2.0.0+b", AppVersion: "1.10"}
	built, err := Builder{}.Build(t.Context(), s, stamp)
	must(t, err)
	want := "# keep\napiVersion: v2\nname: app\nversion: 2.0.0+b # me\nappVersion: \"1.10\"\n"
	if got := filesOf(t, built)[chartFile]; string(got) != want || built.Metadata.AppVersion != "1.10" {
		t.Errorf("got %q", got)
	}
	plain, err := Builder{}.Build(t.Context(), s, Stamp{})
	must(t, err)
	restamped, err := plain.Stamped(stamp)
	must(t, err)
	if plain.Metadata.Version != "1.0.0" || restamped.Digest != built.Digest {
		t.Errorf("the source is at %s; stamping later gives %s, not %s", plain.Metadata.Version, restamped.Digest, built.Digest)
	}
	_, err = plain.Stamped(Stamp{Version: "next"})
	wantFixable(t, err, "not a chart version")

	aliased := mustBuild(t, Builder{}, repo{"Chart.yaml": chartYAML("app", "&v 1.0.0") + "appVersion: *v\n"}.fs(), ".")
	if a, err := aliased.Stamped(Stamp{Version: "2.0.0"}); err != nil || a.Metadata.Version != "2.0.0" || a.Metadata.AppVersion != "1.0.0" {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestNumericAppVersionIsReadAsHelmDoes(t *testing.T) {
	a := mustBuild(t, Builder{}, repo{"Chart.yaml": chartYAML("app", "1.0.0") + "appVersion: 1.10\n"}.fs(), ".")
	if a.Metadata.AppVersion != "1.1" || len(a.Warnings) != 1 || !strings.HasPrefix(a.Warnings[0], "Chart.yaml:4:") {
		t.Errorf("got %q with the warnings %q", a.Metadata.AppVersion, a.Warnings)
	}
}

func TestDifferences(t *testing.T) {
	lock := "digest: x\ngenerated: 2020-01-01T00:00:00Z\n"
	base := commented()
	base["Chart.lock"], base["charts/d/Chart.yaml"] = lock, chartYAML("d", "1.0.0")
	for _, c := range []struct {
		change repo
		want   string
	}{
		{repo{"Chart.yaml": chartYAML("app", "'1.0.0'") + "keywords: []\n", "values.yaml": "\ufeff" + base["values.yaml"]}, ""},
		{repo{"Chart.lock": strings.Replace(lock, "2020", "2021", 1)}, ""},
		{repo{"Chart.lock": strings.Replace(lock, "x", "z", 1)}, "Chart.lock"},
		{repo{"Chart.yaml": base["Chart.yaml"] + "description: new\n"}, "Chart.yaml"},
		{repo{"values.yaml": "a: 1\n", "empty": ""}, "empty values.yaml"},
		{repo{"charts/d/values.yaml": "a: 1\n"}, "charts/d/values.yaml"},
		{repo{"charts/e.tgz": string(simple(t, "e", "1.0.0").Data)}, "charts/e/Chart.yaml"},
	} {
		changed := maps.Clone(base)
		maps.Copy(changed, c.change)
		wantDifferences(t, mustBuild(t, Builder{}, base.fs(), "."), mustBuild(t, Builder{}, changed.fs(), "."), c.want)
	}
}

// rawArchive packs names and texts in turn, with no checks.
func rawArchive(t *testing.T, pairs ...string) []byte {
	var out bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	archive := tar.NewWriter(zipper)
	for i := 0; i < len(pairs); i += 2 {
		must(t, archive.WriteHeader(&tar.Header{Name: pairs[i], Size: int64(len(pairs[i+1]))}))
		_, err := archive.Write([]byte(pairs[i+1]))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipper.Close())
	return out.Bytes()
}

func TestOpenRefusals(t *testing.T) {
	metadata := chartYAML("c", "1.0.0")
	sound := rawArchive(t, "c/Chart.yaml", metadata)
	corrupt := bytes.Clone(sound)
	corrupt[len(corrupt)-6]++
	deep := sound
	for range maxNesting + 1 {
		deep = rawArchive(t, "c/Chart.yaml", metadata, "c/charts/c.tgz", string(deep))
	}
	inner := string(rawArchive(t, "c/Chart.yaml", metadata, "c/zeros", strings.Repeat("0", maxFileSize)))
	wide := []string{"c/Chart.yaml", metadata}
	for i := range maxChartSize / maxFileSize {
		wide = append(wide, fmt.Sprintf("c/charts/%d.tgz", i), inner)
	}
	for want, data := range map[string][]byte{
		"invalid header":          []byte("<html>not found</html>"),
		"unexpected EOF":          sound[:len(sound)/2],
		"invalid checksum":        corrupt,
		"parent directory":        rawArchive(t, "c/Chart.yaml", metadata, "c/../../x", ""),
		"two different files":     rawArchive(t, "c/Chart.yaml", metadata, "c/Chart.yaml", chartYAML("d", "1.0.0")),
		"Chart.yaml is missing":   rawArchive(t, "c/values.yaml", ""),
		"not safe as a file name": rawArchive(t, "c/Chart.yaml", chartYAML("'-c'", "1.0.0")),
		"nest more than":          deep,
		"limit of 100 MiB":        rawArchive(t, wide...),
	} {
		_, err := Open(data)
		wantFixable(t, err, want)
	}
}

func TestOddChartsEqualHelmsPackage(t *testing.T) {
	v1 := "name: app\nversion: 1.0.0\n"
	dependencies := "dependencies:\n- {name: d, version: 1.0.0}\n"
	for _, program := range []string{"helm", "helm4"} {
		h := newHelm(t, program)
		for _, r := range []repo{
			{"Chart.yaml": "\ufeff" + v1 + dependencies + "unknown: 1\r\n", "values.yaml": "\ufeffa: 1\r\n"},
			{"Chart.yaml": v1, "requirements.yaml": dependencies, "charts/_off/x": "", "charts/d.tgz.prov": "signed"},
			{"Chart.yaml": chartYAML("app", "1.0.0") + "description: |\n  two\n  lines\n", "requirements.yaml": dependencies},
		} {
			r["charts/d.tgz"] = string(simple(t, "d", "1.0.0").Data)
			wantDifferences(t, mustBuild(t, Builder{}, r.fs(), "."), h.pack(r.onDisk(t)), "")
		}
	}
}

func TestCorpusEqualsHelmsPackage(t *testing.T) {
	root := testenv.Reference(t, "corpus", "charts")
	entries, err := os.ReadDir(root)
	must(t, err)
	// Names and certificates that templates make up anew on each run.
	random := regexp.MustCompile(`-test-[a-z0-9]{5}|LS0t[A-Za-z0-9+/=]+`)
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			dir, h := filepath.Join(root, entry.Name()), newHelm(t, "helm")
			ours, theirs := mustBuild(t, Builder{}, os.DirFS(root), entry.Name()), h.pack(dir)
			wantDifferences(t, ours, theirs, "")

			got, _ := h.try("template", "r", save(t, ours), "--include-crds")
			want, _ := h.try("template", "r", save(t, theirs), "--include-crds")
			if !sameLines(random.ReplaceAllString(got, ""), random.ReplaceAllString(want, "")) {
				t.Errorf("helm renders ours differently:\n%.2000s", got)
			}
			wantDifferences(t, ours, newHelm(t, "helm4").pack(dir), "")
		})
	}
}

// sameLines ignores order, since Helm visits subcharts in that of a Go map.
func sameLines(a, b string) bool {
	count := func(text string) map[string]int {
		counts := map[string]int{}
		for line := range strings.Lines(text) {
			counts[line]++
		}
		return counts
	}
	return maps.Equal(count(a), count(b))
}
