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
		if got := splitPin(value, current).with(next); got != want {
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
		if got := p.moved(value); got != want {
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
