// Package progress describes how far each chart has come, and adds what one look
// saw to what was known. Its JSON is both stored and served, so no name may change.
package progress

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
)

// Wait is what a chart waits for.
type Wait string

// The waits.
const (
	Approval   Wait = "approval"
	Checks     Wait = "checks"
	Image      Wait = "image"
	Merging    Wait = "merge"
	Site       Wait = "site"
	AppRelease Wait = "app-release"
	MinimumAge Wait = "minimum-age"
	GitHub     Wait = "github"
	Fix        Wait = "problem"
	Retry      Wait = "retry"
	Nothing    Wait = "nothing"
)

// Waits lists them all.
func Waits() []Wait {
	return []Wait{Approval, Checks, Image, Merging, Site, AppRelease, MinimumAge, GitHub, Fix, Retry, Nothing}
}

// Waiting is a wait with its particulars.
type Waiting struct {
	For    Wait      `json:"for"`
	Detail string    `json:"detail,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Action says who must do what, and URL where.
	Action string `json:"action,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Key identifies a chart within its repository. Branch is empty unless it is a maintenance branch.
type Key struct {
	Branch string `json:"branch,omitempty"`
	Name   string `json:"chart"`
}

// Chart is a chart's present state.
type Chart struct {
	Repository config.RepoName `json:"repository"`
	Key
	Version string `json:"version"`
	// Published is the latest version that a destination serves.
	Published string  `json:"published,omitempty"`
	App       *Lag    `json:"app,omitempty"`
	Waiting   Waiting `json:"waiting"`
	Next      *Next   `json:"next,omitempty"`
	// Seen is when a look last confirmed all this, and Stale why none has since. They are stored apart, for the whole repository.
	Seen  time.Time `json:"seen,omitzero"`
	Stale *Outage   `json:"stale,omitempty"`
}

// Outage is a time in which looks have not been able to finish.
type Outage struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

// Outages sums up what keeps the whole service from seeing the true state.
type Outages struct {
	// Unread counts the repositories whose last look did not finish, and Longest is the first such outage, or that of listing them.
	Unread    int          `json:"unread"`
	Longest   *Outage      `json:"longest,omitempty"`
	Suspended []Suspension `json:"suspended,omitempty"`
}

// Suspension is an installation that its account has suspended.
type Suspension struct {
	Account string    `json:"account"`
	Since   time.Time `json:"since"`
	URL     string    `json:"url,omitempty"`
}

// Lag is how far a chart is behind its app.
type Lag struct {
	Current string `json:"current"`
	Newest  string `json:"newest"`
	URL     string `json:"url,omitempty"`
	// Behind is nil if the app's releases may not be told of.
	Behind *int      `json:"behind,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}

// Pull is a pull request.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"url,omitempty"`
}

// Next is the version that an open proposal would release.
type Next struct {
	Version string `json:"version"`
	Pull    Pull   `json:"pull"`
	// Waiting is the proposal's own wait, if a merged version's comes before it.
	Waiting Waiting `json:"waiting,omitzero"`
}

// History is a chart with its latest releases, newest first.
type History struct {
	Chart
	Releases []Release `json:"releases"`
}

// Release is the timeline of one version.
type Release struct {
	Version      string        `json:"version"`
	Proposed     *Proposed     `json:"proposed,omitempty"`
	Merged       *Merged       `json:"merged,omitempty"`
	Destinations []Destination `json:"destinations,omitempty"`
	Missing      []Miss        `json:"missing,omitempty"`
}

// Miss is a destination that a merged version has not reached. Never is set once it will not.
type Miss struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
	Never  bool   `json:"never,omitempty"`
}

// Proposed is a proposal as it was last seen open.
type Proposed struct {
	At       time.Time       `json:"at"`
	Pull     Pull            `json:"pull"`
	Level    bump.Level      `json:"level"`
	Evidence []bump.Evidence `json:"evidence"`
	// Approvers and Automatic are set only while it is approved.
	Approvers []string `json:"approvers,omitempty"`
	Automatic bool     `json:"automatic,omitempty"`
}

// Route is how a version reached its release branch.
type Route string

// The routes. ByApp is a merge of the App's whose approval was not recorded.
const (
	ByApproval    Route = "approval"
	ByAutoApprove Route = "auto-approve"
	ByApp         Route = "app"
	ByButton      Route = "button"
	ByPush        Route = "push"
)

// Merged is a version's arrival on its release branch. By is empty if it is not known.
type Merged struct {
	At time.Time `json:"at"`
	By Route     `json:"by,omitempty"`
	// Actor pressed the button, or pushed.
	Actor     string   `json:"actor,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	Pull      *Pull    `json:"pull,omitempty"`
}

// Destination is how far a version has come in one place. Published is zero for one that was found there.
type Destination struct {
	Name      string    `json:"name"`
	Digest    string    `json:"digest,omitempty"`
	Published time.Time `json:"published,omitzero"`
	Served    time.Time `json:"served,omitzero"`
	Yanked    bool      `json:"yanked,omitempty"`
	Address   string    `json:"address,omitempty"`
	Install   string    `json:"install,omitempty"`
}

// Failure is a repository whose last look left errors.
type Failure struct {
	Repository config.RepoName `json:"repository"`
	Problems   []Problem       `json:"errors"`
	Since      time.Time       `json:"since"`
	Tries      int             `json:"tries"`
	NextTry    time.Time       `json:"nextTry,omitzero"`
}

// Problem is one error. One that is not fixable is the operator's.
type Problem struct {
	Text    string `json:"text"`
	Fixable bool   `json:"fixable"`
	// Subjects names what it stops, if that is more than one thing.
	Subjects []string `json:"subjects,omitempty"`
	// URL is a page on GitHub that the text names.
	URL string `json:"url,omitempty"`
}
