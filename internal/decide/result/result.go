// Package result is what one look found and did. The branch's check, the status pages, the
// command line's output and the time of the next look are all derived from it.
package result

import (
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/progress"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/decide/verdict"
)

// Result is what a look, or one of its steps, returns.
type Result struct {
	// Repository is zero if the look did not get as far as the configuration.
	Repository config.RepoIdentity
	// Web is its address on GitHub.
	Web string
	// Invalid is the error of a configuration that stops every chart.
	Invalid error
	// Branches has the Key.Branch of each release branch, and whether all its charts were seen.
	Branches  map[string]bool
	Charts    []Chart
	Proposals []Proposal
	Shipments []Shipment
	Checks    []Check
	// Holds has those of the look itself, which are no chart's or proposal's.
	Holds []hold.Hold
	// Errors holds every failure that did not stop the rest of the look.
	Errors []error
	// Again is set if the look changed the repository, or saw it change.
	Again bool
	// PassedOver is set if a resync found no reason to look, so that nothing is known anew.
	PassedOver bool
}

// Chart is a chart with its next release.
type Chart struct {
	progress.Key
	// Versions holds those that its branch has set, newest first.
	Versions []bump.Version
	// Broken says why its Chart.yaml cannot be read.
	Broken error
	// Plan is zero if it certainly needs no release, or if Err says why that cannot be told.
	Plan plan.Plan
	Err  error
}

// Proposal is a release pull request, or one that was to be opened.
type Proposal struct {
	// Line is empty on the default branch.
	Line string
	// Charts names those that it releases.
	Charts []string
	// Pull is nil if none is open.
	Pull *forge.Pull
	// Decision is nil if nobody has spoken, or the head has just moved.
	Decision *approval.Decision
	// Actions holds what was done to it, in order.
	Actions []proposal.Action
	Holds   []hold.Hold
}

// Shipment is how far one version has come at one destination.
type Shipment struct {
	Chart       progress.Key
	Destination string
	Record      shipment.Record
	// Presence is nil if the destination was not asked.
	Presence *shipment.Presence
	// Pushed is set if this look got it there, and Merged if this look learnt how it reached its branch.
	Pushed time.Time
	Merged *progress.Merged
	// Announced is set if this look told people of it.
	Announced bool
	// Latest is unset for a version that a later one has followed.
	Latest bool
	Hold   hold.Hold
	// Withheld is set if this look found that it is never to be published.
	Err, Withheld error
	// Address and Install tell users how to get it, if this look learnt that.
	Address, Install string
}

// Check is the verdict on one pull request.
type Check struct {
	Pull     int
	Verdicts []verdict.Verdict
	Passed   bool
}

// Fail records an error, if there is one, so that the look can go on with other work. One that only stands for a wait becomes that hold.
func (r *Result) Fail(err error) {
	waiting := hold.Of(err)
	switch {
	case err == nil:
	case !waiting.IsZero() && !fault.IsFixable(err):
		waiting.Detail = err.Error()
		r.Holds = append(r.Holds, waiting)
	case !slices.ContainsFunc(r.Errors, func(e error) bool { return e.Error() == err.Error() }):
		r.Errors = append(r.Errors, err)
	}
}

// Add takes over what a step found and did.
func (r *Result) Add(step Result) {
	r.Charts, r.Proposals = append(r.Charts, step.Charts...), append(r.Proposals, step.Proposals...)
	r.Shipments, r.Checks = append(r.Shipments, step.Shipments...), append(r.Checks, step.Checks...)
	r.Holds, r.Again = append(r.Holds, step.Holds...), r.Again || step.Again
	for _, err := range step.Errors {
		r.Fail(err)
	}
}

// AllHolds returns everything that waits.
func (r Result) AllHolds() []hold.Hold {
	holds := slices.Clone(r.Holds)
	for _, c := range r.Charts {
		holds = append(holds, c.Plan.Selection.Holds...)
	}
	for _, p := range r.Proposals {
		holds = append(holds, p.Holds...)
	}
	for _, s := range r.Shipments {
		if !s.Hold.IsZero() {
			holds = append(holds, s.Hold)
		}
	}
	return holds
}

// Retries returns the holds that ask for another look without waiting for an event or a resync.
func (r Result) Retries() []hold.Hold {
	return slices.DeleteFunc(r.AllHolds(), func(h hold.Hold) bool { return h.Retry <= 0 })
}

// IsSettled reports whether the look left nothing to do until something happens, or until Wake.
func (r Result) IsSettled() bool { return len(r.Errors)+len(r.Retries()) == 0 && !r.Again }

// Wake returns when something falls due that no event will announce, or zero.
func (r Result) Wake() (wake time.Time) {
	for _, h := range r.AllHolds() {
		if !h.Until.IsZero() && (wake.IsZero() || h.Until.Before(wake)) {
			wake = h.Until
		}
	}
	return wake
}

// Skipped returns the upstreams' tags whose skipping a maintainer may not expect. Only the default branch's count.
func (r Result) Skipped() (skipped []bump.Skip) {
	for _, c := range r.Charts {
		for _, skip := range c.Plan.Selection.Skipped() {
			if skip.Surprising && c.Branch == "" && !slices.Contains(skipped, skip) {
				skipped = append(skipped, skip)
			}
		}
	}
	return skipped
}

// Waits returns, each as a clause, what holds a release that no open proposal shows.
func (r Result) Waits() (waits []string) {
	holds := slices.Clone(r.Holds)
	for _, c := range r.Charts {
		holds = append(holds, c.Plan.Selection.Holds...)
	}
	for _, s := range r.Shipments {
		holds = append(holds, s.Hold)
	}
	for _, h := range holds {
		if slices.Contains([]hold.Reason{hold.ImageMissing, hold.Frozen}, h.Reason) && !slices.Contains(waits, h.Detail) {
			waits = append(waits, h.Detail)
		}
	}
	return waits
}
