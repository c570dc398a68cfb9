package proposal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

// hearing is what people have said on a pull request, and who of them may approve.
type hearing struct {
	*github.Thread
	input  approval.Input
	orders []order
	policy config.Approval
}

// order is a comment with commands in it.
type order struct {
	approval.Comment
	commands []approval.Command
}

func (p *Proposer) hear(ctx context.Context, pull github.Pull) (*hearing, error) {
	thread, err := p.Repo.GitHub.Thread(p.Repo.GitHub.Watch(ctx, "comments"), pull.Number)
	if err != nil {
		return nil, err
	}
	reviews, err := p.Repo.GitHub.Reviews(p.Repo.GitHub.Watch(ctx, reviewsOf(pull)), pull.Number)
	if err != nil {
		return nil, err
	}
	return p.newHearing(ctx, thread, reviews)
}

func reviewsOf(pull github.Pull) string { return fmt.Sprint("reviews ", pull.Number) }

func (p *Proposer) newHearing(ctx context.Context, thread *github.Thread, reviews []approval.Review) (*hearing, error) {
	policy := p.Repo.Config.Approval
	h := &hearing{Thread: thread, policy: policy, input: approval.Input{
		Comments: slices.Clone(thread.Comments), Reviews: reviews,
		Allowed: map[int64]bool{}, Needed: int(policy.Count), RequirePrefix: policy.RequirePrefix,
	}}
	var people []approval.Person
	for _, comment := range thread.Comments {
		if commands := approval.Commands(comment.Body, policy.RequirePrefix); len(commands) > 0 && !comment.Author.Bot {
			h.orders, people = append(h.orders, order{comment, commands}), append(people, comment.Author)
		}
	}
	for _, review := range reviews {
		if review.State == approval.Approved || review.State == approval.ChangesRequested {
			people = append(people, review.Author)
		}
	}
	for _, person := range people {
		allowed, err := p.mayApprove(ctx, person)
		if err != nil {
			return nil, err
		}
		h.input.Allowed[person.ID] = allowed
	}
	return h, nil
}

// mayApprove asks GitHub about a person once in each look, so that a lost right counts at the merge.
func (p *Proposer) mayApprove(ctx context.Context, person approval.Person) (bool, error) {
	if allowed, known := p.allowed[person.ID]; known || person.Bot {
		return allowed, nil
	}
	policy := p.Repo.Config.Approval
	allowed := slices.ContainsFunc(policy.Users, func(user config.Login) bool { return strings.EqualFold(string(user), person.Login) })
	if least := policy.Role(); !allowed && least != "" {
		role, err := p.Repo.GitHub.Role(ctx, person.Login)
		if err != nil {
			return false, err
		}
		allowed = role.AtLeast(least)
	}
	for i := 0; i < len(policy.Teams) && !allowed; i++ {
		var err error
		if allowed, err = p.Repo.GitHub.InTeam(ctx, policy.Teams[i], person.Login); err != nil {
			return false, err
		}
	}
	if p.allowed == nil {
		p.allowed = map[int64]bool{}
	}
	p.allowed[person.ID] = allowed
	return allowed, nil
}

func replyTo(comment int64) github.Topic { return github.Topic(fmt.Sprint("reply ", comment)) }

// situation is what a command is judged against.
type situation struct {
	decision approval.Decision
	head     string
	// floor is what a chosen version must be above.
	floor  bump.Version
	merged bool
	// several is set if more than one chart moves by itself.
	several bool
}

// answer gives each comment with commands one answer: a reaction if it is
// taken, else a reply. It reports whether a /retry was among the new ones.
func (h *hearing) answer(ctx context.Context, s situation) (retry bool, err error) {
	told := map[int64]bool{}
	for _, o := range h.orders {
		reply, ready := h.objection(o, s)
		outsider := !h.input.Allowed[o.Author.ID]
		again := outsider && told[o.Author.ID]
		told[o.Author.ID] = true
		if !ready || h.Said(replyTo(o.ID)) {
			continue
		}
		if reacted, err := h.Reacted(ctx, o.Comment); err != nil {
			return false, err
		} else if reacted {
			continue
		}
		switch {
		case again:
			// One reply for each outsider, so that nobody can make the App flood a thread.
			err = h.React(ctx, o.Comment, github.Refused)
		case reply != "":
			err = h.Say(ctx, replyTo(o.ID), reply)
		default:
			err = h.React(ctx, o.Comment, github.Accepted)
			retry = retry || slices.ContainsFunc(o.commands, func(c approval.Command) bool { return c.Verb == approval.Retry })
		}
		if err != nil {
			return false, err
		}
	}
	return retry, nil
}

// objection returns why a comment's commands are not all taken, or "". ready
// is unset while that cannot be told.
func (h *hearing) objection(o order, s situation) (reply string, ready bool) {
	commands := notes.Commands{RequirePrefix: h.policy.RequirePrefix}
	if !h.input.Allowed[o.Author.ID] {
		return notes.NotAllowed(o.Author.Login, h.policy), true
	}
	for _, command := range o.commands {
		overrides := command.Verb == approval.Bump || command.Verb == approval.SetVersion
		switch {
		case command.Verb == approval.Invalid:
			return command.Mistake, true
		case overrides && s.merged:
			return notes.AlreadyMerged, true
		case overrides && o.Edited():
			return commands.Uncounted(approval.WasEdited, s.head), true
		case command.Verb == approval.SetVersion && s.several:
			return notes.OneVersion, true
		case command.Verb == approval.SetVersion && !command.Version.Above(s.floor):
			return notes.VersionTooLow(s.floor.String()), true
		}
	}
	for _, vote := range s.decision.Votes {
		if vote.Comment == o.ID && vote.Standing != approval.Counted && vote.Standing != approval.Withdrawn {
			return commands.Uncounted(vote.Standing, s.head), vote.Standing != approval.Unproven
		}
	}
	return "", true
}

// voided reports whether an approval has gone stale without its author having been told.
func (h *hearing) voided(decision approval.Decision) bool {
	return slices.ContainsFunc(decision.Votes, func(v approval.Vote) bool {
		return (v.Standing == approval.Stale || v.Standing == approval.OtherCommit) && !h.Said(replyTo(v.Comment))
	})
}
