// Package service holds the stories of the service under faults, its repositories, onboarding, metrics and status pages.
package service

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
