package release

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/release/aside"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Cache is what earlier looks spare later ones from reading. It is safe for concurrent use.
type Cache struct {
	// configs holds valid configurations, and nil where there is none. Nothing changes one once it is parsed.
	configs *lru.Cache[configKey, *config.File]
	charts  *source.Cache
	// Checks is what a run keeps for the next.
	Checks *check.Cache
	sites  *publish.Cache
	asides *aside.Cache
}

type configKey struct {
	repository int64
	tip        git.OID
}

// NewCache returns an empty one.
func NewCache() *Cache {
	configs, _ := lru.New[configKey, *config.File](2048)
	return &Cache{configs, source.NewCache(), check.NewCache(), publish.NewCache(), aside.NewCache()}
}

func (c *Cache) configAt(ctx context.Context, repo *github.Repo, tip git.OID) (*config.File, error) {
	key := configKey{repo.ID, tip}
	if file, known := c.configs.Get(key); known {
		return file, nil
	}
	file, err := repo.ConfigAt(ctx, tip)
	if err == nil {
		c.configs.Add(key, file)
	}
	return file, err
}
