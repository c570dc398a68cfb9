package index

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestMain(m *testing.M) {
	// Set before the command line is parsed, which can still override them.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	log.SetOutput(io.Discard) // Helm's loader logs each entry that it drops
	os.Exit(m.Run())
}

func now() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) }

func entry(name, version string) Entry {
	return Entry{Metadata: &helmchart.Metadata{Name: name, Version: version}, URLs: []string{ArchiveURL("", name+"-"+version+".tgz")}}
}

// item is what entry gives in Helm's style.
func item(name, version string) string {
	return fmt.Sprintf("  - created: \"2030-01-02T03:04:05Z\"\n    name: %[1]s\n    urls:\n    - %[1]s-%[2]s.tgz\n    version: %[2]s\n", name, version)
}

const (
	head     = "apiVersion: v1\nentries:\n"
	oldStamp = "generated: \"2020-01-01T00:00:00Z\"\n"
	newStamp = "generated: \"2030-01-02T03:04:05Z\"\n"
)

func added(src string, entries ...Entry) (string, error) {
	var out strings.Builder
	err := Add(&out, strings.NewReader(src), entries, now())
	return out.String(), err
}

func everything() query {
	return query{chart: func(string) bool { return true }, version: func([]byte) bool { return true }}
}

func TestAddChangesNothingElse(t *testing.T) {
	b1, b2, b3 := item("b", "1.0.0"), item("b", "1.9.0"), item("b", "1.10.0")
	cases := []struct {
		name, src, want string
		add             []Entry
	}{
		{"newest", head + "  b:\n" + b2 + oldStamp, head + "  b:\n" + b3 + b2 + newStamp, []Entry{entry("b", "1.10.0")}},
		{"backport above a comment", head + "  b:\n" + b3 + "  # old\n" + b1 + oldStamp, head + "  b:\n" + b3 + b2 + "  # old\n" + b1 + newStamp, []Entry{entry("b", "1.9.0")}},
		{
			"several at once", head + "  b:\n" + b3 + oldStamp,
			head + "  a:\n" + item("a", "1.0.0") + "  b:\n" + b3 + b2 + b1 + "  c:\n" + item("c", "1.0.0") + newStamp,
			[]Entry{entry("c", "1.0.0"), entry("b", "1.0.0"), entry("a", "1.0.0"), entry("b", "1.9.0")},
		},
		{"empty map", "apiVersion: v1\nentries: {} # c\n" + oldStamp, "apiVersion: v1\nentries: # c\n  b:\n" + b1 + newStamp, []Entry{entry("b", "1.0.0")}},
		{"seed", "apiVersion: v1\nentries: {}\n", head + "  b:\n" + b1 + newStamp, []Entry{entry("b", "1.0.0")}},
		{"empty list", head + "  b: []\n" + oldStamp, head + "  b:\n" + b1 + newStamp, []Entry{entry("b", "1.0.0")}},
		{"empty items", head + "  b:\n  -\n  - null\n" + b1 + oldStamp, head + "  b:\n  -\n  - null\n" + b2 + b1 + newStamp, []Entry{entry("b", "1.9.0")}},
		{"entries last", oldStamp + head + "  b:\n" + b2, newStamp + head + "  b:\n" + b2 + b1, []Entry{entry("b", "1.0.0")}},
		{"no generated", head + "  b:\n" + b2, head + "  b:\n" + b2 + b1 + newStamp, []Entry{entry("b", "1.0.0")}},
		{"unknown keys", head + oldStamp + "serverInfo:\n  x: z\n", head + "  b:\n" + b1 + newStamp + "serverInfo:\n  x: z\n", []Entry{entry("b", "1.0.0")}},
	}
	forms := map[string]func(string) string{
		"as is":            func(s string) string { return s },
		"BOM and CRLF":     func(s string) string { return bom + strings.ReplaceAll(s, "\n", "\r\n") },
		"header":           func(s string) string { return "# c\n---\n" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for _, c := range cases {
		for form, save := range forms {
			if got, err := added(save(c.src), c.add...); err != nil || got != save(c.want) {
				t.Errorf("%s, %s: %v\n%s", c.name, form, err, cmp.Diff(save(c.want), got))
			}
		}
	}
}

func TestAddFollowsTheFilesStyle(t *testing.T) {
	old := "        -   name: b\n            version: 1.0.0\n"
	got, err := added(head+"    b:\n"+old+"generated: 2020-01-01T00:00:00Z\n", entry("b", "2.0.0"))
	want := head + `    b:
        -   created: 2030-01-02T03:04:05Z
            name: b
            urls:
                -   b-2.0.0.tgz
            version: 2.0.0
` + old + "generated: 2030-01-02T03:04:05Z\n"
	if err != nil || got != want {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func TestNewIndex(t *testing.T) {
	var out strings.Builder
	err := Add(&out, nil, []Entry{entry("b", "1.0.0")}, now())
	if want := head + "  b:\n" + item("b", "1.0.0") + newStamp; err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, cmp.Diff(want, out.String()))
	}
}

func TestOtherShapesLoseNothing(t *testing.T) {
	for name, c := range map[string]struct{ src, keeps string }{
		"JSON":        {`{"apiVersion":"v1","entries":{"b":[{"name":"b","version":"1.0.0","x":1.50},null,{"version":"bad"}]}}`, `"x":1.50},null,{"version":"bad"}]},"generated"`},
		"pretty JSON": {"{\r\n\t\"apiVersion\": \"v1\",\r\n\t\"entries\": {\"b\": [{\"name\": \"b\", \"version\": \"1.0.0\"}]}\r\n}", "\r\n\t\t\t\t\"version\": \"2.0.0\""},
		"flow":        {"# c\napiVersion: v1\nentries: {b: [{name: b, version: 1.0.0}]}\n", "# c\n"},
		"anchors":     {head + "  b:\n  - &e {name: b, version: 1.0.0}\n  c:\n  - *e\n" + oldStamp, "*e"},
		"shared list": {head + "  b: &l [{name: b, version: 1.0.0}]\n  c: *l\n" + oldStamp, "  c:\n  - name: b\n    version: 1.0.0\ngenerated"},
		"null":        {head + "  a: null\n  b:\n" + item("b", "1.0.0") + oldStamp + "...\n", "a: null"},
	} {
		got, err := added(c.src, entry("b", "2.0.0"))
		if err != nil || !strings.Contains(got, c.keeps) {
			t.Errorf("%s: %v\n%s", name, err, got)
			continue
		}
		wantHelmSees(t, []byte(c.src), []byte(got), entry("b", "2.0.0"))
		if _, err := added(got, entry("b", "2.0.0")); !errors.Is(err, ErrListed) {
			t.Errorf("%s: adding it again: %v", name, err)
		}
	}
}

func TestVersionsMatchExactly(t *testing.T) {
	src, err := added(head, entry("b", "1.0.0+22"), entry("b", "1.0.0+23"))
	if err != nil {
		t.Fatal(err)
	}
	for version, want := range map[string]bool{"1.0.0+22": true, "1.0.0": false, "1.0.0+24": false, "^1": false} {
		if listed, ok, err := Lookup(strings.NewReader(src), "b", version); err != nil || ok != want || ok && listed.URLs[0] != "b-1.0.0%2B22.tgz" {
			t.Errorf("%s: got %v, %v, %v", version, listed, ok, err)
		}
	}
	if _, err := added(src, entry("b", "1.0.0+22")); !errors.Is(err, ErrListed) {
		t.Errorf("a listed version: %v", err)
	}
	if _, err := added(src, entry("c", "1.0.0"), entry("c", "1.0.0")); !errors.Is(err, ErrListed) {
		t.Errorf("one version twice: %v", err)
	}
}

func TestScan(t *testing.T) {
	src := "annotations:\n  a/b: |\n    x\n    z\n" + head + "  a:\n" + item("a", "1.0.0") +
		"  b:\n  -\n  - appVersion: '1.10'\n    digest: \"a\\x62\"\n    urls:\n    - >-\n      u\n    version: 1.0.0 # c\n" + oldStamp
	listing, err := Scan(strings.NewReader(src), "b", "absent")
	if err != nil {
		t.Fatal(err)
	}
	want := &Listing{
		versions:    map[string][]Listed{"b": {{Name: "b", Version: "1.0.0", AppVersion: "1.10", Digest: "ab", URLs: []string{"u"}}}},
		annotations: map[string]string{"a/b": "x\nz\n"},
		emptyItems:  []string{"b"},
	}
	if got := (&Listing{map[string][]Listed{listing.Charts()[0]: listing.Versions("b")}, listing.Annotations(), listing.EmptyItems(), nil}); !cmp.Equal(got, want, cmp.AllowUnexported(Listing{})) {
		t.Errorf("got %+v", listing)
	}
}

func TestDamageIsRefusedWithItsLine(t *testing.T) {
	sound := head + "  a:\n" + item("a", "1.0.0")
	for src, want := range map[string]string{
		"":                                      "line 1: the index is empty",
		"<!DOCTYPE html>\n<html>":               "line 1: the index is damaged: it is an HTML",
		"404: Not Found":                        "line 1: the index is damaged: it has no apiVersion",
		"entries: {}\n":                         "no apiVersion",
		"apiVersion: v2\nname: a\n":             "line 2: the index is damaged: it has no entries",
		sound + "<<<<<<< HEAD\n" + oldStamp:     "line 9: the index is damaged: it has a merge conflict",
		sound + "    x: a: b\n" + oldStamp:      "line 9: the index is damaged: it is not valid YAML",
		sound + "    x: \x00\n" + oldStamp:      "line 9: the index is damaged: it is not valid YAML",
		sound + "    name: a\n" + oldStamp:      "line 9: the index is damaged: it is not valid YAML",
		sound + "  a: []\n" + oldStamp:          "line 9: the index is damaged: it is not valid YAML",
		sound + "  z: text\n" + oldStamp:        "line 9: the index is damaged: z is not a list",
		sound + oldStamp + "---\n" + sound:      "line 10: the index is damaged: it has a second",
		sound + "  - name: a\n":                 "line 9: the index is damaged: it ends in the middle",
		sound + "generated: 2020-01-01T0":       "line 9: the index is damaged: `generated`",
		"{\"apiVersion\":\"v1\",\n\"entries\":": "not valid YAML",
	} {
		_, addErr := added(src, entry("b", "1.0.0"))
		_, scanErr := Scan(strings.NewReader(src), "b")
		for _, err := range []error{addErr, scanErr} {
			if !fault.IsFixable(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", src, err, want)
			}
		}
	}
}

func TestOnlyACutBetweenEntriesGoesUnnoticed(t *testing.T) {
	start := head + "  a:\n" + item("a", "2.0.0")
	whole := start + item("a", "1.0.10")
	for size := len(start + "  -"); size < len(whole)-1; size++ {
		if _, err := Scan(strings.NewReader(whole[:size])); !fault.IsFixable(err) {
			t.Errorf("cut after %q: got %v", whole[len(start):size], err)
		}
	}
}

type failingReader struct{ io.Seeker }

func (failingReader) Read([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestReadErrorsAreNotDamage(t *testing.T) {
	if _, err := Scan(failingReader{strings.NewReader("")}); !errors.Is(err, io.ErrClosedPipe) || fault.IsFixable(err) {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	for want, src := range map[string]string{
		"at most 64 MiB":    head + "x: [" + strings.Repeat("a,", maxParsedValues) + "]",
		"more than 1000000": head + "  a:\n" + strings.Repeat("  -\n", maxKept+1),
		"aliases expand":    head + "x: &a " + strings.Repeat("a", 1<<16) + "\nz: [" + strings.Repeat("*a,", 2000) + "]",
	} {
		if _, err := Scan(strings.NewReader(src)); !fault.IsFixable(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestArchiveURL(t *testing.T) {
	for base, want := range map[string]string{"": "a-1.0.0%2B2.tgz", "https://h/a%20b/": "https://h/a%20b/a-1.0.0%2B2.tgz", "charts": "charts/a-1.0.0%2B2.tgz"} {
		if got := ArchiveURL(base, "a-1.0.0+2.tgz"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCorpusTakesTheFastPath(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(testenv.Reference(t, "corpus", "indexes"), "*.yaml"))
	if len(names) == 0 {
		t.Fatal("no indexes")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			src, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			found, err := recognise(bytes.NewReader(src), everything())
			if err != nil {
				t.Fatal(err)
			}
			wantParserAgrees(t, src, found.listing)
			e := entry(found.listing.Charts()[0], "0.2.1-new")
			out, err := added(string(src), e)
			if err != nil {
				t.Fatal(err)
			}
			wantHelmSees(t, src, []byte(out), e)

			isStamp := func(line string) bool { return strings.HasPrefix(line, "generated:") }
			before, after := slices.DeleteFunc(strings.Split(string(src), "\n"), isStamp), slices.DeleteFunc(strings.Split(out, "\n"), isStamp)
			at := slices.IndexFunc(after, func(line string) bool { return strings.Contains(line, "created") && strings.Contains(line, "2030-") })
			if !slices.Equal(before, slices.Delete(after, at, at+5)) {
				t.Error("more changed than the entry and `generated`")
			}
		})
	}
}

func BenchmarkLargeIndex(b *testing.B) {
	var src bytes.Buffer
	src.WriteString(head + "  big:\n")
	sample, _ := yaml.Marshal([]*helmchart.Metadata{{
		APIVersion: "v2", AppVersion: "v1.2.3", Description: strings.Repeat("A chart of some kind. ", 6), Home: "https://example.com/big",
		Annotations: map[string]string{"artifacthub.io/changes": strings.Repeat("- kind: changed\n  description: something\n", 3)},
		Keywords:    []string{"one", "two", "three"}, Maintainers: []*helmchart.Maintainer{{Name: "someone", Email: "someone@example.com"}},
		Name: "big", Sources: []string{"https://example.com/source/big", "https://example.com/source/charts"},
	}})
	indented := "  " + strings.ReplaceAll(string(sample), "\n", "\n  ")
	for i := 30_000; i > 0; i-- {
		fmt.Fprintf(&src, "%s  created: \"2020-01-01T00:00:00.123456789Z\"\n    digest: a%063d\n    urls:\n    - https://example.com/big-1.%d.0.tgz\n    version: 1.%[3]d.0\n", indented, i, i)
	}
	src.WriteString(oldStamp)
	for name, run := range map[string]func(io.ReadSeeker) error{
		"Scan":   func(r io.ReadSeeker) error { _, err := Scan(r, "big"); return err },
		"Lookup": func(r io.ReadSeeker) error { _, _, err := Lookup(r, "big", "2.0.0"); return err },
		"Add":    func(r io.ReadSeeker) error { return Add(io.Discard, r, []Entry{entry("big", "2.0.0")}, now()) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(src.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if err := run(bytes.NewReader(src.Bytes())); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
