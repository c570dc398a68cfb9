// Package monorepo holds the stories of many charts in one repository, and what they cost.
package monorepo

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
