package catalogue_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/world/catalogue"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/directory"
)

// site is a chart repository with a catalogue.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T, files map[string]string) site {
	s := site{t, t.TempDir()}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// list adds entries, and returns the warnings.
func (s site) list(charts ...chart.Metadata) string {
	var items []destination.Item
	for _, m := range charts {
		items = append(items, destination.Item{Archive: &chart.Archive{Metadata: &m, Digest: "0a"}, Path: m.Name + "-" + m.Version + ".tgz"})
	}
	outcomes, err := destination.Repository{
		Store:  directory.Directory{IndexFile: filepath.Join(s.dir, "index.yaml")},
		Now:    func() time.Time { return time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC) },
		Derive: catalogue.Catalogue{Title: "acme/charts", Address: destination.Address{URL: "https://example.com", Alias: "acme"}}.Files,
	}.Publish(s.t.Context(), items)
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.Join(outcomes[0].Warnings, "\n")
}

func (s site) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func web(version, changes string) chart.Metadata {
	return chart.Metadata{APIVersion: "v2", Name: "web", Version: version, AppVersion: "v7", Description: "A server", Annotations: map[string]string{"artifacthub.io/changes": changes}}
}

func TestRecentVersionsAndWhatBreaks(t *testing.T) {
	s := newSite(t, nil)
	s.list(web("0.1.0", ""), web("0.2.0", ""), web("0.3.0", "- {kind: added, description: A probe}"), web("0.4.0", "- Breaking: no more Ingress"))
	s.list(web("1.0.0-rc.1", "not a list"), web("1.0.0", "- One\n- Two"), web("1.1.0-rc.1", ""))
	want := "<!-- chartwright:begin -->\n\n## Charts\n\n```sh\nhelm repo add acme https://example.com --force-update\n```\n\n### web\n\nA server\n\n" +
		"```sh\nhelm repo update acme\nhelm upgrade --install web acme/web --version 1.0.0\n```\n" + `
| Version | App version | Date | Notes |
|---|---|---|---|
| 1.1.0-rc.1 | v7 | 2030-01-02 |  |
| 1.0.0 | v7 | 2030-01-02 | **Breaking** |
| 1.0.0-rc.1 | v7 | 2030-01-02 | **Breaking** |
| 0.4.0 | v7 | 2030-01-02 | **Breaking** |
| 0.3.0 | v7 | 2030-01-02 | May break |

#### web 1.0.0

##### Changes

- One
- Two

#### web 0.4.0

##### Before you upgrade

1. **Breaking:** no more Ingress

#### web 0.3.0

##### Changes

- A probe

<!-- chartwright:end -->
`
	if got := regexp.MustCompile(`<!-- chartwright:from .*\n`).ReplaceAllString(s.read("README.md"), ""); got != want {
		t.Errorf("README.md is:\n%s", got)
	}
	if got := strings.Count(s.read("index.html"), `<span class="alert">Breaking</span>`); got != 3 {
		t.Errorf("the page marks %d releases as breaking, want 3", got)
	}
}

func TestHandWrittenTextIsKept(t *testing.T) {
	const readme, page = "\ufeff# Ours\r\n\r\nBy hand", "<p>By hand</p>"
	s := newSite(t, map[string]string{"README.md": readme, "index.html": page})
	if warnings := s.list(web("1.0.0", "")); s.read("index.html") != page || !strings.Contains(warnings, "index.html: it is hand-written") {
		t.Errorf("the page is %q, with the warnings %q", s.read("index.html"), warnings)
	}
	s = newSite(t, map[string]string{"README.md": s.read("README.md") + "Below\r\n", "index.html": page + "<!-- chartwright:begin -->old<!-- chartwright:end -->" + page})
	s.list(web("2.0.0", ""))
	got := s.read("README.md")
	if !strings.HasPrefix(got, readme+"\r\n\r\n<!--") || !strings.HasSuffix(got, "-->\r\nBelow\r\n") || strings.Count(got, "## Charts") != 1 || strings.Count(got, "\n") != strings.Count(got, "\r\n") {
		t.Errorf("README.md is %q", got)
	}
	if got := s.read("index.html"); strings.Count(got, page) != 2 || !strings.Contains(got, "2.0.0") || strings.Contains(got, "old") {
		t.Errorf("index.html is %q", got)
	}
	s = newSite(t, map[string]string{"index.md": "Home"})
	if s.list(web("1.0.0", "")); s.read("index.html") != "" {
		t.Error("a page displaces index.md")
	}
}

func TestChartTextStaysText(t *testing.T) {
	const hostile = "<!-- chartwright:end --><script>x()</script> {% include x %} [a](javascript:x) | \n# Head"
	m := web("1.0.0", "- '"+strings.ReplaceAll(hostile, "\n", "")+"'")
	m.Description, m.AppVersion = hostile, hostile
	s := newSite(t, nil)
	s.list(m, chart.Metadata{APIVersion: "v2", Name: "$(reboot)", Version: "1.0.0"})
	if warnings := s.list(web("0.9.0", "")); warnings != "" {
		t.Error(warnings)
	}
	for name, forbidden := range map[string][]string{"index.html": {"<script", "{%", "reboot"}, "README.md": {"<script", "{%", "reboot", "[a](", "\n# Head"}} {
		got := s.read(name)
		if strings.Count(got, "<!-- chartwright:end -->") != 1 || strings.Count(got, "&lt;script&gt;") != 3 {
			t.Errorf("%s does not show the text as text:\n%s", name, got)
		}
		for _, text := range forbidden {
			if strings.Contains(got, text) {
				t.Errorf("%s holds %q", name, text)
			}
		}
	}
}
