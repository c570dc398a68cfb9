package simulation

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// The status of an injected reply tells whether the request took effect.
const (
	statusBefore = http.StatusServiceUnavailable
	statusAfter  = http.StatusBadGateway
)

// weather is the state of the faults.
type weather struct {
	// late holds the deliveries that are still on their way.
	late []githubsim.Delivery
	// fatal, if set, picks the reply that the App does not live to read.
	fatal func(githubsim.Exchange) bool
	dead  bool
	// intrudes, if set, picks the reply that has to wait for another run.
	intrudes      func(githubsim.Exchange) bool
	abortIntruder func()
}

var targets = []githubsim.Fault{
	{Method: http.MethodPost, Path: `/git/(commits|refs)$`},
	{Method: http.MethodPost, Path: `/git/refs$`},
	{Method: http.MethodPost, Path: `/pulls$`},
	{Method: http.MethodPost, Path: `/(reactions|check-runs)$`},
	{Method: http.MethodPost, Path: `/comments$`},
	{Method: http.MethodPost, Path: `/git-receive-pack$`},
	{Method: http.MethodPut, Path: mergePath},
	{Method: http.MethodPatch, Path: `/repos/`},
	{Method: http.MethodDelete, Path: `/repos/`},
	{Method: http.MethodGet, Path: `/(comments|activity|permission)$`},
	{Method: http.MethodGet, Path: `/(pulls|releases)$`},
	{Method: http.MethodGet, Path: `/(check-suites|check-runs|actions/runs)$`},
	{Method: http.MethodPost, Path: `/graphql$`},
	{Method: http.MethodGet, Path: `/repos/acme/charts/`},
	{Method: http.MethodPost, Path: `/git-upload-pack$`},
}

func serverError(w *world, r *rand.Rand) {
	fault := pick(r, targets...)
	fault.Status, fault.Times = statusBefore, pick(r, 1, 1, 2)
	if fault.Method != http.MethodGet && r.IntN(3) > 0 {
		fault.Status, fault.AfterEffect = statusAfter, true
	}
	w.sim.Inject(fault)
	w.tell("%d × %s %s will get %d, after the effect: %t", fault.Times, fault.Method, fault.Path, fault.Status, fault.AfterEffect)
}

func rateLimit(w *world, r *rand.Rand) {
	fault := pick(r, targets...)
	fault.Path, fault.Status = "^/api/.*"+fault.Path, http.StatusTooManyRequests
	fault.RateLimit, fault.RetryAfter = pick(r, githubsim.PrimaryLimit, githubsim.SecondaryLimit), 3*time.Minute
	w.sim.Inject(fault)
	w.tell("%s %s will meet a rate limit", fault.Method, fault.Path)
}

// kill has the App die at some request, at some write, or right after a push to the site.
func kill(w *world, r *rand.Rand) {
	requests, writes, pushes := 1+r.IntN(60), 1+r.IntN(4), len(w.charts.Moves(site))
	w.fatal = pick(r,
		func(githubsim.Exchange) bool { requests--; return requests == 0 },
		func(e githubsim.Exchange) bool {
			if !e.Reads {
				writes--
			}
			return writes == 0
		},
		func(githubsim.Exchange) bool { return len(w.charts.Moves(site)) > pushes },
	)
}

func restart(w *world, r *rand.Rand) { w.restart(r.IntN(2) == 0) }

func restartEmpty(w *world, _ *rand.Rand) { w.restart(true) }

func (w *world) restart(empty bool) {
	w.unlocked(w.app.stop)
	if w.did(restarted); empty {
		check(os.RemoveAll(w.dataDir()))
		w.did(dataDeleted)
	}
	w.start()
}

func (w *world) start() {
	fatal, intrudes := w.fatal, w.intrudes
	w.fatal, w.intrudes, w.dead = nil, nil, false
	w.unlocked(w.app.start)
	w.fatal, w.intrudes = fatal, intrudes
}

func (w *world) before(method, path string, fn func()) {
	w.sim.Before(method, path, func() { w.guard(fn) })
}

var commitID = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

// observe sees each API request after its effect, and before the App sees the reply.
func (w *world) observe(e githubsim.Exchange) {
	var (
		dies, overlaps bool
		abortIntruder  func()
	)
	w.guard(func() {
		path := commitID.ReplaceAllString(strings.TrimPrefix(e.Request.URL.Path, "/api/v3"), "SHA")
		ofRepository, write := strings.HasPrefix(path, "/repos/") || path == "/api/graphql", !e.Reads
		if e.Injected || write && ofRepository && !strings.HasSuffix(path, "/git/trees") && !strings.HasSuffix(path, "/git/blobs") {
			w.tell("    %s %s: %d", e.Request.Method, path, e.Status)
		}
		if write && w.isAboutNumbers() {
			w.judgeNumberMerges()
		} else if write {
			w.judgeMerges()
			w.judgeAnnouncements()
		}
		if dies = ofRepository && w.fatal != nil && w.fatal(e); dies {
			w.fatal, w.dead, abortIntruder = nil, true, w.abortIntruder
			w.did(killed, "at", e.Request.Method, path)
		}
		if overlaps = ofRepository && !w.dead && w.intrudes != nil && w.intrudes(e); overlaps {
			w.intrudes = nil
			w.did(overlapped, "at", e.Request.Method, path)
		}
	})
	if overlaps {
		ctx, cancel := context.WithCancel(e.Request.Context())
		defer cancel()
		w.guard(func() { w.abortIntruder = cancel })
		w.runOnce(ctx, w.home)
		w.guard(func() { w.tell("    that run has ended") })
	}
	if dies {
		w.app.abort()
		if abortIntruder != nil {
			abortIntruder()
		}
		select {
		case <-e.Request.Context().Done():
		case <-w.ctx.Done():
		}
	}
}

// work gives the App a turn.
func (w *world) work(r *rand.Rand) {
	w.tell("the App's turn")
	if r.Float64() < w.loss+0.2 {
		w.resync()
	}
	w.drain(r)
	if w.dead {
		w.restart(r.IntN(2) == 0)
		w.drain(r)
	}
	w.tend()
	if w.charts.ServedCommit() != w.charts.Head(site) {
		w.did(siteLagged)
	}
}

// drain delivers and lets the App work until it causes no more deliveries. With no r, there are no faults.
func (w *world) drain(r *rand.Rand) {
	for range 20 {
		if w.dead {
			return
		}
		w.deliver(r)
		w.unlocked(w.app.run)
		fresh := w.sim.TakeHeld()
		if w.late = append(w.late, fresh...); len(fresh) == 0 {
			return
		}
	}
	w.fail("P6", "the App keeps causing deliveries")
}

func (w *world) deliver(r *rand.Rand) {
	due := append(w.late, w.sim.TakeHeld()...) //nolint:gocritic // late starts afresh
	w.late = nil
	for _, d := range due {
		switch {
		case r == nil && w.deaf, r != nil && r.Float64() < w.loss:
			w.counts[deliveryLost]++
		case r != nil && r.IntN(6) == 0:
			w.late = append(w.late, d)
		default:
			if w.send(d); len(w.late) > 0 {
				w.counts[deliveryReordered]++
			}
			if r != nil && r.IntN(8) == 0 {
				w.send(d)
				w.late = append(w.late, d)
				w.counts[deliveryRepeated]++
			}
		}
	}
}

func (w *world) send(d githubsim.Delivery) {
	mac := hmac.New(sha256.New, []byte(w.sim.App().WebhookSecret))
	mac.Write(d.Body)
	req := must(http.NewRequestWithContext(w.ctx, http.MethodPost, w.app.webhookURL(), bytes.NewReader(d.Body)))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.ID)
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	var status int
	if w.unlocked(func() { status = w.app.receive(req) }); status != http.StatusAccepted && !w.dead {
		w.fail("P6", "a %s delivery was answered with %d", d.Event, status)
	}
}

// calm ends the faults, and counts those that were met.
func (w *world) calm() {
	w.tell("the faults stop")
	w.sim.ClearFaults()
	w.sim.ClearHooks()
	if w.fatal, w.intrudes = nil, nil; w.dead {
		w.restart(false)
	}
	w.charts.SetPagesMode(githubsim.PagesBuild)
	mendIndex(w, nil)
	if !w.allowed[colleague] {
		w.sim.Advance(4 * time.Hour) // no pulse shows a changed role, and no rest lasts longer
	}
	kinds := map[int]event{statusBefore: failedBefore, statusAfter: failedAfter, http.StatusTooManyRequests: rateLimited}
	for _, request := range w.sim.Requests() {
		if kind, injected := kinds[request.Status]; injected {
			w.counts[kind]++
		}
	}
}
