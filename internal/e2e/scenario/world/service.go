package world

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Look has the chart's repository read in full, which a resync does only if something has changed.
func (w *World) Look() {
	w.Helper()
	w.Must(w.Running.Notify(w.Context(), "test", []config.RepoName{config.RepoName(w.Repo.FullName())}, false))
	w.Quiet()
}

// Start runs the service on the world's data, and points deliveries at it.
func (w *World) Start() {
	log, hook := logtest.NewNullLogger()
	log.SetLevel(logrus.DebugLevel)
	app := w.Sim.App()
	options := server.Options{
		GitHub:        github.Options{URL: w.Sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.Sim.Now},
		WebhookSecret: []byte(app.WebhookSecret), Listen: "127.0.0.1:0", DataDir: w.Data, DatabaseURL: w.database,
		Resync: time.Hour, Workers: 2, Log: log,
	}
	if w.Service != nil {
		w.Service(&options)
	}
	service, err := server.Start(w.Context(), options)
	w.Must(err)
	w.Running, w.Logs = service, hook
	w.Sim.SetWebhookURL(service.URL() + server.WebhookPath)
}

// Stop ends the service, and fails the test if it logged an error of its own or a credential.
func (w *World) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := w.Running.Shutdown(ctx); err != nil {
		w.Error(err)
	}
	w.Running = nil
	for _, entry := range w.Logs.AllEntries() {
		line, _ := entry.String()
		if entry.Level <= logrus.ErrorLevel || strings.Contains(line, "ghs_") || strings.Contains(line, w.Sim.App().WebhookSecret) {
			w.Errorf("the service logged: %s", line)
		}
	}
	var story []string
	for _, entry := range w.Logs.AllEntries() {
		if entry.Level < logrus.DebugLevel {
			story = append(story, fmt.Sprint(entry.Message, " ", entry.Data[logrus.ErrorKey]))
		}
	}
	if w.Failed() {
		w.Log("the service's log:\n" + strings.Join(slices.Compact(story), "\n"))
	}
}

// Close ends the service and the local GitHub, for a test that cannot wait for its cleanup.
func (w *World) Close() {
	if w.closed {
		return
	}
	w.closed = true
	w.Sim.SetDeliveries(githubsim.Drop)
	if w.Running != nil {
		w.Stop()
	}
	if err := w.Sim.Close(); err != nil {
		w.Error(err)
	}
}

// RestartEmpty starts over with no database and no mirrors.
func (w *World) RestartEmpty() {
	w.Stop()
	w.Data, w.database = filepath.Join(w.TempDir(), "new"), testenv.ChosenDatabase(w)
	w.Cleanup(w.Close) // before the new database is dropped
	w.Start()
	w.Resync()
}

// Pause holds deliveries back until the next Settle.
func (w *World) Pause() { w.Sim.SetDeliveries(githubsim.Hold) }

// Settle sends what was held, and waits until the service has nothing due.
func (w *World) Settle() {
	w.Helper()
	w.Sim.SetDeliveries(githubsim.Deliver)
	w.Quiet()
}

// Quiet waits until the service has nothing due. Deliveries that are held stay held.
func (w *World) Quiet() {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	for delivered := -1; w.Running != nil && delivered != w.Sim.Delivered(); {
		delivered = w.Sim.Delivered()
		if delivered > 1000 {
			w.Fatal("the service keeps causing deliveries")
		}
		w.Must(errors.Join(w.Sim.Flush(ctx), w.Running.Idle(ctx), w.Sim.Flush(ctx)))
	}
}

// Resync runs the periodic resync now, and waits for the service.
func (w *World) Resync() {
	w.Helper()
	w.Must(w.Running.ResyncNow(w.Context()))
	w.Quiet()
}

// Later lets time pass, and the periodic resync come.
func (w *World) Later(d time.Duration) {
	w.Helper()
	w.Sim.Advance(d)
	w.Resync()
}

// HasMirror reports whether the git mirror of the chart's repository survives a tidying.
func (w *World) HasMirror() bool {
	w.Must(w.Running.TidyMirrors(w.Context()))
	_, err := os.Stat(filepath.Join(w.Data, "git", fmt.Sprintf("source-%d.git", w.Repo.ID())))
	return err == nil
}

// Answer makes a GET request with no credentials.
func (w *World) Answer(url string) (status int, body string) {
	w.Helper()
	resp, err := http.Get(url)
	w.Must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	w.Must(err)
	return resp.StatusCode, string(text)
}

// The status pages' password, and the route of the usual chart's releases.
const (
	StatusPassword = "a-password-for-the-tests"
	Timeline       = "chart?repository=acme/controller&chart=controller"
)

// Shows expects each part in an answer of the status API, and returns that.
func (w *World) Shows(route string, parts ...string) string {
	w.Helper()
	w.Quiet()
	resp, err := http.Get(strings.Replace(w.Running.URL(), "://", "://:"+StatusPassword+"@", 1) + "/status/api/" + route)
	w.Must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	w.Must(err)
	w.WantIn(string(text), parts...)
	return string(text)
}
