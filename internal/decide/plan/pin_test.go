package plan

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/edit"
)

func TestPinKeepsItsForm(t *testing.T) {
	current, _ := bump.ParseVersion("1.2.3")
	next, _ := bump.ParseVersion("v1.3.0")
	for value, want := range map[string]string{
		"1.2.3":                      "1.3.0",
		"v1.2.3":                     "v1.3.0",
		"1.0.0":                      "1.3.0",
		"11.2.3":                     "1.3.0",
		"1.2.30":                     "1.3.0",
		"v1.2.3-alpine":              "v1.3.0-alpine",
		"debug-v1.2.3":               "debug-v1.3.0",
		"example.com:5000/app:1.2.3": "example.com:5000/app:1.3.0",
		"example.com:5000/app":       "example.com:5000/app:v1.3.0",
		"app:latest":                 "app:v1.3.0",
		"1.0.0-alpine3.20":           "1.3.0-alpine3.20",
		"1.0.0-rc.1":                 "1.3.0",
		"~> 1.0":                     "~> 1.3",
		"^1.0.0":                     "^1.3.0",
		">= 1.0, < 2.0":              ">= 1.3.0, < 2.0",
		"latest":                     "v1.3.0",
		"":                           "v1.3.0",
	} {
		if got := splitPin(value, current, next).with(next, false); got != want {
			t.Errorf("%q becomes %q, want %q", value, got, want)
		}
	}
}

func TestPinWithADigest(t *testing.T) {
	to, _ := bump.ParseVersion("v2.0.0")
	p := pin{Pin: config.Pin{DigestOf: "app"}, to: to, digest: "sha256:bb"}
	for value, want := range map[string]string{
		"":                          "sha256:bb",
		"sha256:aa":                 "sha256:bb",
		"1.0.0@sha256:aa":           "2.0.0@sha256:bb",
		"example.com/app:v1.0.0":    "example.com/app:v2.0.0@sha256:bb",
		"example.com/app@sha256:aa": "example.com/app@sha256:bb",
	} {
		if got := p.moved(edit.Scalar{Value: value}); got != want {
			t.Errorf("%q becomes %q, want %q", value, got, want)
		}
	}
}

func TestPinRefusesToLeaveItsOwnRange(t *testing.T) {
	to, _ := bump.ParseVersion("2.0.0")
	p := pin{file: File{Path: "main.tf"}, found: []edit.Scalar{{Value: ">= 1.0, < 2.0", Line: 7}}, to: to}
	if err := p.refusal(); err == nil || !strings.Contains(err.Error(), "main.tf:7") {
		t.Errorf("got %v", err)
	}
}

func TestPinWritesAVersionAsItsPlaceSpellsIt(t *testing.T) {
	const badge = "README.md:/Version(?:: |-)(\\S+?)(?:\\]|-informational)/"
	for _, c := range []struct{ pin, from, to, before, after string }{
		{"v.yaml:image.tag", "1.2.3", "1.2.4+b1", "image: {tag: 1.2.3}", "image: {tag: 1.2.4_b1}"},
		{"v.yaml:imageTag", "1.2.3+b1", "1.2.3+b2", "imageTag: 1.2.3_b1", "imageTag: 1.2.3_b2"},
		{"v.yaml:tag", "v1.30.2+k3s1", "v1.30.2+k3s2", "tag: v1.30.2-k3s1", "tag: v1.30.2-k3s2"},
		{"v.yaml:tag", "1.2.3+own9", "1.2.3+own10", "tag: 1.2.3-own9-alpine", "tag: 1.2.3-own10-alpine"},
		{"v.yaml:tag", "1.2.3+own9", "1.2.4", "tag: 1.2.3_own9", "tag: 1.2.4"},
		{"v.yaml:tag", "1.2.3+own9", "1.2.4+own1", "tag: 1.2.2-own3", "tag: 1.2.4-own1"},
		{"v.yaml:tag", "1.2.3-r1", "1.2.3-r2", "tag: 1.2.3-r1", "tag: 1.2.3-r2"},
		{"v.yaml:tag", "1.2.3", "1.2.4", "tag: 1.2.3-debian-12-r3", "tag: 1.2.4-debian-12-r3"},
		{"v.yaml:tag", "4.0.9.999", "4.0.9.1002", "tag: 4.0.9.999-alpine", "tag: 4.0.9.1002-alpine"},
		{"v.yaml:tag", "2024-01-15", "2024-02-01", `tag: "2024-01-15"`, `tag: "2024-02-01"`},
		{"v.yaml:ref", "1.2.3", "1.2.4+b1", "ref: example.com/a:1.2.3", "ref: example.com/a:1.2.4_b1"},
		{"v.yaml:version", "1.2.3", "1.2.4+b1", "version: 1.2.3", "version: 1.2.4+b1"},
		{"README.md:/example.com/a:(\\S+)/", "1.2.3", "1.2.4+b1", "Run example.com/a:1.2.3", "Run example.com/a:1.2.4_b1"},
		{"README.md:/Version: (\\S+)/", "1.2.3", "1.2.4+b1", "Version: 1.2.3", "Version: 1.2.4+b1"},
		{badge, "1.2.3", "2.0.0-rc.1", "![Version: 1.2.3](https://img.shields.io/badge/Version-1.2.3-informational)", "![Version: 2.0.0-rc.1](https://img.shields.io/badge/Version-2.0.0--rc.1-informational)"},
		{badge, "2.0.0-rc.1", "2.0.0", "![Version: 2.0.0-rc.1](https://img.shields.io/badge/Version-2.0.0--rc.1-informational)", "![Version: 2.0.0](https://img.shields.io/badge/Version-2.0.0-informational)"},
	} {
		p := pin{}
		if err := p.UnmarshalText([]byte(c.pin)); err != nil {
			t.Fatal(err)
		}
		p.from, _ = bump.ParseAppVersion(c.from)
		p.to, _ = bump.ParseAppVersion(c.to)
		p.file.Path = string(p.File)
		p.found, _ = edit.Find(p.file.Path, []byte(c.before), p.Place())
		got, err := p.apply([]byte(c.before))
		if err != nil || string(got) != c.after {
			t.Errorf("%q becomes %q (%v), want %q", c.before, got, err, c.after)
		}
		// The check must find that the pin agrees with appVersion.
		if p.found, _ = edit.Find(p.file.Path, got, p.Place()); p.version(p.to).CompareTags(p.to) != 0 {
			t.Errorf("%q is read as %s, want %s", got, p.version(p.to), p.to)
		}
	}
}
