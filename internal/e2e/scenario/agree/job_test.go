package agree

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/result"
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
	user, err := github.NewUser(w.Sim.URL(), w.Sim.InstallationToken("acme"), w.Sim.Now)
	w.Must(err)
	w.Must(user.ActAs(w.Context(), github.Identity{Login: world.Bot, AppID: w.Sim.App().ID}))
	log, _ := test.NewNullLogger()
	return release.Job{
		Repos: user, Ledger: publish.MapLedger{}, Mirrors: git.NewCache(w.TempDir()), Cache: release.NewCache(),
		Inspector: inspect.New(chart.Builder{}, render.Sandbox{}), HTTP: http.DefaultClient, Log: log, Now: w.Sim.Now,
	}
}

// run repeats a new job while it asks for that, as one run of a workflow would.
func run(w *world.World) (last result.Result) {
	w.Helper()
	job := newJob(w)
	for range 10 {
		last = job.Run(w.Context(), "acme/controller")
		if len(last.Errors) > 0 {
			w.Fatal(last.Errors)
		}
		if !last.Again {
			return last
		}
	}
	w.Fatal("the job never comes to rest")
	return last
}

func TestWholeReleaseWithATokenAndNoServer(t *testing.T) {
	w := world.New(t, world.Setting{NoService: true})
	run(w)
	w.WantPublished("controller", "0.10.2")

	w.Release("v0.18.0")
	if waiting := hold.Find(run(w).AllHolds(), hold.NeedsApproval); waiting.IsZero() {
		t.Error("the result does not say that an approval is needed")
	}
	pr := w.Proposal().WantChart("0.11.0", "0.18.0")
	pr.WantCheck("success", "is proposed")
	refused := pr.Comment(world.Outsider, "/approve")
	run(w)
	pr.WantOpen().WantReactions(refused)

	pr.Approve()
	if last := run(w); !last.IsSettled() {
		t.Errorf("the run that merged left something to do: %+v", last.AllHolds())
	}
	pr.WantMerged().WantAnnounced("controller 0.11.0")
	if got := w.Pulled("controller", "0.11.0").AppVersion(); got != "0.18.0" {
		t.Errorf("the site serves appVersion %s", got)
	}

	before := len(w.Sim.Requests())
	run(w)
	if writes := w.Writes(before); len(writes) > 0 || len(w.Proposals(false)) != 1 {
		t.Errorf("a run with nothing to do wrote %v", writes)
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
