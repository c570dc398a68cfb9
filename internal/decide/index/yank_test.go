package index

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// wantYanked yanks a version, and checks that Helm then sees all but that one.
func wantYanked(t failer, src []byte, name, version string) []byte {
	var out bytes.Buffer
	if err := Yank(&out, bytes.NewReader(src), name, version, "it's \"bad\":\n# very", now()); err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	before, errBefore := helmLoads(src)
	after, errAfter := helmLoads(out.Bytes())
	listing, err := Scan(bytes.NewReader(out.Bytes()))
	if err := errors.Join(errBefore, errAfter, err); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	want := slices.DeleteFunc(before, func(entry string) bool {
		return strings.Contains(entry, fmt.Sprintf(`"name":%q`, name)) && strings.Contains(entry, fmt.Sprintf(`"version":%q`, version))
	})
	if _, listed := listing.Find(name, version); listed || !slices.Equal(after, want) {
		t.Fatalf("Helm sees %d entries, want %d:\n%s", len(after), len(want), &out)
	}
	if record, _ := listing.Yanked(name, version); record != `2030-01-02T03:04:05Z it's "bad": # very` {
		t.Fatalf("the record is %q", record)
	}
	return out.Bytes()
}

func TestYankTakesOutOnlyItsVersion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := []Entry{entry("a", "1.0.0"), entry("b", "1.0.0+1"), entry("b", "1.0.0+2"), entry("b", "2.0.0")}
		var fresh bytes.Buffer
		if err := Add(&fresh, nil, entries, now()); err != nil {
			t.Fatal(err)
		}
		text := fresh.String()
		if rapid.Bool().Draw(t, "without generated") {
			text, _, _ = strings.Cut(text, "generated:")
		}
		annotations := rapid.SampledFrom([]string{"", "annotations:\n", "annotations: {} # none\n", "annotations:\n    own: kept\n", "annotations: {own: kept}\n"}).Draw(t, "annotations")
		if rapid.Bool().Draw(t, "annotations first") {
			text = annotations + text
		} else {
			text += annotations
		}
		switch rapid.SampledFrom([]string{"plain", "CRLF", "no last line end", "JSON"}).Draw(t, "form") {
		case "CRLF":
			text = bom + strings.ReplaceAll(text, "\n", "\r\n")
		case "no last line end":
			text = strings.TrimSuffix(text, "\n")
		case "JSON":
			asJSON, _ := yaml.YAMLToJSON([]byte(text))
			text = string(asJSON)
		}
		src := []byte(text)
		for _, e := range rapid.Permutation(entries).Draw(t, "order") {
			src = wantYanked(t, src, e.Metadata.Name, e.Metadata.Version)
		}
		if strings.Contains(annotations, "kept") != bytes.Contains(src, []byte("kept")) {
			t.Fatalf("another's annotation is lost:\n%s", src)
		}
		if err := Yank(&fresh, bytes.NewReader(src), "a", "1.0.0", "", now()); !errors.Is(err, ErrNotListed) {
			t.Fatalf("yanking what is not listed gave %v", err)
		}
		out, err := added(string(src), entry("b", "3.0.0"))
		if err != nil {
			t.Fatal(err)
		}
		wantHelmSees(t, src, []byte(out), entry("b", "3.0.0"))
	})
}

func TestKeepOneLeavesThatEntryAndNoRecord(t *testing.T) {
	const block = `apiVersion: v1
entries:
  a:
  - {name: a, version: 1.0.0, digest: d0, urls: [a.tgz]}
  - name: a
    version: 2.0.0
    digest: other
    urls: [a2.tgz]
  - name: a
    version: 1.0.0
    digest: d1
    urls: [a.tgz]
  - name: a
    version: 1.0.0
    digest: d2
    urls: [a.tgz]
`
	asJSON, _ := yaml.YAMLToJSON([]byte(block))
	plain := strings.Replace(block, "{name: a, version: 1.0.0, digest: d0, urls: [a.tgz]}", "name: a\n    version: 1.0.0\n    digest: d0", 1)
	for _, src := range []string{block, plain, bom + strings.ReplaceAll(plain, "\n", "\r\n"), string(asJSON)} {
		for kept := range 3 {
			var out bytes.Buffer
			err := KeepOne(&out, strings.NewReader(src), "a", "1.0.0", kept, now())
			entries, loadErr := helmLoads(out.Bytes())
			if all := fmt.Sprint(entries); errors.Join(err, loadErr) != nil || len(entries) != 2 || !strings.Contains(all, fmt.Sprint(`"d`, kept)) || strings.Contains(out.String(), "yank") {
				t.Errorf("keeping entry %d gave %v, %v:\n%s", kept, err, loadErr, &out)
			}
		}
	}
}

func TestReadAgreesWithHelmOnTheCorpus(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(testenv.Reference(t, "corpus", "indexes"), "*.yaml"))
	for _, name := range names {
		src, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		contents, err := Read(bytes.NewReader(src), nil)
		loaded, helmErr := helmLoads(src)
		if err := errors.Join(err, helmErr); err != nil {
			t.Fatal(name, err)
		}
		sound := slices.DeleteFunc(contents.Records, func(r Record) bool { return r.Fatal != nil || r.Invalid != nil })
		if len(sound) != len(loaded) || len(contents.UnknownKeys) > 0 {
			t.Errorf("%s: %d sound entries and the unknown keys %v, but Helm loads %d", name, len(sound), contents.UnknownKeys, len(loaded))
		}
	}
}
