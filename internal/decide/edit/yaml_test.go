package edit

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func TestMain(m *testing.M) {
	// Set before the command line is parsed, which can still override them.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func mustPath(t *testing.T, s string) Path {
	t.Helper()
	p, err := ParsePath(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// savedForms gives the ways in which editors save the same text.
func savedForms() map[string]func(string) string {
	return map[string]func(string) string{
		"as is":     func(s string) string { return s },
		"BOM":       func(s string) string { return "\ufeff" + s },
		"CRLF":      func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":        func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"header":    func(s string) string { return "# é\n---\n" + s },
		"UTF-16 LE": func(s string) string { return utf16(unicode.LittleEndian, s) },
		"UTF-16 BE": func(s string) string { return utf16(unicode.BigEndian, s) },
	}
}

func utf16(order unicode.Endianness, s string) string {
	out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return out
}

func TestSetYAML(t *testing.T) {
	for _, c := range []struct{ name, src, path, value, want string }{
		{"plain", "a: 1.0.0   # c\nb: x\n", "a", "1.1.0", "a: 1.1.0   # c\nb: x\n"},
		{"no final newline", "a: x", "a", "z", "a: z"},
		{"double", "a: \"x\\\"\" # \"\n", "a", "z", "a: \"z\" # \"\n"},
		{"single", "a: 'it''s'\n", "a", "z'", "a: 'z'''\n"},
		{"number becomes a string", "a: 1.10\n", "a", "1.10", "a: \"1.10\"\n"},
		{"repeated key", "a: x\na: z\n", "a", "w", "a: x\na: w\n"},
		{"list", "i:\n- t: x\n-   t: z\n", "i[1].t", "w", "i:\n- t: x\n-   t: w\n"},
		{"odd key", "n:\n  a.b/c: x\n", `n."a.b/c"`, "w", "n:\n  a.b/c: w\n"},
		{"non-ASCII", "{é😀: ü, a: x}\n", "a", "w", "{é😀: ü, a: w}\n"},
		{"line separator above", "b: \"x\u2028 z\"\na: x\n", "a", "w", "b: \"x\u2028 z\"\na: w\n"},
		{"comma in flow", "m: {a: x}\n", "m.a", "p,q", "m: {a: \"p,q\"}\n"},
		{"empty", "a:\nb: x\n", "a", "w", "a: w\nb: x\n"},
		{"empty with comment", "a:  # c\n", "a", "w", "a: w  # c\n"},
		{"empty item", "a:\n-\n- x\n", "a[0]", "w", "a:\n- w\n- x\n"},
		{"empty in flow", "m: {a: , b: x}\n", "m.a", "w", "m: {a: w , b: x}\n"},
		{"bare key in flow", "m: {a, b: x}\n", "m.a", "w", "m: {a: w, b: x}\n"},
		{"empty with anchor", "a: &v\nb: x\n", "a", "w", "a: &v w\nb: x\n"},
		{"null", "a: ~\n", "a", "w", "a: w\n"},
		{"anchor keeps its aliases", "a: &v x\nb: *v\n", "a", "w", "a: &v w\nb: *v\n"},
		{"alias", "a: &v 'x'\nb: *v # c\n", "b", "w", "a: &v 'x'\nb: 'w' # c\n"},
		{"string tag", "a: !!str &v 1.0\n", "a", "w", "a: !!str &v w\n"},
		{"number tag", "a: !!float 1.0\n", "a", "w", "a: !!str w\n"},
		{"inherited", "d: &d\n  t: x\ni:\n  <<: *d\n  r: z\n", "i.t", "w", "d: &d\n  t: x\ni:\n  <<: *d\n  t: w\n  r: z\n"},
		{"merge below the key wins", "d: &d {t: x}\ni:\n  t: z\n  <<: [*d]\n", "i.t", "w", "d: &d {t: x}\ni:\n  t: z\n  <<: [*d]\n  t: w\n"},
		{"on the next line", "a:\n  x\nb: z\n", "a", "w", "a:\n  w\nb: z\n"},
		{"several lines", "a: x\n  z\n\n  q\nb: z\n", "a", "w", "a: w\nb: z\n"},
		{"folded", "a: >- # c\n    x\n    z\n\nb: z\n", "a", "1.10", "a: >- # c\n    1.10\n\nb: z\n"},
		{"literal loses its newline", "a: |\n  x\nb: z\n", "a", "w", "a: |-\n  w\nb: z\n"},
		{"literal of several lines", "a: |\n  x\n   z\n", "a", "x\n\n w\n", "a: |\n  x\n\n   w\n"},
		{"empty literal", "a: |\nb: z\n", "a", "w", "a: \"w\"\nb: z\n"},
		{"later document", "b: x\n---\na: x\n---\na: x\n", "a", "w", "b: x\n---\na: w\n---\na: x\n"},
	} {
		for form, save := range savedForms() {
			got, err := SetYAML([]byte(save(c.src)), mustPath(t, c.path), c.value)
			if err != nil || string(got) != save(c.want) {
				t.Errorf("%s, %s: got %q, %v; want %q", c.name, form, got, err, save(c.want))
			}
		}
	}
}

func TestJSONStaysJSON(t *testing.T) {
	got, err := SetYAML([]byte("{\n  \"a\": null\n}\n"), Key("a"), "x")
	if err == nil {
		got, err = AddYAML(got, "b", "z", "a")
	}
	if want := "{\n  \"a\": \"x\",\n  \"b\": \"z\"\n}\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestOnlyAmbiguousValuesAreQuoted(t *testing.T) {
	for _, v := range []string{"", "1.10", "1e3", "1234e567", "true", "yes", "N", "~", "2024-01-02", "0x1F", "1_000", "1:30", ".inf", "a: b", "a #b", "*a", " a"} {
		if got := Inline(v); got != `"`+v+`"` {
			t.Errorf("Inline(%q) = %s", v, got)
		}
	}
	for _, v := range []string{"1.2.3", "v1.10", "1.0.0-rc.1+b", "sha256:ab", "ghcr.io/a/b:1.2", "~> 4.0", "2024.01.02"} {
		if got := Inline(v); got != v {
			t.Errorf("Inline(%q) = %s", v, got)
		}
	}
}

func TestGetYAML(t *testing.T) {
	src := []byte("\ufeffa: 1.10\r\nb: &b 'x'\r\nc: *b\r\nd: null\r\ne: \"null\"\r\n")
	for key, want := range map[string]Scalar{"a": {"1.10", 1, 4, ""}, "c": {"x", 3, 4, ""}, "d": {"", 4, 4, ""}, "e": {"null", 5, 4, ""}} {
		if got, err := GetYAML(src, Key(key)); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", key, got, err, want)
		}
	}
	for _, path := range []string{"z", "a.b", "a[0]"} {
		if _, err := GetYAML(src, mustPath(t, path)); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ src, path, want string }{
		{"a:\n  b: x\n", "a", "line 2: a is a map or a list"},
		{"d: &d {t: x}\ni: *d\n", "i.t", "line 2: i.t lies inside the alias *d"},
		{"d: &d {m: {t: x}}\ni: {<<: *d}\n", "i.m.t", "line 2: i.m.t lies inside the alias *d"},
		{"a: x\nb: x\n c: x\n", "a", "not valid YAML: line 3"},
		{"a: x\n# caf\xe9\n", "a", "line 2: the text is not valid Unicode"},
		{"a: &a {<<: *a}\n", "a.b", "not found"},
	} {
		_, err := SetYAML([]byte(c.src), mustPath(t, c.path), "w")
		if !fault.IsFixable(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.src, err, c.want)
		}
	}
	if _, err := AddYAML([]byte("a: x\n"), "a", "w", ""); !fault.IsFixable(err) {
		t.Errorf("adding a key that is there: %v", err)
	}
}

func TestAnEditThatChangesMoreIsRefused(t *testing.T) {
	f := parse([]byte("a: x\nb: x\n"))
	if out, err := f.apply(Key("a"), "w", false, 1, []splice{{3, 9, "w\nb: w"}}); !fault.IsFixable(err) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAddYAML(t *testing.T) {
	for _, c := range []struct{ name, src, want string }{
		{"after the key", "v: x # c\n# about b\nb: x\n", "v: x # c\nk: \"1.0\"\n# about b\nb: x\n"},
		{"at the end", "a: x\nb:\n  - {c: [d]\n    }\n\n", "a: x\nb:\n  - {c: [d]\n    }\nk: \"1.0\"\n\n"},
		{"no final newline", "a: x\nv: x", "a: x\nv: x\nk: \"1.0\""},
		{"indented", "  v: x\n", "  v: x\n  k: \"1.0\"\n"},
		{"after a block", "v: |\n  x\n  # z\nb: x\n", "v: |\n  x\n  # z\nk: \"1.0\"\nb: x\n"},
		{"block that keeps blank lines", "v: |+\n  x\n\n", "k: \"1.0\"\nv: |+\n  x\n\n"},
		{"flow", "{v: x, b: x}\n", "{v: x, k: \"1.0\", b: x}\n"},
		{"empty flow", "{}\n", "{\"k\": \"1.0\"}\n"},
		{"first document", "a: x\n---\nv: x\n", "a: x\nk: \"1.0\"\n---\nv: x\n"},
		{"only a comment", "# c\n", "# c\nk: \"1.0\"\n"},
	} {
		for form, save := range savedForms() {
			got, err := AddYAML([]byte(save(c.src)), "k", "1.0", "v")
			if err != nil || string(got) != save(c.want) {
				t.Errorf("%s, %s: got %q, %v; want %q", c.name, form, got, err, save(c.want))
			}
		}
	}
}

func TestPathsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p Path
		for _, key := range rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "keys") {
			p.steps = append(p.steps, step{key: key})
			if rapid.Bool().Draw(t, "indexed") {
				p.steps = append(p.steps, step{index: len(key), isIndex: true})
			}
		}
		if got, err := ParsePath(p.String()); err != nil || !cmp.Equal(got.steps, p.steps, cmp.AllowUnexported(step{})) {
			t.Fatalf("%s: got %v, %v", p, got, err)
		}
	})
	for _, bad := range []string{"", "a.", "a..b", "a[", "a[-1]", `a."b`, "a[0]b", "a b"} {
		if _, err := ParsePath(bad); !fault.IsFixable(err) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestHelmReadsAnyValueAndNoOtherByteChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frame := rapid.SampledFrom([][2]string{
			{"é: x\nm:\n  k: ", "  # c\nz: 1\n"}, {"\ufeffm:\r\n    k:\t", "\r\n"}, {"m: {é: x, k: ", ", z: 1}"}, {"m:\n k: ", ""},
		}).Draw(t, "frame")
		old := rapid.SampledFrom([]string{"x", "1.10", "'a b'", `"a\"b"`, "null", "a\n     b"}).Draw(t, "old")
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+0-9._:exobTZ]{1,10}`), rapid.StringMatching(`[ a#:,'"\[\]{}?!&*|>\n\t-]{1,5}`)).Draw(t, "value")

		out, err := SetYAML([]byte(frame[0]+old+frame[1]), Path{[]step{{key: "m"}, {key: "k"}}}, value)
		if err != nil || !strings.HasPrefix(string(out), frame[0]) || !strings.HasSuffix(string(out), frame[1]) {
			t.Fatalf("got %q, %v", out, err)
		}
		var read struct{ M struct{ K *string } }
		asJSON, err := yaml.YAMLToJSON(out)
		if err != nil || json.Unmarshal(asJSON, &read) != nil || read.M.K == nil || *read.M.K != value {
			t.Fatalf("Helm reads %q as %s, %v", out, asJSON, err)
		}
	})
}

func TestCorpusChartsChangeByOneLine(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(testenv.Reference(t, "corpus", "chart-yaml"), "*.yaml"))
	if len(names) == 0 {
		t.Fatal("no charts")
	}
	for _, name := range names {
		src, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range map[string]string{"version": "99.0.0", "appVersion": "99.10"} {
			var want, got map[string]any
			if err := yaml.Unmarshal(src, &want); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			want[key] = value
			out, err := SetYAML(src, Key(key), value)
			if errors.Is(err, ErrNotFound) {
				out, err = AddYAML(src, key, value, "version")
			}
			if err != nil || yaml.Unmarshal(out, &got) != nil || !cmp.Equal(got, want) {
				t.Errorf("%s: %s: %v\n%s", name, key, err, cmp.Diff(want, got))
			}
			if removed, added := changedLines(string(src), string(out)); removed > 1 || added != 1 {
				t.Errorf("%s: %s: %d lines removed and %d added", name, key, removed, added)
			}
		}
	}
}

func changedLines(before, after string) (removed, added int) {
	a, b := strings.Split(before, "\n"), strings.Split(after, "\n")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a), len(b)
}

func TestExpansion(t *testing.T) {
	src := fmt.Sprintf("a: &a %s\nb: &b [*a, *a]\nc: [*b, *b]\n", strings.Repeat("x", 1000))
	if added, err := Expansion([]byte(src), 1<<20); err != nil || added < 6000 || added > 7000 {
		t.Errorf("got %d, %v", added, err)
	}
	if _, err := Expansion([]byte(src), 5000); !fault.IsFixable(err) || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}
