package render

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/install"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/chart"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, childFlag) && os.Getenv("PATH") != "" {
		panic("the child has its parent's environment")
	}
	RunIfChild()
	os.Exit(m.Run())
}

const metadata = "apiVersion: v2\nname: app\nversion: 1.0.0\nicon: https://example.com/i.png\n"

// archiveOf packs a chart that is clean but for the given names and texts.
func archiveOf(t *testing.T, pairs ...string) []byte {
	t.Helper()
	fsys := fstest.MapFS{"Chart.yaml": {Data: []byte(metadata)}, "values.yaml": {}}
	for i := 0; i < len(pairs); i += 2 {
		fsys[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	source, err := chart.Read(fsys, ".")
	if err != nil {
		t.Fatal(err)
	}
	archive, err := chart.Builder{}.Build(t.Context(), source, chart.Stamp{})
	if err != nil {
		t.Fatal(err)
	}
	return archive.Data
}

func report(t *testing.T, archive []byte, ci map[string][]byte) string {
	t.Helper()
	findings, err := Sandbox{}.Check(t.Context(), Side{archive, ci}, true)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&b, "%s %s\n", []string{"note", "warning", "error", "fatal"}[f.Severity], f)
	}
	return b.String()
}

func TestFindings(t *testing.T) {
	const required = `{"required":["a"]}`
	for name, c := range map[string]struct {
		files []string
		ci    map[string][]byte
		want  string
	}{
		"clean":                {want: `^$`},
		"undeclared subchart":  {files: []string{"charts/d/Chart.yaml", "name: d\nversion: 1.0.0"}, want: `^error Chart.yaml: .*dependencies: d\n$`},
		"Helm's own rule":      {files: []string{"templates/a.md", ""}, want: `^error templates/a.md: file extension`},
		"two bad templates":    {files: []string{"templates/a.yaml", "{{ mustToYaml 1 }}", "templates/b.yaml", "{{ end }}", "templates/c.yaml", "{{ if"}, want: `^fatal templates/b.yaml.*\nfatal templates/c.yaml.*\nerror templates/a.yaml.*\n$`},
		"library":              {files: []string{"Chart.yaml", metadata + "type: library", "templates/a.yaml", "{{ end }}", "templates/_a.tpl", "{{ end }}"}, want: `^fatal templates/_a.tpl.*\n$`},
		"recent Kubernetes":    {files: []string{"templates/a.txt", `{{ if semverCompare "<1.30" .Capabilities.KubeVersion.Version }}{{ .No.Such }}{{ end }}`}, want: `^$`},
		"no lookups":           {files: []string{"templates/a.txt", `{{ if getHostByName "localhost" }}{{ .No.Such }}{{ end }}`}, want: `^$`},
		"no environment":       {files: []string{"templates/a.txt", `{{ env "PATH" }}`}, want: `"env" not defined`},
		"notes are no YAML":    {files: []string{"templates/NOTES.txt", "a: b: c"}, want: `^$`},
		"real certificates":    {files: []string{"templates/NOTES.txt", `{{ $ca := genCA "a" 1 }}{{ buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}`}, want: `^$`},
		"required value":       {files: []string{"templates/a.yaml", `a: {{ required "give a key" .Values.key }}: b: c`}, want: `^note templates/a.yaml: .*give a key.*\n$`},
		"needs a cluster":      {files: []string{"templates/a.yaml", `{{ (lookup "v1" "Namespace" "" "kube-system").metadata.uid }}`}, want: `^note .*lookup finds.*\n$`},
		"local reference":      {files: []string{schemaFile, `{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/d","definitions":{"d":` + required + `}}`}, want: `^note values.schema.json: .*missing property 'a'.*\n$`},
		"invalid schema":       {files: []string{schemaFile, `{"type":7}`}, want: `(?s)^error values.schema.json: not a valid schema \(.*'/type'`},
		"ci values":            {files: []string{"templates/a.txt", "# {{ .Values.a.b }}", "ci/a-values.yaml", "a: {b: 1}"}, want: `^$`},
		"ignored ci values":    {files: []string{schemaFile, required}, ci: map[string][]byte{"ci/a-values.yaml": []byte("a: 1")}, want: `^$`},
		"unreadable ci values": {ci: map[string][]byte{"ci/a-values.yaml": []byte("a")}, want: `^error ci/a-values.yaml: it is not a YAML map`},
		"failing ci values":    {files: []string{schemaFile, `{"required":["a"],"properties":{"a":{"type":"string"}}}`, "ci/a-values.yaml", "a: x", "ci/b-values.yaml", "a: 1"}, want: `^error .*with ci/b-values.yaml.*\n$`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := report(t, archiveOf(t, c.files...), c.ci); !regexp.MustCompile(c.want).MatchString(got) || strings.Contains(got, "chartwright-render") {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}

func TestTextIsTheSameOnEveryRun(t *testing.T) {
	archive := archiveOf(t, "values.yaml", "{a: 1, b: 1, c: {d: 1, e: 1, f: 1}, x: 1, w: 1, z: 1}", schemaFile, `{"additionalProperties":false,"properties":{
		"a":{"type":"string"},"b":{"type":"string"},"c":{"additionalProperties":{"type":"string"}}}}`)
	first := report(t, archive, nil)
	for range 4 {
		if got := report(t, archive, nil); got != first || !strings.Contains(got, "'w', 'x', 'z'") {
			t.Fatalf("first:\n%s\nthen:\n%s", first, got)
		}
	}
}

func TestSchemasReadNoFileAndNoURL(t *testing.T) {
	server, file, requests := privateSchema(t)
	file = filepath.ToSlash(file)
	files := []string{"Chart.yaml", metadata + "dependencies:\n"}
	var want []string
	for i, text := range []string{
		`{"$ref":"` + server.URL + `"}`,
		`{"$schema":"` + server.URL + `"}`,
		`{"$id":"` + server.URL + `/a","allOf":[{"$ref":"b"}]}`,
		`{"$dynamicRef":"` + server.URL + `#a"}`,
		`{"$ref":"#/x","x":{"\u0024ref":"` + server.URL + `"}}`,
		`{"$ref":"file://` + file + `"}`,
		`{"$ref":"` + file + `"}`,
	} {
		if got := report(t, archiveOf(t, schemaFile, text), nil); !strings.Contains(got, schemaFile+": it refers to") || strings.Contains(got, "private") {
			t.Errorf("%s: got %q", text, got)
		}
		name := fmt.Sprint("d", i)
		files[1] += "- name: " + name + "\n"
		files = append(files, "charts/"+name+"/Chart.yaml", "name: "+name+"\nversion: 1.0.0", "charts/"+name+"/"+schemaFile, text)
		want = append(want, "charts/"+name+"/"+schemaFile+": it refers to")
	}
	got := report(t, archiveOf(t, files...), nil)
	if slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(got, w) }) || strings.Contains(got, "private") {
		t.Errorf("as subcharts: got %s", got)
	}
	if requests.Load() != 0 {
		t.Error("a schema was fetched")
	}
}

func TestCaps(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const endless = `{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`
	small := Sandbox{MemoryBytes: 128 << 20}
	for _, c := range []struct {
		sandbox        Sandbox
		template, want string
	}{
		{Sandbox{Timeout: 300 * time.Millisecond}, endless, "longer than 300ms"},
		{small, `{{ $s := "x" }}{{ range until 29 }}{{ $s = print $s $s }}{{ end }}`, "more than 128 MiB"},
		{small, `{{ repeat 1000000000 "x" | len }}`, "more than 128 MiB"},
		{small, `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ print $d }}`, "more than 128 MiB"},
	} {
		if _, err := c.sandbox.Check(t.Context(), Side{Archive: archiveOf(t, "templates/a.txt", c.template)}, false); !fault.IsFixable(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.template, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := small.Check(ctx, Side{Archive: archiveOf(t)}, false); !errors.Is(err, context.Canceled) || fault.IsFixable(err) {
		t.Errorf("cancelled: got %v", err)
	}
	if _, err := small.Check(t.Context(), Side{Archive: []byte("no archive")}, false); !fault.IsFixable(err) {
		t.Errorf("no archive: got %v", err)
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOutputIsBounded(t *testing.T) {
	stopped := false
	buffer := cappedBuffer{limit: 3, overflow: func() { stopped = true }}
	if fmt.Fprint(&buffer, "abcd"); string(buffer.data) != "abc" || !stopped {
		t.Errorf("kept %q, stopped = %v", buffer.data, stopped)
	}
}

func TestKubeVersionFollowsClientGo(t *testing.T) {
	goMod, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "go.mod"))
	if want := fmt.Sprintf("k8s.io/client-go v0.%d.", newestMinor); err != nil || !strings.Contains(string(goMod), want) {
		t.Errorf("go.mod has no %q (%v); update newestMinor", want, err)
	}
}

func TestCorpusLintsAsWithHelm(t *testing.T) {
	root := testenv.Reference(t, "corpus", "charts")
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			source, err := chart.Read(os.DirFS(root), entry.Name())
			if err != nil {
				t.Fatal(err)
			}
			archive, err := chart.Builder{}.Build(t.Context(), source, chart.Stamp{})
			if err != nil {
				t.Fatal(err)
			}
			// Of the corpus, `helm lint` fails only telegraf, whose appVersion is a number.
			findings := slices.DeleteFunc(faults(t, Side{Archive: archive.Data}, true), func(f install.Finding) bool { return f.Rule != "" || f.Severity < install.Error })
			if (len(findings) > 0) != (entry.Name() == "telegraf") {
				t.Errorf("got %v", findings)
			}
		})
	}
}

// privateSchema offers a schema at a URL and in a file, and counts the requests for it.
func privateSchema(t *testing.T) (*httptest.Server, string, *atomic.Int32) {
	const schema = `{"required":["private"]}`
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, schema)
	}))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "s.json")
	if err := os.WriteFile(file, []byte(schema), 0o600); err != nil {
		t.Fatal(err)
	}
	return server, file, &requests
}
