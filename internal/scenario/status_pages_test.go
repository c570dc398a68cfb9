package scenario

import (
	"database/sql"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/server"
)

const (
	statusPassword = "a-password-for-the-tests"
	timeline       = "chart?repository=acme/controller&chart=controller"
)

func openPages(o *server.Options) { o.StatusPassword = func() []byte { return []byte(statusPassword) } }

// shows expects each part in an answer of the status API, and returns that.
func (w *world) shows(route string, parts ...string) string {
	w.Helper()
	w.quiet()
	resp, err := http.Get(strings.Replace(w.running.URL(), "://", "://:"+statusPassword+"@", 1) + "/status/api/" + route)
	w.must(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	w.must(err)
	w.wantIn(string(text), parts...)
	return string(text)
}

func TestStatusFollowsEachWayToARelease(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("auto-approve: patch"), service: openPages})
	w.land("Add a file", files{extraFile: configMap("extra")})
	w.shows("charts", `"for":"app-release"`)
	pr := w.release("v0.18.0").proposal()
	w.charts.SetPagesMode(githubsim.PagesHang)
	pr.merge(githubsim.Squash)
	w.shows(timeline, `"version":"0.11.0","published":"0.10.2"`, `"for":"site"`, `"by":"button"`)
	w.shows("failures", `"total":0`)
	w.later(30 * time.Minute)
	w.shows("failures", "users cannot get it", `"fixable":true`)
	w.charts.SetPagesMode(githubsim.PagesBuild)
	w.later(30 * time.Minute)
	w.shows("failures", `"total":0`)

	w.release("v0.18.1").shows("charts", `"for":"checks"`)
	w.later(2 * time.Minute)
	before := w.shows(timeline, `"published":"0.11.1"`, `"for":"nothing"`, `"by":"auto-approve"`, `"by":"button"`)
	w.later(time.Minute)
	w.later(5 * time.Hour)
	if after := w.shows(timeline); after != before {
		t.Errorf("idle looks changed\n%sto\n%s", before, after)
	}

	w.release("v0.19.0").proposal().close()
	w.wantNotIn(w.shows(timeline, `"behind":1`), "0.12.0")
	w.push(files{config.Path: "charts: []\n"})
	w.shows("charts", `"total":0`)
}

func TestStatusHasEachMaintenanceLine(t *testing.T) {
	w := newWorld(t, setting{config: chartWith("lines: [{branch: old, versions: 0.10.x, app: 0.17.x}]"), service: openPages})
	w.must(w.repo.SetBranch(maintainer, "old", w.repo.Head("main")))
	w.release("v0.17.1").shows(timeline+"&branch=old", `"next":{"version":"0.10.3"`)
	w.shows(timeline, `"next":{"version":"0.11.0"`)
	w.push(files{config.Path: baseConfig})
	w.shows("charts", `"total":1,`)
}

func TestStatusQuotesNoPrivateApp(t *testing.T) {
	s := separateApp("acme/controller", true)
	s.service = openPages
	w := newWorld(t, s)
	w.commit(w.app, maintainer, "main", files{config.Path: "share: [acme/chart]\n"})
	w.appChange("Codename Falcon", "major")
	w.releaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "## Breaking changes\n- Falcon replaces the agent\n"})
	text := w.shows("chart?repository=acme/chart&chart=controller", `"app":{"current":"0.17.0","newest":"0.17.1"}`, `"for":"approval"`)
	w.wantNotIn(text, "Falcon", "acme/controller")
}

func TestReleaseNeedsNoStatusTables(t *testing.T) {
	w := newWorld(t, setting{service: func(o *server.Options) { o.DatabaseURL = "" }})
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.data, "chartwright.db")+"?_pragma=busy_timeout(10000)")
	w.must(err)
	defer db.Close()
	_, err = db.Exec(`DROP TABLE charts; DROP TABLE failures`)
	w.must(err)
	w.release("v0.18.0").proposal().approve().wantSaid("is published")
}
