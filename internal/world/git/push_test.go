package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

func TestAPushToALockedBranchSaysSo(t *testing.T) {
	remote := newRemote(t, map[string]string{"a.txt": "a"})
	repo, snapshot := snapshotOf(t, remote)
	if err := os.WriteFile(filepath.Join(remote.URL, ".git", "refs", "heads", "pages.lock"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := repo.Push(t.Context(), snapshot.Commit, "pages")
	if _, passing := fault.RetryAfter(err); !passing || !errors.As(err, new(git.LockedError)) {
		t.Errorf("got %v, want a passing LockedError", err)
	}
}
