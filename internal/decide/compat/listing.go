package compat

import (
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v2"
)

const maxDiff = 16 << 10

// manifestDiff returns how two renders differ, resource by resource. It leaves out CRDs, tests, checksums and the
// labels that carry a version, and masks what Secrets hold.
func manifestDiff(before, after *outcome) string {
	byName := func(o *outcome) map[string]resource {
		all := map[string]resource{}
		for _, r := range o.resources {
			if r.id.kind != crdKind && !r.isTest() {
				all[r.id.String()] = r
			}
		}
		return all
	}
	old, next := byName(before), byName(after)
	var out strings.Builder
	for _, name := range keysOf(old, next) {
		a, b := plainBody(old[name], resource{}), plainBody(next[name], old[name])
		if equal(a, b) {
			continue
		}
		hunks := string(diff.Diff("", listing(a), "", listing(b)))
		out.WriteString("@@ " + name + " @@\n")
		for i, line := range slices.Collect(strings.Lines(hunks))[4:] {
			if strings.HasPrefix(line, "@@") && i > 0 {
				line = "@@\n"
			}
			if out.Len()+len(line) > maxDiff {
				return out.String() + "@@ and more @@\n"
			}
			out.WriteString(line)
		}
	}
	return out.String()
}

func listing(body any) []byte {
	if body == nil {
		return nil
	}
	text, _ := yaml.Marshal(body) // it was read from YAML
	return text
}

// plainBody returns a resource as manifestDiff shows it. A masked value says whether it differs from that of an earlier resource.
func plainBody(r, earlier resource) any {
	if r.body == nil {
		return nil
	}
	body := table(withoutNoise(r.body))
	if r.id.kind == "Secret" {
		masked, was := Values{}, secretData(earlier)
		for key, value := range secretData(r) {
			if masked[key] = "(hidden)"; was[key] != nil && was[key] != value {
				masked[key] = "(hidden, and changed)"
			}
		}
		delete(body, "stringData")
		body["data"] = masked
	}
	return body
}

func withoutNoise(node any) any {
	switch node := node.(type) {
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, value := range node {
			if key == "labels" || key == "annotations" {
				kept := maps.Clone(table(value))
				maps.DeleteFunc(kept, func(name string, value any) bool {
					return name == "helm.sh/chart" || name == "chart" || name == "app.kubernetes.io/version" || checksum.MatchString(textOf(value))
				})
				value = kept
			}
			if !blank(value) || key != "labels" && key != "annotations" && value != nil {
				out[key] = withoutNoise(value)
			}
		}
		return out
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = withoutNoise(item)
		}
		return out
	case float64:
		if whole := int64(node); float64(whole) == node {
			return whole
		}
	}
	return node
}
