package proposal

import (
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Closed is what a closed proposal proposed for one chart.
type Closed struct {
	Pull forge.Pull
	Entry
}

// Overruled reports whether closing a proposal no longer counts, because someone has reopened an older one. open may be nil.
func Overruled(closed forge.Pull, open *forge.Pull) bool {
	return !closed.Merged() && open != nil && closed.Number > open.Number && closed.HeadRef == open.HeadRef
}

// Declined returns what people have turned down for a chart. base is the fingerprint of its files on the release branch.
func Declined(past []Closed, base string, isOpen bool) plan.Declined {
	declined := plan.Declined{Others: map[string][]bump.Refusal{}, Merged: map[string][]bump.Refusal{}}
	for _, closed := range past {
		refusals, at := declined.Others, closed.Pull.Closed
		if closed.Pull.Merged() {
			refusals = declined.Merged
		}
		for key, version := range closed.Taken {
			refusals[key] = append(refusals[key], bump.Refusal{UpTo: version, At: at})
		}
		if closed.Pull.Merged() {
			continue
		}
		if !closed.App.IsZero() {
			declined.Releases = append(declined.Releases, bump.Refusal{UpTo: closed.App, At: at})
		}
		declined.Changes = declined.Changes || closed.Base != "" && strings.HasPrefix(base, closed.Base) && !isOpen
	}
	return declined
}
