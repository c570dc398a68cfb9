// Package upstream holds the stories of apps and other upstreams, consent, and the versions that follow from them.
package upstream

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
