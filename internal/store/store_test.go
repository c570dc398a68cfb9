package store

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReopening(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "odd ?#% name")
	first, err := Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	release := Release{ReleaseKey{1, "pages", "it's", "abc"}, "1.0.0", Announced, "digest", time.Unix(100, 0)}
	if err := first.SetRelease(ctx, release); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(ctx, dir); err == nil || !strings.Contains(err.Error(), "another Chartwright") {
		t.Errorf("a second user of the directory gets %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	second, err := Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := second.Releases(ctx, 1, "pages"); got[release.ReleaseKey] != release {
		t.Errorf("after reopening: %v, %v", got, err)
	}
	if _, err := second.db.ExecContext(ctx, `INSERT INTO chartwright_migrations (version) VALUES (999)`); err != nil || second.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Open(ctx, dir); err == nil || !strings.Contains(err.Error(), "a newer Chartwright") {
		t.Errorf("a newer database gives %v", err)
	}
}
