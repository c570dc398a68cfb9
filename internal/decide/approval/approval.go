// Package approval decides, from comments, reviews and pushes, whether a pull
// request's present head is approved, or why not.
package approval

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Person is the author of a comment or a review.
type Person struct {
	ID    int64
	Login string
	Bot   bool
}

// Comment is a comment on a pull request.
type Comment struct {
	ID      int64
	Author  Person
	Body    string
	URL     string
	Created time.Time
	Updated time.Time
	// Reacted reports whether anyone has reacted to it.
	Reacted bool
	// Commands is what Commands found in Body.
	Commands []Command
	// Refused is set if one of them has no effect. Its author may have approved only on that condition.
	Refused bool
}

// Edited reports whether the text may no longer be its author's: anyone with
// write access can edit it. GitHub sometimes stamps a new comment's two times
// a second apart.
func (c Comment) Edited() bool { return c.Updated.Sub(c.Created) > time.Second }

// ReviewState is a review's verdict.
type ReviewState string

// The verdicts that matter here.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Dismissed        ReviewState = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	Author    Person
	State     ReviewState
	Submitted time.Time
	// Commit can only disprove what was seen: a force push may move it to the new head.
	Commit string
}

// Head is a commit that an approval may be given for.
type Head struct {
	SHA string
	// Arrived is GitHub's time of the push. It is zero while GitHub's log does not show it.
	Arrived time.Time
	// Update is set unless this was the head when the pull request opened.
	Update bool
}

// ReadingTime is how long after an update an approval is still taken to be
// for the head before it, which its author may have had on screen.
const ReadingTime = 30 * time.Second

// Standing is what became of one approval.
type Standing int

// The standings.
const (
	Counted Standing = iota
	// NotAllowed: its author may not approve.
	NotAllowed
	// WasEdited: the comment was changed after it was written.
	WasEdited
	// OtherCommit: it names a commit that is not the head.
	OtherCommit
	// Stale: the head arrived after it or too shortly before, or the base was replaced since.
	Stale
	// Unproven: GitHub's log does not yet show when the head arrived.
	Unproven
	// Withdrawn: its author took it back.
	Withdrawn
	// Outdated: the evidence rose after it, or too shortly before.
	Outdated
	// Conditional: another command of its comment was refused.
	Conditional
)

// Vote is one approval.
type Vote struct {
	By Person
	At time.Time
	// Comment is the id of the comment that holds it, or 0 for a review.
	Comment  int64
	Standing Standing
}

// Input is everything that decides an approval.
type Input struct {
	Comments []Comment
	Reviews  []Review
	// Heads is the present head, followed by the earlier heads that differ from
	// it only by the App's own updates from the base.
	Heads []Head
	// BaseReplaced is when the base was last changed to another branch, or forced.
	// Against another base, the same head shows another diff.
	BaseReplaced time.Time
	// Raised is when people were last told of graver evidence against the same head.
	Raised time.Time
	// Allowed holds the ids of the people who may approve now.
	Allowed map[int64]bool
	Needed  int
	// Automatic is set if the configuration approves the head, which then needs nobody unless someone stops it.
	Automatic bool
}

// Decision says whether the head is approved.
type Decision struct {
	Votes     []Vote
	Approvers []string
	// Objectors may approve, and have asked for changes. Cancellers have objected by a command, and Holders have put a hold on it.
	Objectors, Cancellers, Holders []string
	// Retractors have taken their own approval back, and nobody has approved since.
	Retractors []string
	Needed     int
	// Automatic is set if the configuration's approval stands.
	Automatic bool
}

// Approved reports whether enough people approve and none objects.
func (d Decision) Approved() bool {
	return (d.Automatic || len(d.Approvers) >= d.Needed) && !d.Stopped()
}

// Stopped reports whether someone who may approve says no.
func (d Decision) Stopped() bool {
	return len(d.Objectors)+len(d.Cancellers)+len(d.Holders)+len(d.Retractors) > 0
}

// Has reports whether some approval has the standing.
func (d Decision) Has(standing Standing) bool {
	return slices.ContainsFunc(d.Votes, func(v Vote) bool { return v.Standing == standing })
}

// act is what a statement does.
type act int

const (
	approves act = iota
	// withdraws is a review that was dismissed.
	withdraws
	asksForChanges
	cancels
	holds
	unholds
)

type statement struct {
	vote Vote
	act  act
}

// people is a set of logins.
type people map[string]bool

func (p people) sorted() []string { return slices.Sorted(maps.Keys(p)) }

// Decide replays what each person said, in order. An objection is its author's to withdraw, while any
// approver can lift a hold. Taking an approval back stops those that came before it too, but not a later one.
func Decide(in Input) Decision {
	decision := Decision{Needed: max(in.Needed, 1), Automatic: in.Automatic}
	objectors, cancellers, holders, retractors := people{}, people{}, people{}, people{}
	for _, s := range in.statements() {
		person, standing := s.vote.By, s.vote.Standing
		switch {
		case s.act == approves:
			decision.Votes = append(decision.Votes, s.vote)
			if standing == Counted || s.vote.Comment == 0 {
				delete(objectors, person.Login)
			}
			// An approval that a later push has voided still ended the objection.
			if standing != NotAllowed && standing != WasEdited && standing != Conditional {
				delete(cancellers, person.Login)
				clear(retractors)
			}
		case !in.Allowed[person.ID]:
		case s.act == holds:
			holders[person.Login] = true
		case s.act == unholds:
			clear(holders)
			delete(cancellers, person.Login)
			delete(retractors, person.Login)
		default:
			had := decision.withdraw(person)
			decision.Automatic = false
			switch {
			case s.act == asksForChanges:
				objectors[person.Login] = true
			case s.act == cancels && had:
				retractors[person.Login] = true
			case s.act == cancels:
				cancellers[person.Login] = true
			}
		}
	}
	for _, vote := range decision.Votes {
		if vote.Standing == Counted && !slices.Contains(decision.Approvers, vote.By.Login) {
			decision.Approvers = append(decision.Approvers, vote.By.Login)
		}
	}
	decision.Objectors, decision.Cancellers, decision.Holders = objectors.sorted(), cancellers.sorted(), holders.sorted()
	decision.Retractors = retractors.sorted()
	return decision
}

// withdraw takes back a person's approvals, and reports whether they ever gave one.
func (d *Decision) withdraw(person Person) (had bool) {
	for i, vote := range d.Votes {
		if vote.By.ID == person.ID {
			had, d.Votes[i].Standing = true, Withdrawn
		}
	}
	return had
}

func (in Input) statements() []statement {
	var all []statement
	for _, review := range in.Reviews {
		vote := Vote{By: review.Author, At: review.Submitted}
		switch {
		case review.Author.Bot:
		case review.State == Approved:
			vote.Standing = in.standing(vote, "")
			if vote.Standing == Counted && !slices.ContainsFunc(in.Heads, func(h Head) bool { return h.SHA == review.Commit }) {
				vote.Standing = Stale
			}
			all = append(all, statement{vote, approves})
		case review.State == ChangesRequested:
			all = append(all, statement{vote, asksForChanges})
		case review.State == Dismissed:
			all = append(all, statement{vote, withdraws})
		}
	}
	for _, comment := range in.Comments {
		if !comment.Author.Bot {
			all = append(all, in.statementsIn(comment)...)
		}
	}
	slices.SortStableFunc(all, func(a, b statement) int { return a.vote.At.Compare(b.vote.At) })
	return all
}

// statementsIn takes a no from an edited comment too, but never a yes.
func (in Input) statementsIn(comment Comment) (all []statement) {
	for _, command := range comment.Commands {
		vote := Vote{By: comment.Author, At: comment.Created, Comment: comment.ID}
		switch {
		case command.Verb == Approve:
			vote.Standing = in.standing(vote, command.SHA)
			switch {
			case vote.Standing == NotAllowed:
			case comment.Edited():
				vote.Standing = WasEdited
			case comment.Refused:
				vote.Standing = Conditional
			}
			all = append(all, statement{vote, approves})
		case command.Verb == Cancel:
			all = append(all, statement{vote, cancels})
		case command.Verb == Hold:
			all = append(all, statement{vote, holds})
		case command.Verb == Unhold && !comment.Edited():
			all = append(all, statement{vote, unholds})
		}
	}
	return all
}

// standing decides whether the vote's author could see the head.
func (in Input) standing(vote Vote, sha string) Standing {
	if !in.Allowed[vote.By.ID] {
		return NotAllowed
	}
	if !vote.At.After(in.BaseReplaced) {
		return Stale
	}
	if !in.Raised.IsZero() && !(Head{Arrived: in.Raised, Update: true}).seenBy(vote.At, sha != "") {
		return Outdated
	}
	standing := OtherCommit
	for _, head := range in.Heads {
		switch {
		case !strings.HasPrefix(head.SHA, sha):
		case sha == head.SHA:
			return Counted
		case head.Arrived.IsZero():
			standing = Unproven
		case head.seenBy(vote.At, sha != ""):
			return Counted
		default:
			standing = Stale
		}
	}
	return standing
}

// seenBy reports whether the head was there to be read at a time. An
// abbreviated SHA spares the reading time but not the order, since a commit
// with a chosen prefix is cheap to make.
func (h Head) seenBy(at time.Time, named bool) bool {
	if h.Update && !named {
		return at.Sub(h.Arrived) >= ReadingTime
	}
	return h.Arrived.Before(at)
}
