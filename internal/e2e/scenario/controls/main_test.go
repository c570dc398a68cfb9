// Package controls holds the stories of the commands and settings that steer a release, and of what the App must not keep quiet about.
package controls

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
