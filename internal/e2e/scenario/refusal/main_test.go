// Package refusal holds the stories in which a person's word must cover what they saw, and no more.
package refusal

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
)

func TestMain(m *testing.M) { world.Main(m) }
