package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/world/github"
)

const (
	password   = "a-password-for-the-tests"
	maintainer = "maintainer"
)

func withPassword(address, password string) string {
	return strings.Replace(address, "://", "://operator:"+password+"@", 1)
}

type files = map[string]string

// world is the real service against the local GitHub.
type world struct {
	t       *testing.T
	sim     *githubsim.Server
	service *server.Service
}

// newWorld begins some days ago.
func newWorld(t *testing.T) *world {
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { _ = sim.Close() })
	sim.Advance(-5 * 24 * time.Hour)
	return &world{t: t, sim: sim}
}

func (w *world) start() {
	log, app := logrus.New(), w.sim.App()
	log.SetOutput(io.Discard)
	w.sim.Advance(time.Hour)
	w.sim.Install("acme")
	var err error
	w.service, err = server.Start(w.t.Context(), server.Options{
		GitHub:        github.Options{URL: w.sim.URL(), AppID: app.ID, PrivateKey: app.PrivateKey, Now: w.sim.Now},
		WebhookSecret: []byte(app.WebhookSecret), Listen: "127.0.0.1:0", DataDir: w.t.TempDir(), Resync: time.Hour, Workers: 2, Log: log,
		StatusPassword: func() []byte { return []byte(password) },
	})
	must(w.t, err)
	w.t.Cleanup(func() {
		w.sim.SetDeliveries(githubsim.Drop)
		must(w.t, w.service.Shutdown(context.Background()))
	})
	w.sim.SetWebhookURL(w.service.URL() + server.WebhookPath)
	w.settle()
}

// settle waits until no delivery is on its way and no look is due.
func (w *world) settle() {
	for ctx, delivered := w.t.Context(), -1; delivered != w.sim.Delivered(); {
		delivered = w.sim.Delivered()
		must(w.t, errors.Join(w.sim.Flush(ctx), w.service.Idle(ctx), w.sim.Flush(ctx)))
	}
}

// project makes an app that keeps its chart, and publishes it to its own site. settings are the chart's.
func (w *world) project(name, chart, version, appVersion, settings string) *githubsim.Repo {
	repo, err := w.sim.CreateRepo("acme/"+name, githubsim.RepoOptions{})
	must(w.t, err)
	repo.Grant(maintainer, "admin")
	repo.EnablePages("gh-pages", "/")
	w.commit(repo, "main", files{
		config.Path:        fmt.Sprintf("charts:\n  - {path: chart, app: {repo: acme/%s, %s}}\npublish:\n  - pages: acme/%[1]s\n", name, settings),
		"chart/Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %q\nversion: %s\nappVersion: %s\n", chart, version, appVersion),
	})
	w.release(repo, "v"+appVersion, "")
	return repo
}

func (w *world) commit(repo *githubsim.Repo, branch string, changed files) {
	_, err := repo.Commit(maintainer, branch, "Change", githubsim.Text(changed))
	must(w.t, err)
}

func (w *world) merge(repo *githubsim.Repo, title string, changed files, labels ...string) {
	branch := fmt.Sprint("change-", len(repo.Pulls()))
	w.commit(repo, branch, changed)
	pull, err := repo.OpenPull(maintainer, githubsim.NewPull{Head: branch, Title: title, Labels: labels})
	must(w.t, err)
	_, err = pull.Merge(maintainer, githubsim.Squash)
	must(w.t, err)
}

func (w *world) release(repo *githubsim.Repo, tag, notes string) {
	must(w.t, repo.PublishRelease(maintainer, githubsim.NewRelease{Tag: tag, Body: notes}))
}

func proposalOf(repo *githubsim.Repo) *githubsim.Pull { return repo.Pulls()[len(repo.Pulls())-1] }

func (w *world) approve(repo *githubsim.Repo) {
	w.sim.Advance(7 * time.Minute)
	_, err := proposalOf(repo).Comment(maintainer, "/approve")
	must(w.t, err)
}
