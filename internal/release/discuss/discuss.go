// Package discuss reads what people have said on a pull request, and writes the App's answers.
package discuss

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/world/github"
)

// People knows who may approve in one repository. It asks GitHub about a person once in each look, so that a lost right counts at the merge.
type People struct {
	GitHub *github.Repo
	Config *config.File

	allowed map[int64]bool
}

// MayApprove reports whether a person's commands count.
func (p *People) MayApprove(ctx context.Context, person approval.Person) (bool, error) {
	if allowed, known := p.allowed[person.ID]; known || person.Bot {
		return allowed, nil
	}
	policy := p.Config.Approval
	allowed := slices.ContainsFunc(policy.Users, func(user config.Login) bool { return strings.EqualFold(string(user), person.Login) })
	if least := policy.Role(); !allowed && least != "" {
		role, err := p.GitHub.Role(ctx, person.Login)
		if err != nil {
			return false, err
		}
		allowed = role.AtLeast(least)
	}
	for i := 0; i < len(policy.Teams) && !allowed; i++ {
		var err error
		if allowed, err = p.GitHub.InTeam(ctx, policy.Teams[i], person.Login); err != nil {
			return false, err
		}
	}
	if p.allowed == nil {
		p.allowed = map[int64]bool{}
	}
	p.allowed[person.ID] = allowed
	return allowed, nil
}

// Discussion finds the commands in a thread, and whether those who gave them or a review may approve.
func (p *People) Discussion(ctx context.Context, thread *github.Thread, reviews []approval.Review) (_ proposal.Discussion, err error) {
	d := proposal.NewDiscussion(thread.Comments, reviews, thread.Remarks(), p.Config.Approval)
	for _, person := range d.Speakers() {
		if d.Allowed[person.ID], err = p.MayApprove(ctx, person); err != nil {
			return d, err
		}
	}
	return d, nil
}

// LabelOverrides returns the level labels that someone who may approve put on a pull request, and those that anyone else but a bot did.
func (p *People) LabelOverrides(ctx context.Context, pull github.Pull) (overrides []bump.Override, refused []proposal.RefusedLabel, err error) {
	levelOf := p.Config.Labels.Choice
	labels := slices.DeleteFunc(slices.Clone(pull.Labels), func(label string) bool { return levelOf(label) == bump.None })
	if len(labels) == 0 {
		return nil, nil, nil
	}
	// Of labels that were added together, the highest counts.
	slices.SortFunc(labels, func(a, b string) int { return int(levelOf(a) - levelOf(b)) })
	events, err := p.GitHub.Events(ctx, pull.Number)
	if err != nil {
		return nil, nil, err
	}
	for _, label := range labels {
		event, known := events.Labels[label]
		if !known {
			continue
		}
		allowed, err := p.MayApprove(ctx, event.By)
		if err != nil {
			return nil, nil, err
		}
		if allowed {
			origin := fmt.Sprintf("%s's label %q", event.By.Login, label)
			overrides = append(overrides, bump.Override{Level: levelOf(label), Origin: origin, ID: fmt.Sprint("label ", event.ID), At: event.At})
		} else if !event.By.Bot {
			refused = append(refused, proposal.RefusedLabel{ID: fmt.Sprint("label ", event.ID), Login: event.By.Login, Name: label})
		}
	}
	return overrides, refused, nil
}

// Closing reads how a pull request came to be closed.
func (p *People) Closing(ctx context.Context, pull github.Pull) (closing proposal.Closing, err error) {
	events, err := p.GitHub.Events(ctx, pull.Number)
	closing.Reopened = events.ReopenedByApp
	if events.ClosedBy.Bot {
		closing.Bot = events.ClosedBy.Login
	}
	return closing, err
}

// IsStopped reports whether a label, or someone who may approve, says no to a proposal.
func (p *People) IsStopped(ctx context.Context, pull github.Pull) (bool, error) {
	if len(p.Config.Approval.Blocking(pull.Labels)) > 0 {
		return true, nil
	}
	thread, err := p.GitHub.Thread(ctx, pull.Number)
	if err != nil {
		return false, err
	}
	reviews, err := p.GitHub.Reviews(ctx, pull.Number)
	if err != nil {
		return false, err
	}
	discussion, err := p.Discussion(ctx, thread, reviews)
	return discussion.IsStopped(), err
}

// Reactions returns the comments of a discussion that the App has reacted to. One that has a reply is not asked about.
func Reactions(ctx context.Context, thread *github.Thread, d proposal.Discussion) (_ map[int64]bool, err error) {
	reacted := map[int64]bool{}
	for _, comment := range d.Comments {
		if d.Said.Has(proposal.ReplyTo(comment.ID)) {
			continue
		}
		if reacted[comment.ID], err = thread.Reacted(ctx, comment); err != nil {
			return nil, err
		}
	}
	return reacted, nil
}

// Write carries out an action that only comments or reacts.
func Write(ctx context.Context, thread *github.Thread, action proposal.Action) error {
	switch a := action.(type) {
	case proposal.Say:
		if a.Text == "" {
			return thread.Unsay(ctx, a.Topic)
		}
		return thread.Say(ctx, a.Topic, a.Text)
	case proposal.Answer:
		switch {
		case a.Reply != "":
			return thread.Say(ctx, proposal.ReplyTo(a.To.ID), a.Reply)
		case a.Taken:
			return thread.React(ctx, a.To, github.Accepted)
		}
		return thread.React(ctx, a.To, github.Refused)
	}
	return fmt.Errorf("the action %q is no comment", action)
}
