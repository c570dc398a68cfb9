package source

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/plan"
)

// Memory holds what was read of charts by its hash, so that a look reads only those that changed. It is safe for concurrent use.
type Memory struct {
	// identities has a Chart.yaml's hash as its key, and outlines a chart's directory's.
	identities *lru.Cache[git.OID, plan.Identity]
	outlines   *lru.Cache[git.OID, outline]
}

// NewMemory returns an empty one.
func NewMemory() *Memory {
	identities, _ := lru.New[git.OID, plan.Identity](32768)
	outlines, _ := lru.New[git.OID, outline](8192)
	return &Memory{identities, outlines}
}
