// Package publish holds the stories of publishing to each kind of destination.
package publish

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
