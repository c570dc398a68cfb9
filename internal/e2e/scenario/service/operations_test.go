package service

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

func serveAnyOwner(o *server.Options) { o.GitHub.Owners = []string{github.AnyOwner} }

func TestMetricsTellOfAReleaseAndNameNoRepository(t *testing.T) {
	w := world.New(t, world.Setting{Service: func(o *server.Options) { o.MetricsListen = "127.0.0.1:0" }})
	w.Release("v0.18.0").Proposal().Approve()
	_, metrics := w.Answer(w.Running.MetricsURL())
	w.WantIn(metrics, "chartwright_release_duration_seconds_count 2\n", "chartwright_database_up 1\n",
		`chartwright_looks_total{result="failed"} 0`, `chartwright_queue_looks{cause="delivery"} 0`)
	w.WantNotIn(metrics, "acme", "helm-charts", `chartwright_deliveries_total{code="202"} 0`, `chartwright_looks_total{result="done"} 0`)
	alerts, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(), "deploy", "alerts.yaml"))
	w.Must(err)
	w.WantIn(metrics, regexp.MustCompile(`chartwright_\w+`).FindAllString(string(alerts), -1)...)
	if status, _ := w.Answer(w.Running.URL() + "/metrics"); status != http.StatusNotFound {
		t.Errorf("the public address answers %d for the metrics", status)
	}
}

func TestShutdownIsNotReadyButKeepsDeliveries(t *testing.T) {
	w := world.New(t, world.Setting{})
	address := w.Running.URL()
	if status, _ := w.Answer(address + "/readyz"); status != http.StatusOK {
		t.Fatalf("/readyz answers %d", status)
	}
	looking, goOn := make(chan struct{}), make(chan struct{})
	w.Sim.Before(http.MethodGet, `/controller/releases$`, func() { close(looking); <-goOn })
	w.Must(w.Repo.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.18.0"}))
	<-looking
	var stopping sync.WaitGroup
	stopping.Go(w.Stop)
	for status := http.StatusOK; status != http.StatusServiceUnavailable; {
		status, _ = w.Answer(address + "/readyz")
	}
	w.Logs.Reset()
	w.Must(w.Repo.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.19.0"}))
	w.Must(w.Sim.Flush(w.Context()))
	if last := w.Logs.LastEntry(); last == nil || last.Message != "accepted a delivery" {
		t.Errorf("the last thing logged is %v", last)
	}
	close(goOn)
	stopping.Wait()
}

func TestPacedWritesAreSpacedOut(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Stop()
	w.Service = func(o *server.Options) { o.PaceWrites = true }
	w.Start()
	w.Quiet()
	before, began := len(w.Sim.Requests()), time.Now()
	w.Release("v0.18.0").Proposal()
	if writes, took := len(w.Writes(before)), time.Since(began); writes < 3 || took < time.Duration(writes-1)*time.Second {
		t.Errorf("%d writes took only %v", writes, took)
	}
}

func TestDeliveryIsStoredWithoutAskingGitHub(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Stop()
	// The service starts without learning who it is, and its only worker then waits for GitHub.
	w.Sim.Inject(githubsim.Fault{Path: `/app$`})
	asked, answer := make(chan struct{}), make(chan struct{})
	w.Sim.Before(http.MethodGet, `/app/installations$`, func() { close(asked); <-answer })
	w.Service = func(o *server.Options) { o.Workers = 1 }
	w.Start()
	<-asked
	before := len(w.Sim.Requests())
	pr := w.OpenPull(w.Repo, "Change", nil, world.Files{world.ValuesFile: world.ValuesYAML("v0.17.0") + "more: 1\n"})
	w.Must(w.Sim.Flush(w.Context()))
	if requests := w.Sim.Requests()[before:]; len(requests) > 0 {
		t.Errorf("deliveries caused %v", requests)
	}
	close(answer)
	w.Quiet()
	if len(w.Repo.CheckRuns(pr.Info().HeadSHA)) == 0 {
		t.Error("the pull request was never looked at")
	}
}
