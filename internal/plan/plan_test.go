package plan

import (
	"testing"

	"github.com/chartwright/chartwright/internal/bump"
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
		"latest":                     "v1.3.0",
		"":                           "v1.3.0",
	} {
		if got := splitPin(value, current).with(next); got != want {
			t.Errorf("%q becomes %q, want %q", value, got, want)
		}
	}
}
