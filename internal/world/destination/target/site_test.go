package target

import (
	"strings"
	"testing"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

func TestLimitsWarnBeforeTheyAreReached(t *testing.T) {
	p := &Pages{settings: &config.Pages{Repo: "acme/charts", Branch: "gh-pages"}}
	if err := p.checkFile("index.yaml", 79<<20); err != nil || len(p.large) > 0 || p.siteSizeWarning(799e6) != nil {
		t.Errorf("a repository well within the limits gave %v, %v", err, p.large)
	}
	if err := p.checkFile("index.yaml", 85<<20); err != nil || len(p.large) != 1 || !strings.Contains(p.large[0], "index.yaml in acme/charts is 85 MiB") {
		t.Errorf("a large index gave %v, %v", err, p.large)
	}
	if err := p.checkFile("index.yaml", 100<<20+1); !fault.IsFixable(err) {
		t.Errorf("an index over the limit gave %v", err)
	}
	if got := p.siteSizeWarning(850e6); len(got) != 1 || !strings.Contains(got[0], "holds 850 MB") {
		t.Errorf("a large site gave %v", got)
	}
}

func TestWhatTheMeansLackIsRefused(t *testing.T) {
	for _, item := range []string{"directory: site", "s3: charts", "pages: acme/charts", "oci: {url: 'oci://example.com/charts', sign: release}"} {
		file, err := config.Parse(config.Path, []byte("publish:\n  - "+item))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), file.Publish[0], Deps{}); !fault.IsFixable(err) {
			t.Errorf("%s gave %v", item, err)
		}
	}
}
