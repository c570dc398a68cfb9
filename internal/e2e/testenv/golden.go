package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Golden compares text with a file, or rewrites the file if CHARTWRIGHT_TEST_UPDATE is set.
func Golden(tb testing.TB, file, text string) {
	tb.Helper()
	if os.Getenv("CHARTWRIGHT_TEST_UPDATE") != "" {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	if diff := cmp.Diff(string(want), text); diff != "" {
		tb.Errorf("%s is out of date (-file +now); to rewrite it, set CHARTWRIGHT_TEST_UPDATE=1\n%s", file, diff)
	}
}
