package target_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDestinationThatHangsDelaysNoOther(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.chart("web", "1.0.0")
	// The registry answers nothing until the directory has the chart, and then refuses.
	registry := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(c.dir, "site", "index.yaml")); err == nil {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		w.WriteHeader(http.StatusBadRequest)
	}))
	c.configure("oci: oci://"+strings.TrimPrefix(registry, "http://")+"/charts", "directory: site")
	wantText(t, c.fails("publish", "--plain-http"), "answered 400", "still waiting for "+registry)
}

func TestStaleLockIsReportedAtOnce(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	remote := filepath.Join(c.home, "charts.git")
	c.run("git", "init", "--quiet", "--bare", remote)
	c.chart("web", "1.0.0")
	c.run("chartwright", "publish", "charts/web", "--repo", remote)
	must(t, os.WriteFile(filepath.Join(remote, "refs", "heads", "gh-pages.lock"), nil, 0o600))
	c.chart("web", "1.0.1")
	wantText(t, c.fails("publish", "charts/web", "--repo", remote), "gh-pages.lock")
}

func TestIndexOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.chart("web", "1.0.0")
	c.configure("directory: site")
	c.write("site/index.yaml", "apiVersion: v1\n")
	must(t, os.Truncate(filepath.Join(c.dir, "site", "index.yaml"), 260<<20))
	wantText(t, c.fails("publish"), "256 MiB")
}
