package scenario

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/server"
	"github.com/chartwright/chartwright/internal/testenv"
)

func serveAnyOwner(o *server.Options) { o.GitHub.Owners = []string{github.AnyOwner} }

func (w *world) answer(url string) (status int, body string) {
	w.Helper()
	resp, err := http.Get(url)
	w.must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	w.must(err)
	return resp.StatusCode, string(text)
}

func TestMetricsTellOfAReleaseAndNameNoRepository(t *testing.T) {
	w := newWorld(t, setting{service: func(o *server.Options) { o.MetricsListen = "127.0.0.1:0" }})
	w.release("v0.18.0").proposal().approve()
	_, metrics := w.answer(w.running.MetricsURL())
	w.wantIn(metrics, "chartwright_release_duration_seconds_count 2\n", "chartwright_database_up 1\n",
		`chartwright_looks_total{result="failed"} 0`, `chartwright_queue_looks{cause="delivery"} 0`)
	w.wantNotIn(metrics, "acme", "helm-charts", `chartwright_deliveries_total{code="202"} 0`, `chartwright_looks_total{result="done"} 0`)
	alerts, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "deploy", "alerts.yaml"))
	w.must(err)
	w.wantIn(metrics, regexp.MustCompile(`chartwright_\w+`).FindAllString(string(alerts), -1)...)
	if status, _ := w.answer(w.running.URL() + "/metrics"); status != http.StatusNotFound {
		t.Errorf("the public address answers %d for the metrics", status)
	}
}

func TestShutdownIsNotReadyButKeepsDeliveries(t *testing.T) {
	w := newWorld(t, setting{})
	address := w.running.URL()
	if status, _ := w.answer(address + "/readyz"); status != http.StatusOK {
		t.Fatalf("/readyz answers %d", status)
	}
	looking, goOn := make(chan struct{}), make(chan struct{})
	w.sim.Before(http.MethodGet, `/controller/releases$`, func() { close(looking); <-goOn })
	w.must(w.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
	<-looking
	var stopping sync.WaitGroup
	stopping.Go(w.stop)
	for status := http.StatusOK; status != http.StatusServiceUnavailable; {
		status, _ = w.answer(address + "/readyz")
	}
	w.logs.Reset()
	w.must(w.repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v0.19.0"}))
	w.must(w.sim.Flush(w.Context()))
	if last := w.logs.LastEntry(); last == nil || last.Message != "accepted a delivery" {
		t.Errorf("the last thing logged is %v", last)
	}
	close(goOn)
	stopping.Wait()
}

func TestPacedWritesAreSpacedOut(t *testing.T) {
	w := newWorld(t, setting{})
	w.stop()
	w.service = func(o *server.Options) { o.PaceWrites = true }
	w.start()
	w.quiet()
	before, began := len(w.sim.Requests()), time.Now()
	w.release("v0.18.0").proposal()
	if writes, took := len(w.writes(before)), time.Since(began); writes < 3 || took < time.Duration(writes-1)*time.Second {
		t.Errorf("%d writes took only %v", writes, took)
	}
}

func TestDeliveryIsStoredWithoutAskingGitHub(t *testing.T) {
	w := newWorld(t, setting{})
	w.stop()
	// The service starts without learning who it is, and its only worker then waits for GitHub.
	w.sim.Inject(githubsim.Fault{Path: `/app$`})
	asked, answer := make(chan struct{}), make(chan struct{})
	w.sim.Before(http.MethodGet, `/app/installations$`, func() { close(asked); <-answer })
	w.service = func(o *server.Options) { o.Workers = 1 }
	w.start()
	<-asked
	before := len(w.sim.Requests())
	pr := w.openPull(w.repo, "Change", nil, files{valuesFile: valuesYAML("v0.17.0") + "more: 1\n"})
	w.must(w.sim.Flush(w.Context()))
	if requests := w.sim.Requests()[before:]; len(requests) > 0 {
		t.Errorf("deliveries caused %v", requests)
	}
	close(answer)
	w.quiet()
	if len(w.repo.CheckRuns(pr.Info().HeadSHA)) == 0 {
		t.Error("the pull request was never looked at")
	}
}
