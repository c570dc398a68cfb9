package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartwright/chartwright/internal/githubsim"
)

func TestStatusAsksTheAppAndTheDestinations(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sim, err := githubsim.Start(githubsim.Options{Dir: t.TempDir()})
	must(err)
	defer sim.Close()
	repo, err := sim.CreateRepo("acme/app", githubsim.RepoOptions{})
	must(err)
	_, err = repo.Commit("ann", "main", "Start", githubsim.Text(map[string]string{
		".github/chartwright.yaml": "charts: [{path: chart, app: acme/app}]\npublish: [directory: site]\n",
		"chart/Chart.yaml":         "apiVersion: v2\nname: app\nversion: 1.10.0\nappVersion: 2.0.0\n",
		"site/index.yaml":          "apiVersion: v1\nentries:\n  app:\n  - {name: app, version: 1.2.0, urls: [a.tgz]}\n  - {name: app, version: 1.9.0, urls: [b.tgz]}\n",
	}))
	must(err)
	for _, tag := range []string{"v2.1.0", "v2.0.1", "v3.0.0-rc.1"} {
		must(repo.PublishRelease("ann", githubsim.NewRelease{Tag: tag}))
	}
	clone := filepath.Join(t.TempDir(), "clone")
	must(exec.CommandContext(t.Context(), "git", "clone", "-q", "-b", "main", repo.CloneURL(), clone).Run())
	t.Chdir(clone)
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GH_TOKEN", "")

	var out bytes.Buffer
	root := (&console{stdout: &out, stderr: io.Discard}).root()
	root.SetArgs([]string{"status", "-o", "json", "--github-url", sim.URL()})
	must(root.ExecuteContext(t.Context()))
	var got struct{ Charts []chartStatus }
	must(json.Unmarshal(out.Bytes(), &got))
	want := []chartStatus{{
		Chart: "app", Dir: "chart", Version: "1.10.0", Published: "1.9.0", AppVersion: "2.0.0", NewestApp: "v2.1.0",
		Pending: []string{"acme/app released v2.1.0", "1.10.0 is not at site"},
	}}
	if diff := cmp.Diff(want, got.Charts); diff != "" {
		t.Error(diff)
	}
}
