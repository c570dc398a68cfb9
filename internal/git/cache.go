package git

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
)

// Cache keeps repositories between uses, so that a fetch brings only what is
// new. It must be the only user of its directory, which may be deleted
// whenever it is not running.
type Cache struct {
	dir string

	mu    sync.Mutex
	turns map[string]chan struct{}
}

// NewCache returns a cache in dir.
func NewCache(dir string) *Cache { return &Cache{dir: dir, turns: map[string]chan struct{}{}} }

// Each fetch adds a pack. Fetching afresh now and then bounds their number and
// size, with no repacking to run or to recover from.
const maxPackFiles = 1000

// Open returns the repository for key, waiting until its last user has closed it.
func (c *Cache) Open(ctx context.Context, key string, remote Remote) (*Repo, error) {
	turn := c.turn(key)
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	dir := filepath.Join(c.dir, url.QueryEscape(key)+".git")
	inUse := dir + ".in-use"
	repo, err := openFresh(ctx, dir, inUse, remote)
	if err != nil {
		<-turn
		return nil, err
	}
	repo.release = func() {
		if ctx.Err() == nil {
			_ = os.Remove(inUse)
		}
		<-turn
	}
	return repo, nil
}

// openFresh starts over if the last use was cut short, since a killed git leaves lock files behind.
func openFresh(ctx context.Context, dir, inUse string, remote Remote) (*Repo, error) {
	packs, _ := os.ReadDir(filepath.Join(dir, "objects", "pack"))
	if _, err := os.Stat(inUse); !errors.Is(err, fs.ErrNotExist) || len(packs) > maxPackFiles {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(inUse, nil, 0o600); err != nil {
		return nil, err
	}
	return Open(ctx, dir, remote)
}

func (c *Cache) turn(key string) chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.turns[key] == nil {
		c.turns[key] = make(chan struct{}, 1)
	}
	return c.turns[key]
}
