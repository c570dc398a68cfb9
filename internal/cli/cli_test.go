package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/world/render"
)

// TestMain puts this test binary on PATH as chartwright, for scripts and for tests that run it.
func TestMain(m *testing.M) {
	render.RunIfChild()
	testscript.Main(m, map[string]func(){"chartwright": func() { os.Exit(cli.Main()) }})
}
