package proposal

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// Discussion is what people have said on a pull request, and who of them may approve.
type Discussion struct {
	// Comments holds the people's comments that have commands, oldest first.
	Comments []approval.Comment
	Reviews  []approval.Review
	Policy   config.Approval
	// Allowed says of each of Speakers whether they may approve now.
	Allowed map[int64]bool
	Said    forge.Said
	// Reacted holds the comments that the App has reacted to. It is nil until they are read.
	Reacted map[int64]bool
}

// NewDiscussion finds the commands in the comments. It is the only place where they are parsed.
func NewDiscussion(comments []approval.Comment, reviews []approval.Review, said forge.Said, policy config.Approval) Discussion {
	d := Discussion{Reviews: reviews, Policy: policy, Said: said, Allowed: map[int64]bool{}}
	for _, comment := range comments {
		comment.Commands = approval.Commands(comment.Body, policy.RequirePrefix)
		if len(comment.Commands) > 0 && !comment.Author.Bot {
			d.Comments = append(d.Comments, comment)
		}
	}
	return d
}

// Speakers returns the people whose rights matter.
func (d Discussion) Speakers() (people []approval.Person) {
	for _, comment := range d.Comments {
		people = append(people, comment.Author)
	}
	for _, review := range d.Reviews {
		if review.State == approval.Approved || review.State == approval.ChangesRequested {
			people = append(people, review.Author)
		}
	}
	return people
}

// HasApprover reports whether someone who may approve has spoken.
func (d Discussion) HasApprover() bool {
	return slices.Contains(slices.Collect(maps.Values(d.Allowed)), true)
}

// Only returns the discussion with the commands that were given since a time and, if any verbs are named, have one of them.
func (d Discussion) Only(since time.Time, verbs ...approval.Verb) Discussion {
	all := d.Comments
	d.Comments = nil
	for _, comment := range all {
		comment.Commands = slices.DeleteFunc(slices.Clone(comment.Commands), func(c approval.Command) bool { return len(verbs) > 0 && !slices.Contains(verbs, c.Verb) })
		if len(comment.Commands) > 0 && !comment.Created.Before(since) {
			d.Comments = append(d.Comments, comment)
		}
	}
	return d
}

// Log is what GitHub's activity log and events tell of a pull request's head and base.
type Log struct {
	// Pushes holds those to the head's branch, newest first.
	Pushes []approval.Push
	// Heads, BaseReplaced and Raised are as in approval.Input.
	Heads                []approval.Head
	BaseReplaced, Raised time.Time
}

// Decide says whether the head is approved. automatic is set if the configuration approves it.
func (d Discussion) Decide(log Log, automatic bool) approval.Decision {
	return approval.Decide(approval.Input{
		Comments: d.Comments, Reviews: d.Reviews, Allowed: d.Allowed, Needed: int(d.Policy.Count),
		Heads: log.Heads, BaseReplaced: log.BaseReplaced, Raised: log.Raised, Automatic: automatic,
	})
}

// Situation is what a command is judged against.
type Situation struct {
	Decision approval.Decision
	Head     string
	// Floor is what a chosen version must be above.
	Floor  bump.Version
	Merged bool
	// Several is set if more than one chart moves by itself.
	Several bool
	// Evidence holds what can be dismissed and Apps the releases that can be chosen. They count only if Listed is set.
	Evidence []bump.Evidence
	Apps     []bump.Version
	Listed   bool
	// Offered is the version that a proposal offers in the place of a merged one that is held.
	Offered bump.Version
	// Refusal, if it is set, judges each command that can be read, in the place of all the above.
	Refusal func(approval.Command) string
}

// Under returns the discussion with each comment marked that has a command without effect.
func (d Discussion) Under(s Situation) Discussion {
	d.Comments = slices.Clone(d.Comments)
	for i, comment := range d.Comments {
		d.Comments[i].Refused = d.firstRefusal(comment, s) != ""
	}
	return d
}

// IsStopped reports whether someone who may approve has said no, and not taken that back.
func (d Discussion) IsStopped() bool { return d.Decide(Log{}, false).Stopped() }

func isOverride(c approval.Command) bool {
	return c.Verb == approval.Bump || c.Verb == approval.SetVersion
}

// refusal returns why a command has no effect, or "". Both its effect and its answer follow from this.
func (d Discussion) refusal(comment approval.Comment, command approval.Command, s Situation) string {
	switch {
	case !d.Allowed[comment.Author.ID]:
		return notes.NotAllowed(comment.Author.Login, d.Policy)
	case command.Verb == approval.Invalid:
		return command.Mistake
	case comment.Edited() && !slices.Contains([]approval.Verb{approval.Approve, approval.Cancel, approval.Hold, approval.Retry}, command.Verb):
		return d.commands().Uncounted(approval.WasEdited, s.Head)
	case s.Refusal != nil:
		return s.Refusal(command)
	case !isOverride(command) && command.Verb != approval.App && command.Verb != approval.Dismiss:
		if command.Verb == approval.Yank {
			return notes.NothingToYank
		}
		return ""
	case s.Merged && !s.Offered.IsZero():
		return notes.Offers(s.Offered.String())
	case s.Merged:
		return notes.AlreadyMerged
	case s.Listed && command.Verb == approval.Dismiss && !slices.ContainsFunc(s.Evidence, func(e bump.Evidence) bool { return e.ID == command.Evidence }):
		return notes.NoSuchEvidence(command.Evidence)
	case command.Verb == approval.App:
		return s.appRefusal(command.Version)
	case command.Verb == approval.SetVersion && s.Several:
		return notes.OneVersion
	case !(bump.Override{Version: command.Version}).Rises(s.Floor):
		return notes.VersionTooLow(s.Floor.String())
	}
	return ""
}

func (s Situation) appRefusal(version bump.Version) string {
	var choices []string
	for _, app := range slices.Backward(s.Apps) {
		if app.CompareTags(version) == 0 {
			return ""
		}
		choices = append(choices, app.String())
	}
	if !s.Listed || version.IsZero() {
		return ""
	}
	return notes.NoSuchApp(choices)
}

func (d Discussion) firstRefusal(comment approval.Comment, s Situation) string {
	for _, command := range comment.Commands {
		if refusal := d.refusal(comment, command, s); refusal != "" {
			return refusal
		}
	}
	return ""
}

// taken yields the commands of a verb that have an effect, oldest first.
func (d Discussion) taken(s Situation, verbs ...approval.Verb) iter.Seq2[approval.Comment, approval.Command] {
	return func(yield func(approval.Comment, approval.Command) bool) {
		for _, comment := range d.Comments {
			for _, command := range comment.Commands {
				if slices.Contains(verbs, command.Verb) && d.refusal(comment, command, s) == "" && !yield(comment, command) {
					return
				}
			}
		}
	}
}

// Dismissals returns those that the commands make.
func (d Discussion) Dismissals() (dismissals []bump.Dismissal) {
	for comment, command := range d.taken(Situation{}, approval.Dismiss) {
		dismissals = append(dismissals, bump.Dismissal{Evidence: command.Evidence, By: comment.Author.Login, Reason: command.Reason})
	}
	return dismissals
}

// AppsFirst returns the releases of the app that people have chosen to go first, the latest choice first.
func (d Discussion) AppsFirst() (versions []bump.Version) {
	for _, command := range d.taken(Situation{}, approval.App) {
		versions = slices.Insert(versions, 0, command.Version)
		if command.Version.IsZero() {
			versions = nil
		}
	}
	return versions
}

func (d Discussion) commands() notes.Commands {
	return notes.Commands{RequirePrefix: d.Policy.RequirePrefix}
}

// Overrides returns those that the commands make.
func (d Discussion) Overrides(s Situation) (overrides []bump.Override) {
	for comment, command := range d.taken(s, approval.Bump, approval.SetVersion) {
		overrides = append(overrides, bump.Override{
			Level: command.Level, Version: command.Version, Auto: command.Level == bump.None && command.Version.IsZero(),
			Origin: comment.Author.Login + "'s comment", URL: comment.URL, ID: fmt.Sprint("comment ", comment.ID), At: comment.Created,
		})
	}
	return overrides
}

// ReplyTo returns the topic of the App's reply to a comment.
func ReplyTo(comment int64) forge.Topic { return forge.Topic(fmt.Sprint("reply ", comment)) }

// Answers gives each comment that has none yet one answer: a reaction if its commands
// are all taken, else a reply. It reports whether a /retry is among those that are taken.
func (d Discussion) Answers(s Situation) (answers []Answer, retry bool) {
	told := map[int64]bool{}
	for _, comment := range d.Comments {
		reply, ready := d.reply(comment, s)
		// One reply for each outsider, so that nobody can make the App flood a thread.
		again := !d.Allowed[comment.Author.ID] && told[comment.Author.ID]
		told[comment.Author.ID] = true
		switch {
		case !ready, d.Said.Has(ReplyTo(comment.ID)), d.Reacted[comment.ID]:
		case again:
			answers = append(answers, Answer{To: comment})
		default:
			answers = append(answers, Answer{To: comment, Taken: reply == "", Reply: reply})
			retry = retry || reply == "" && slices.ContainsFunc(comment.Commands, func(c approval.Command) bool { return c.Verb == approval.Retry })
		}
	}
	return answers, retry
}

// reply returns why a comment's commands are not all taken, or "". ready is unset while that cannot be told.
func (d Discussion) reply(comment approval.Comment, s Situation) (reply string, ready bool) {
	if refusal := d.firstRefusal(comment, s); refusal != "" {
		if slices.ContainsFunc(s.Decision.Votes, func(v approval.Vote) bool { return v.Comment == comment.ID && v.Standing == approval.Conditional }) {
			refusal += " " + d.commands().ApprovalWithheld()
		}
		return refusal, true
	}
	for _, vote := range s.Decision.Votes {
		if vote.Comment == comment.ID && vote.Standing != approval.Counted && vote.Standing != approval.Withdrawn {
			return d.commands().Uncounted(vote.Standing, s.Head), vote.Standing != approval.Unproven
		}
	}
	return "", true
}

// voided reports whether an approval has gone stale without its author being told in a reply.
func (d Discussion) voided(decision approval.Decision, answers []Answer) bool {
	return slices.ContainsFunc(decision.Votes, func(v approval.Vote) bool {
		replied := d.Said.Has(ReplyTo(v.Comment)) || slices.ContainsFunc(answers, func(a Answer) bool { return a.To.ID == v.Comment && a.Reply != "" })
		return (v.Standing == approval.Stale || v.Standing == approval.OtherCommit || v.Standing == approval.Outdated) && !replied
	})
}
