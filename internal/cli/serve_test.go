package cli_test

import (
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
)

// startReleasedApp starts a local GitHub whose acme/app holds these files and a chart that is one release behind.
func startReleasedApp(t *testing.T, files map[string]string) (*githubsim.Server, *githubsim.Repo) {
	t.Helper()
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir(), Observe: contract.Observer(t)})
	must(t, err)
	t.Cleanup(func() { _ = sim.Close() })
	repo, err := sim.CreateRepo("acme/app", githubsim.RepoOptions{})
	must(t, err)
	repo.Grant("maintainer", "write")
	repo.EnablePages("gh-pages", "/")
	sim.Advance(-time.Hour) // the service runs on the real clock, and what follows is in its past
	start := githubsim.Text(map[string]string{"chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: 1.0.0\n"})
	maps.Copy(start, githubsim.Text(files))
	_, err = repo.Commit("maintainer", "main", "Start", start)
	must(t, err)
	must(t, repo.PublishRelease("maintainer", githubsim.NewRelease{Tag: "v1.1.0"}))
	sim.Advance(time.Hour - 2*time.Minute) // so is the minute that a new head's checks are given to start
	return sim, repo
}

// The real process is killed just before each of a release's writes reaches GitHub, so that it never learns the answer.
func TestServeFinishesAReleaseThoughKilledAtEachWrite(t *testing.T) {
	t.Parallel()
	sim, repo := startReleasedApp(t, map[string]string{config.Path: "charts: [{path: chart, app: acme/app}]\npublish: [{pages: acme/app}]\n"})
	sim.Install("acme")

	dir, app := t.TempDir(), sim.App()
	mustWrite(t, filepath.Join(dir, "key.pem"), app.PrivateKey)
	env := []string{
		fmt.Sprint("CHARTWRIGHT_APP_ID=", app.ID), "CHARTWRIGHT_PRIVATE_KEY_FILE=" + filepath.Join(dir, "key.pem"),
		"CHARTWRIGHT_WEBHOOK_SECRET=" + app.WebhookSecret, "CHARTWRIGHT_GITHUB_URL=" + sim.URL(),
	}
	runUntil := func(method, path string, kill bool) *exec.Cmd {
		t.Helper()
		started, reached := make(chan *exec.Cmd, 1), make(chan struct{})
		sim.Before(method, path, func() {
			if kill {
				_ = (<-started).Process.Kill()
			}
			close(reached)
		})
		cmd, address := startUntil(t, regexp.MustCompile(`msg=listening url="(\S+)"`), env, "serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(dir, "data"))
		started <- cmd
		sim.SetWebhookURL(address + server.WebhookPath)
		select {
		case <-reached:
		case <-time.After(2 * time.Minute):
			t.Fatalf("the service never came to %s %s", method, path)
		}
		if kill {
			_ = cmd.Wait()
		}
		return cmd
	}
	runUntil(http.MethodPost, `/git-receive-pack$`, true)
	runUntil(http.MethodPost, `/git/refs$`, true)
	runUntil(http.MethodPost, `/pulls$`, true)
	runUntil(http.MethodGet, `/pulls/\d+/reviews$`, true)
	proposal := repo.Pulls()[0]
	_, err := proposal.Comment("maintainer", "/approve "+proposal.Info().HeadSHA)
	must(t, err)
	runUntil(http.MethodPut, `/merge$`, true)
	runUntil(http.MethodPost, `/git-receive-pack$`, true)
	interrupt(t, runUntil(http.MethodPost, `/issues/\d+/comments$`, false))

	index, err := repo.ReadFile("gh-pages", "index.yaml")
	must(t, err)
	comments := proposal.Comments()
	if len(repo.Pulls()) != 1 || len(comments) != 2 || !strings.Contains(comments[1].Body, "is published") || strings.Count(string(index), " version: ") != 2 {
		t.Errorf("%d pull requests, with comments %v and the index\n%s", len(repo.Pulls()), comments, index)
	}
}
