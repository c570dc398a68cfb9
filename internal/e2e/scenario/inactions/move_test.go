package inactions

import (
	"testing"
	"time"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/githubsim"
)

// serve starts the App, and lets it look.
func (a *actions) serve() {
	a.Start()
	a.Resync()
}

func (a *actions) stopServing() {
	a.Sim.SetWebhookURL("")
	a.Stop()
}

func TestMoveFromARunToTheAppAndBack(t *testing.T) {
	a := newActions(t, world.Setting{Workflows: []githubsim.Workflow{}, Files: world.Files{ciPath: "on: workflow_dispatch\n"}, Config: toItself + "approval: {advisory-checks: [Chartwright, wake]}\n"})
	first := a.propose("v0.18.0")
	first.Comment(world.Outsider, "/approve")
	a.react()

	a.serve()
	a.Release("v0.18.1")
	a.Proposal().WantChart("0.11.0", "0.18.1").Approve().WantMerged().WantAnnounced("controller 0.11.0")
	first.WantMerged().WantSaid("outsider")
	byHand := a.Land("Release", world.At("0.11.1", "0.18.1"))
	byHand.WantAnnounced("controller 0.11.1")
	second := a.Release("v0.19.0").Proposal()
	a.stopServing()

	a.Release("v0.19.1")
	a.react()
	second.WantChart("0.12.0", "0.19.1").Approve()
	a.react()
	second.WantMerged().WantAnnounced("controller 0.12.0")
	a.wantIdle()

	a.Start()
	a.RestartEmpty()
	a.WantStable()
	first.WantAnnounced("controller 0.11.0")
	byHand.WantAnnounced("controller 0.11.1")
	second.WantAnnounced("controller 0.12.0")
	if a.WantPublished("controller", "0.10.2", "0.11.0", "0.11.1", "0.12.0"); len(a.Proposals(false)) != 2 {
		t.Errorf("there are %d proposals, want 2", len(a.Proposals(false)))
	}
}

func TestRunsAndTheAppAtOnce(t *testing.T) {
	a := newActions(t, world.Setting{Config: toItself + "approval: {advisory-checks: [Chartwright, wake]}\n"})
	a.run().want()
	a.serve()
	together := func(event func()) {
		a.Pause()
		event()
		_, one := a.start()
		_, other := a.start()
		a.Settle()
		one()
		other()
		a.Later(time.Minute)
		a.run().want()
	}
	together(func() { a.Release("v0.18.0") })
	pr := a.Proposal()
	a.passCI(pr)
	together(func() { pr.Approve() })
	a.WantOneRelease()
	a.wantIdle()
}
