package monorepo

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// full asks for the sizes that take minutes.
var full = os.Getenv("CHARTWRIGHT_TEST_FULL") != ""

func TestCostFollowsTheChartsChanged(t *testing.T) {
	const dependants = 5
	var calls [2]int
	t.Run("sizes", func(t *testing.T) {
		for i, size := range []int{20, map[bool]int{false: 40, true: 200}[full]} {
			t.Run(fmt.Sprint(size), func(t *testing.T) { calls[i] = libraryRelease(t, size, dependants) })
		}
	})
	// How deliveries fall into looks varies a little from run to run.
	if calls[0] > 0 && calls[1] > calls[0]*5/4 {
		t.Errorf("more charts cost %d calls, and fewer %d", calls[1], calls[0])
	}
}

// libraryRelease returns the API calls from a library's change to the last announcement.
func libraryRelease(t *testing.T, size, dependants int) int {
	sets, want := []world.Files{library("1.0.0")}, []string{"common 1.0.1"}
	for i := range size - 1 {
		name := fmt.Sprintf("c%03d", i)
		if sets = append(sets, world.Plain(name)); i < dependants {
			sets[i+1], want = world.Plain(name, needsLibrary("1.0.0")), append(want, name+" 1.0.1")
		}
	}
	s := monorepo(everyChart, sets...)
	s.RealPages = true
	w := world.New(t, s)
	w.Resync()
	start, before := time.Now(), len(w.Sim.Requests())
	w.Push(world.Files{libraryFile: helper("two")})
	pr := w.Proposal().WantBody(fmt.Sprintf("Releases %d charts", dependants+1))
	proposed := time.Since(start)
	w.Pause()
	w.Sim.Advance(time.Minute)
	_, err := pr.Pull.Comment(world.Maintainer, "/approve")
	w.Must(err)
	w.Settle()
	calls := len(w.Calls(before))
	t.Logf("%d charts, %d changed: proposed in %v, published in %v more, %d calls", size, dependants+1, proposed, time.Since(start)-proposed, calls)
	pr.WantAnnounced(want...)
	w.WantNoProposal()
	entries := 0
	for _, versions := range w.Index().Entries {
		entries += len(versions)
	}
	if entries != size+len(want) {
		t.Errorf("the index has %d entries, want %d", entries, size+len(want))
	}
	return calls
}

func TestLookAmongMoreChartsTakesNoMoreCalls(t *testing.T) {
	var calls [2]int
	t.Run("sizes", func(t *testing.T) {
		for i, size := range map[bool][]int{false: {2, 6}, true: {30, 300}}[full] {
			t.Run(fmt.Sprint(size), func(t *testing.T) { calls[i] = lookAtLongHistory(t, size) })
		}
	})
	if calls[0] > 0 && calls[1] > calls[0] {
		t.Errorf("more charts cost %d calls, and fewer %d", calls[1], calls[0])
	}
}

// lookAtLongHistory returns the API calls of a full look at charts that have had 20 releases each.
func lookAtLongHistory(t *testing.T, size int) int {
	s := monorepo("# not yet\n")
	s.RealPages = true
	s.Before = func(w *world.World) {
		for n := range size * 20 {
			text := fmt.Sprintf("apiVersion: v2\nname: c%d\nversion: 1.0.%d\n", n%size, n/size)
			w.Commit(w.Repo, world.Maintainer, "main", world.Files{fmt.Sprintf("charts/c%d/Chart.yaml", n%size): text})
		}
		w.Commit(w.Repo, world.Maintainer, "main", world.Files{config.Path: everyChart})
	}
	w := world.New(t, s)
	w.WantPublished("c0", "1.0.19")
	var took []time.Duration
	var before int
	for range 5 {
		start := time.Now()
		before = len(w.Sim.Requests())
		w.Look()
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	calls := len(w.Calls(before))
	t.Logf("%d charts: the median of five looks took %v, and the last %d calls", size, took[2], calls)
	return calls
}

func TestLargeReleaseTakesFewCalls(t *testing.T) {
	pulls := map[bool]int{false: 200, true: 500}[full]
	w := world.New(t, world.Setting{RealPages: true, Home: "acme/chart", Consent: "accept: [{repo: acme/chart, charts: ['*']}]\n", Before: func(w *world.World) {
		w.App = w.NewRepo("acme/controller", false)
		w.Commit(w.App, world.Maintainer, "main", world.Files{"main.go": "package main\n"})
		w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		for i := range pulls {
			_, err := w.OpenPull(w.App, fmt.Sprint("Change ", i), []string{map[bool]string{true: "breaking", false: "bug"}[i == 0]}, world.Files{"main.go": fmt.Sprint("package main // ", i)}).Pull.Merge(world.Maintainer, githubsim.Squash)
			w.Must(err)
		}
	}})
	before := len(w.Sim.Requests())
	w.Release("v0.17.1").Proposal().WantChart("0.11.0", "0.17.1").WantBody("Change 0")
	// The app's repository is looked at too, once or twice as its deliveries fall, for two calls each time.
	// They are counted as for one look, with the one that the chart's look makes for the same URL.
	calls := slices.DeleteFunc(w.Calls(before), func(r githubsim.Request) bool {
		return strings.HasSuffix(r.Path, "/acme/controller") || strings.HasSuffix(r.Path, "/acme/controller/git/ref/heads/main")
	})
	calls = slices.Insert(calls, 0, make([]githubsim.Request, 3)...)
	opened := 1 + slices.IndexFunc(calls, func(r githubsim.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/pulls")
	})
	charged := len(slices.DeleteFunc(slices.Clone(calls), func(r githubsim.Request) bool { return r.Status == http.StatusNotModified }))
	t.Logf("%d pull requests: %d calls until the proposal is open; %d until it is checked and at rest, of which %d count against the rate limit", pulls, opened, len(calls), charged)
	// Each further hundred costs a page of commits and one of pull requests.
	if limit := 31 - 2*((500-pulls)/100); opened > limit {
		t.Errorf("%d calls, want at most %d: %v", opened, limit, calls[:opened])
	}
}

func TestIdleResyncCostsFiveCallsEach(t *testing.T) {
	w := world.New(t, world.Setting{RealPages: true, Config: strings.Replace(world.BaseConfig, "publish:", "  - {path: charts/other, app: other/app}\npublish:", 1),
		Consent: anyChart, Files: world.Plain("other"), Before: func(w *world.World) {
			w.Must(w.Stranger("other/app", world.Files{"main.go": "package app\n"}).PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v1.0.0"}))
		}})
	w.Release("v0.18.0")
	open := w.Proposals(true)
	w.Repo.SetStatus(open[1].Info().HeadSHA, "build", "pending")
	open[1].Approve().WantOpen()
	wantIdle := func(status int) {
		t.Helper()
		before := len(w.Sim.Requests())
		w.Resync()
		counts := map[string]int{}
		for _, r := range w.Sim.Requests()[before:] {
			_, rest, ok := strings.Cut(r.Path, "/repos/")
			if !ok || r.Lagged {
				continue // the lists of installations and their repositories, and a new token's first refusal
			}
			parts := append(strings.Split(rest, "/"), "")
			if counts[parts[0]+"/"+parts[1]]++; r.Status != status {
				t.Errorf("%v, want %d", r, status)
			}
		}
		t.Log(counts)
		// The charts repository is watched by the chart's, and is installed itself.
		if counts["acme/controller"] > 5+3*len(open) || counts["acme/helm-charts"] > 5 || counts["other/app"] > 5 || len(counts) != 3 {
			t.Errorf("the calls were %v", w.Sim.Requests()[before:])
		}
	}
	w.Resync() // it finds the App's own last comment
	wantIdle(http.StatusNotModified)
	w.Sim.Advance(time.Hour)
	wantIdle(http.StatusOK) // new tokens
	wantIdle(http.StatusNotModified)

	w.Sim.SetDeliveries(githubsim.Drop)
	w.Repo.SetStatus(open[1].Info().HeadSHA, "build", "success")
	w.Resync()
	open[1].WantMerged()
	w.Resync()
	w.Resync()
	open[0].Review(world.Maintainer, "APPROVED")
	w.Resync()
	open[0].WantMerged()
}

func TestPublicHistoryIsFollowed(t *testing.T) {
	const stops = 3
	if !full {
		t.Skip("needs CHARTWRIGHT_TEST_FULL=1; the plan's own tests replay every history without the service")
	}
	for _, h := range testenv.Histories {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(h, " ", seed), func(t *testing.T) {
				tags := h.Tags(t, seed)
				w := world.New(t, world.Setting{RealPages: true, Files: world.Files{world.ChartFile: world.ChartYAML("0.1.0", "0.0.1"), world.ValuesFile: world.ValuesYAML("v0.0.1")},
					Config: world.Following(fmt.Sprintf("{repo: other/app, prefix: %q, range: %q}", h.Prefix, cmp.Or(h.Range, "*"))),
					Before: func(w *world.World) { w.App = w.Stranger("other/app", world.Files{"main.go": "package app\n"}) }})
				seen, want := map[string]bool{}, []string{"0.1.0"}
				for batch := range slices.Chunk(tags, len(tags)/stops+1) {
					for _, tag := range batch {
						if seen[tag] { // a repeat is the same release, made again
							w.Must(w.App.DeleteRelease(world.Maintainer, tag))
						}
						w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: tag}))
						seen[tag] = true
					}
					w.Later(time.Minute)
					for _, pr := range w.Proposals(true) {
						version := strings.Fields(pr.Approve().Announced()[0])[1]
						if !semver.MustParse(version).GreaterThan(semver.MustParse(want[len(want)-1])) {
							t.Fatalf("%s follows %v", version, want)
						}
						want = append(want, version)
					}
				}
				w.WantPublished("controller", want...)
				if app := w.Pulled("controller", want[len(want)-1]).AppVersion(); app != h.Highest {
					t.Errorf("it ends at %s, want %s", app, h.Highest)
				}
			})
		}
	}
}
