package planner

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/depgraph"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/release/source"
)

// tags is an upstream at which nothing happens but releases.
type tags struct {
	Upstreams
	releases []bump.Release
}

func (t tags) Releases(context.Context, plan.Feed) (plan.Listing, error) {
	return plan.Listing{Releases: t.releases}, nil
}

func (tags) AppChanges(context.Context, plan.Span) ([]bump.Change, string, error) {
	return nil, "", nil
}

func (tags) Lacking(context.Context, plan.Feed, []bump.Change) ([]bump.Change, error) {
	return nil, nil
}

func rootChart(repo fstest.MapFS, file *config.File, upstreams Upstreams) *Chart {
	return &Chart{Files: repo, Upstreams: upstreams, Request: plan.NewRequest(file, config.Match{Dir: ".", Chart: file.Charts[0]}, "", "", testNow)}
}

// release makes the plan of a configuration's one chart, and writes its edits.
func release(t *testing.T, repo fstest.MapFS, file *config.File, upstreams Upstreams) plan.Plan {
	t.Helper()
	c := rootChart(repo, file, upstreams)
	if err := c.Draft(t.Context()); err != nil {
		t.Fatal(err)
	}
	p := plan.Decide(c.Plan, plan.Analysis{}, nil)
	edits, err := plan.Batch{p}.Edits()
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		repo[edit.Path] = &fstest.MapFile{Data: edit.Data}
	}
	return p
}

func configured(t *testing.T, chart string) *config.File {
	t.Helper()
	file, err := config.Parse("test", []byte("charts: [{path: ., "+chart+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestPublicHistoriesEndOnTheirHighestRelease(t *testing.T) {
	for _, h := range testenv.Histories {
		for i, numbering := range []string{"scheme: independent", "scheme: lockstep", "scheme: {kind: suffix, label: app}", "scheme: metadata", "channel: rc"} {
			for _, seed := range []uint64{0, uint64(i + 1)} {
				t.Run(fmt.Sprint(h, " ", numbering, " ", seed), func(t *testing.T) {
					limit := ""
					if h.Range != "" {
						limit = ", range: " + h.Range
					}
					file := configured(t, fmt.Sprintf("app: {repo: o/app, prefix: %q%s}, %s", h.Prefix, limit, numbering))
					repo := fstest.MapFS{"Chart.yaml": {Data: []byte("name: c\nversion: 0.0.1\nappVersion: 0.0.1\n")}}
					var (
						history tags
						last    plan.Plan
					)
					for _, tag := range h.Tags(t, seed) {
						history.releases = append(history.releases, bump.Release{Tag: tag})
						if last = release(t, repo, file, history); last.Level == bump.None {
							continue
						}
						// Rising strictly in Helm's order, no version can come twice.
						if from, to := semver.MustParse(last.Version.From), semver.MustParse(last.Version.To); !to.GreaterThan(from) {
							t.Fatalf("after %s the chart went from %s to %s", tag, from, to)
						}
					}
					if last.AppVersion.To != h.Highest || numbering == "scheme: lockstep" && last.Version.To != h.Highest || strings.Contains(last.Version.To, "-rc.") {
						t.Errorf("it ends as %s with app %s, want app %s", last.Version.To, last.AppVersion.To, h.Highest)
					}
				})
			}
		}
	}
}

func TestHeldPinStaysWhenALibraryMoves(t *testing.T) {
	repo := fstest.MapFS{
		"Chart.yaml":  {Data: []byte("name: c\nversion: 1.0.0\nappVersion: 2.0.0\ndependencies: [{name: lib, version: 1.0.0}]\n")},
		"values.yaml": {Data: []byte("tool: 1.0.0\n")},
	}
	file := configured(t, "app: o/app, changes: with-app, pins: [{file: values.yaml, path: tool, follows: o/tool}]")
	c := rootChart(repo, file, tags{releases: []bump.Release{{Tag: "v2.0.0"}}})
	library := plan.Dependency{Edge: depgraph.Edge{Need: depgraph.Need{Name: "lib", Version: "1.0.0"}, Local: true}, File: "Chart.yaml", Library: true, To: bump.HighestOf([]string{"1.0.1"})}
	c.Source = &source.Chart{Match: config.Match{Dir: "."}, Repo: &source.Repository{Config: file}}
	if err := c.draft(t.Context(), []plan.Dependency{library}); err != nil {
		t.Fatal(err)
	}
	p := c.Plan
	if edits, err := (plan.Batch{p}).Edits(); err != nil || len(edits) != 1 || p.Version.To != "1.0.1" {
		t.Errorf("it goes to %s with %q: %v", p.Version.To, edits, err)
	}
}

func TestChannelKeepsASuffixFromBeingLost(t *testing.T) {
	repo := fstest.MapFS{"Chart.yaml": {Data: []byte("name: c\nversion: 1.0.3-custom\nappVersion: 1.0.0\n")}}
	if holds := release(t, repo, configured(t, "app: o/app, channel: rc"), tags{releases: []bump.Release{{Tag: "v1.1.0-rc.1"}}}).Holds; hold.Find(holds, hold.SuffixLost).IsZero() {
		t.Errorf("the holds are %v", holds)
	}
}
