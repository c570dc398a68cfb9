package agree

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
	"github.com/chartwright/chartwright/internal/release"
	"github.com/chartwright/chartwright/internal/release/inspect"
	"github.com/chartwright/chartwright/internal/release/publish"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
)

// newJob returns a job that has a token, and remembers nothing of any other.
func newJob(w *world.World) release.Job {
	repos, err := github.NewRun(github.RunOptions{URL: w.Sim.URL(), Home: "acme/controller", Token: w.Sim.InstallationToken("acme"), OtherToken: w.Sim.InstallationToken("acme")})
	w.Must(err)
	log, _ := test.NewNullLogger()
	return release.Job{
		Repos: repos, Ledger: publish.MapLedger{}, Mirrors: git.NewCache(w.TempDir()), Cache: release.NewCache(),
		Inspector: inspect.New(chart.Builder{}, render.Sandbox{}), HTTP: http.DefaultClient, Log: log, Now: w.Sim.Now,
	}
}

func TestDecisionAtAPastCommitWritesNothing(t *testing.T) {
	w := world.New(t, world.Setting{})
	type moment struct {
		commit git.OID
		at     time.Time
		want   []string
	}
	var moments []moment
	remember := func(want ...string) {
		w.Sim.Advance(time.Minute)
		moments = append(moments, moment{git.OID(w.Repo.Head("main")), w.Sim.Now(), want})
	}
	remember()
	w.Release("v0.17.1")
	remember("0.10.3", "0.17.1")
	w.Land("feat: add a resource", world.Files{world.ExtraFile: world.ConfigMap("extra")})
	remember("0.11.0", "0.17.1")
	w.Proposal().Approve().WantMerged()
	remember()
	w.ReleaseWith(githubsim.NewRelease{Tag: "v1.0.0"}).Proposal().Approve().WantMerged()
	w.Stop()

	before := len(w.Sim.Requests())
	for i, then := range moments {
		job := newJob(w)
		decided := job.DecideAt(w.Context(), "acme/controller", then.commit, then.at)
		var got []string
		for _, c := range decided.Charts {
			if c.Plan.Moves() {
				got = append(got, c.Plan.Version.To, c.Plan.AppVersion.To)
			}
		}
		if len(decided.Charts) != 1 || len(decided.Errors) > 0 || !slices.Equal(got, then.want) {
			t.Errorf("at moment %d it decides %v, want %v; errors: %v", i, got, then.want, decided.Errors)
		}
		if records := job.Ledger.(publish.MapLedger); len(records) > 0 {
			t.Errorf("it recorded %v", records)
		}
	}
	if writes := w.Writes(before); len(writes) > 0 {
		t.Errorf("it wrote %v", writes)
	}
}
