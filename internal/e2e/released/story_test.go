package released

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

const (
	configFile = ".github/chartwright.yaml"

	// Each chart is named for the state in which the story leaves it.
	configuration = `charts:
  - {path: charts/open, app: acme/app, pins: [values.yaml:tag], changelog: true}
  - {path: charts/approved, app: acme/app}
  - {path: charts/overridden, app: acme/app}
  - {path: charts/declined, app: acme/app}
  - {path: charts/yanked, app: acme/app}
  - {path: charts/unserved, app: acme/app}
  - {path: charts/left, app: acme/app, group: pair}
  - {path: charts/right, app: acme/app, group: pair}
  - charts/library
  - charts/dependant
publish:
  - pages: {repo: acme/site, catalogue: true}
`
	consent = "accept:\n  - {repo: acme/charts, charts: ['*'], catalogue: true}\n"
)

func startingFiles() map[string]string {
	files := map[string]string{configFile: configuration}
	for _, name := range []string{"open", "approved", "overridden", "declined", "yanked", "unserved", "left", "right", "library", "dependant"} {
		files["charts/"+name+"/Chart.yaml"] = fmt.Sprintf("apiVersion: v2\nname: %s\nversion: 1.0.0\nappVersion: 1.0.0\n", name)
	}
	files["charts/open/values.yaml"] = "tag: v1.0.0\n"
	files["charts/library/Chart.yaml"] += "type: library\n"
	files["charts/dependant/Chart.yaml"] += "dependencies:\n  - {name: library, version: 1.0.0, repository: 'file://../library'}\n"
	return files
}

func (s *stage) newRepo(name string, files map[string]string) *githubsim.Repo {
	repo, err := s.sim.CreateRepo(name, githubsim.RepoOptions{})
	must(s.T, err)
	repo.Grant(maintainer, "admin")
	_, err = repo.Commit(maintainer, "main", "Start", githubsim.Text(files))
	must(s.T, err)
	return repo
}

// beginReleases sets a program up, and has it bring a release to each of the states that an upgrade may find.
func beginReleases(t *testing.T, p program, database string) *stage {
	s := newStage(t, p, database)
	s.sim.Advance(-20 * time.Minute) // the service runs on the real clock, and the story stays in its past
	must(t, os.CopyFS(filepath.Join(s.data, "app"), os.DirFS(p.setUp(t, s.sim.URL()))))
	s.app = s.newRepo("acme/app", map[string]string{"main.go": "package main\n"})
	s.charts = s.newRepo("acme/charts", startingFiles())
	s.site = s.newRepo("acme/site", map[string]string{configFile: consent})
	s.newRepo("acme/broken", map[string]string{configFile: "chart: []\n"})
	s.site.EnablePages("gh-pages", "/")
	must(t, s.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v1.0.0"}))
	s.sim.Advance(time.Minute)
	must(t, s.app.PublishRelease(maintainer, githubsim.NewRelease{Tag: "v1.1.0"}))
	_, err := s.charts.Commit(maintainer, "main", "Add a helper", githubsim.Text(map[string]string{"charts/library/templates/_name.tpl": `{{ define "name" }}x{{ end }}`}))
	must(t, err)
	s.start()
	s.sim.Install("acme")
	s.settle()

	s.charts.SetCheck(s.proposal("approved").Info().HeadSHA, "e2e", "in_progress", "")
	must(t, s.proposal("declined").Close(maintainer))
	s.comment("/approve", "approved", "yanked")
	s.comment("/bump major", "overridden", "group.pair")
	s.comment("/bump sideways", "open")

	remote := strings.Replace(s.site.CloneURL(), "://", "://x-access-token:"+s.sim.PersonalToken(maintainer)+"@", 1)
	succeed(t, command(t.TempDir(), p.binary, "yank", "yanked", "1.1.0", "--repo", remote, "--reason", "loses data"))
	s.site.SetPagesMode(githubsim.PagesHang)
	s.comment("/approve", "unserved")
	return s
}
