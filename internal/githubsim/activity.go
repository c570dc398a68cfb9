package githubsim

import (
	"encoding/base64"
	"slices"
	"strconv"
	"time"
)

type activityKind string

const (
	activityPush       activityKind = "push"
	activityForcePush  activityKind = "force_push"
	activityCreation   activityKind = "branch_creation"
	activityDeletion   activityKind = "branch_deletion"
	activityMerge      activityKind = "pr_merge"
	activityQueueMerge activityKind = "merge_queue_merge"
)

type activity struct {
	id     int64
	change refChange
	kind   activityKind
	actor  *account
	at     time.Time
}

func kindOf(c refChange) activityKind {
	switch {
	case c.creates():
		return activityCreation
	case c.deletes():
		return activityDeletion
	case c.forced():
		return activityForcePush
	default:
		return activityPush
	}
}

func (a *activity) cursor() string {
	return base64.RawURLEncoding.EncodeToString(strconv.AppendInt([]byte("cursor:"), a.id, 10))
}

type activityJSON struct {
	identityJSON
	Ref          string       `json:"ref"`
	Before       string       `json:"before"`
	After        string       `json:"after"`
	Timestamp    time.Time    `json:"timestamp"`
	ActivityType activityKind `json:"activity_type"`
	Actor        *userJSON    `json:"actor"`
}

func (c *call) listActivity() reply {
	ref, actor, kind := c.query.Get("ref"), c.query.Get("actor"), activityKind(c.query.Get("activity_type"))
	days := map[string]int{"day": 1, "week": 7, "month": 30, "quarter": 90, "year": 365}[c.query.Get("time_period")]
	all := filter(c.repo.activity, func(a *activity) bool {
		return (ref == "" || a.change.name == ref || a.change.name == headsPrefix+ref) &&
			(actor == "" || a.actor == c.findAccount(actor)) &&
			(kind == "" || a.kind == kind) &&
			(days == 0 || a.at.After(c.Now().AddDate(0, 0, -days)))
	})
	if c.param("direction", "desc") == "desc" {
		slices.Reverse(all)
	}

	from, to := 0, c.pageSize()
	if cursor := c.param("after", c.query.Get("before")); cursor != "" {
		at := slices.IndexFunc(all, func(a *activity) bool { return a.cursor() == cursor })
		switch {
		case at < 0:
			return failed(unprocessable("Invalid cursor"))
		case c.query.Get("after") != "":
			from, to = at+1, at+1+c.pageSize()
		default:
			from, to = max(at-c.pageSize(), 0), at
		}
	}
	shown := all[from:min(to, len(all))]
	if len(shown) > 0 && to < len(all) {
		c.link("next", "after", shown[len(shown)-1].cursor())
	}
	if len(shown) > 0 && from > 0 {
		c.link("prev", "before", shown[0].cursor())
	}
	return ok(each(shown, func(a *activity) activityJSON {
		return activityJSON{identity(a.id), a.change.name, a.change.before(), a.change.after(), a.at, a.kind, c.userJSON(a.actor)}
	}))
}
