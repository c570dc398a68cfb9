package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// NotAllowed answers a command from someone who may not approve.
func NotAllowed(login string, policy config.Approval) string {
	var who []string
	if role := policy.Role(); role != "" {
		who = append(who, fmt.Sprintf("people with the %s role or higher", role))
	}
	for _, user := range policy.Users {
		who = append(who, Code(string(user)))
	}
	for _, team := range policy.Teams {
		who = append(who, "members of "+Code(string(team)))
	}
	return fmt.Sprintf("%s: commands here count only from %s.", Code(login), strings.Join(who, ", or "))
}

// Uncounted answers a command that does not count, by its standing.
func (c Commands) Uncounted(standing approval.Standing, head string) string {
	switch standing {
	case approval.WasEdited:
		return "An edited comment does not count, since others can edit it. Please write a new one."
	case approval.OtherCommit:
		return fmt.Sprintf("That is not the commit to approve. It is now %s.", head)
	default:
		return fmt.Sprintf("The proposal changed after this approval, or less than %d seconds before it. Once you have read %s, comment %s.",
			int(approval.ReadingTime.Seconds()), head, c.code("approve "+head))
	}
}

// VersionTooLow answers a /version that would not rise.
func VersionTooLow(floor string) string {
	return fmt.Sprintf("The version must be above %s, the highest that this chart has had.", Code(floor))
}

// AlreadyMerged answers a command that comes too late.
const AlreadyMerged = "This is already merged, so its version stands."

// Unapproved says what an approval that was attempted still lacks, or "" if there is nothing to say.
func (c Commands) Unapproved(d approval.Decision, voided bool, head string) string {
	switch {
	case len(d.Objectors) > 0 && len(d.Approvers) > 0:
		return fmt.Sprintf("Waiting for %s, who asked for changes, to approve or to have that review dismissed.", codeList(d.Objectors))
	case d.Has(approval.Unproven):
		return fmt.Sprintf("Waiting for GitHub's activity log to show that %s was there before the approval. To go ahead now, comment %s.", head, c.code("approve "+head))
	case len(d.Approvers) > 0:
		return fmt.Sprintf("Approved by %s: %d of the %d approvals needed.", codeList(d.Approvers), len(d.Approvers), d.Needed)
	case voided:
		return fmt.Sprintf("The proposal has changed, so earlier approvals no longer count. Once you have read %s, comment %s.", head, c.code("approve "+head))
	}
	return ""
}

// WaitingForChecks says which checks hold an approved proposal.
func WaitingForChecks(running, failing []string) string {
	if len(failing) > 0 {
		return fmt.Sprintf("Approved, but these checks have failed: %s. It is merged once they pass.", codeList(failing))
	}
	return fmt.Sprintf("Approved. It is merged once these checks finish: %s.", codeList(running))
}

// Held says why an approved proposal is not merged. reason is a clause of our own.
func Held(reason string) string {
	return fmt.Sprintf("Approved, but not merged, because %s.", reason)
}

// MergeRefused relays GitHub's refusal, with the way out.
func (c Commands) MergeRefused(refusal forge.MergeRefusal) string {
	advice := fmt.Sprintf("Meet that rule and comment %s, or merge with GitHub's button: the chart is published either way.", c.code("retry"))
	switch refusal.Cause {
	case forge.ByRule, forge.ByMethod:
	case forge.ByReviews:
		advice = "The branch requires a review, which neither a comment nor the App can give. Please submit an approving review."
	case forge.ByQueue:
		advice = "Add this pull request to the merge queue: the chart is published once it lands."
	}
	return fmt.Sprintf("Approved, but GitHub refused the merge:\n%s\n%s", Block("text", refusal.Message), advice)
}

// MergedDiffers asks for the approval of a merge that took in more than was approved.
func (c Commands) MergedDiffers(commit string) string {
	return fmt.Sprintf("The base branch changed the chart during the merge, so the merged chart is not the one that was approved, and it is not published yet. "+
		"Once you have read %s, comment %s.", commit, c.code("approve "+commit))
}

// Withdrawn replaces the description of a proposal that the App closes.
const Withdrawn = "Closed, because there is nothing left to release here."

// Superseded replaces the description of a proposal whose charts have joined another.
func Superseded(pull int) string {
	return fmt.Sprintf("Closed, because this release is now part of #%d. Commands and commits made here are not carried over.", pull)
}

// NotAutomatic says why the configuration's approval does not cover a proposal.
func (c Commands) NotAutomatic(reason string) string {
	return fmt.Sprintf("This needs an %s, because %s.", c.code("approve"), Text(reason))
}

// Queued says that a proposal has joined the merge queue.
func (c Commands) Queued() string {
	return fmt.Sprintf("Approved, and put in the merge queue. It is published once it lands; to stop that, remove it from the queue. If it drops out, comment %s.", c.code("retry"))
}

// OneVersion answers a /version on a proposal in which several charts move by themselves.
const OneVersion = "Several charts move here, so one version cannot stand for them. Commit it to that chart's `Chart.yaml` on this branch."

// Problem reports a failure that a maintainer can fix. headline is a sentence of our own.
func Problem(headline string, err error) string {
	return fmt.Sprintf("%s\n%s", headline, Block("text", err.Error()))
}
