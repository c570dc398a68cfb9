package testenv

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"
)

var registryReady = regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)

// StartRegistry starts a `docker-registry serve` that listens on loopback, and
// returns its address. cmd must have the test's context, whose end kills it.
func StartRegistry(tb testing.TB, cmd *exec.Cmd) string {
	tb.Helper()
	logs, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(logs); lines.Scan(); {
		if match := registryReady.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, logs) }()
			return match[1]
		}
	}
	tb.Fatal("the registry did not start")
	return ""
}
