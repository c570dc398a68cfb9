package soak

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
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

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helm "helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// atBothSizes runs a benchmark at a tenth and at full size. Each is one run, so give -benchtime 1x.
func atBothSizes(b *testing.B, full int, run func(b *testing.B, size int)) {
	b.Run("tenth", func(b *testing.B) { run(b, full/10) })
	b.Run("full", func(b *testing.B) { run(b, full) })
}

// onBothDatabases passes the variable that chooses one. Postgres writes durably, as SQLite does.
func onBothDatabases(b *testing.B, run func(b *testing.B, env string)) {
	b.Run("sqlite", func(b *testing.B) { run(b, "CHARTWRIGHT_DATABASE_URL=") })
	b.Run("postgres", func(b *testing.B) { run(b, "CHARTWRIGHT_DATABASE_URL="+testenv.StartPostgres(b).URL()) })
}

func report(b *testing.B, name string, times []time.Duration, percentiles ...int) {
	slices.Sort(times)
	for _, p := range percentiles {
		b.ReportMetric(times[(len(times)*p+99)/100-1].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", name, p))
	}
	b.ReportMetric(0, "ns/op")
}

// flood sends 500 deliveries a second. Each is timed from when it was due, so a slow answer cannot hide those behind it.
func flood(b *testing.B, s *site, address string, count int) []time.Duration {
	var senders sync.WaitGroup
	times, began, secret := make([]time.Duration, count), time.Now(), s.sim.App().WebhookSecret
	for i := range count {
		due := began.Add(time.Duration(i) * time.Second / 500)
		time.Sleep(time.Until(due))
		senders.Go(func() {
			if status := deliver(address, secret, fmt.Sprint("acme/app", i%len(s.apps))); status != http.StatusAccepted {
				b.Errorf("a delivery got %d", status)
			}
			times[i] = time.Since(due)
		})
	}
	senders.Wait()
	return times
}

// BenchmarkDeliveries sends 10,000 for 20 repositories, whose looks run meanwhile.
// The peer only appends each body to a file, and syncs it.
func BenchmarkDeliveries(b *testing.B) {
	program := build(b)
	atBothSizes(b, 10_000, func(b *testing.B, count int) {
		onBothDatabases(b, func(b *testing.B, env string) {
			s := newSite(b, program, 20, 1)
			s.serve([]string{b.TempDir()}, env)
			s.awaitQuiet(5 * time.Minute)
			file, err := os.OpenFile(filepath.Join(b.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			must(b, err)
			defer file.Close()
			peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := io.Copy(file, r.Body); err == nil && file.Sync() == nil {
					w.WriteHeader(http.StatusAccepted)
				}
			}))
			defer peer.Close()
			report(b, "peer", flood(b, s, peer.URL, count), 50, 99)
			report(b, "ours", flood(b, s, s.replicas[0].url, count), 50, 99)
		})
	})
}

// BenchmarkRelease times 50 releases, each to its proposal and from its approval to its announcement.
// The local GitHub's own time is included.
func BenchmarkRelease(b *testing.B) {
	program := build(b)
	atBothSizes(b, 50, func(b *testing.B, count int) {
		onBothDatabases(b, func(b *testing.B, env string) {
			s := newSite(b, program, 1, 1)
			s.serve([]string{b.TempDir()}, env)
			timed := func(act func(), done func() bool) time.Duration {
				s.awaitQuiet(time.Minute)
				began := time.Now()
				act()
				await(b, "the next step", time.Minute, done)
				return time.Since(began)
			}
			var proposed, published []time.Duration
			for i := range count {
				proposed = append(proposed, timed(func() { s.release(fmt.Sprintf("v1.%d.0", i+1)) }, func() bool { return len(s.apps[0].Pulls()) > i }))
				published = append(published, timed(func() { s.approve() }, func() bool { return announcements(s.apps[0].Pulls()[i]) > 0 }))
			}
			report(b, "proposed", proposed, 50, 100)
			report(b, "published", published, 50, 100)
		})
	})
}

// prepublish puts every chart's first version in the charts repository, with Helm's own code.
func (s *site) prepublish() {
	dir, index, files := s.TempDir(), helm.NewIndexFile(), githubsim.Files{}
	for i := range s.apps {
		metadata := &chart.Metadata{APIVersion: "v2", Name: fmt.Sprintf("app%d-0", i), Version: "1.0.0", AppVersion: "1.0.0"}
		file, err := chartutil.Save(&chart.Chart{Metadata: metadata, Templates: []*chart.File{{Name: "templates/map.yaml", Data: []byte(template)}}}, dir)
		must(s, err)
		archive, err := os.ReadFile(file)
		must(s, err)
		files[filepath.Base(file)] = githubsim.File{Data: archive}
		must(s, index.MustAdd(metadata, filepath.Base(file), "", fmt.Sprintf("%x", sha256.Sum256(archive))))
	}
	text, err := yaml.Marshal(index)
	must(s, err)
	files["index.yaml"] = githubsim.File{Data: text}
	_, err = s.charts.CommitOrphan(maintainer, "gh-pages", "Publish", files)
	must(s, err)
}

// BenchmarkResyncMemory has a new process look twice at 1,000 repositories, each
// with a published chart. Its children, git and the renderer, are not counted.
func BenchmarkResyncMemory(b *testing.B) {
	program := build(b)
	atBothSizes(b, 1000, func(b *testing.B, count int) {
		s := newSite(b, program, count, 1)
		s.prepublish()
		s.serve([]string{b.TempDir()}, "CHARTWRIGHT_RESYNC=1s")
		r := s.replicas[0]
		for i, name := range []string{"first", "second"} {
			began := time.Now()
			await(b, "a resync", time.Hour, func() bool {
				if problems := r.logged("a maintainer has to act"); len(problems) > 0 {
					b.Fatal(problems[0])
				}
				return r.metric(`chartwright_looks_total{result="done"}`) >= float64((i+1)*(count+1))
			})
			b.ReportMetric(time.Since(began).Seconds(), name+"-resync-s")
		}

		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.Process.Pid))
		if err != nil {
			b.Skip("needs Linux's /proc")
		}
		peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		must(b, err)
		b.ReportMetric(peak*1024/1e6, "peak-RSS-MB")
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkIdleRun times `run` as a whole process, with nothing to do for 100 charts.
// The peer only clones the repository, as a workflow's first step would.
func BenchmarkIdleRun(b *testing.B) {
	program := build(b)
	atBothSizes(b, 100, func(b *testing.B, charts int) {
		s := newSite(b, program, 1, charts)
		home := s.apps[0]
		_, err := home.Commit(maintainer, "main", "Publish here", githubsim.Text(map[string]string{
			config.Path: "charts: [{path: charts/*, app: acme/app0}]\npublish: [{pages: acme/app0}]\n",
		}))
		must(b, err)
		home.EnablePages("gh-pages", "/")
		s.sim.Advance(2 * time.Hour)
		token, end := home.WorkflowToken(map[string]string{
			"contents": "write", "pull-requests": "write", "issues": "write", "checks": "write", "pages": "write", "statuses": "read", "actions": "read",
		})
		defer end()
		timed := func(want string, command ...string) time.Duration {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Dir, cmd.Env = b.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(), "GITHUB_SERVER_URL=" + s.sim.URL(), "GITHUB_TOKEN=" + token}
			began := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
				b.Fatalf("%v\n%s", err, out)
			}
			return time.Since(began)
		}
		run := []string{program, "run", "--repository", home.FullName()}
		before := home.WorkflowRequests()
		timed("done: announce", run...)
		b.ReportMetric(float64(home.WorkflowRequests()-before), "first-run-calls")
		before = home.WorkflowRequests()
		var ours, peer []time.Duration
		for range 5 {
			ours, peer = append(ours, timed("nothing to do", run...)), append(peer, timed("", "git", "clone", "--quiet", home.CloneURL()))
		}
		b.ReportMetric(float64(home.WorkflowRequests()-before)/5, "calls")
		report(b, "ours", ours, 50, 100)
		report(b, "peer", peer, 50)
	})
}
