package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/testenv"
)

// trial is a site of some size, whose processes are killed as they write.
type trial struct {
	*site
	kills    int
	patience time.Duration
	env      []string
}

// newTrial takes its size from CHARTWRIGHT_TEST_SOAK, a percentage of 200 charts in 20 repositories and 50 kills.
func newTrial(t *testing.T) trial {
	t.Helper()
	size := os.Getenv("CHARTWRIGHT_TEST_SOAK")
	if size == "" {
		t.Parallel()
		return trial{newSite(t, os.Args[0], 2, 1).addWorkflows(300 * time.Millisecond), 2, 2 * time.Minute, []string{"CHARTWRIGHT_RESYNC=3s", "CHARTWRIGHT_TAKEOVER=4s"}}
	}
	percent, err := strconv.Atoi(size)
	if err != nil || percent < 5 {
		t.Fatalf("CHARTWRIGHT_TEST_SOAK is %q; make it a percentage of the full size, from 5", size)
	}
	return trial{newSite(t, build(t), percent/5, 10).addWorkflows(5 * time.Second), percent / 2, 5*time.Minute + time.Duration(percent)*30*time.Second, []string{"CHARTWRIGHT_RESYNC=30s"}}
}

// run releases every app, and calls halfway between two of the kills.
func (t trial) run(halfway func()) {
	t.Helper()
	var (
		mu            sync.Mutex
		writes, kills int
		random        = rand.New(rand.NewPCG(1, 2))
		total         = len(t.apps) * t.chartsEach
		began         = time.Now()
	)
	// A chart's release takes more writes than this, so that every kill comes before the end.
	const writesEach = 8
	onWrite := func(sender *replica) {
		mu.Lock()
		defer mu.Unlock()
		writes++
		if kills < t.kills && writes*t.kills >= kills*total*writesEach+t.kills && random.IntN(2) == 0 && sender.kill() {
			kills++
		}
	}
	killed := func() int {
		mu.Lock()
		defer mu.Unlock()
		return kills
	}
	t.onWrite.Store(&onWrite)
	t.release("v1.1.0")
	halfway = sync.OnceFunc(halfway)
	await(t, "every announcement", t.patience, func() bool {
		announced := t.approve()
		for _, r := range t.replicas {
			if r.address() == "" {
				r.start()
			}
		}
		if killed()*2 >= t.kills {
			halfway()
		}
		return announced >= total
	})
	t.onWrite.Store(nil)
	if killed() != t.kills {
		t.Errorf("only %d of %d kills came before the end", killed(), t.kills)
	}
	for _, r := range t.replicas {
		if r.address() == "" {
			r.start()
		}
	}
	t.awaitQuiet(t.patience)
	takeovers := 0
	for _, r := range t.replicas {
		takeovers += len(r.logged("took over"))
	}
	if len(t.replicas) > 1 && takeovers == 0 {
		t.Error("no look was taken over")
	}
	t.wantReleasedOnce()
	t.Logf("%d charts, %d kills and %d takeovers in %v", total, killed(), takeovers, time.Since(began).Round(time.Second))
}

// awaitStatus waits until every live replica gives a delivery, or a probe, this answer.
func (s *site) awaitStatus(want int, ask func(address string) int) {
	s.Helper()
	for _, r := range s.replicas {
		await(s, fmt.Sprint("the answer ", want), time.Minute, func() bool { return r.address() == "" || ask(r.url) == want })
	}
}

func (s *site) delivery(address string) int {
	return deliver(address, s.sim.App().WebhookSecret, s.charts.FullName())
}

// probe returns a status, or 502 if a replica was killed meanwhile.
func probe(path string) func(string) int {
	return func(address string) int {
		resp, err := sender.Get(address + path)
		if err != nil {
			return http.StatusBadGateway
		}
		defer resp.Body.Close()
		return resp.StatusCode
	}
}

func TestThreeReplicasOnPostgresLoseAndDoubleNothing(t *testing.T) {
	trial, postgres := newTrial(t), testenv.StartPostgres(t)
	trial.traced = true
	trial.serve([]string{t.TempDir(), t.TempDir(), t.TempDir()}, append(trial.env, "CHARTWRIGHT_DATABASE_URL="+postgres.URL())...)
	trial.run(func() {
		postgres.Stop()
		trial.awaitStatus(http.StatusServiceUnavailable, probe("/readyz"))
		trial.awaitStatus(http.StatusServiceUnavailable, trial.delivery)
		trial.awaitStatus(http.StatusOK, probe("/healthz"))
		must(t, postgres.Start())
		trial.awaitStatus(http.StatusOK, probe("/readyz"))
		trial.awaitStatus(http.StatusAccepted, trial.delivery)
	})
}

func TestOneProcessOnSQLiteLosesAndDoublesNothing(t *testing.T) {
	trial := newTrial(t)
	trial.serve([]string{t.TempDir()}, trial.env...)
	trial.run(func() {})
}
