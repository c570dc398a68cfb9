package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/world/git"
)

func TestDamagedMirrorIsRebuilt(t *testing.T) {
	for name, pattern := range map[string]string{"pack": "objects/pack/*.pack", "index": "objects/pack/*.idx", "ref": "refs/fetched/*", "HEAD": "HEAD"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			remote, cache := newRemote(t, map[string]string{"a": "a"}), git.NewCache(dir)
			fetch := func() error {
				repo := must(cache.Open(t.Context(), "key", remote))(t)
				defer repo.Close()
				_, err := repo.Fetch(t.Context(), "main")
				return err
			}
			must(0, fetch())(t)
			file := must(filepath.Glob(filepath.Join(dir, "key.git", pattern)))(t)[0]
			must(0, os.Remove(file))(t)
			must(0, os.WriteFile(file, nil, 0o600))(t)
			_ = fetch() // the use that meets the damage may fail
			must(0, fetch())(t)
			run(t, filepath.Join(dir, "key.git"), "cat-file", "-e", "refs/fetched/main^{tree}")
		})
	}
}

func TestTidyKeepsWhatIsOpenOrRecent(t *testing.T) {
	dir := t.TempDir()
	cache := git.NewCache(dir)
	for days, key := range []string{"un/wanted", "new", "older", "too-many", "stale", "open"} {
		repo := must(cache.Open(t.Context(), key, git.Remote{}))(t)
		if t.Cleanup(repo.Close); key != "open" {
			repo.Close()
		}
		if days > 0 {
			must(0, os.WriteFile(filepath.Join(dir, key+".git", "ballast"), make([]byte, 1_000_000), 0o600))(t)
			must(0, os.Chtimes(filepath.Join(dir, key+".git"), time.Time{}, time.Now().AddDate(0, 0, -days)))(t)
		}
	}
	for _, step := range []struct {
		bounds git.Bounds
		want   []string
	}{
		{git.Bounds{UsedSince: time.Now().Add(-84 * time.Hour), Unwanted: func(key string) bool { return key == "un/wanted" }}, []string{"new.git", "older.git", "open.git", "too-many.git"}},
		{git.Bounds{Bytes: 2_500_000}, []string{"new.git", "older.git", "open.git"}},
	} {
		size := must(cache.Tidy(step.bounds))(t)
		left := must(filepath.Glob(filepath.Join(dir, "*.git")))(t)
		for i := range left {
			left[i] = filepath.Base(left[i])
		}
		if !slices.Equal(left, step.want) || int(size/1_000_000) != len(left) {
			t.Errorf("%d bytes are left in %v, want %v", size, left, step.want)
		}
	}
}
