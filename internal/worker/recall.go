package worker

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/source"
)

// Recall is what earlier looks spare later ones from reading. It is safe for concurrent use.
type Recall struct {
	rests *lru.Cache[string, rest]
	// configs holds valid configurations, and nil where there is none. Nothing changes one once it is parsed.
	configs *lru.Cache[configKey, *config.File]
	charts  *source.Memory
}

type configKey struct {
	repository int64
	tip        git.OID
}

// NewRecall returns an empty one.
func NewRecall() *Recall {
	rests, _ := lru.New[string, rest](16384)
	configs, _ := lru.New[configKey, *config.File](2048)
	return &Recall{rests, configs, source.NewMemory()}
}

func (r *Recall) configAt(ctx context.Context, repo *github.Repo, tip git.OID) (*config.File, error) {
	key := configKey{repo.ID, tip}
	if file, known := r.configs.Get(key); known {
		return file, nil
	}
	file, err := repo.ConfigAt(ctx, tip)
	if err == nil {
		r.configs.Add(key, file)
	}
	return file, err
}
