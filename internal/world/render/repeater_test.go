package render

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

func wantSameAsHelm(t *testing.T, side Side, more map[string]compat.Values) {
	t.Helper()
	l, err := load(side)
	if err != nil {
		t.Fatal(err)
	}
	cluster := clusterFor(l.helm)
	helm, ours := newEngine(l, cluster), &repeater{loaded: l, cluster: cluster, revision: 1, functions: functions()}
	sets := map[string]compat.Values{"the defaults": nil}
	maps.Copy(sets, l.chart.CIValues)
	maps.Copy(sets, more)
	for name, values := range sets {
		want := helm.output(helm.chart, firstRoll.values(values))
		files, refusal := ours.Render(values, compat.Run{})
		if len(want.refusals) > 0 {
			if theirs := want.refusals[0]; refusal == nil || refusal.Place != theirs.Place || refusal.Crashed != theirs.Crashed || !theirs.Crashed && refusal.Message != theirs.Message {
				t.Errorf("with %s: got %+v, want %+v", name, refusal, theirs)
			}
		} else if diff := cmp.Diff(want.files, files); diff != "" {
			t.Errorf("with %s: %v\n%s", name, refusal, diff)
		}
	}
}

func TestRepeaterRendersPublicChartsAsHelmDoes(t *testing.T) {
	t.Parallel()
	for name, side := range corpus(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameAsHelm(t, side, nil)
		})
	}
}

func TestRepeaterHasHelmsFunctionsAndValues(t *testing.T) {
	const dump = `{{ toYaml .Values }} {{ .Chart.Name }} {{ .Chart.IsRoot }} {{ .Template }} {{ toJson .Release }} {{ .Files.Get "f" }} {{ keys .Subcharts }}`
	archive := archiveOf(t,
		"Chart.yaml", metadata+"dependencies: [{name: sub, version: 1.0.0, alias: db, condition: db.on, import-values: [{child: out, parent: in}]}]",
		"values.yaml", "a: {b: 1, c: [x], d: null}\ntext: '{{ .Release.Name }}'\nglobal: {g: {h: 1}}\ndb: {k: {l: 2}}",
		"f", "file",
		"templates/_h.tpl", `{{ define "n" }}outer{{ end }}`,
		"templates/values.yaml", dump,
		"templates/functions.yaml", `{{ toYamlPretty .Values.a }} {{ toToml (dict "a" 1) }} {{ fromToml "a = 1" }} {{ fromYaml "a: 1" }} {{ fromYaml "[" }} {{ fromYamlArray "[1]" }}
{{ fromJson "{}" }} {{ fromJson "x" }} {{ fromJsonArray "[1]" }} {{ fromJsonArray "x" }} {{ lookup "" "" "" "" }} {{ getHostByName "localhost" }} {{ .Values.none }} {{ sha256sum "a" }}
{{ tpl .Values.text . }} {{ tpl "{{ define \"n\" }}inner{{ end }}{{ include \"n\" . }}" . }} {{ include "n" . }} {{ typeOf .Values }} {{ typeOf (deepCopy .Values) }}
{{ $_ := set (deepCopy .Values.global).g "h" 5 }}{{ .Values.global }} {{ required "a is needed" .Values.a }}`,
		"charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}",
		"charts/sub/values.yaml", "k: {l: 1, m: 1}\nout: {o: 1}\nglobal: {g: {h: 2, i: 2}}",
		"charts/sub/templates/values.yaml", dump,
	)
	type values = compat.Values
	wantSameAsHelm(t, Side{Archive: archive}, map[string]values{
		"nulls":          {"a": values{"b": nil, "d": nil, "e": nil}, "db": values{"k": values{"m": nil}}},
		"a refusal":      {"a": nil},
		"other shapes":   {"a": "text", "global": values{"g": values{"j": 1.0}, "top": true}},
		"no subchart":    {"db": values{"on": false}},
		"a broken table": {"db": "text"},
		"a broken text":  {"text": "{{ nope }}"},
	})
}
