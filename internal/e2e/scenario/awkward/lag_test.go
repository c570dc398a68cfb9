package awkward

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// beforeTheLookup is past the App's own grace for a new commit, and within the lookup's lag.
const beforeTheLookup = githubsim.LookupLag - 15*time.Second

func TestRebasedPullRequestIsFoundWhileTheLookupLags(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Release", nil, world.At("0.11.0", "0.17.0"), world.Files{world.ExtraFile: world.ConfigMap("extra")})
	w.Quiet()
	w.Pause()
	pr.Merge(githubsim.Rebase)
	w.Sim.Advance(beforeTheLookup)
	w.Settle()
	if !world.HasExtra(w.Pulled("controller", "0.11.0")) {
		t.Error("a commit from the middle of the pull request was published")
	}
	pr.WantAnnounced("controller 0.11.0")
}

func TestMergeIsWaitedForWhileEveryListLags(t *testing.T) {
	w := world.New(t, world.Setting{})
	pr := w.OpenPull(w.Repo, "Release", nil, world.At("0.11.0", "0.17.0"))
	w.Quiet()
	w.Pause()
	pr.Merge(githubsim.Squash)
	w.Repo.SetListsLag(true)
	w.Sim.Advance(beforeTheLookup)
	w.Settle()
	w.WantPublished("controller", "0.10.2")
	w.Wait()
	pr.WantAnnounced("controller 0.11.0")
}

func TestNewTokensAreTriedAgainAndNotReplaced(t *testing.T) {
	w := world.New(t, world.Setting{Private: true})
	w.Sim.SetTokenLag(2)
	w.Sim.Advance(2 * time.Hour)
	w.Logs.Reset()
	before := len(w.Sim.Requests())
	w.Release("v0.18.0").Proposal().Approve().WantAnnounced("controller 0.11.0")
	minted := 0
	for _, r := range w.Sim.Requests()[before:] {
		if r.Method == http.MethodPost && r.Reads && r.Status == http.StatusCreated {
			minted++
		}
	}
	if minted != 4 {
		t.Errorf("%d tokens were minted, want two for each repository", minted)
	}
}

func TestRepositoryThatIsNotFoundIsNotTakenForUninstalled(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Sim.Inject(githubsim.Fault{Path: `/repos/acme/helm-charts$`, Status: http.StatusNotFound})
	w.Look()
	w.WantNotIn(fmt.Sprint(w.Repo.CheckRuns(w.Repo.Head("main"))), "does not accept this")
}

func TestNewReleaseIsSeenThoughItIsNotOnTheFirstPage(t *testing.T) {
	var old string
	w := world.New(t, world.Setting{Config: world.Following("other/app"), Before: func(w *world.World) {
		w.App = w.Stranger("other/app", world.Files{"main.go": "package main\n"})
		old = w.App.Head("main")
		w.Sim.Advance(time.Minute)
		w.Commit(w.App, world.Maintainer, "main", world.Files{"main.go": "package app\n"})
		for _, tag := range []string{"v0.13.0", "v0.14.0", "v0.15.0", "v0.16.0", "v0.17.0"} {
			w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: tag}))
		}
	}})
	w.Resync()
	w.ReleaseWith(githubsim.NewRelease{Tag: "v0.17.1", Target: old}).Resync()
	w.Proposal().WantChart("0.10.3", "0.17.1")
}

func TestUpstreamThatIsReadAnonymouslyStaysWithinTheLimit(t *testing.T) {
	w := world.New(t, world.Setting{Config: world.Following("other/app"), Before: func(w *world.World) {
		w.App = w.Stranger("other/app", world.Files{"main.go": "package main\n"})
		w.Must(w.App.PublishRelease(world.Maintainer, githubsim.NewRelease{Tag: "v0.17.0"}))
		w.App.RefuseTokens()
	}})
	for range 30 {
		w.Later(time.Minute)
	}
	if used := w.Sim.AnonymousRequests(); used == 0 || used > 6 {
		t.Errorf("half an hour of polling took %d of the hour's 60 requests", used)
	}
	w.Release("v0.18.0").Later(15 * time.Minute)
	w.Proposal().WantChart("0.11.0", "0.18.0")
}
