package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/render"
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	os.Exit(m.Run())
}

// ruleCase is a chart in several versions. In testdata, a section "case NAME"
// starts one, and the sections after it are its files. There, «a¦b¦c» reads a in
// the old chart, b in the first new one and c in the second; a shorter list falls
// back on a. The case's own section has a line for each new version, with its
// findings or "-" for a near miss. An empty file is left out.
type ruleCase struct {
	name  string
	wants [][]string
	files []txtar.File
}

var alternatives = regexp.MustCompile(`«[^»]*»`)

func readCases(t *testing.T, pattern string) []*ruleCase {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("testdata", pattern))
	var cases []*ruleCase
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			title, starts := strings.CutPrefix(section.Name, "case ")
			if !starts {
				cases[len(cases)-1].files = append(cases[len(cases)-1].files, section)
				continue
			}
			c := &ruleCase{name: title}
			for line := range strings.Lines(string(section.Data)) {
				line, _, _ = strings.Cut(line, "#")
				c.wants = append(c.wants, slices.DeleteFunc(strings.Split(strings.TrimSpace(line), "; "), func(s string) bool { return s == "-" }))
			}
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatalf("no cases in %s", pattern)
	}
	return cases
}

func (c *ruleCase) archive(t *testing.T, version int) []byte {
	t.Helper()
	files := map[string]string{"Chart.yaml": ""}
	for _, f := range c.files {
		text := alternatives.ReplaceAllStringFunc(string(f.Data), func(match string) string {
			options := strings.Split(strings.Trim(match, "«»"), "¦")
			if version < len(options) {
				return options[version]
			}
			return options[0]
		})
		if strings.TrimSpace(text) != "" {
			files[f.Name] = text
		}
	}
	files["Chart.yaml"] += fmt.Sprintf("apiVersion: v2\nname: app\nversion: 1.0.%d\n", version)
	return pack(t, files)
}

func pack(t *testing.T, files map[string]string) []byte {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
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

func compare(t *testing.T, old, next []byte) compat.Report {
	t.Helper()
	report, err := render.Sandbox{}.Compare(t.Context(), render.Side{Archive: old}, render.Side{Archive: next}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestRules(t *testing.T) {
	for _, c := range readCases(t, "*.txtar") {
		for i, want := range c.wants {
			t.Run(fmt.Sprint(c.name, "/", i+1), func(t *testing.T) {
				t.Parallel()
				report := compare(t, c.archive(t, 0), c.archive(t, i+1))
				var got []string
				for _, f := range report.Findings {
					if name := string(f.Rule) + " " + f.Subject; f.Level > bump.Patch || slices.Contains(want, name) {
						got = append(got, name)
					}
				}
				if !slices.Equal(got, want) {
					t.Errorf("got %q, want %q\n%+v", got, want, report)
				}
				for _, gap := range report.NotChecked {
					if strings.Contains(gap, "rendered resources were not compared") && len(want) == 0 {
						t.Errorf("a near miss proves nothing if the chart does not render: %s", gap)
					}
				}
			})
		}
	}
}

func TestChangedTemplatesThatProduceNothingAreNamed(t *testing.T) {
	hidden := func(name string) string {
		return `{{ if hasPrefix "eu-" .Values.zone }}{kind: Service, metadata: {name: ` + name + `}}{{ end }}`
	}
	version := func(name string) []byte {
		return pack(t, map[string]string{
			"Chart.yaml":            "{apiVersion: v2, name: app, version: 1.0.0}",
			"values.yaml":           "zone: us-east",
			"templates/edited.yaml": hidden(name),
			"templates/same.yaml":   hidden("same"),
			"templates/shown.yaml":  "{kind: ConfigMap, metadata: {name: a}, data: {a: " + name + "}}",
		})
	}
	gaps := compare(t, version("web"), version("www")).NotChecked
	if len(gaps) != 1 || !strings.Contains(gaps[0], ": templates/edited.yaml. ") {
		t.Errorf("got %q, want templates/edited.yaml alone", gaps)
	}
}

func TestEveryRuleHasACaseWithANearMiss(t *testing.T) {
	cases := readCases(t, "*.txtar")
	for _, rule := range compat.Rules() {
		triggers := func(want []string) bool {
			return slices.ContainsFunc(want, func(f string) bool { return strings.HasPrefix(f, string(rule.Name)+" ") })
		}
		if !slices.ContainsFunc(cases, func(c *ruleCase) bool {
			return slices.ContainsFunc(c.wants, triggers) && slices.ContainsFunc(c.wants, func(want []string) bool { return !triggers(want) })
		}) {
			t.Errorf("no case both triggers and misses %s", rule.Name)
		}
	}
}

func TestManualListsEveryRule(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "docs", "upgrade-rules.md"))
	if err != nil {
		t.Fatal(err)
	}
	table := "| Rule | Level | Finds |\n|---|---|---|\n"
	for _, rule := range compat.Rules() {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", rule.Name, rule.Level, rule.Summary)
	}
	if !strings.Contains(string(manual), table+"\n") {
		t.Errorf("docs/upgrade-rules.md should hold:\n%s", table)
	}
}
