package proposal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Closed is what a closed proposal proposed for one chart.
type Closed struct {
	Pull forge.Pull
	Entry
	// Undecided is set if a bot or the App closed it, or if it is still open. Stopped is set if a person has said no to it all the same.
	Undecided, Stopped bool
}

// Closing is how a pull request came to be closed without a merge.
type Closing struct {
	// Bot is the login of whichever closed it, or "" for a person.
	Bot string
	// Reopened is when the App last reopened it, or zero.
	Reopened time.Time
}

// reopenPause keeps the App and a bot from closing and reopening a proposal without end.
const reopenPause = 24 * time.Hour

// Overruled reports whether closing a proposal no longer counts, because someone has reopened an older one. open may be nil.
func Overruled(closed forge.Pull, open *forge.Pull) bool {
	return !closed.Merged() && open != nil && closed.Number > open.Number && closed.HeadRef == open.HeadRef
}

// Declined returns what people have turned down for a chart. base is the fingerprint of its files on the release branch.
func Declined(past []Closed, base string, isOpen bool) plan.Declined {
	declined := plan.Declined{Others: map[string][]bump.Refusal{}, Merged: map[string][]bump.Refusal{}}
	for _, closed := range past {
		refusals, at := declined.Others, closed.Pull.Closed
		switch {
		case closed.Pull.Merged():
			refusals = declined.Merged
		case closed.Stopped:
			declined.Proposals = append(declined.Proposals, plan.Closed{Number: closed.Pull.Number, At: at, Stopped: true})
			continue
		case closed.Undecided:
			continue
		}
		for key, version := range closed.Taken {
			refusals[key] = append(refusals[key], bump.Refusal{UpTo: version, At: at})
		}
		if closed.Pull.Merged() || closed.Base == "" {
			continue
		}
		declined.Proposals = append(declined.Proposals, plan.Closed{Number: closed.Pull.Number, At: at})
		if !closed.App.IsZero() {
			declined.Releases = append(declined.Releases, bump.Refusal{UpTo: closed.App, At: at})
		}
		declined.Changes = declined.Changes || strings.HasPrefix(base, closed.Base) && !isOpen
	}
	return declined
}

// declines says what closing a proposal with this marker turns down. lead names the chart that its branch is named after.
func (m Marker) declines(lead string) (what []string) {
	entries := maps.Clone(m.Charts)
	if m.Base != "" {
		entries = map[string]Entry{lead: m.Entry}
		maps.Copy(entries, m.Charts)
	}
	for _, chart := range slices.Sorted(maps.Keys(entries)) {
		parts := []string{"any changes to the chart so far"}
		if e := entries[chart]; !e.App.IsZero() {
			parts = append(parts, fmt.Sprintf("the app up to %s", e.App))
		}
		for _, key := range slices.Sorted(maps.Keys(entries[chart].Taken)) {
			name, _, _ := strings.Cut(strings.TrimPrefix(key, plan.ChartKey("")), " ")
			parts = append(parts, fmt.Sprintf("%s up to %s", name, entries[chart].Taken[key]))
		}
		what = append(what, fmt.Sprintf("for %s: %s", chart, strings.Join(parts, "; ")))
	}
	if len(what) == 0 {
		return []string{"all that this proposed"}
	}
	return what
}
