package git

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

// Cache keeps repositories between uses, so that a fetch brings only what is
// new. It must be the only user of its directory, which may be deleted
// whenever it is not running.
type Cache struct {
	// Route applies to every remote. It is set before the first Open.
	Route Route
	dir   string

	mu sync.Mutex
	// turns holds, for each repository in use, a channel that is closed when it is free.
	turns map[string]chan struct{}
}

// NewCache returns a cache in dir.
func NewCache(dir string) *Cache { return &Cache{dir: dir, turns: map[string]chan struct{}{}} }

// Each fetch adds a pack. Fetching afresh now and then bounds their number and
// size, with no repacking to run or to recover from. Every run of git opens them all, so a small mirror starts over sooner.
const (
	maxPackFiles      = 1000
	maxSmallPackFiles = 120
	smallMirrorBytes  = 4 << 20
)

func isCluttered(dir string) bool {
	dir = filepath.Join(dir, "objects", "pack")
	files, _ := os.ReadDir(dir)
	return len(files) > maxPackFiles || len(files) > maxSmallPackFiles && sizeOf(dir) < smallMirrorBytes
}

// Open returns the repository for key, waiting until its last user has closed it.
func (c *Cache) Open(ctx context.Context, key string, remote Remote) (*Repo, error) {
	for busy := c.take(key); busy != nil; busy = c.take(key) {
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	dir := c.path(key)
	inUse := dir + inUseSuffix
	repo, err := openFresh(ctx, dir, inUse, remote)
	if err != nil {
		c.give(key)
		return nil, err
	}
	repo.route = c.Route
	repo.release = sync.OnceFunc(func() {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // for Tidy
		if repo.damaged {
			_ = remove(dir)
		} else if ctx.Err() == nil {
			_ = os.Remove(inUse)
		}
		c.give(key)
	})
	return repo, nil
}

const inUseSuffix = ".in-use"

func (c *Cache) path(key string) string { return filepath.Join(c.dir, url.QueryEscape(key)+".git") }

// damage matches what git says of a write that failed, or of what such a write left.
var damage = regexp.MustCompile(`(?i)no space left|out of disk ?space|disk quota|file too large|input/output error|unable to (write|create|read|unpack)|` +
	`write error|index-pack|\.lock'|reference broken|corrupt|bad object|is empty|packfile|index file|inflate|not a git repository|bad config|shallow|did not send all necessary`)

// openFresh starts over if the last use was cut short, since a killed git leaves lock files behind.
func openFresh(ctx context.Context, dir, inUse string, remote Remote) (*Repo, error) {
	if _, err := os.Stat(inUse); !errors.Is(err, fs.ErrNotExist) || isCluttered(dir) {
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

// take makes a repository the caller's, or returns what to wait for.
func (c *Cache) take(key string) (busy <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	busy = c.turns[key]
	if busy == nil {
		c.turns[key] = make(chan struct{})
	}
	return busy
}

func (c *Cache) give(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.turns[key])
	delete(c.turns, key)
}
