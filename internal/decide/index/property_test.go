package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/repo"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// helmLoads returns each entry that Helm's loader finds, as sorted JSON.
func helmLoads(text []byte) ([]string, error) {
	dir, err := os.MkdirTemp("", "index")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "index.yaml")
	if err := os.WriteFile(name, text, 0o600); err != nil {
		return nil, err
	}
	loaded, err := repo.LoadIndexFile(name)
	if err != nil {
		return nil, err
	}
	var entries []string
	for name, versions := range loaded.Entries {
		for _, v := range versions {
			entries = append(entries, describe(name, v))
		}
	}
	slices.Sort(entries)
	return entries, nil
}

func describe(name string, v *repo.ChartVersion) string {
	data, _ := json.Marshal(v)
	return name + " " + string(data)
}

func wantHelmSees(t failer, before, after []byte, e Entry) {
	t.Helper()
	want, err := helmLoads(before)
	if err != nil {
		t.Fatalf("Helm cannot load the input: %v\n%s", err, before)
	}
	// The loader fills in the apiVersion and cleans up strings.
	metadata := *e.Metadata
	metadata.APIVersion = "v1"
	if err := metadata.Validate(); err != nil {
		t.Fatalf("%v", err)
	}
	want = append(want, describe(metadata.Name, &repo.ChartVersion{Metadata: &metadata, URLs: e.URLs, Created: now()}))
	slices.Sort(want)
	if got, err := helmLoads(after); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func wantParserAgrees(t failer, src []byte, fast *Listing) {
	t.Helper()
	if _, err := yaml.YAMLToJSONStrict(src); err != nil {
		t.Fatalf("recognised what Helm's parser refuses: %v\n%q", err, src)
	}
	full, err := parseFully(bytes.NewReader(src), doubt{})
	if err != nil {
		t.Fatalf("recognised what the full parse refuses: %v\n%q", err, src)
	}
	// The recogniser gives a bare number or boolean as written, and the full parse as Helm converts it.
	asConverted := cmp.Comparer(func(a, b string) bool {
		var x, y looseString
		jsonA, _ := yaml.YAMLToJSON([]byte(a))
		jsonB, _ := yaml.YAMLToJSON([]byte(b))
		return a == b || json.Unmarshal(jsonA, &x) == nil && string(x) == b && jsonA[0] != '"' ||
			json.Unmarshal(jsonB, &y) == nil && string(y) == a && jsonB[0] != '"'
	})
	slow := full.list(everything())
	slices.Sort(slow.emptyItems)
	slices.Sort(fast.emptyItems)
	options := cmp.Options{cmp.AllowUnexported(Listing{}), cmpopts.EquateEmpty()}
	if !cmp.Equal(slow, fast, options) && !cmp.Equal(slow, fast, options, asConverted) {
		t.Fatalf("the two readers disagree on %q:\n%s", src, cmp.Diff(slow, fast, options))
	}
}

// checkAnyInput holds for every input, sound or not.
func checkAnyInput(t failer, src []byte, e Entry) {
	t.Helper()
	if found, err := recognise(bytes.NewReader(src), everything()); err == nil {
		wantParserAgrees(t, src, found.listing)
	}
	out, err := added(string(src), e)
	_, scanErr := Scan(bytes.NewReader(src))
	if errors.Is(err, ErrListed) {
		return
	}
	if (err == nil) != (scanErr == nil) || err != nil && !fault.IsFixable(err) {
		t.Fatalf("Add gives %v and Scan %v on %q", err, scanErr, src)
	}
	if err != nil {
		return
	}
	if _, ok, err := Lookup(strings.NewReader(out), e.Metadata.Name, e.Metadata.Version); !ok {
		t.Fatalf("the entry is not in the result (%v): %q gave %q", err, src, out)
	}
	if _, err := helmLoads(src); err == nil {
		wantHelmSees(t, src, []byte(out), e)
	}
}

func drawEntry(t *rapid.T) Entry {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([a-z]{1,9}[ \n]|[-:#'"|> \n\t\\é]){0,30}`))
	e := entry(rapid.SampledFrom([]string{"a", "b-c", "3d", "yes"}).Draw(t, "name"), rapid.StringMatching(`v?[1-3]\.[0-9]\.[0-9](-rc\.[1-3])?(\+[0-9])?`).Draw(t, "version"))
	e.Metadata.Description, e.Metadata.AppVersion = text.Draw(t, "description"), text.Draw(t, "appVersion")
	e.Metadata.Annotations = rapid.MapOfN(rapid.StringMatching(`[a-z1][a-z./ ]{0,6}`), text, 0, 2).Draw(t, "annotations")
	if rapid.Bool().Draw(t, "dependency") {
		e.Metadata.Dependencies = []*helmchart.Dependency{{Name: "d", Tags: []string{"t"}, ImportValues: []any{"x", map[string]any{"child": "c"}}}}
	}
	return e
}

func TestHelmSeesTheOldEntriesAndTheNewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := repo.IndexFile{APIVersion: "v1", Entries: map[string]repo.ChartVersions{}}
		for _, e := range rapid.SliceOfN(rapid.Custom(drawEntry), 0, 5).Draw(t, "old") {
			file.Entries[e.Metadata.Name] = append(file.Entries[e.Metadata.Name], &repo.ChartVersion{Metadata: e.Metadata, URLs: e.URLs})
		}
		marshal := rapid.SampledFrom([]func(any) ([]byte, error){yaml.Marshal, yaml.Marshal, json.Marshal}).Draw(t, "syntax")
		src, err := marshal(file)
		if err != nil {
			t.Skip("Helm cannot write these strings")
		}
		if _, err := Scan(bytes.NewReader(src)); err != nil {
			t.Fatalf("%v\n%s", err, src)
		}
		checkAnyInput(t, src, drawEntry(t))
	})
}

const varied = `# comment
annotations:
  note: "a\tb
    c"
apiVersion: v1
entries:
  a:
  - annotations:
      x/y: |+
        - one

      z: >2-
         two
    appVersion: 'it''s'
    description: plain text
      - goes on
    keywords: []
    name: a
    urls:
      - a-2.0.0.tgz
    version: 2.0.0
  -
    name: a # comment
    version: "1.0.0"
    description: |
      last
  "b": []
generated: 2020-01-01T00:00:00Z
`

func TestRecogniserAcceptsOnlyWhatTheParserDoes(t *testing.T) {
	if _, err := recognise(strings.NewReader(varied), everything()); err != nil {
		t.Fatal(err)
	}
	pieces := []string{"", " ", "  ", "\n", "\n  ", "\n    ", "\n      ", "\t", "\r", "#", " #", ":", ": ", "- ", "'", `"`, `\`, "|", ">", "+", "{}", "[]", "&a ", "*a", "? ", "---", "~", ".inf", "\u0085", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			src := varied
			for range rapid.IntRange(1, 3).Draw(t, "edits") {
				// rapid favours small numbers; the multiplier spreads them over the file.
				at := int(rapid.Uint32().Draw(t, "at")*2654435761>>8) % len(src)
				src = src[:at] + rapid.SampledFrom(pieces).Draw(t, "piece") + src[min(len(src), at+rapid.IntRange(0, 3).Draw(t, "cut")):]
			}
			checkAnyInput(t, []byte(src), entry("a", rapid.SampledFrom([]string{"0.1.0", "1.5.0"}).Draw(t, "version")))
		}
	})
}

func FuzzAdd(f *testing.F) {
	f.Add([]byte(varied))
	f.Add([]byte(oldStamp + head + "  a:\n" + item("a", "2.0.0")))
	f.Add([]byte(head + "  a: &l [{name: a, version: 2.0.0}]\n  b: *l\n"))
	f.Add([]byte(`{"apiVersion":"v1","entries":{"a":[{"name":"a","version":"2.0.0"}]}}`))
	f.Fuzz(func(t *testing.T, src []byte) { checkAnyInput(t, src, entry("a", "0.5.0")) })
}
