package source

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Cache holds what was read of charts by its hash, so that a look reads only those that changed. It is safe for concurrent use.
type Cache struct {
	// identities has a Chart.yaml's hash as its key, and outlines a chart's directory's.
	identities *lru.Cache[git.OID, plan.Identity]
	outlines   *lru.Cache[git.OID, outline]
	// archives holds published ones that no commit gives.
	archives *lru.Cache[string, *chart.Archive]
	forks    *lru.Cache[fork, forkDates]
}

// NewCache returns an empty one.
func NewCache() *Cache {
	identities, _ := lru.New[git.OID, plan.Identity](32768)
	outlines, _ := lru.New[git.OID, outline](8192)
	archives, _ := lru.New[string, *chart.Archive](32)
	forks, _ := lru.New[fork, forkDates](4096)
	return &Cache{identities, outlines, archives, forks}
}

// needCache gives a repository one of its own, unless it shares one.
func (r *Repository) needCache() {
	if r.Cache == nil {
		r.Cache = NewCache()
	}
}
