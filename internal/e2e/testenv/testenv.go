// Package testenv finds what some tests need beyond Go and git.
//
// A test whose need is missing is skipped with the reason, unless the need is
// named in CHARTWRIGHT_TEST_REQUIRE (a comma-separated list, or "all"): then it
// fails, so that CI cannot turn green by skipping.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Reference returns a path inside the reference data: GitHub's OpenAPI
// description, real webhook payloads and the corpus of public charts.
func Reference(tb testing.TB, elem ...string) string {
	tb.Helper()
	path, ok := OptionalReference(tb, elem...)
	if !ok {
		tb.Skipf("needs the reference data at %s (see CONTRIBUTING.md)", path)
	}
	return path
}

// OptionalReference is Reference for a test that still has value without the data.
func OptionalReference(tb testing.TB, elem ...string) (path string, ok bool) {
	tb.Helper()
	root := os.Getenv("CHARTWRIGHT_TEST_REFERENCE")
	if root == "" {
		root = filepath.Join(ModuleRoot(), "..", "shared")
	}
	path = filepath.Join(append([]string{root}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		failIfRequired(tb, "reference", err)
		return path, false
	}
	return path, true
}

// Program returns the path of a program on PATH, such as "helm" or "helm4".
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, ok := OptionalProgram(tb, name)
	if !ok {
		tb.Skipf("needs %s on PATH (see CONTRIBUTING.md)", name)
	}
	return path
}

// OptionalProgram is Program for a test that still has value without it.
func OptionalProgram(tb testing.TB, name string) (path string, ok bool) {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		failIfRequired(tb, name, err)
	}
	return path, err == nil
}

// ModuleRoot returns the directory that holds go.mod.
func ModuleRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

func failIfRequired(tb testing.TB, need string, err error) {
	tb.Helper()
	required := strings.Split(os.Getenv("CHARTWRIGHT_TEST_REQUIRE"), ",")
	if slices.Contains(required, "all") || slices.Contains(required, need) {
		tb.Fatalf("CHARTWRIGHT_TEST_REQUIRE demands %s: %v", need, err)
	}
}
