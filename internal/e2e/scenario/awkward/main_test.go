// Package awkward has the stories in which GitHub behaves as it really does, and not as a client would like.
package awkward

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
