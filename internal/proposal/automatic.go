package proposal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/approval"
	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/fault"
)

// checksStart is how long other checks are given to show up on a head that no person has to look at.
const checksStart = time.Minute

// wantsAutomatic reports whether the configuration approves some member's release.
func (d *draft) wantsAutomatic() bool {
	return slices.ContainsFunc(d.members, func(m *member) bool { return m.chart.AutoApprove != bump.None })
}

// automatic reports whether the configuration approves the head, or else gives a clause that says why not.
func (d *draft) automatic(pushes []approval.Push) (approved bool, why string) {
	for _, m := range d.members {
		next, _ := bump.ParseVersion(m.plan.Version.To)
		switch level := max(m.evidence, m.plan.Level); {
		case level > m.chart.AutoApprove:
			return false, fmt.Sprintf("the %s release of %s is above auto-approve", level, m.chart.Name)
		case next.Core().Above(m.plan.Floor.Core().Next(m.chart.AutoApprove)):
			return false, fmt.Sprintf("the step of %s to %s is above auto-approve", m.chart.Name, next)
		case len(m.embeds) > 0:
			return false, fmt.Sprintf("%s packages unreleased changes to %s", m.chart.Name, m.embeds[0])
		case m.unanalysed:
			return false, fmt.Sprintf("the upgrade of %s could not be analysed", m.chart.Name)
		case len(m.images.old) > 0:
			return false, fmt.Sprintf("%s still runs an old image", m.chart.Name)
		}
	}
	switch {
	case !d.onlyOurs(d.commits):
		return false, "it holds a commit that is not the App's"
	case len(pushes) == 0 || pushes[0].After != string(d.pull.Head):
		d.Repo.Fail(fault.Passing(errActivity, 5*time.Second))
		return false, "GitHub's activity log does not show who pushed it"
	case !approval.OnlyApp(string(d.pull.Head), pushes):
		return false, "someone else has pushed to it"
	}
	if wait := pushes[0].At.Add(checksStart).Sub(d.Repo.Now()); wait > 0 {
		d.Repo.Fail(fault.Passing(errors.New("waiting for the checks to start"), wait))
		return false, ""
	}
	return true, ""
}

var errActivity = errors.New("waiting for GitHub's activity log")
