package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// mutantSeeds is how many seeds a mutant may survive.
const mutantSeeds = 60

// mutant is the product without one guard.
type mutant struct{ promise, name, file, guard, without string }

var mutants = []mutant{
	{"P1", "contents are not compared", "world/destination/update.go", "return outcome, MustMatch(published, item.Archive)", "return outcome, MustMatch(published, published)"},
	{"P2", "the push is forced", "world/git/remote.go", `"%s:refs/heads/%s"`, `"+%s:refs/heads/%s"`},
	{"P3", "the site is not awaited", "release/publish/served.go", "if reason == nil || address.Token {", "if reason = nil; reason == nil || address.Token {"},
	{"P4", "anyone may approve", "decide/approval/approval.go", "if !in.Allowed[vote.By.ID] {", "if false {"},
	{"P4", "a merged chart is not compared", "release/publish/approval.go", "return c.Same(ctx, pull.Head, release.Commit)", "return true, nil"},
	{"P5", "consent is not asked", "release/publish/consent.go", "return h.consent == nil || h.consent.Grants(", "return true || h.consent.Grants("},
	{"P6", "the pulse is not taken", "app/queue/pulse.go", " && last.pulse.Unchanged(ctx)", ""},
}

func (m mutant) source(t *testing.T) (file, mutated string) {
	file = filepath.Join(testenv.ModuleRoot(), "internal", m.file)
	text := string(must(os.ReadFile(file)))
	if n := strings.Count(text, m.guard); n != 1 {
		t.Fatalf("internal/%s has %q %d times; bring the mutant %q up to date", m.file, m.guard, n, m.name)
	}
	return file, strings.Replace(text, m.guard, m.without, 1)
}

func TestEveryGuardIsStillThere(t *testing.T) {
	for _, m := range mutants {
		m.source(t)
	}
}

var failedSeed = regexp.MustCompile(`--- FAIL: TestSeeds/(\d+)`)

func TestMutants(t *testing.T) {
	wanted := os.Getenv("CHARTWRIGHT_TEST_MUTANTS")
	if wanted == "" {
		t.Skip("set CHARTWRIGHT_TEST_MUTANTS to all, or to a promise such as P4")
	}
	found := false
	for _, m := range mutants {
		if wanted == "all" || wanted == m.promise {
			found = true
			t.Run(m.promise+" "+m.name, m.hunt)
		}
	}
	if !found {
		t.Fatalf("no mutant is for %q; say all, or a promise from P1 to P6", wanted)
	}
}

func (m mutant) hunt(t *testing.T) {
	t.Parallel()
	file, mutated := m.source(t)
	dir := t.TempDir()
	copied, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	check(os.WriteFile(copied, []byte(mutated), 0o600))
	check(os.WriteFile(overlay, must(json.Marshal(map[string]files{"Replace": {file: copied}})), 0o600))

	cmd := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-failfast", "-parallel=1", "-run=^TestSeeds$", ".")
	cmd.Env = append(os.Environ(), fmt.Sprint(testenv.SeedsVariable, "=", mutantSeeds))
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Fatalf("it survived %d seeds", mutantSeeds)
	}
	seed, problem := failedSeed.FindSubmatch(out), regexp.MustCompile(m.promise+" is broken: .*").Find(out)
	if seed == nil || problem == nil {
		t.Fatalf("the run failed, but not by %s:\n%s", m.promise, out)
	}
	if control := play(t.Context(), must(strconv.Atoi(string(seed[1])))); len(control.problems) > 0 {
		t.Fatalf("this fails with the guard in place, too: %s", control)
	}
	t.Logf("seed %s is the first to fail: %.200s", seed[1], problem)
}
