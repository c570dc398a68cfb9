package queue

import (
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/webhooks"
)

// IsNews reports whether a delivery is worth a look. One that only tells of the App's own words
// is not: looking again could go on for ever, if a look words a failure differently each time.
func IsNews(d webhooks.Delivery, app *github.App) bool {
	switch d.Event {
	case "issue_comment", "pull_request":
		return !app.IsSelf(d.Sender)
	case "check_run", "check_suite":
		// The sender is whoever pushed the commit, which on a proposal is the App. Only a proposal waits for others' checks.
		ended := d.Action == "completed" && d.Check.App != app.ID() && (d.Check.Branch == "" || proposal.IsBranch(d.Check.Branch))
		return ended || IsRerun(d, app)
	}
	return true
}

// IsRerun reports whether someone has asked for the App's own checks again.
func IsRerun(d webhooks.Delivery, app *github.App) bool {
	return d.Action == "rerequested" && d.Check.App == app.ID()
}
