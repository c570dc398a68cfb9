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
	Fix        Wait = "problem"
	Retry      Wait = "retry"
	Nothing    Wait = "nothing"
)

// Waits lists them all.
func Waits() []Wait {
	return []Wait{Approval, Checks, Image, Merging, Site, AppRelease, MinimumAge, Fix, Retry, Nothing}
}

// Waiting is a wait with its particulars.
type Waiting struct {
	For    Wait      `json:"for"`
	Detail string    `json:"detail,omitempty"`
	Until  time.Time `json:"until,omitzero"`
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
	At        time.Time `json:"at"`
	By        Route     `json:"by,omitempty"`
	Approvers []string  `json:"approvers,omitempty"`
	Pull      *Pull     `json:"pull,omitempty"`
}

// Destination is how far a version has come in one place. Published is zero for one that was found there.
type Destination struct {
	Name      string    `json:"name"`
	Digest    string    `json:"digest,omitempty"`
	Published time.Time `json:"published,omitzero"`
	Served    time.Time `json:"served,omitzero"`
	Yanked    bool      `json:"yanked,omitempty"`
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
}
