package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

func person(user *gh.User) approval.Person {
	return approval.Person{ID: user.GetID(), Login: user.GetLogin(), Bot: user.GetType() != "User"}
}

// Role returns what a user may do in the repository now, or "" for no more than reading.
func (r *Repo) Role(ctx context.Context, login string) (config.Role, error) {
	var reply struct {
		Permission string   `json:"permission"`
		RoleName   string   `json:"role_name"`
		User       *gh.User `json:"user"`
	}
	err := send(ctx, r.read, "read the permission of "+login, http.MethodGet, r.path("collaborators/%s/permission", url.PathEscape(login)), nil, &reply)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	// "permission" shows maintain as write and triage as read, and a custom role has its own name.
	switch flags := reply.User.GetPermissions(); {
	case reply.Permission == "admin":
		return config.Admin, nil
	case reply.RoleName == "maintain" || flags["maintain"]:
		return config.Maintain, nil
	case reply.Permission == "write":
		return config.Write, nil
	case reply.RoleName == "triage" || flags["triage"]:
		return config.Triage, nil
	}
	return "", err
}

// InTeam reports whether a user is an active member of a team, or of one of its child teams.
func (r *Repo) InTeam(ctx context.Context, team config.Team, login string) (bool, error) {
	if r.Bot.Shared {
		return false, fault.Fixable("%s: approval.teams names %s, whose members a workflow's token cannot read; name them under approval.users, or run as an App with %s", config.Path, team, AppIDVariable)
	}
	membership, _, err := r.read.Teams.GetTeamMembershipBySlug(ctx, team.Org(), team.Slug(), url.PathEscape(login))
	if err = classify(fmt.Sprintf("read the members of team %s", team), err); errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return membership.GetState() == "active", err
}

// Reviews lists a pull request's reviews, oldest first.
func (r *Repo) Reviews(ctx context.Context, number int) ([]approval.Review, error) {
	list, err := all[*gh.PullRequestReview](ctx, r.read, "list reviews", r.path("pulls/%d/reviews", number), nil)
	reviews := make([]approval.Review, len(list))
	for i, review := range list {
		reviews[i] = approval.Review{
			Author: person(review.User), State: approval.ReviewState(review.GetState()),
			Submitted: review.GetSubmittedAt().Time, Commit: review.GetCommitID(),
		}
	}
	return reviews, err
}

// Labelling is someone putting a label on a pull request.
type Labelling struct {
	ID    int64
	Label string
	By    approval.Person
	At    time.Time
}

// Events is what was done to a pull request, apart from its commits and comments.
type Events struct {
	// Labels holds the last time that each label was put on.
	Labels map[string]Labelling
	// Retargeted is the last time that its base was changed, or zero.
	Retargeted time.Time
	// ClosedBy is whoever closed it last, and ReopenedByApp when the App last undid that.
	ClosedBy      approval.Person
	ReopenedByApp time.Time
}

// Events reads a pull request's events.
func (r *Repo) Events(ctx context.Context, number int) (Events, error) {
	list, err := all[*gh.IssueEvent](ctx, r.read, "list the pull request's events", r.path("issues/%d/events", number), nil)
	events := Events{Labels: map[string]Labelling{}}
	for _, event := range list {
		label, at := event.GetLabel().GetName(), event.GetCreatedAt().Time
		switch event.GetEvent() {
		case "labeled":
			events.Labels[label] = Labelling{event.GetID(), label, person(event.Actor), at}
		case "base_ref_changed":
			events.Retargeted = at
		case "closed":
			// GitHub names nobody for an account that was deleted, which was a person's.
			events.ClosedBy = approval.Person{Login: event.GetActor().GetLogin(), Bot: event.GetActor().GetType() == "Bot"}
		case "reopened":
			if event.GetActor().GetID() == r.Bot.ID {
				events.ReopenedByApp = at
			}
		}
	}
	return events, err
}
