package proposal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Next returns what to do, in order, and why the proposal is not merged by that. It fails only for a title
// that cannot be rendered. After an Open or a Commit it is asked once more, with Moved set.
func Next(s State) (actions []Action, holds []hold.Hold, err error) {
	switch {
	case len(s.Charts) == 0 && s.Pull == nil:
		return nil, nil, nil
	case len(s.Charts) == 0:
		return []Action{Withdraw(notes.Withdrawn, *s.Pull)}, nil, nil
	case s.Abandoned != nil && s.Now.Sub(s.Abandoned.Reopened) < reopenPause:
		again := hold.Hold{Reason: hold.ClosedByBot, Detail: s.Abandoned.Bot + " keeps closing the proposal", Until: s.Abandoned.Reopened.Add(reopenPause)}
		return []Action{Say{TopicReopened, notes.ClosedAgain(s.Abandoned.Bot)}}, []hold.Hold{again}, nil
	case s.Abandoned != nil:
		return []Action{Reopen{s.commands().Reopened(s.Abandoned.Bot)}}, nil, nil
	case s.isQueued():
		actions, holds = s.inQueue()
		return actions, holds, nil
	case s.isOutdated():
		return []Action{Commit{}}, nil, nil
	}
	text, err := s.Text()
	if err != nil {
		return nil, nil, err
	}
	unapproved := append(s.releaseHolds(), hold.Hold{Reason: hold.NeedsApproval})
	settings := s.Config.Proposal
	// The introduction is made once, so that people can undo it.
	introduce := !text.Marker.Introduced && len(settings.Labels)+len(settings.Reviewers)+len(settings.Teams) > 0
	text.Marker.Introduced = !introduce || s.Pull != nil
	if s.Pull == nil {
		return []Action{Open{text}}, unapproved, nil
	}
	actions = s.notices(text)
	if introduce || !text.Describes(*s.Pull) {
		actions = append(actions, Describe{text, introduce})
	}
	switch {
	case s.Moved:
		return actions, unapproved, nil
	case s.isSilent():
		return append(actions, s.status("")...), unapproved, nil
	}
	more, holds := s.converse()
	return append(actions, more...), holds, nil
}

// status returns the action that makes text the proposal's one status comment, or takes that away.
func (s State) status(text string) []Action {
	if text == "" && !s.Discussion.Said.Has(TopicStatus) {
		return nil
	}
	return []Action{Say{TopicStatus, text}}
}

// converse answers the commands, and merges the proposal if it is approved and nothing stands in the way.
func (s State) converse() (actions []Action, holds []hold.Hold) {
	decision, automatic := s.approval()
	situation := s.situation()
	situation.Decision = decision
	answers, retry := s.Discussion.Answers(situation)
	for _, answer := range answers {
		actions = append(actions, answer)
	}
	holds = s.releaseHolds()
	// A head that drops out of the queue has failed there, and would again. One that was taken out goes back once it may.
	dropped := s.wasQueued()
	if dropped && (retry || !decision.Approved() || s.isBarred()) {
		actions, dropped = append(actions, Say{Topic: topicQueued(s.Pull.Head)}), false
	}
	status, awaited := "", s.awaited(retry)
	actions = append(actions, s.tellFailures(awaited)...)
	switch {
	case !decision.Approved():
		status = s.unapproved(decision, automatic, answers)
		holds = append(holds, awaitedApproval(decision, automatic)...)
	case len(holds) > 0:
		status = notes.Held(s.firstHoldText(), decision.Automatic)
		for i := range holds {
			if holds[i].Reason == hold.ImageMissing || holds[i].Reason == hold.DestinationDown {
				holds[i].Retry = plan.ImagePoll
			}
		}
	case s.Pull.Draft:
		status, holds = notes.Held("it is a draft", decision.Automatic), []hold.Hold{{Reason: hold.IsDraft}}
	case dropped:
		status, holds = s.commands().DroppedOut(), []hold.Hold{{Reason: hold.MergeRefused, Detail: "it has left the merge queue"}}
	case (s.Pull.Behind || s.Pull.Conflicts) && s.Branch.Behind:
		actions = append(actions, Commit{CatchUp: true})
	case !awaited.hold().IsZero():
		status, holds = awaited.status(), []hold.Hold{awaited.hold()}
	case !s.checksStarting().IsZero():
		holds = []hold.Hold{s.checksStarting()}
	default:
		return append(actions, s.merge(decision)), nil
	}
	return append(actions, s.status(status)...), holds
}

func (s State) unapproved(decision approval.Decision, automatic automatic, answers []Answer) string {
	status := s.commands().Unapproved(decision, s.Discussion.voided(decision, answers), string(s.Pull.Head))
	if automatic.approves {
		automatic.whyNot = "someone has objected, or cancelled"
	}
	if status == "" && automatic.whyNot != "" {
		return s.commands().NotAutomatic(automatic.whyNot)
	}
	return status
}

func awaitedApproval(decision approval.Decision, automatic automatic) (holds []hold.Hold) {
	if !automatic.hold.IsZero() {
		holds = append(holds, automatic.hold)
	}
	if by := slices.Concat(decision.Holders, decision.Cancellers, decision.Retractors, decision.Objectors); len(by) > 0 {
		holds = append(holds, hold.Hold{Reason: hold.Stopped, Detail: "held by " + strings.Join(by, ", ")})
	}
	holds = append(holds, hold.Hold{Reason: hold.NeedsApproval})
	if decision.Has(approval.Unproven) {
		holds = append(holds, activityLog)
	}
	return holds
}

func (s State) merge(decision approval.Decision) Merge {
	title, _ := s.Title() // Next has rendered it once already
	by := strings.Join(decision.Approvers, ", ")
	if decision.Automatic {
		by = byAutoApprove
	}
	return Merge{Title: fmt.Sprintf("%s (#%d)", title, s.Pull.Number), Message: "Approved by " + by + ".", Decision: decision}
}

const byAutoApprove = "auto-approve in " + config.Path

var mergeMessage = regexp.MustCompile(`^.* \(#\d+\)\n\nApproved by (.+)\.(?:\n|$)`)

// ApprovalIn reads the message of a commit that a Merge made. A rebase and a queue leave none, and it then returns neither.
func ApprovalIn(message string) (approvers []string, automatic bool) {
	match := mergeMessage.FindStringSubmatch(message)
	if match == nil || match[1] == byAutoApprove {
		return nil, match != nil
	}
	return strings.Split(match[1], ", "), false
}

// Decision says whether the head is approved. It is nil if nobody has spoken, or the head has just moved.
func (s State) Decision() *approval.Decision {
	if s.Log == nil {
		return nil
	}
	decision, _ := s.approval()
	return &decision
}

// StillApproved reports whether the pull request and its discussion, as they were read again, still allow the merge.
func (s State) StillApproved(pull forge.Pull, discussion Discussion) bool {
	_, automatic := s.approval()
	return pull.Open && pull.BaseRef == s.Pull.BaseRef && len(s.Config.Approval.Blocking(pull.Labels)) == 0 &&
		// A new command may choose another release than this one.
		len(discussion.Comments) == len(s.Discussion.Comments) && s.decide(discussion, automatic.approves).Approved()
}

// MergeOutcome is what came of a Merge. The zero value is a merged pull request.
type MergeOutcome struct {
	Queued  bool
	Refusal *forge.MergeRefusal
}

// AfterMerge returns what follows a Merge.
func AfterMerge(s State, outcome MergeOutcome) ([]Action, []hold.Hold) {
	switch {
	case outcome.Queued:
		return append([]Action{Say{topicQueued(s.Pull.Head), s.commands().Queued()}}, s.status("")...), []hold.Hold{{Reason: hold.Queued}}
	case outcome.Refusal == nil:
		return s.status(""), nil
	}
	// A rule can be met or lifted in ways that no pulse shows.
	refused := hold.Hold{Reason: hold.MergeRefused, Detail: outcome.Refusal.Message, Until: s.Now}
	if outcome.Refusal.Cause == forge.ByReviews {
		refused.Reason = hold.NeedsReview
	}
	if outcome.Refusal.Unsettled {
		refused.Retry = 30 * time.Second
	}
	return s.status(s.commands().MergeRefused(*outcome.Refusal)), []hold.Hold{refused}
}
