// Package verdict compares a change to a chart with the plan that the same facts give.
package verdict

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/shipment"
)

// Verdict is what the check finds for one changed chart.
type Verdict = notes.Verdict

// Change is what someone does to one chart.
type Change struct {
	Dir string
	// Chart is zero if the changed Chart.yaml cannot be read.
	Chart plan.Identity
	// Bumped is set if the change itself sets the version, New if the release branch lacks the chart.
	Bumped, New bool
	// Proposed is set for the App's own bump, whose plan is in its description.
	Proposed bool
	// RequireBump fails a change that leaves its version to the next proposal.
	RequireBump bool
	// Proposal is the number of the chart's open proposal, or 0.
	Proposal int
	// PublishedAt names a destination that has the new version already.
	PublishedAt string
	// Unusable says why the changed chart cannot be packaged, and Lint what an install would meet.
	Unusable error
	Lint     shipment.Lint
}

// Judge says whether a change gives a chart the version that it needs.
func Judge(needed plan.Plan, change Change) Verdict {
	v := Verdict{
		Chart: cmp.Or(change.Chart.Name, change.Dir), Dir: change.Dir, To: change.Chart.Version.String(),
		Level: needed.Level, Evidence: append([]bump.Evidence{}, needed.Evidence...), NotChecked: needed.Analysis.NotChecked(),
		File: path.Join(change.Dir, "Chart.yaml"), Line: max(change.Chart.VersionLine, 1), Releases: change.Bumped || change.New,
	}
	if !change.New {
		v.From, v.Needs = needed.From().String(), needed.Needs.String()
	}
	v.Outcome, v.Failed = outcome(needed, change)
	if v.Failed && change.Proposal != 0 && change.Bumped && change.Unusable == nil && change.Lint.Hold.IsZero() {
		v.Outcome += fmt.Sprintf(", or leave the release to the open proposal #%d", change.Proposal)
	}
	if needed.Selection.Due {
		v.Basis, v.Warnings = needed.Basis, warnings(needed, change, v.Failed)
	}
	v.Lint, v.NotChecked = change.Lint.Shown, slices.Concat(v.NotChecked, change.Lint.Unchecked)
	return v
}

func warnings(needed plan.Plan, c Change, failed bool) []string {
	warnings := plan.LookClosely(needed.Doubts()...)
	for _, name := range needed.Unread() {
		warnings = append(warnings, name+" cannot be read, so its versions are not counted.")
	}
	if disagreement := needed.Selection.Disagreement(); disagreement != "" && !failed {
		warnings = append(warnings, plan.LookClosely(disagreement)...)
	}
	if c.Bumped && !c.Proposed && !failed && hidesBreak(needed, c.Chart.Version) {
		warnings = append(warnings, fmt.Sprintf("%s hides a break from whoever upgrades by its number. Say so in the release's notes, or keep the old way working.", c.Chart.Version))
	}
	version, needs := c.Chart.Version.Core(), needed.Needs.Core()
	skips := version.Above(needed.Floor.Core().Next(max(needed.Floor.Core().Step(version), bump.Patch)))
	if c.Bumped && !failed && version.Above(needs) && (skips || needs.Step(version) == bump.Major) {
		warnings = append(warnings, fmt.Sprintf("%s would do. Merging this publishes %s for good, and every later version must be above it.", needed.Needs, c.Chart.Version))
	}
	return warnings
}

func outcome(needed plan.Plan, c Change) (outcome string, failed bool) {
	version, floor, level, needs := c.Chart.Version, needed.Floor, needed.Level, needed.Needs
	if c.Unusable != nil {
		return c.Unusable.Error(), true
	}
	var misfit hold.Hold
	if c.Bumped {
		misfit = needed.Misfit(version)
	}
	switch {
	case c.Bumped && !c.New && !version.Above(floor) && (c.PublishedAt == "" || hasHad(needed, version)):
		return fmt.Sprintf("version %s is not above %s, which the chart has had already; set it to %s", version, floor, needs), true
	case misfit.Reason == hold.WrongLine:
		return misfit.Detail + "; choose another", true
	case c.PublishedAt != "":
		return fmt.Sprintf("version %s is already published to %s, and a published version never changes; choose a higher one", version, c.PublishedAt), true
	case !c.Lint.Hold.IsZero():
		return c.Lint.Hold.Detail, true
	case c.New:
		return fmt.Sprintf("a new chart, at version %s", version), false
	case c.Proposed:
		return fmt.Sprintf("version %s is proposed, for the reasons in the description", version), false
	case !misfit.IsZero():
		return misfit.Detail, true
	case c.Bumped && needs.Core().Above(version.Core()):
		return fmt.Sprintf("version %s is too small a bump from %s for a %s change; set it to %s", version, needed.From(), level, needs), true
	case c.Bumped && needed.Selection.Disagreement() != "" && !needed.IsChosen():
		return needed.Selection.Disagreement() + "; set both to the version that the chart is to run", true
	case c.Bumped && hidesBreak(needed, version):
		return fmt.Sprintf("%s to %s is what the chart's numbering gives, but does not show a %s change", needed.From(), version, level), false
	case c.Bumped:
		return fmt.Sprintf("%s to %s is enough for a %s change", needed.From(), version, level), false
	case level == bump.None:
		return "the change needs no release", false
	case c.RequireBump:
		return fmt.Sprintf("the chart has a %s change but no bump; set its version to %s", level, needs), true
	}
	outcome = fmt.Sprintf("the chart has a %s change, which the next proposal releases as %s or higher", level, needs)
	if needed.Selection.WaitsForApp() {
		outcome += `; that waits for the app's next release, unless a maintainer comments "/chartwright release" on this pull request`
	}
	return outcome, false
}

// hidesBreak reports whether a version understates a break that nobody has overruled, as one that follows its app's may.
func hidesBreak(p plan.Plan, version bump.Version) bool {
	return !p.IsChosen() && p.Level >= bump.Breaking && bump.Understates(p.From(), version, p.Level)
}

func hasHad(p plan.Plan, version bump.Version) bool {
	return slices.ContainsFunc(p.Selection.History, func(c history.VersionChange) bool { return c.Version.Compare(version) == 0 })
}

// Overrides returns what a level that was chosen for a whole change means for one of its charts. As on
// a proposal, it asks no more of a chart that only follows another of the change than the evidence does.
func Overrides(chosen *bump.Override, evidence bump.Level, follows bool) []bump.Override {
	if chosen == nil || follows && chosen.Level >= evidence {
		return nil
	}
	return []bump.Override{*chosen}
}
