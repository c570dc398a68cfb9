// Package proposal decides what is to happen to a release pull request: Needs names the next fact to
// read, and once it needs none, Next returns the actions and why the proposal waits.
package proposal

import (
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// State is what is known of one proposal.
type State struct {
	Group  Group
	Config *config.File
	Now    time.Time
	// Charts holds those that are released, and LeftOut why each other one of the group is not.
	Charts  []Chart
	LeftOut []string
	// Several is set if more than one chart moves by itself.
	Several bool

	// Abandoned is how the branch's last proposal was closed, if a bot did that and it can be reopened.
	Abandoned *Closing

	// Pull is nil while no proposal is open, and so far the rest is zero.
	Pull          *forge.Pull
	Discussion    Discussion
	RefusedLabels []RefusedLabel
	// OwnWork is set if the branch holds no commit but the App's.
	OwnWork bool
	// SharedIdentity is set under a workflow's token.
	SharedIdentity bool
	// Moved is set once this look has opened the proposal or moved its head. Commands
	// are answered, and approvals judged, against the head as GitHub next reports it.
	Moved bool

	// The facts below are read only once Needs asks for them.
	Branch *Branch
	// Queued says whether it is in the merge queue.
	Queued    *bool
	Previewed bool
	Checked   bool
	Log       *Log
	Checks    *checks.List
}

// Chart is one chart of a proposal.
type Chart struct {
	Plan        plan.Plan
	AutoApprove bump.Level
	// After names the dependencies that the same proposal releases.
	After []string
	// Base is the fingerprint of its files on the release branch.
	Base string
	// WrittenApp is zero unless a person has set appVersion on the proposal.
	WrittenApp WrittenApp
	Preview
}

// Preview is what packaging, lint and the destinations say of a chart as the proposal has it.
type Preview struct {
	// Unpackable is why it cannot be packaged, and Lint the hold that lint puts on it.
	Unpackable   error
	Lint         hold.Hold
	Findings     []string
	Destinations []notes.Destination
}

// Branch is how a proposal's branch stands to its plans and its base.
type Branch struct {
	// Outdated is set if it lacks the plans' values, or a change of the base to the charts.
	Outdated bool
	// Behind is set if it lacks any commit of the base.
	Behind bool
}

// Fact is a part of State that costs requests.
type Fact int

// The facts, in the order in which they are needed.
const (
	NoFact Fact = iota
	BranchFact
	QueueFact
	PreviewFact
	// CheckFact is the App's own check on the head, which is among the checks that a merge waits for.
	CheckFact
	LogFact
	ReactionsFact
	ChecksFact
)

// Needs returns the next fact without which Next cannot decide.
func Needs(s State) Fact {
	switch {
	case len(s.Charts) == 0, s.Abandoned != nil:
		return NoFact
	case s.Pull != nil && !s.Moved && s.Branch == nil:
		return BranchFact
	case s.Pull != nil && !s.Moved && s.Queued == nil && s.queueMatters():
		return QueueFact
	case s.isQueued():
		return s.needsToAnswer()
	case s.isOutdated():
		return NoFact
	case !s.Previewed:
		return PreviewFact
	case s.Pull == nil, s.Moved:
		return NoFact
	case !s.Checked:
		return CheckFact
	case s.isSilent():
		return NoFact
	case s.needsToAnswer() != NoFact:
		return s.needsToAnswer()
	case s.Checks == nil && (s.wouldMerge() || s.Discussion.Said.Has(topicFailed(s.Pull.Head))):
		return ChecksFact
	}
	return NoFact
}

func (s State) needsToAnswer() Fact {
	switch {
	case s.Log == nil:
		return LogFact
	case s.Discussion.Reacted == nil:
		return ReactionsFact
	}
	return NoFact
}

func (s State) isOutdated() bool { return s.Pull != nil && !s.Moved && s.Branch.Outdated }

// isSilent reports whether nobody has spoken, and the configuration approves nothing.
func (s State) isSilent() bool {
	return len(s.Discussion.Comments)+len(s.Discussion.Reviews) == 0 && !s.wantsAutomatic()
}

// wouldMerge reports whether only the checks could still keep the proposal from being merged.
func (s State) wouldMerge() bool {
	actions, _ := s.converse()
	return slices.ContainsFunc(actions, func(a Action) bool {
		_, merges := a.(Merge)
		return merges
	})
}

// Plans returns the charts' plans.
func (s State) Plans() plan.Batch {
	batch := make(plan.Batch, len(s.Charts))
	for i, c := range s.Charts {
		batch[i] = c.Plan
	}
	return batch
}

func (s State) marker() Marker {
	if s.Pull == nil {
		return Marker{}
	}
	return ReadMarker(s.Pull.Body)
}

func (s State) commands() notes.Commands {
	return notes.Commands{RequirePrefix: s.Config.Approval.RequirePrefix}
}

// situation returns what the commands are judged against, but for the decision.
func (s State) situation() Situation {
	leader := s.Charts[max(0, slices.IndexFunc(s.Charts, func(c Chart) bool { return len(c.After) == 0 }))]
	situation := Situation{Head: string(s.Pull.Head), Floor: leader.Plan.Floor, Several: s.Several}
	for _, c := range s.Charts {
		situation.Evidence, situation.Apps = append(situation.Evidence, c.Plan.Evidence...), append(situation.Apps, c.Plan.Selection.App.Choices()...)
	}
	situation.Listed = true
	return situation
}

// decide says whether a discussion approves the head.
func (s State) decide(d Discussion, automatic bool) approval.Decision {
	log := *s.Log
	log.Raised = s.raisedAt()
	return d.Under(s.situation()).Decide(log, automatic)
}
