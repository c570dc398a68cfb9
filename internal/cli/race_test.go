package cli_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"helm.sh/helm/v3/pkg/repo"
)

func TestTwentyGitPublishersLoseNothing(t *testing.T) {
	t.Parallel()
	const publishers = 20
	dir := t.TempDir()
	remote := filepath.Join(dir, "charts.git")
	mustRun(t, "git", "init", "--quiet", "--bare", remote)
	publishAll := func(want string) {
		var running sync.WaitGroup
		for i := range publishers {
			chart := filepath.Join(dir, fmt.Sprint("app", i))
			mustWrite(t, filepath.Join(chart, "Chart.yaml"), fmt.Appendf(nil, "apiVersion: v2\nname: app\nversion: 1.%d.0\n", i))
			running.Go(func() {
				out, err := exec.CommandContext(t.Context(), "chartwright", "publish", chart, "--repo", remote).CombinedOutput()
				if err != nil || !strings.HasPrefix(string(out), want) {
					t.Errorf("publisher %d: %v\n%s", i, err, out)
				}
			})
		}
		running.Wait()
	}
	publishAll("published")
	tip := mustRun(t, "git", "-C", remote, "rev-parse", "gh-pages")
	publishAll("unchanged")
	if again := mustRun(t, "git", "-C", remote, "rev-parse", "gh-pages"); again != tip {
		t.Error("publishing again changed the branch")
	}

	site := filepath.Join(dir, "site")
	mustRun(t, "git", "clone", "--quiet", "--branch", "gh-pages", remote, site)
	index, err := repo.LoadIndexFile(filepath.Join(site, "index.yaml"))
	if err != nil || len(index.Entries["app"]) != publishers {
		t.Fatalf("the index has %d entries: %v", len(index.Entries["app"]), err)
	}
	for _, entry := range index.Entries["app"] {
		mustRead(t, filepath.Join(site, entry.URLs[0]))
	}
}
