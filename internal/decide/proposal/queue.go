package proposal

import (
	"slices"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// wasQueued reports whether the App has put the present head in the merge queue.
func (s State) wasQueued() bool { return s.Discussion.Said.Has(topicQueued(s.Pull.Head)) }

func (s State) isQueued() bool { return s.Queued != nil && *s.Queued }

// isBarred reports whether a label or a freeze says no.
func (s State) isBarred() bool {
	return len(s.Config.Approval.Blocking(s.Pull.Labels)) > 0 || !shipment.Frozen(s.Config).IsZero()
}

// queueMatters reports whether it is worth asking. A person can queue a proposal too, which matters once it is to be changed or stopped.
func (s State) queueMatters() bool {
	return s.wasQueued() || s.Branch.Outdated || s.isBarred() || s.Discussion.IsStopped()
}

// inQueue leaves a queued proposal's branch and text alone: GitHub has locked the one, and the other says what will land.
// It takes the proposal out if someone says no, or chooses another release.
func (s State) inQueue() (actions []Action, holds []hold.Hold) {
	holds = []hold.Hold{{Reason: hold.Queued}}
	situation := s.situation()
	situation.Decision, _ = s.approval()
	answers, _ := s.Discussion.Answers(situation)
	if situation.Decision.Stopped() || s.isBarred() || s.Branch.Outdated && s.isChosenAnew(answers) {
		return []Action{Dequeue{}}, holds
	}
	for _, answer := range answers {
		actions = append(actions, answer)
	}
	return actions, holds
}

// isChosenAnew reports whether a person has made a choice that the description does not show yet.
func (s State) isChosenAnew(answers []Answer) bool {
	commanded := slices.ContainsFunc(answers, func(a Answer) bool {
		return a.Taken && has(a.To, approval.Bump, approval.SetVersion, approval.App, approval.Dismiss)
	})
	return commanded || slices.ContainsFunc(s.Charts, func(c Chart) bool {
		o := c.Plan.Override
		return o != nil && s.marker().Of(c.Plan.Chart, c.Plan.Chart == s.Group.Lead).Overrides[o.ID] == bump.None
	})
}
