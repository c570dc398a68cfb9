package soak

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/cli"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// TestMain is also Chartwright's main, which spares the quick tests a build.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// build returns the program as it is released.
func build(tb testing.TB) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), "chartwright")
	if out, err := exec.Command("go", "build", "-o", program, filepath.Join(testenv.ModuleRoot(), "cmd", "chartwright")).CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, out)
	}
	return program
}

// replica is a `chartwright serve` that can be killed and started again.
type replica struct {
	tb        testing.TB
	program   string
	args, env []string

	mu           sync.Mutex
	process      *exec.Cmd
	alive        bool
	url, metrics string
	log          []string
}

var announcedURL = regexp.MustCompile(`msg=(listening|"serving metrics") url="(\S+)"`)

// start returns once the process listens.
func (r *replica) start() {
	r.tb.Helper()
	r.stop()
	cmd := exec.Command(r.program, r.args...)
	cmd.Env = append(os.Environ(), r.env...)
	out, err := cmd.StderrPipe()
	must(r.tb, err)
	must(r.tb, cmd.Start())
	r.mu.Lock()
	r.process = cmd
	r.mu.Unlock()
	lines := bufio.NewScanner(out)
	for lines.Scan() {
		if r.hear(lines.Text()) {
			go func() {
				for lines.Scan() {
					r.hear(lines.Text())
				}
			}()
			return
		}
	}
	r.tb.Fatal("serve ended before it listened")
}

func (r *replica) hear(line string) (listening bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, line)
	switch match := announcedURL.FindStringSubmatch(line); {
	case match == nil:
	case match[1] == "listening":
		r.url, r.alive = match[2], true
		return true
	default:
		r.metrics = match[2]
	}
	return false
}

// kill sends SIGKILL, and reports whether there was anything to kill.
func (r *replica) kill() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasAlive := r.alive
	r.alive = false
	return r.process != nil && r.process.Process.Kill() == nil && wasAlive
}

func (r *replica) stop() {
	if r.kill(); r.process != nil {
		_ = r.process.Wait()
	}
}

// address is empty while the replica is dead.
func (r *replica) address() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.alive {
		return ""
	}
	return r.url
}

// logged returns the lines that hold a phrase.
func (r *replica) logged(phrase string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.log), func(line string) bool { return !strings.Contains(line, phrase) })
}

// metric returns the value of one series.
func (r *replica) metric(series string) float64 {
	r.tb.Helper()
	_, text := get(r.tb, r.metrics)
	_, rest, _ := strings.Cut(text, "\n"+series+" ")
	number, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(number, 64)
	must(r.tb, err)
	return value
}

func get(tb testing.TB, url string) (status int, body string) {
	tb.Helper()
	resp, err := http.Get(url)
	must(tb, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(tb, err)
	return resp.StatusCode, string(text)
}

// await polls, since another process does the work.
func await(tb testing.TB, what string, patience time.Duration, done func() bool) {
	tb.Helper()
	for began := time.Now(); !done(); time.Sleep(min(2*time.Millisecond+time.Since(began)/100, 100*time.Millisecond)) {
		if time.Since(began) > patience {
			tb.Fatalf("waited %v for %s", patience, what)
		}
	}
}
