package proposal

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Marker is what a proposal remembers, in an HTML comment on the first line of
// its description. Anyone with write access can edit it, so no approval rests
// on it, and a lost one is written again. Its fields are a stored format.
type Marker struct {
	// Entry is that of the chart that the branch is named after, and Charts holds those of the others.
	Entry
	Charts map[string]Entry `json:"charts,omitempty"`
	// Introduced is set once the labels are on and the reviewers asked.
	Introduced bool `json:"introduced,omitempty"`
	// Text is a hash of the description below it, and Rises counts how often people were told that the evidence rose.
	Text  string `json:"text,omitempty"`
	Rises int    `json:"rises,omitempty"`
	// Withdrawn is set if the App closed the proposal.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Entry is what is proposed for one chart.
type Entry struct {
	// App is the app release that is proposed, if there is one.
	App bump.Version `json:"app,omitzero"`
	// Base is the fingerprint of the chart on the base branch, or its start.
	Base string `json:"base,omitempty"`
	// Evidence is the level that the evidence gives.
	Evidence bump.Level `json:"evidence,omitzero"`
	// Overrides holds the evidence's level at the time of each override.
	Overrides map[string]bump.Level `json:"overrides,omitempty"`
	// Items holds the ids of the itemised evidence, joined, and Covers holds them as they were at the time of each override.
	Items  string            `json:"items,omitempty"`
	Covers map[string]string `json:"covers,omitempty"`
	// Wanted is when someone asked for the release without the app.
	Wanted time.Time `json:"wanted,omitzero"`
	// Taken holds the versions of other upstreams and of dependencies that are proposed.
	Taken map[string]bump.Version `json:"taken,omitempty"`
}

const (
	// MarkerStart is what a marker begins with.
	MarkerStart = "<!-- chartwright:proposal "
	markerEnd   = " -->"
	// shortBase is how much of a fingerprint is kept for each of many charts.
	shortBase = 12
)

// ReadMarker returns the marker of a description, or the zero Marker.
func ReadMarker(body string) Marker {
	var m Marker
	rest, found := strings.CutPrefix(body, MarkerStart)
	text, _, _ := strings.Cut(rest, markerEnd)
	if !found || json.Unmarshal([]byte(text), &m) != nil {
		return Marker{}
	}
	return m
}

// IsLost reports whether someone has removed or damaged the marker.
func (m Marker) IsLost() bool { return m.Base == "" && len(m.Charts) == 0 && !m.Withdrawn }

// Of returns a chart's entry. lead is set for the chart that the branch is named after.
func (m Marker) Of(chart string, lead bool) Entry {
	if lead {
		return m.Entry
	}
	return m.Charts[chart]
}

func (m *Marker) set(chart string, lead bool, e Entry) {
	if lead {
		m.Entry = e
		return
	}
	if m.Charts == nil {
		m.Charts = map[string]Entry{}
	}
	e.Base = e.Base[:min(len(e.Base), shortBase)]
	m.Charts[chart] = e
}

// Above returns text with the marker before it. JSON escapes ">", so the comment cannot end early.
func (m Marker) Above(text string) string {
	data, _ := json.Marshal(m) // no field can fail
	return MarkerStart + string(data) + markerEnd + "\n" + text
}
