// Package number holds the stories in which a version's number could hide what it breaks.
package number

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
