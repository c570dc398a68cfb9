package install

import (
	"fmt"
	"strings"
	"testing"
)

func TestHubAnnotations(t *testing.T) {
	for _, c := range []struct{ key, bad, fix, good string }{
		{"changes", "- {kind: fix, description: a}", `in the kind of entry 1, replace "fix"`, "- {kind: Fixed, description: a}"},
		{"changes", "- Fix: a crash", "give entry 1 a description", `- "Fix: a crash"`},
		{"changes", "Fix a crash", "a YAML list", "[]"},
		{"changes", "- a\n- {description: b}", "a YAML list", "- a\n- b"},
		{"changes", "- {description: a, links: [{url: b}]}", "a name and a url", "- {description: a, links: [{name: a, url: b}]}"},
		{"images", "- image: example.com/a:1.0+b", "by an image", "- image: example.com:5000/a:1.0_b"},
		{"images", "- example.com/a:1", "list of maps", "- {name: a, image: nginx, whitelisted: true}"},
		{"images", "- name: a", "by an image", "- image: ghcr.io/a/b@sha256:" + strings.Repeat("a", 64)},
		{"prerelease", "yes", `"true" or "false"`, "True"},
		{"category", "Monitoring", "monitoring-logging", "storage"},
		{"operatorCapabilities", "basic", "basic install", "Basic Install"},
		{"links", "name: a", "list of maps", "- name: a"},
		{"crds", "kind: A", "list", "- kind: A"},
		{"signKey", "fingerprint: A", "with url", "url: https://example.com/k"},
		{"alternativeName", "other", "part of the chart's name", "web-server"},
	} {
		key := "artifacthub.io/" + c.key
		if got := Hub("web", map[string]string{key: c.bad}); len(got) != 1 || got[0].Object != key || !strings.Contains(got[0].Detail, c.fix) {
			t.Errorf("%s: %q gives %q, want %q", key, c.bad, got, c.fix)
		}
		if got := Hub("web", map[string]string{key: c.good, c.key: c.bad}); len(got) > 0 {
			t.Errorf("%s: %q gives %q", key, c.good, got)
		}
	}
}

func TestFindingsAreBounded(t *testing.T) {
	var findings []Finding
	for i := range 2 * maxFindings {
		findings = append(findings, Finding{Severity: Error, File: fmt.Sprint(i)})
	}
	got := Tidy(append(findings, Finding{Severity: Fatal, File: "last", Detail: strings.Repeat("é", maxDetail)}))
	if len(got) != maxFindings+1 || got[0].Severity != Fatal || got[maxFindings].Severity != Error || len(got[0].Detail) > maxDetail+len("…") {
		t.Errorf("got %d findings, from %v to %v", len(got), got[0], got[len(got)-1])
	}
}
