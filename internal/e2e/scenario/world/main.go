// Package world is what the scenarios share: the real service, with real git and SQLite, against the local GitHub.
//
// A story begins with New, has people act through the methods of World and Pull, and checks with those named Want.
package world

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/world/render"
)

// Main is each topic's TestMain. The service starts the test binary again to render a chart.
func Main(m *testing.M) {
	render.RunIfChild()
	testenv.Run(m)
}
