package service

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

func openPages(o *server.Options) {
	o.StatusPassword = func() []byte { return []byte(world.StatusPassword) }
}

func TestStatusFollowsEachWayToARelease(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("auto-approve: patch"), Service: openPages})
	w.Land("Add a file", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Shows("charts", `"for":"app-release"`)
	pr := w.Release("v0.18.0").Proposal()
	w.Charts.SetPagesMode(githubsim.PagesHang)
	pr.Merge(githubsim.Squash)
	w.Shows(world.Timeline, `"version":"0.11.0","published":"0.10.2"`, `"for":"site"`, `"by":"button"`)
	w.Shows("failures", `"total":0`)
	w.Later(30 * time.Minute)
	w.Shows("failures", "users cannot get it", `"fixable":true`)
	w.Charts.SetPagesMode(githubsim.PagesBuild)
	w.Later(30 * time.Minute)
	w.Shows("failures", `"total":0`)

	w.Release("v0.18.1").Shows("charts", `"for":"checks"`)
	w.Later(2 * time.Minute)
	before := w.Shows(world.Timeline, `"published":"0.11.1"`, `"for":"nothing"`, `"by":"auto-approve"`, `"by":"button"`)
	w.Later(time.Minute)
	w.Later(5 * time.Hour)
	seen := regexp.MustCompile(`"seen":".*?"`)
	if after := w.Shows(world.Timeline); seen.ReplaceAllString(after, "") != seen.ReplaceAllString(before, "") {
		t.Errorf("idle looks changed\n%sto\n%s", before, after)
	}

	w.Release("v0.19.0").Proposal().Close()
	w.WantNotIn(w.Shows(world.Timeline, `"behind":1`), "0.12.0")
	w.Push(world.Files{config.Path: "charts: []\n"})
	w.Shows("charts", `"total":0`)
}

func TestStatusHasEachMaintenanceLine(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.ChartWith("lines: [{branch: old, versions: 0.10.x, app: 0.17.x}]"), Service: openPages})
	w.Must(w.Repo.SetBranch(world.Maintainer, "old", w.Repo.Head("main")))
	w.Release("v0.17.1").Shows(world.Timeline+"&branch=old", `"next":{"version":"0.10.3"`)
	w.Shows(world.Timeline, `"next":{"version":"0.11.0"`)
	w.Push(world.Files{config.Path: world.BaseConfig})
	w.Shows("charts", `"total":1,`)
}

func TestStatusQuotesNoPrivateApp(t *testing.T) {
	s := world.SeparateApp("acme/controller", true)
	s.Service = openPages
	w := world.New(t, s)
	w.Commit(w.App, world.Maintainer, "main", world.Files{config.Path: "share: [acme/chart]\n"})
	w.AppChange("Codename Falcon", "major")
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Body: "## Breaking changes\n- Falcon replaces the agent\n"})
	text := w.Shows("chart?repository=acme/chart&chart=controller", `"app":{"current":"0.17.0","newest":"0.17.1"}`, `"for":"approval"`)
	w.WantNotIn(text, "Falcon", "/acme/controller", `"acme/controller`)
}

func TestReleaseNeedsNoStatusTables(t *testing.T) {
	w := world.New(t, world.Setting{Service: func(o *server.Options) { o.DatabaseURL = "" }})
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.Data, "chartwright.db")+"?_pragma=busy_timeout(10000)")
	w.Must(err)
	defer db.Close()
	_, err = db.Exec(`DROP TABLE charts; DROP TABLE failures`)
	w.Must(err)
	w.Release("v0.18.0").Proposal().Approve().WantSaid("is published")
}

func TestStatusTakesNoOtherWaitForAnImage(t *testing.T) {
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(busy.Close)
	w := world.New(t, world.Setting{Config: world.AtOnce, Service: func(o *server.Options) { openPages(o); world.OnLoopback(o) }})
	w.Push(world.Files{world.ChartFile: world.ChartYAML("0.10.2", "0.17.0") + "dependencies: [{name: db, version: 1.0.0, repository: '" + busy.URL + "'}]\n"})
	w.Shows("charts", `"for":"problem"`, "dependency db", "answered 503")
}

func TestConfigurationUnderAWrongNameIsNamed(t *testing.T) {
	w := world.New(t, world.Setting{Service: func(o *server.Options) { openPages(o); o.Onboard = true }})
	other := w.NewRepo("acme/other", false)
	files := world.Plain("other")
	files[".github/chartwright.yml"] = "charts: [charts/*]\n"
	tip := w.Commit(other, world.Maintainer, "main", files)
	w.Shows("charts", "chartwright.yml is not read under that name")
	if runs := other.CheckRuns(tip); len(other.Pulls()) != 0 || len(runs) != 1 || !strings.Contains(runs[0].Summary, "rename it") {
		t.Errorf("there are %d pull requests, and the checks %+v", len(other.Pulls()), runs)
	}
}
