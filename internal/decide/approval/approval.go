// Package approval decides, from comments, reviews and pushes, whether a pull
// request's present head is approved, or why not.
package approval

import (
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
	// Objectors may approve, and have asked for changes.
	Objectors []string
	Needed    int
	// Automatic is set if the configuration's approval stands.
	Automatic bool
}

// Approved reports whether enough people approve and none objects.
func (d Decision) Approved() bool {
	return (d.Automatic || len(d.Approvers) >= d.Needed) && len(d.Objectors) == 0
}

// Has reports whether some approval has the standing.
func (d Decision) Has(standing Standing) bool {
	return slices.ContainsFunc(d.Votes, func(v Vote) bool { return v.Standing == standing })
}

// statement is an approval, a withdrawal or an objection.
type statement struct {
	vote              Vote
	withdraws, object bool
}

// Decide replays what each person said, in order.
func Decide(in Input) Decision {
	decision := Decision{Needed: max(in.Needed, 1), Automatic: in.Automatic}
	objecting := map[Person]bool{}
	for _, s := range in.statements() {
		person := s.vote.By
		if !s.withdraws {
			decision.Votes = append(decision.Votes, s.vote)
			if s.vote.Standing == Counted || s.vote.Comment == 0 {
				delete(objecting, person)
			}
			continue
		}
		for i, vote := range decision.Votes {
			if vote.By.ID == person.ID && vote.Standing != NotAllowed {
				decision.Votes[i].Standing = Withdrawn
			}
		}
		decision.Automatic = decision.Automatic && !in.Allowed[person.ID]
		if s.object && in.Allowed[person.ID] {
			objecting[person] = true
		}
	}
	for _, vote := range decision.Votes {
		if vote.Standing == Counted && !slices.Contains(decision.Approvers, vote.By.Login) {
			decision.Approvers = append(decision.Approvers, vote.By.Login)
		}
	}
	for person := range objecting {
		decision.Objectors = append(decision.Objectors, person.Login)
	}
	slices.Sort(decision.Objectors)
	return decision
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
			all = append(all, statement{vote: vote})
		case review.State == ChangesRequested, review.State == Dismissed:
			all = append(all, statement{vote: vote, withdraws: true, object: review.State == ChangesRequested})
		}
	}
	for _, comment := range in.Comments {
		if comment.Author.Bot {
			continue
		}
		for _, command := range comment.Commands {
			vote := Vote{By: comment.Author, At: comment.Created, Comment: comment.ID}
			switch command.Verb {
			case Approve:
				vote.Standing = in.standing(vote, command.SHA)
				if comment.Edited() && vote.Standing != NotAllowed {
					vote.Standing = WasEdited
				}
				all = append(all, statement{vote: vote})
			case Cancel:
				all = append(all, statement{vote: vote, withdraws: true})
			default:
			}
		}
	}
	slices.SortStableFunc(all, func(a, b statement) int { return a.vote.At.Compare(b.vote.At) })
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
