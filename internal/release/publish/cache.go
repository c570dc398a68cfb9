package publish

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/index"
)

// Cache holds what was learnt of branches at a commit, so that a look which
// finds a destination unchanged fetches nothing. Every key names that commit.
type Cache struct {
	listings *lru.Cache[string, *index.Listing]
	// offered holds the URL of the pull request that a version waits in.
	offered *lru.Cache[string, string]
	// current holds the sources branches and the catalogues that were up to date.
	current *lru.Cache[string, struct{}]
}

// NewCache returns an empty one.
func NewCache() *Cache {
	const size = 2048
	listings, _ := lru.New[string, *index.Listing](size)
	offered, _ := lru.New[string, string](size)
	current, _ := lru.New[string, struct{}](size)
	return &Cache{listings, offered, current}
}
