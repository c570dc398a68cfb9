package render

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/chartwright/chartwright/internal/decide/compat"
	"github.com/chartwright/chartwright/internal/decide/install"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// installCase is a chart that triggers a rule, and its near miss.
type installCase struct {
	name, want string
	rule       compat.Rule
	files      []string
}

func installCases(t *testing.T) (cases []installCase) {
	file, err := txtar.ParseFile("testdata/install.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range file.Files {
		if _, name, isFile := strings.Cut(section.Name, "/"); isFile {
			last := &cases[len(cases)-1]
			last.files = append(last.files, name, string(section.Data))
			continue
		}
		head, template, _ := strings.Cut(string(section.Data), "\n")
		rule, want, _ := strings.Cut(head, ": ")
		cases = append(cases, installCase{section.Name, want, compat.Rule(rule), []string{"templates/a.yaml", template}})
	}
	return cases
}

var alternatives = regexp.MustCompile(`(?s)«(.*?)¦(.*?)»`)

// archive packs the chart or its near miss. A file "NOISE N" is N bytes that do not compress.
func (c installCase) archive(t *testing.T, triggers bool) []byte {
	files := slices.Clone(c.files)
	for i, text := range files {
		files[i] = alternatives.ReplaceAllString(text, map[bool]string{true: "$1", false: "$2"}[triggers])
		var size int
		if _, err := fmt.Sscanf(files[i], "NOISE %d", &size); err == nil {
			noise := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
			files[i] = string(noise)
		}
	}
	return archiveOf(t, files...)
}

func faults(t *testing.T, side Side, withHelms bool) []install.Finding {
	t.Helper()
	findings, err := Sandbox{}.Check(t.Context(), side, withHelms)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(findings, func(f install.Finding) bool { return f.Severity == install.Note })
}

func TestEachRuleHasATriggerAndANearMiss(t *testing.T) {
	t.Parallel()
	for _, c := range installCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			found := faults(t, Side{Archive: c.archive(t, true)}, true)
			if len(found) != 1 || found[0].Rule != c.rule || !strings.Contains(found[0].String(), c.want) {
				t.Errorf("got %q, want only %s: %s", found, c.rule, c.want)
			} else if fatal := c.rule == install.TemplateSyntax || c.rule == install.InvalidYAML && found[0].Values == ""; fatal != (found[0].Severity == install.Fatal) {
				t.Errorf("%s has the severity %d", found[0], found[0].Severity)
			}
			if found := faults(t, Side{Archive: c.archive(t, false)}, true); len(found) > 0 {
				t.Errorf("the near miss: %q", found)
			}
		})
	}
}

func TestEachRuleIsTriedAndDocumented(t *testing.T) {
	cases, manual := installCases(t), string(readFile(t, testenv.ModuleRoot(), "docs", "install-check.md"))
	for _, rule := range install.Rules() {
		// Artifact Hub's rule needs no render, and has its cases beside it.
		if rule != install.HubAnnotation && !slices.ContainsFunc(cases, func(c installCase) bool { return c.rule == rule }) {
			t.Errorf("%s has no case", rule)
		}
		if !strings.Contains(manual, "| `"+string(rule)+"` |") {
			t.Errorf("%s has no row in the manual", rule)
		}
	}
}

func TestKubernetesRangeDecidesWhichAPIsExist(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ kubeVersion, apiVersion, want string }{
		{"<1.25.0-0", "policy/v1beta1", ""},
		{"~1.24.3", "policy/v1beta1", ""},
		{"<=1.25", "policy/v1beta1", "api-removed"},
		{">=1.16.0-0", "policy/v1beta1", "api-removed"},
		{"<1.21.0-0", "policy/v1", "since Kubernetes 1.21"},
		{">=1.16.0-0", `policy/v1{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}beta1{{ end }}`, ""},
		{"<1.21.0-0", `policy/v1{{ if not (.Capabilities.APIVersions.Has "policy/v1") }}beta1{{ end }}`, ""},
	} {
		got := report(t, archiveOf(t, "Chart.yaml", metadata+"kubeVersion: '"+c.kubeVersion+"'", "templates/a.yaml", "apiVersion: "+c.apiVersion+"\nkind: PodDisruptionBudget\nmetadata: {name: a}"), nil)
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s under %s: got %q, want %q", c.apiVersion, c.kubeVersion, got, c.want)
		}
	}
}
