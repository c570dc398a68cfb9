package notes

import (
	"fmt"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// NotAllowed answers a command from someone who may not approve.
func NotAllowed(login string, policy config.Approval) string {
	return fmt.Sprintf("%s: commands here count only from %s.", Code(login), approvers(policy))
}

// LabelNotAllowed answers a level label from someone who may not approve.
func LabelNotAllowed(login, label string, policy config.Approval) string {
	return fmt.Sprintf("%s: the label %s does nothing, since labels and commands here count only from %s.", Code(login), Code(label), approvers(policy))
}

func approvers(policy config.Approval) string {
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
	return strings.Join(who, ", or ")
}

// Uncounted answers a command that does not count, by its standing.
func (c Commands) Uncounted(standing approval.Standing, head string) string {
	switch standing {
	case approval.WasEdited:
		return "An edited comment does not count, since others can edit it. Please write a new one."
	case approval.Outdated:
		return fmt.Sprintf("The evidence rose after this approval, or less than %d seconds before it. Once you have read it, comment %s.",
			int(approval.ReadingTime.Seconds()), c.code("approve "+head))
	case approval.OtherCommit:
		return fmt.Sprintf("That is not the commit to approve. It is now %s.", head)
	default:
		return fmt.Sprintf("The proposal changed after this approval, or less than %d seconds before it. Once you have read %s, comment %s.",
			int(approval.ReadingTime.Seconds()), forge.OID(head).Short(), c.code("approve "+head))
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
	case len(d.Holders) > 0:
		return fmt.Sprintf("Held by %s. Anyone who may approve can lift that with %s.", codeList(d.Holders), c.code("hold cancel"))
	case len(d.Cancellers) > 0:
		return fmt.Sprintf("Waiting for %s, who objected, to comment %s or %s. No other approval overrules that.", codeList(d.Cancellers), c.code("approve"), c.code("hold cancel"))
	case len(d.Retractors) > 0:
		return fmt.Sprintf("%s took an approval back, so this waits for a new %s.", codeList(d.Retractors), c.code("approve"))
	case len(d.Objectors) > 0 && len(d.Approvers) > 0:
		return fmt.Sprintf("Waiting for %s, who asked for changes, to approve or to have that review dismissed.", codeList(d.Objectors))
	case d.Has(approval.Unproven):
		return fmt.Sprintf("Waiting for GitHub's activity log to show that %s was there before the approval. To go ahead now, comment %s.", forge.OID(head).Short(), c.code("approve "+head))
	case len(d.Approvers) > 0:
		return fmt.Sprintf("Approved by %s: %d of the %d approvals needed.", codeList(d.Approvers), len(d.Approvers), d.Needed)
	case voided:
		return fmt.Sprintf("The proposal has changed, so earlier approvals no longer count. Once you have read %s, comment %s.", forge.OID(head).Short(), c.code("approve "+head))
	}
	return ""
}

// WaitingForChecks says which unfinished checks hold an approved proposal.
func WaitingForChecks(running, unapproved []string) string {
	if len(unapproved) > 0 {
		return fmt.Sprintf("Approved, but %s waits for someone to approve its run, under this pull request's checks. It is merged once that has passed.", codeList(unapproved))
	}
	return fmt.Sprintf("Approved. It is merged once these checks finish: %s.", codeList(running))
}

// NotStarted is for workflows that would test a person's push, and that GitHub has not started for a workflow's.
func NotStarted(workflows []string) string {
	return fmt.Sprintf("Approved, but %s has not run, since a workflow's token pushed this. Close and reopen this pull request to start it or, if it runs only on a push, "+
		"push a commit and approve again. To merge without it, list it under `approval.advisory-checks` in `%s`. With an App's key, it starts by itself.", codeList(workflows), config.Path)
}

// FailedChecks names those that fail, and those that had failed when GitHub deleted them.
func (c Commands) FailedChecks(failing, gone []string) string {
	var sentences []string
	if len(failing) > 0 {
		sentences = append(sentences, fmt.Sprintf("The merge waits, because these checks have failed: %s.", codeList(failing)))
	}
	if len(gone) > 0 {
		sentences = append(sentences, fmt.Sprintf("GitHub no longer lists %s, which had failed. Push a commit to run the checks again, or comment %s to merge without them.", codeList(gone), c.code("retry")))
	}
	return strings.Join(sentences, " ")
}

// Held says why an approved proposal is not merged. reason is a clause of our own.
func Held(reason string, automatic bool) string {
	if automatic {
		return fmt.Sprintf("Waiting, because %s. `auto-approve` merges it after that.", reason)
	}
	return fmt.Sprintf("Approved, but not merged, because %s.", reason)
}

// MergeRefused relays GitHub's refusal, with the way out.
func (c Commands) MergeRefused(refusal forge.MergeRefusal) string {
	advice := fmt.Sprintf("Meet that rule and comment %s, or merge with GitHub's button: the chart is published either way.", c.code("retry"))
	switch refusal.Cause {
	case forge.ByRule, forge.ByMethod:
	case forge.ByReviews:
		advice = "The branch requires a review, which neither a comment nor Chartwright can give. Please submit an approving review."
	case forge.ByQueue:
		advice = "Add this pull request to the merge queue: the chart is published once it lands."
	}
	return fmt.Sprintf("Approved, but GitHub refused the merge:\n%s\n%s", Block("text", refusal.Message), advice)
}

// Withdrawn says why the App closes a proposal.
const Withdrawn = "Closed, because there is nothing left to release here: what it proposed has been released by other means, reverted or withdrawn, or the configuration no longer follows it."

// Superseded says that a proposal's charts have joined another.
func Superseded(pull int) string {
	return fmt.Sprintf("Closed, because this release is now part of #%d. Commands and commits made here are not carried over.", pull)
}

// Closed returns the description of a proposal that the App closes, with what it said before.
func Closed(why, before string) string {
	if before = strings.TrimSpace(before); before == "" || len(before) > maxBodyBytes {
		return why
	}
	return why + "\n\n" + fold("What it proposed", before)
}

// NotAutomatic says why the configuration's approval does not cover a proposal.
func (c Commands) NotAutomatic(reason string) string {
	return fmt.Sprintf("This needs an %s, because %s.", c.code("approve"), Text(reason))
}

// Queued says that a proposal has joined the merge queue.
func (c Commands) Queued() string {
	return fmt.Sprintf("Approved, and put in the merge queue. It is published once it lands; to stop that, comment %s.", c.code("hold"))
}

// DroppedOut tells of a proposal that the App has queued, and that is no longer there.
func (c Commands) DroppedOut() string {
	return fmt.Sprintf("This has left the merge queue without landing; the events above say why. Comment %s to queue it again.", c.code("retry"))
}

// OneVersion answers a /version on a proposal in which several charts move by themselves.
const OneVersion = "Several charts move here, so one version cannot stand for them. Commit it to that chart's `Chart.yaml` on this branch."

// Problem reports a failure that a maintainer can fix. headline is a sentence of our own.
func Problem(headline string, err error) string {
	return fmt.Sprintf("%s\n%s", headline, Block("text", err.Error()))
}

// ApprovalWithheld follows the refusal of a command whose comment also approves.
func (c Commands) ApprovalWithheld() string {
	return fmt.Sprintf("So the %s beside it does not count. Please write a new comment.", c.code("approve"))
}

// NoSuchEvidence answers a /dismiss of an id that is not listed.
func NoSuchEvidence(id string) string {
	return fmt.Sprintf("No evidence here has the id %s. Take one from the table's last column.", Code(id))
}

// NoSuchApp answers an /app for a release that cannot be taken.
func NoSuchApp(choices []string) string {
	if len(choices) == 0 {
		return "No release of the app is waiting here."
	}
	return fmt.Sprintf("That is not a release which the chart can take now. It can take %s.", codeList(choices))
}

// Lapsed says that an override has ended.
func Lapsed(o bump.Override) string {
	return fmt.Sprintf("The override by %s has lapsed, because evidence that asks for more has arrived since.", Link(o.Origin, o.URL))
}

// Raised says that the level has risen under a proposal whose commit stays the same.
func Raised(level bump.Level) string {
	return fmt.Sprintf("The evidence has risen to **%s**: see the description. Approvals from before this comment no longer count.", level)
}

// KeptHead stands above what people have added to a description, which the App otherwise writes anew.
const KeptHead = "<!-- chartwright:kept -->\n## Added by maintainers\n\n_This is not published. With `changelog: true`, a note for users can be committed to `CHANGELOG.md` on this branch._"

// AppReset says that a person's appVersion was replaced.
func (c Commands) AppReset(commit, written, proposed string) string {
	return fmt.Sprintf("Commit %s set `appVersion` to %s, which Chartwright has set back to %s. To release an older version of the app first, comment %s.",
		commit, Code(written), Code(proposed), c.code("app VERSION"))
}

// Regenerated says that the base's files have taken the place of a workflow's.
func Regenerated(files []string) string {
	return fmt.Sprintf("The base branch and a bot on this one both changed %s, so the base's is taken, for the bot to generate it again. "+
		"Each such push voids an approval. If it only updates versions, `pins` in `%s` let Chartwright do that in its own commit.", codeList(files), config.Path)
}

// Reopened says why a closed proposal is open again.
func (c Commands) Reopened(bot string) string {
	return fmt.Sprintf("Reopened, because %s closed this, and only a person can decline a release. To keep it waiting, comment %s.", Code(bot), c.code("hold"))
}

// ClosedAgain says why a proposal that a bot has closed stays so for now.
func ClosedAgain(bot string) string {
	return fmt.Sprintf("%s has closed this again, so it is reopened a day after the last time. Exempt proposals from that bot, as with a label in `proposal.labels`.", Code(bot))
}
