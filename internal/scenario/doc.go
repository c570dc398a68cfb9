// Package scenario holds the tests of the promises. Each runs the real service,
// with real git and SQLite, against the local GitHub.
package scenario
