package world

import (
	"cmp"
	"maps"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/app/server"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/e2e/testenv"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/githubsim/contract"
)

// Setting is how a world starts. The zero value is chart 0.10.2 in its app's
// repository at v0.17.0, with a charts repository that accepts it.
type Setting struct {
	Config, Consent string
	// Home names the chart's repository, and ChartsName the one that it publishes to.
	Home, ChartsName string
	Private          bool
	PagesOff         bool
	// RealPages gives lists the pages of github.com, for tests that count requests.
	RealPages bool
	// Workflows take the place of the usual CI, which ends by itself within a minute.
	Workflows []githubsim.Workflow
	// Files go on top of the usual ones; Bare leaves the usual chart out.
	Files Files
	Bare  bool
	// Before runs when the repositories exist, before the App sees them.
	Before  func(*World)
	Service func(*server.Options)
	// NoService leaves it to the test to run the job.
	NoService bool
	// Runs has what a workflow's token does count as the App's.
	Runs bool
}

// World is the real service at work on a local GitHub, for one test.
type World struct {
	*testing.T
	Setting
	Sim          *githubsim.Server
	Repo, Charts *githubsim.Repo
	// App is where releases are made; by default it is Repo.
	App      *githubsim.Repo
	Running  *server.Service
	Data     string
	database string
	Logs     *logtest.Hook
	branches int
	closed   bool
}

// New makes the test parallel, and returns once the service has looked at every repository.
func New(t *testing.T, s Setting) *World {
	t.Helper()
	t.Parallel()
	database := testenv.ChosenDatabase(t)
	// Small pages make every list of some length exercise paging.
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir(), PageSize: map[bool]int{false: 3}[s.RealPages], Observe: contract.Observer(t)})
	w := &World{T: t, Setting: s, Sim: sim, Data: t.TempDir(), database: database}
	w.Must(err)
	t.Cleanup(w.Close)

	w.Repo = w.NewRepo(cmp.Or(s.Home, "acme/controller"), s.Private)
	w.App, w.Charts = w.Repo, w.NewRepo(cmp.Or(s.ChartsName, "acme/helm-charts"), false)
	if !s.PagesOff {
		w.Charts.EnablePages("gh-pages", "/")
	}
	w.Commit(w.Charts, Maintainer, "main", Files{config.Path: cmp.Or(s.Consent, BaseConsent)})
	start := Files{config.Path: cmp.Or(s.Config, BaseConfig), "main.go": "package main\n"}
	if !s.Bare {
		maps.Copy(start, Files{
			ChartFile: ChartYAML("0.10.2", "0.17.0"), ValuesFile: ValuesYAML("v0.17.0"),
			"charts/controller/templates/config.yaml": ConfigMap("config"), "charts/controller/.helmignore": "OWNERS\n",
		})
	}
	maps.Copy(start, s.Files)
	w.Commit(w.Repo, Maintainer, "main", start)
	w.Must(w.Repo.PublishRelease(Maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
	if s.Workflows == nil {
		s.Workflows = []githubsim.Workflow{{Name: "CI", Dir: "charts", Stages: [][]string{{"lint"}, {"install"}}, Step: 10 * time.Second}}
	}
	for _, workflow := range s.Workflows {
		w.Repo.AddWorkflow(workflow)
	}
	if s.Before != nil {
		s.Before(w)
	}
	sim.Advance(time.Hour)
	sim.Install("acme")
	if !s.NoService {
		w.Start()
		w.Resync()
	}
	return w
}

// NewRepo makes an empty repository, in which the maintainer, the colleague and the contributor have their roles.
func (w *World) NewRepo(name string, private bool) *githubsim.Repo {
	repo, err := w.Sim.CreateRepo(name, githubsim.RepoOptions{Private: private})
	w.Must(err)
	repo.Grant(Maintainer, "admin")
	repo.Grant(Colleague, "write")
	repo.Grant(Contributor, "triage")
	return repo
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}
