package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/chart"
)

func sideOf(t *testing.T, pairs ...string) Side {
	t.Helper()
	return Side{Archive: archiveOf(t, pairs...)}
}

func compared(t *testing.T, old, next Side, values map[string][]byte) compat.Report {
	t.Helper()
	report, err := Sandbox{}.Compare(t.Context(), old, next, values)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestLevelWithoutRuleFindings(t *testing.T) {
	bumped := strings.Replace(metadata, "1.0.0", "2.0.0", 1)
	old := sideOf(t, "values.yaml", "a: 1")
	for name, c := range map[string]struct {
		next            Side
		level           bump.Level
		findings, edits int
	}{
		"the same":    {old, bump.None, 0, 0},
		"the version": {sideOf(t, "values.yaml", "a: 1", chartFile, bumped), bump.None, 0, 0},
		"appVersion":  {sideOf(t, "values.yaml", "a: 1", chartFile, bumped+"appVersion: v2"), bump.Patch, 1, 0},
		"a comment":   {sideOf(t, "values.yaml", "a: 1 # one"), bump.Patch, 1, 0},
		"a default":   {sideOf(t, "values.yaml", "a: 2"), bump.Patch, 1, 1},
		"a subchart":  {sideOf(t, "values.yaml", "a: 1", "charts/d/Chart.yaml", "name: d\nversion: 1.0.0"), bump.Minor, 1, 1},
	} {
		if got := compared(t, old, c.next, nil); got.Level != c.level || got.Findings == nil || len(got.Findings) != c.findings || len(got.Values) != c.edits {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGivenValuesAreRendered(t *testing.T) {
	const template = `{{ if gt (int .Values.replicas) 1 }}{kind: Service, metadata: {name: %s}}{{ end }}`
	old, next := sideOf(t, "templates/a.yaml", fmt.Sprintf(template, "a")), sideOf(t, "templates/a.yaml", fmt.Sprintf(template, "b"))
	values := map[string][]byte{"ci/ha-values.yaml": []byte("replicas: 2")}
	if got := compared(t, old, next, nil); got.Level != bump.Patch {
		t.Errorf("without values: got %+v", got)
	}
	for _, got := range []compat.Report{compared(t, old, next, values), compared(t, Side{old.Archive, values}, next, nil), compared(t, old, Side{next.Archive, values}, nil)} {
		if got.Level < bump.Minor || !strings.Contains(got.Findings[0].Detail, "ci/ha-values.yaml") {
			t.Errorf("got %+v", got)
		}
	}
	if _, err := (Sandbox{}).Compare(t.Context(), old, next, map[string][]byte{"mine.yaml": []byte("[")}); !fault.IsFixable(err) || !strings.Contains(err.Error(), "mine.yaml") {
		t.Errorf("bad values: got %v", err)
	}
	if _, err := (Sandbox{}).Compare(t.Context(), old, Side{Archive: []byte("no archive")}, nil); !fault.IsFixable(err) || !strings.Contains(err.Error(), "the new chart") {
		t.Errorf("no archive: got %v", err)
	}
}

func TestChartThatCannotRenderIsStillCompared(t *testing.T) {
	const never = `{{ fail "needs a cluster" }}`
	got := compared(t, sideOf(t, "values.yaml", "a: 1", "templates/a.yaml", never+"{{ .Values.a }}"), sideOf(t, "templates/a.yaml", never), nil)
	if text := describe(got); !strings.Contains(text, "breaking value-removed a:") || !strings.Contains(text, "not checked: The old chart does not render with its defaults (templates/a.yaml: needs a cluster)") {
		t.Errorf("got %s", text)
	}
}

func TestCompareReadsNoFileAndNoURL(t *testing.T) {
	server, file, requests := privateSchema(t)
	sub := []string{"charts/d/Chart.yaml", "name: d\nversion: 1.0.0"}
	for _, name := range []string{schemaFile, "charts/d/" + schemaFile} {
		for _, target := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
			got := compared(t, sideOf(t, sub...), sideOf(t, append(sub, name, `{"$ref":"`+target+`"}`)...), nil)
			if text := describe(got); got.Level != bump.Patch || !strings.Contains(text, name+" refers to other documents") {
				t.Errorf("%s in %s: got %s", target, name, text)
			}
		}
	}
	lookups := sideOf(t, "templates/a.yaml", `{{ if or (getHostByName "localhost") (lookup "v1" "Secret" "" "") }}{{ fail "looked up" }}{{ end }}`)
	if got := compared(t, sideOf(t), lookups, nil); got.Level != bump.Patch || requests.Load() != 0 {
		t.Errorf("got %s after %d requests", describe(got), requests.Load())
	}
}

func TestCompareCaps(t *testing.T) {
	small := Sandbox{MemoryBytes: 128 << 20}
	const endless = `{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`
	for _, c := range []struct {
		sandbox        Sandbox
		template, want string
	}{
		{Sandbox{Timeout: 300 * time.Millisecond}, endless, "longer than 300ms"},
		{small, `{{ $s := "x" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`, "more than 128 MiB"},
		{small, `{{ range until 99999 }}{{ repeat 99999 "x" }}{{ end }}`, "more than 128 MiB"},
		{small, `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ print $d }}`, "more than 128 MiB"},
	} {
		if _, err := c.sandbox.Compare(t.Context(), sideOf(t), sideOf(t, "templates/a.yaml", c.template), nil); !fault.IsFixable(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.template, err, c.want)
		}
	}

	// Others are answered while one chart runs away.
	runaway, stopped := sideOf(t, "templates/a.yaml", endless), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		_, err := Sandbox{Timeout: time.Hour}.Compare(ctx, runaway, runaway, nil)
		stopped <- err
	}()
	recursive := sideOf(t, "templates/a.yaml", `{{ define "a" }}{{ include "a" (dict "next" . "v" .v.v) }}{{ end }}{{ include "a" (dict "v" .Values) }}`)
	if got := compared(t, sideOf(t), recursive, nil); got.Level != bump.Breaking {
		t.Errorf("got %s", describe(got))
	}
	stop()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Errorf("the runaway ended with %v", err)
	}
}

func TestCorpusChartsSurviveABump(t *testing.T) {
	t.Parallel()
	root := testenv.Reference(t, "corpus", "charts")
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		source, err := chart.Read(os.DirFS(root), entry.Name())
		if err != nil {
			t.Fatal(err)
		}
		var sides []Side
		for _, stamp := range []chart.Stamp{{}, {Version: "99.0.0", AppVersion: "99.0.0"}} {
			archive, err := chart.Builder{}.Build(t.Context(), source, stamp)
			if err != nil {
				t.Fatal(err)
			}
			sides = append(sides, Side{Archive: archive.Data})
		}
		got := compared(t, sides[0], sides[1], nil)
		if t.Log(entry.Name(), describe(got)); got.Level != bump.Patch {
			t.Errorf("%s is not a patch", entry.Name())
		}
	}
}

func TestReportIsTheSameOnEveryRun(t *testing.T) {
	pairs := releasePairs(t)
	named := func(prefix string) releasePair {
		return pairs[slices.IndexFunc(pairs, func(p releasePair) bool { return strings.HasPrefix(p.name, prefix) })]
	}
	// Releases that are years apart have many findings.
	old, next := named("alertmanager-0.29").old, named("alertmanager-1.37").next
	first := compared(t, old, next, nil)
	for range 3 {
		if got := compared(t, old, next, nil); !reflect.DeepEqual(got, first) || len(got.Findings) < 10 {
			t.Fatalf("first:%s\nthen:%s", describe(first), describe(got))
		}
	}
}

func TestTemplatesSeeTheirFiles(t *testing.T) {
	const template = `{kind: Service, metadata: {name: {{ .Files.Get "name" }}}}`
	got := compared(t, sideOf(t, "templates/a.yaml", template, "name", "a"), sideOf(t, "templates/a.yaml", template, "name", "b"), nil)
	if !strings.Contains(describe(got), "address-removed Service/a:") {
		t.Errorf("got %s", describe(got))
	}
}
