// Package shipment decides what is to happen to one version at one destination, for the App and the command line alike.
package shipment

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/index"
)

// State is what is known of a shipment.
type State struct {
	Record   Record
	Presence Presence
	// Adopted is set if the version is older than this publisher's duty to the destination, so that what is published is taken as it is.
	Adopted bool
	// Restores is set if an announced version that goes missing is put back.
	Restores bool
	// WrongLine is zero unless the version is another branch's to release.
	WrongLine hold.Hold
	// Frozen is zero unless the configuration stops every release.
	Frozen hold.Hold
	// Refusal is why the destination takes nothing of the chart.
	Refusal error

	// The facts below are nil until a Read step asks for them. A hold among them is zero if nothing stands in the way.
	Origin    *Origin
	Approval  *hold.Hold
	Order     *hold.Hold
	Elsewhere *[]Other
	Package   *Package
	Lint      *hold.Hold
}

// Origin is what GitHub tells of the commit that set the version.
type Origin struct {
	// Superseded is set for a version that only a commit in the middle of a pull request had.
	Superseded bool
	// Announced is set if people were told that the destination serves it.
	Announced bool
	// Hearsay is set if another bot told them. That keeps it from being said twice, but lets nothing out.
	Hearsay bool
	// Reverts is set if the commit only went back to a version that the chart had before.
	Reverts bool
	// First is the hold that people have on the commit which set the version before, if one did.
	First hold.Hold
	// Unfit says why the version is no release, if the branch merely had it when it was configured.
	Unfit string
}

// Other is the same version at another destination.
type Other struct {
	Destination string
	Record      Record
	Presence    Presence
	// Unreadable is set if the destination could not be asked.
	Unreadable bool
}

// isOurs reports whether the record says that this very commit's version got there.
func (o Other) isOurs() bool { return o.Record.Stage == Pushed || o.Record.Stage == Announced }

// Package is the archive that the version's commit gives.
type Package struct {
	Digest string
}

// Kind is what a step does.
type Kind int

// The kinds. Those that read name the fact of State that they fill in, after which Next is asked again.
const (
	// Skip: nothing is to be done, but to note Stage if there is one.
	Skip Kind = iota
	// Withhold: the version is never published. Why says so, unless it was yanked there.
	Withhold
	// Refuse: the destination does not take the chart.
	Refuse
	// Wait: Hold says for what.
	Wait
	// Push: the version's own archive goes to the destination. If From is set, only if it has the same content as there.
	Push
	// Copy: the archive that From has goes to the destination.
	Copy
	// Announce: the destination holds it, and people are told once it is served.
	Announce

	ReadOrigin
	ReadApproval
	ReadOrder
	ReadElsewhere
	ReadPackage
	ReadLint
)

// Step is the next thing to do with a shipment.
type Step struct {
	Kind  Kind
	Stage Stage
	Hold  hold.Hold
	From  *Other
	Why   string
}

// Next returns the next step.
func Next(s State) Step {
	stage, settled := s.Record.Stage, s.Presence.IsTaken()
	wasOut := s.Origin != nil && s.Origin.Announced && !s.Origin.Hearsay
	switch {
	case stage == Passed, stage == Announced && (settled || !s.Restores):
		return Step{Kind: Skip}
	case settled && stage == "" && s.Adopted:
		return Step{Kind: Skip, Stage: Announced}
	case !s.WrongLine.IsZero():
		return Step{Kind: Wait, Hold: s.WrongLine}
	case stage == Announced && s.Refusal != nil:
		return Step{Kind: Refuse}
	case s.Origin == nil:
		return Step{Kind: ReadOrigin}
	case s.Origin.Superseded, s.Origin.Reverts && s.Presence.Held:
		return Step{Kind: Skip, Stage: Passed}
	case s.Origin.Announced && (settled || !s.Restores):
		return Step{Kind: Skip, Stage: Announced}
	case s.Presence.Yanked:
		return Step{Kind: Withhold, Stage: Passed}
	case s.Origin.Unfit != "":
		return Step{Kind: Withhold, Stage: Passed, Why: s.Origin.Unfit}
	case s.Approval == nil && !wasOut:
		return Step{Kind: ReadApproval}
	case s.Approval != nil && s.Approval.Reason == hold.Replaced:
		return Step{Kind: Skip, Stage: Passed}
	case s.Approval != nil && !s.Approval.IsZero():
		return Step{Kind: Wait, Hold: *s.Approval}
	case s.Refusal != nil:
		return Step{Kind: Refuse}
	case s.Presence.Held && stage == Pushed && s.Record.Digest == s.Presence.Digest:
		return Step{Kind: Announce}
	case !s.Frozen.IsZero() && !s.Presence.Held && !wasOut:
		return Step{Kind: Wait, Hold: s.Frozen}
	case s.Origin.Reverts && !s.Origin.First.IsZero():
		return Step{Kind: Wait, Hold: s.Origin.First} // taking a later version back says nothing about this one
	case s.Order == nil:
		return Step{Kind: ReadOrder}
	case !s.Order.IsZero():
		return Step{Kind: Wait, Hold: *s.Order}
	case s.Elsewhere == nil:
		return Step{Kind: ReadElsewhere}
	}
	return content(s)
}

// content keeps a version to one content at every destination.
func content(s State) Step {
	find := func(is func(Other) bool) *Other {
		if i := slices.IndexFunc(*s.Elsewhere, is); i >= 0 {
			return &(*s.Elsewhere)[i]
		}
		return nil
	}
	if other := find(func(o Other) bool { return o.Presence.Yanked }); other != nil && !s.Presence.Held {
		return Step{Kind: Withhold, Stage: Passed, Why: fmt.Sprintf("it was yanked from %s %s", other.Destination, index.YankNote(other.Presence.Record))}
	}
	// What users have already is the version, whatever its commit would give today.
	if from := find(func(o Other) bool { return o.Presence.Held && (s.Adopted || o.isOurs()) }); from != nil {
		return Step{Kind: Copy, From: from}
	}
	switch {
	case s.Package == nil:
		return Step{Kind: ReadPackage}
	case s.Presence.Held: // it is only compared
	case s.Lint == nil:
		return Step{Kind: ReadLint}
	case !s.Lint.IsZero():
		return Step{Kind: Wait, Hold: *s.Lint}
	}
	if other := find(func(o Other) bool { return o.Unreadable && o.isOurs() && o.Record.Digest != s.Package.Digest }); other != nil {
		detail := fmt.Sprintf("%s has this version, perhaps with other content than its commit gives, and cannot be read; mend that destination, or remove it from %s", other.Destination, config.Path)
		return Step{Kind: Wait, Hold: hold.Hold{Reason: hold.OtherContent, Detail: detail, Retry: time.Minute}}
	}
	return Step{Kind: Push, From: find(func(o Other) bool { return o.Presence.Held && o.Presence.Digest != s.Package.Digest })}
}

// Frozen returns the hold that a configuration puts on every release, which is zero if it is not frozen.
func Frozen(file *config.File) hold.Hold {
	if file.Freeze == "" {
		return hold.Hold{}
	}
	return hold.Hold{Reason: hold.Frozen, Detail: file.Freeze.Clause()}
}
