package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

func becomes(text string) func(string) (string, error) {
	return func(string) (string, error) { return text, nil }
}

// In src, «old→new» is an edit that must happen.
func TestRewrite(t *testing.T) {
	at, match := func(s string) Path { return mustPath(t, s) }, regexp.MustCompile
	marked := regexp.MustCompile(`«(.*?)→(.*?)»`)
	for _, c := range []struct {
		file  string
		place Place
		to    string
		src   string
	}{
		{"a.yaml", Place{Path: at("l[1].tag")}, "1.6", "l:\n- tag: 1.5\n- tag: «1.5→1.6» # c\n"},
		{"a.yaml", Place{Path: at("tag")}, "1.10", "tag: «1.9→\"1.10\"»\n"},
		{"a.yaml", Place{Path: at("tag")}, "1.10", "tag: 1.10\n"},
		{"a.yaml", Place{Path: at("tag")}, "v2", "a: &a v1\ntag: «*a→v2»\n"},
		{"a.yaml", Place{Path: at("tag")}, "v2", "tag:«→ v2»\n"},
		{"a.yaml", Place{Path: at("a"), Match: match(`x:(\S+)`)}, "2.0", "a: >- # x:1.0\n  run x:«1.0→2.0»\n  and y:1.0\n\n  x:«1.0→2.0»\nb: x:1.0\n"},
		{"a.yaml", Place{Path: at("a"), HCL: at("m.v")}, "2.0", "a: |\n  m {\n    \n    w = \"1.0\"\n    v = \"«1.0→2.0»\"\n  }\n"},
		{"a.yaml", Place{Path: at("a"), HCL: at("v"), Match: match(`[\d.]+`)}, "2.10", `a: "v = \"~> «1.0→2.10»\"\n"` + "\n"},
		{"a.json", Place{Path: at("a[1].v")}, "a/b:2", "{\n\t\"a\": [1, {\"v\": 0, \"v\" : \"a\\/b:«1→2»\"}],\n\t\"e\": \"\\ud83d\\ude00\"\n}\n"},
		{"a.json", Place{Path: at("v")}, "1.6", `{"v":«1.5→1.6»}`},
		{"a.JSON", Place{Path: at("v")}, "1.5.1", `{"v":«1.5→"1.5.1"»}`},
		{"a.json", Place{Path: at("[0]")}, "1", `[«null→"1"»]`},
		{"a.json", Place{Path: at("v"), HCL: at("v")}, "2", `{"v":"v = \"«1→2»\""}`},
		{"a.tf", Place{HCL: at(`module."a.b".version`)}, "2.0.0", "module \"c\" {\n  version = \"1.0.0\"\n}\nmodule \"a.b\" {\n  version = \"«1.0.0→2.0.0»\" // c\n}\n"},
		{"a.tf", Place{HCL: at("b.l[1].k")}, "1.10", "b {\n  l = [0, { \"k\" : «1.9→\"1.10\"» }]\n}\nb {\n  l = ([0, { k = \"«→1.10»\" }])\n}\n"},
		{"a.tf", Place{HCL: at("v")}, "${x}", "v = \"«1→$${x}»\"\n"},
		{"a.tf", Place{HCL: at("v"), Match: match(`tag: (.*)`)}, "2", "v = <<-E1\n  a: 1\n  tag: «1→2»\n  E1\n"},
		{"Dockerfile", Place{Match: match(`(?m)^ARG V=(.*)$`)}, "2", "FROM a\nARG V=«1→2»\nARG W=1\nARG V=«→2»\n"},
		{"a.md", Place{Match: match(`a(\d(\.\d)?)-(\d)|b(\d)`)}, "7", "a«1.2→7»-«3→7» b«4→7»\n"},
		{"Dockerfile", Place{Marker: "app"}, "2.0.0-rc.1", "# chartwright: app\nFROM a:«1.2→2.0.0-rc.1»-alpine3.19\n# chartwright: app-two\nFROM b:1.2\n"},
		{"a.md", Place{Marker: "app"}, "2.0.0", "![«v1.2.3-rc.1→2.0.0»](b/V-«1.2.3--rc.1→2.0.0»-informational) <!--chartwright: app-->\n1.2.3\n"},
		{"a.go", Place{Marker: "a-1.2"}, "2.0.0", "get(\"10.0.0.1/a_«1.2.3+b1→2.0.0».tgz\", \"«1.0→2.0.0»-devel\") // chartwright: a-1.2"},
	} {
		for form, save := range savedForms() {
			if form == "CR" && c.place.Marker == "" || form == "header" && c.file != "a.yaml" {
				continue
			}
			src, want := save(marked.ReplaceAllString(c.src, "$1")), save(marked.ReplaceAllString(c.src, "$2"))
			if got, err := Rewrite(c.file, []byte(src), c.place, becomes(c.to)); err != nil || string(got) != want {
				t.Errorf("%s: %q\ngot %q, %v", form, c.src, got, err)
			}
		}
	}
}

func TestRewriteRefuses(t *testing.T) {
	v, digits := Key("v"), regexp.MustCompile(`\d[\d.]*`)
	for _, c := range []struct {
		file, src string
		place     Place
		want      string
	}{
		{"a.json", `{"w":1}`, Place{Path: v}, "not found"},
		{"a.tf", "v {\n}\n", Place{HCL: v}, "not found"},
		{"a.yaml", "w: 1\nv: x", Place{Path: v, Match: digits}, "not found"},
		{"a", "chartwright: app 1.0", Place{Marker: "app"}, "not found"},
		{"a.json", "{\n\"v\":1,\n}", Place{Path: v}, "line 3: not valid JSON"},
		{"a.json", "", Place{Path: v}, "line 1: not valid JSON"},
		{"a.json", `{"v":[]}`, Place{Path: v}, "name a single value"},
		{"a.tf", "\nv = = 1\n", Place{HCL: v}, "line 2: not valid HCL"},
		{"a.tf", `v = "a${var.b}"`, Place{HCL: v}, "not a plain string"},
		{"a.tf", "v = " + strings.Repeat("[", 5000), Place{HCL: v}, "nests too deeply"},
		{"a.tf", "v = " + strings.Repeat("!", 20000), Place{HCL: v}, "nests too deeply"},
		{"a.tf", strings.Repeat("\n", maxHCLSize+1), Place{HCL: v}, "limit of 1 MiB"},
		{"a", "1.0 # chartwright: app\n# chartwright: app\n\n1.0", Place{Marker: "app"}, "line 2: neither"},
		{"a", strings.Repeat("1 ", maxValues+1), Place{Match: digits}, "more than 1000 values"},
		{"a", "1.0", Place{Match: digits}, "would not be found again"},
		{"a.json", `{"v":1.0}`, Place{Match: regexp.MustCompile(`:(.*)}`)}, "would be damaged"},
		{"a.yaml", "a: &a {b: x1}\nv: *a", Place{Path: mustPath(t, "v.b")}, "inside the alias"},
	} {
		_, err := Rewrite(c.file, []byte(c.src), c.place, becomes("2.0.0-rc.1"))
		if !fault.IsFixable(err) || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrNotFound) != (c.want == "not found") {
			t.Errorf("%.40q: got %v, want %q", c.src, err, c.want)
		}
	}
}

func TestFindPointsIntoNestedValues(t *testing.T) {
	src := "\ufeffa: |\r\n  w = \"1\"\r\n  é = \"~> 1\"\r\n"
	got, err := Find("a.yaml", []byte(src), Place{Path: Key("a"), HCL: Key("é"), Match: regexp.MustCompile(`\d`)})
	if err != nil || len(got) != 1 || got[0] != (Scalar{"1", 3, 11, `  é = "~> `}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTextKeepsALegacyEncoding(t *testing.T) {
	got, err := Rewrite("README", []byte("caf\xe9 1.0 # chartwright: a"), Place{Marker: "a"}, becomes("2.0"))
	if err != nil || string(got) != "caf\xe9 2.0 # chartwright: a" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRewriteOfPublicPins(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(testenv.Reference(t, "corpus", "pins", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	patterns := map[string]string{
		"Version":    `!\[Version: ([^\]]+)\]\(\S+/Version-(.+?)-informational`,
		"AppVersion": `AppVersion: ([^\]]+)|AppVersion-(.+?)-informational|controller\.image\.tag .*"(.+)"`,
	}
	for _, row := range strings.Split(strings.TrimSpace(read("pins.tsv")), "\n")[1:] {
		cells := strings.Split(row, "\t")
		file, where, old := cells[0], strings.Fields(cells[1]), cells[2]
		place, count := Place{}, 1
		switch {
		case where[0] == "hcl":
			place.HCL = mustPath(t, where[1])
		case where[0] == "yaml":
			if place.Path = mustPath(t, where[1]); len(where) > 2 && where[2] == "then" {
				place.HCL = mustPath(t, where[4])
			}
		case where[1] == "ARG":
			place.Match = regexp.MustCompile(`(?m)^ARG ` + where[2] + `=(.*)$`)
		default:
			place.Match = regexp.MustCompile(patterns[where[1]])
			count = place.Match.NumSubexp()
		}
		for form, save := range savedForms() {
			if form == "CR" || form == "header" {
				continue
			}
			const next = "987.65.4"
			out, err := Rewrite(file, []byte(save(read(file))), place, func(s string) (string, error) { return strings.Replace(s, old, next, 1), nil })
			text := decode(out).text
			back, _ := decode(out).encode(strings.ReplaceAll(text, next, old))
			if err != nil || strings.Count(text, next) != count || string(back) != save(read(file)) {
				t.Errorf("%s, %s: %d values changed, or something else did: %v", row, form, strings.Count(text, next), err)
			}
		}
	}
}

// Each format's own reader must see the new value, with the bytes around it unchanged.
func TestRewriteWritesAnyValue(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("0112..v-é \"'\\#:{}$%/\n")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		old, want := text.Draw(t, "old"), text.Draw(t, "new")
		format := rapid.SampledFrom([]string{"json", "yaml", "tf"}).Draw(t, "format")
		place, head, written, tail := Place{Path: Key("v")}, "{\"a\": \"1.2\",\r\n \"v\":  ", doubleQuote(old), " , \"z\": 1.10}\n"
		switch format {
		case "yaml":
			head, written, tail = "a: 1.2\nv:  ", Inline(old), " # 1.2\nz: 1.10\n"
		case "tf":
			if strings.Contains(old+want, "$${") || strings.Contains(old+want, "%%{") {
				t.Skip("HCL's escapes are ambiguous here")
			}
			place, head, tail = Place{HCL: Key("v")}, "a = \"1.2\"\nv  = ", " # 1.2\nz = 1.10\n"
			written = strings.NewReplacer("${", "$${", "%{", "%%{").Replace(written)
		}
		out, err := Rewrite("a."+format, []byte(head+written+tail), place, func(got string) (string, error) {
			if got != old {
				return "", fmt.Errorf("read %q", got)
			}
			return want, nil
		})
		if err != nil || !strings.HasPrefix(string(out), head) || !strings.HasSuffix(string(out), tail) {
			t.Fatalf("got %q, %v", out, err)
		}
		var got struct{ V string }
		switch format {
		case "json":
			err = json.Unmarshal(out, &got)
		case "yaml":
			err = yaml.Unmarshal(out, &got)
		default:
			file, _ := hclsyntax.ParseConfig(out, "", hcl.InitialPos)
			attributes, _ := file.Body.JustAttributes()
			v, _ := attributes["v"].Expr.Value(nil)
			got.V = v.AsString()
		}
		if err != nil || got.V != want {
			t.Fatalf("%q reads as %q, %v", out, got.V, err)
		}
	})
}
