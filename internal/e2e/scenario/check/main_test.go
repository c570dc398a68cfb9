// Package check holds the stories of the check on pull requests, the upgrade analysis and release notes.
package check

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
