package githubsim

import (
	"fmt"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// issueEvent is an entry in a pull request's history.
type issueEvent struct {
	id     int64
	kind   string
	actor  *account
	at     time.Time
	label  *label
	commit *gitdb.Commit
}

func (p *Pull) record(e issueEvent) {
	e.id, e.at = p.s.nextID(), p.s.stamp()
	p.events = append(p.events, &e)
}

func (c *call) listIssueEvents(p *Pull) reply {
	type eventLabelJSON struct {
		Name  string `json:"name"`
		Color string `json:"color"`
	}
	type issueEventJSON struct {
		identityJSON
		Event     string          `json:"event"`
		Actor     *userJSON       `json:"actor"`
		ViaApp    *appJSON        `json:"performed_via_github_app"`
		CreatedAt time.Time       `json:"created_at"`
		Label     *eventLabelJSON `json:"label,omitempty"`
		CommitID  *string         `json:"commit_id"`
		CommitURL *string         `json:"commit_url"`
		URL       string          `json:"url"`
	}
	return ok(each(page(c, p.events), func(e *issueEvent) issueEventJSON {
		out := issueEventJSON{
			identityJSON: identity(e.id), Event: e.kind, Actor: c.userJSON(e.actor), ViaApp: c.viaApp(e.actor),
			CreatedAt: e.at, URL: fmt.Sprintf("%s/issues/events/%d", c.repo.apiURL(), e.id),
		}
		if e.label != nil {
			out.Label = &eventLabelJSON{e.label.name, labelColor}
		}
		if e.commit != nil {
			out.CommitID, out.CommitURL = &e.commit.SHA, new(c.repo.apiURL()+"/commits/"+e.commit.SHA)
		}
		return out
	}))
}
