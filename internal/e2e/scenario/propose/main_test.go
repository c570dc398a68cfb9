// Package propose holds the stories of how proposals are opened, updated, overridden and declined.
package propose

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
