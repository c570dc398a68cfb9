package git

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Bounds says which repositories a Cache keeps.
type Bounds struct {
	// UsedSince drops those that were last opened before it.
	UsedSince time.Time
	// Bytes, if positive, drops the least recently used until the rest fit.
	Bytes int64
	// Unwanted, if set, picks out more by their keys.
	Unwanted func(key string) bool
}

// Tidy deletes the repositories that are out of bounds and not open, and returns the size of the rest.
func (c *Cache) Tidy(bounds Bounds) (size int64, err error) {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	type mirror struct {
		key  string
		used time.Time
	}
	var mirrors []mirror
	for _, entry := range entries {
		name, isRepo := strings.CutSuffix(entry.Name(), ".git")
		key, badName := url.QueryUnescape(name)
		if info, gone := entry.Info(); isRepo && badName == nil && gone == nil {
			mirrors = append(mirrors, mirror{key, info.ModTime()})
		}
	}
	slices.SortFunc(mirrors, func(a, b mirror) int { return b.used.Compare(a.used) })
	for _, m := range mirrors {
		bytes := sizeOf(c.path(m.key))
		keep := !m.used.Before(bounds.UsedSince) && (bounds.Bytes <= 0 || size+bytes <= bounds.Bytes) &&
			(bounds.Unwanted == nil || !bounds.Unwanted(m.key))
		if keep || c.take(m.key) != nil {
			size += bytes
			continue
		}
		err = errors.Join(err, remove(c.path(m.key)))
		c.give(m.key)
	}
	return size, err
}

// remove marks a repository first, so that half of one is never taken for whole.
func remove(dir string) error {
	_ = os.WriteFile(dir+inUseSuffix, nil, 0o600) // a full disk is all the more reason to go on
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.RemoveAll(dir + inUseSuffix)
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil // an open repository changes while it is measured
	})
	return size
}
