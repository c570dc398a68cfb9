package awkward

import (
	"net/http"
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// queued returns an approved proposal that waits in the merge queue.
func queued(t *testing.T, prepare func(world.Pull)) (*world.World, world.Pull) {
	setting := world.StableSetting()
	setting.Workflows = workflows{}
	w := world.New(t, setting)
	w.Repo.Protect("main", githubsim.Protection{MergeQueue: true})
	pr := w.Release("v0.18.0").Proposal()
	if prepare != nil {
		prepare(pr)
	}
	wantQueued(t, pr.Approve(), true)
	return w, pr
}

func wantQueued(t *testing.T, pr world.Pull, want bool) {
	t.Helper()
	if pr.Queued() != want {
		t.Fatalf("queued is %t; the App said %q", !want, pr.Said())
	}
}

func land(w *world.World, pr world.Pull, merger string) {
	w.Helper()
	_, err := pr.Pull.Merge(merger, githubsim.Squash)
	w.Must(err)
	w.Quiet()
}

func TestProposalJoinsTheQueue(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(world.Pull){"alone": nil, "in a stack": func(pr world.Pull) { pr.SetStacked() }} {
		t.Run(name, func(t *testing.T) {
			w, pr := queued(t, prepare)
			w.WantStable()
			land(w, pr, githubsim.QueueBot)
			pr.WantAnnounced("controller 1.3.0")
		})
	}
}

func TestLostAnswerOfTheQueueIsNoRefusal(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Repo.Protect("main", githubsim.Protection{MergeQueue: true})
	pr := w.Release("v0.18.0").Proposal()
	w.Sim.Before(http.MethodPut, world.MergePath, func() {
		w.Sim.Inject(githubsim.Fault{Path: githubsim.GraphQLPath, Status: http.StatusBadGateway, AfterEffect: true})
	})
	pr.Approve()
	w.Look()
	wantQueued(t, pr.WantSaid("put in the merge queue").WantNotSaid("refused"), true)
}

func TestQueuedProposalIsLeftAlone(t *testing.T) {
	w, pr := queued(t, nil)
	before := pr.Info()
	w.Release("v1.0.0")
	w.WantStable()
	if after := pr.WantNotSaid("on hold").Info(); after.Title != before.Title || after.Body != before.Body || after.HeadSHA != before.HeadSHA {
		t.Errorf("the queued proposal became %q", after.Title)
	}
	w.WantStatus("")
	land(w, pr, githubsim.QueueBot)
	pr.WantAnnounced("controller 1.3.0")
	w.Proposal().WantChart("2.0.0", "1.0.0")
}

func TestProposalThatAPersonQueuedIsLeftAloneToo(t *testing.T) {
	w := world.New(t, world.Setting{})
	w.Repo.Protect("main", githubsim.Protection{MergeQueue: true})
	pr := w.Release("v0.18.0").Proposal()
	_, err := w.Repo.RequestMergeGroup(pr.Pull)
	w.Must(err)
	w.Release("v0.19.0").Proposal().WantChart("0.11.0", "0.18.0").WantNotSaid("on hold")
	pr.Comment(world.Colleague, "/hold")
	wantQueued(t, pr, false)
	pr.WantChart("0.11.0", "0.19.0")
}

func TestRefusalTakesAProposalOutOfTheQueue(t *testing.T) {
	t.Parallel()
	say := func(who, text string) func(*world.World, world.Pull) {
		return func(_ *world.World, pr world.Pull) { pr.Comment(who, text) }
	}
	for name, c := range map[string]struct {
		no, yes func(*world.World, world.Pull)
	}{
		"a hold":               {say(world.Colleague, "/hold"), say(world.Colleague, "/hold cancel")},
		"a cancelled approval": {say(world.Maintainer, "/approve cancel"), say(world.Maintainer, "/approve")},
		"another level":        {say(world.Maintainer, "/bump major"), say(world.Maintainer, "/approve")},
		"requested changes": {
			func(_ *world.World, pr world.Pull) { pr.Review(world.Colleague, "CHANGES_REQUESTED") },
			func(_ *world.World, pr world.Pull) { pr.Review(world.Colleague, "APPROVED") },
		},
		"a label": {
			func(_ *world.World, pr world.Pull) { pr.Label(world.Colleague, "do-not-merge/hold") },
			func(w *world.World, pr world.Pull) {
				w.Must(pr.Unlabel(world.Colleague, "do-not-merge/hold"))
				w.Quiet()
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, pr := queued(t, nil)
			pr.Comment(world.Outsider, "/hold")
			wantQueued(t, pr, true)
			c.no(w, pr)
			wantQueued(t, pr.WantNotSaid("put in the merge queue"), false)
			w.WantStable()
			c.yes(w, pr)
			wantQueued(t, pr, true)
		})
	}
}

func TestProposalThatDropsOutOfTheQueueSaysSo(t *testing.T) {
	w, pr := queued(t, nil)
	w.Must(pr.Dequeue(githubsim.QueueBot))
	w.Quiet()
	wantQueued(t, pr.WantSaid("has left the merge queue", "`/retry`"), false)
	pr.Comment(world.Maintainer, "/retry")
	wantQueued(t, pr.WantNotSaid("has left"), true)
}

func TestChartThatChangedInTheQueueWaitsWhoeverIsNamedAsItsMerger(t *testing.T) {
	t.Parallel()
	for _, merger := range []string{githubsim.QueueBot, world.Bot, world.Maintainer} {
		t.Run(merger, func(t *testing.T) {
			w, pr := queued(t, nil)
			w.Pause()
			w.Commit(w.Repo, world.Colleague, "main", world.Readme("Nobody approved this"))
			_, err := w.Repo.RequestMergeGroup(pr.Pull)
			w.Must(err)
			land(w, pr, merger)
			w.Settle()
			w.Wait()
			w.WantPublished("controller", "1.2.0")
			pr.Approve().WantAnnounced("controller 1.3.0")
		})
	}
}

func TestBreakThatIsFoundWhileQueuedHoldsThePublication(t *testing.T) {
	w := world.Stable(t)
	change := w.AppChange("Drop the old API")
	w.Repo.Protect("main", githubsim.Protection{MergeQueue: true})
	pr := w.Release("v0.18.0").Proposal().Approve()
	w.Pause()
	w.Must(change.Pull.Label(world.Maintainer, "breaking"))
	land(w, pr, world.Bot)
	w.Settle()
	w.WantPublished("controller", "1.2.0")
	pr.WantSaid("Drop the old API")
}
