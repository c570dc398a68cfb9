package proposal

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

var activityLog = hold.Hold{Reason: hold.ActivityLog, Detail: "waiting for GitHub's activity log", Retry: 5 * time.Second}

// automatic is what the configuration's auto-approve makes of the head.
type automatic struct {
	approves bool
	// whyNot is a clause that says why a person is needed, and hold is set if waiting may help.
	whyNot string
	hold   hold.Hold
}

// approval asks the configuration only if people have not approved.
func (s State) approval() (approval.Decision, automatic) {
	decision := s.decide(s.Discussion, false)
	if decision.Approved() || !s.wantsAutomatic() {
		return decision, automatic{}
	}
	a := s.automatic()
	return s.decide(s.Discussion, a.approves), a
}

// wantsAutomatic reports whether the configuration approves some chart's release.
func (s State) wantsAutomatic() bool {
	return slices.ContainsFunc(s.Charts, func(c Chart) bool { return c.AutoApprove != bump.None })
}

func (s State) automatic() automatic {
	for _, c := range s.Charts {
		if why := NeedsPerson(c.Plan, c.AutoApprove); why != "" {
			return automatic{whyNot: why}
		}
	}
	head, pushes := string(s.Pull.Head), s.Log.Pushes
	switch {
	case !s.OwnWork:
		return automatic{whyNot: "it holds a commit that is not Chartwright's"}
	case s.SharedIdentity:
		// Any workflow pushes under the same name. What counts is that the head needs no commit: it is what this look has worked out.
	case len(pushes) == 0 || pushes[0].After != head:
		return automatic{whyNot: "GitHub's activity log does not show who pushed it", hold: activityLog}
	case !approval.OnlyApp(head, pushes):
		return automatic{whyNot: "someone else has pushed to it"}
	}
	return automatic{approves: true}
}

// NeedsPerson says, as a clause, why auto-approve at a level does not cover a plan. It returns "" if it does.
func NeedsPerson(p plan.Plan, limit bump.Level) string {
	level, from, next := max(p.Weight, p.Level), p.From().Core(), p.Next().Core()
	switch {
	case level > limit:
		return fmt.Sprintf("the %s release of %s is above auto-approve", level, p.Chart)
	case len(p.Analysis.Embedded) > 0:
		return fmt.Sprintf("%s packages unreleased changes to %s", p.Chart, p.Analysis.Embedded[0].Chart)
	case len(p.Doubts()) > 0:
		return p.Doubts()[0]
	case slices.ContainsFunc(p.Evidence, func(e bump.Evidence) bool { return e.Dismissed }):
		return fmt.Sprintf("evidence on %s was dismissed", p.Chart)
	case next.Above(p.Floor.Core().Next(limit)), from.Step(next) > from.Step(from.Next(limit)):
		return fmt.Sprintf("the step of %s to %s is above auto-approve", p.Chart, p.Next())
	case len(p.Analysis.Unanalysed) > 0:
		return fmt.Sprintf("the upgrade of %s could not be analysed", p.Chart)
	case len(p.Analysis.OldImages) > 0:
		return fmt.Sprintf("%s still runs an old image", p.Chart)
	}
	return ""
}
