// Package approve holds the stories of what approves a proposal, and what holds its merge.
package approve

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
