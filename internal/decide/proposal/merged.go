package proposal

import (
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
)

// Merged is a pull request that brought one chart's version to the release branch.
type Merged struct {
	Pull           forge.Pull
	Chart, Version string
	// Commit is the one to package.
	Commit forge.OID
	// Differs is set if the App merged a chart that is not the approved one. Nothing pins the base during a merge.
	Differs    bool
	Discussion Discussion
	Branches   Branches
	Now        time.Time
}

// Open returns the part of the discussion that is still to be answered. What was said before
// the merge has had its answer, and unless an approval is awaited only /retry is ours.
func (m Merged) Open() Discussion {
	if m.Differs {
		return m.Discussion.Only(m.Pull.Closed)
	}
	return m.Discussion.Only(m.Pull.Closed, approval.Retry)
}

// Clearance is whether a merged version may be published.
type Clearance struct {
	// Hold is zero if it may.
	Hold hold.Hold
	// Retry is set if someone has just asked for one.
	Retry   bool
	Actions []Action
}

// Clear holds a chart that differs from the approved one until someone approves the merged commit.
func Clear(m Merged) (c Clearance) {
	commit := string(m.Commit)
	decision := m.Discussion.Decide(Log{Heads: []approval.Head{{SHA: commit, Arrived: m.Pull.Closed, Update: true}}}, false)
	answers, retry := m.Open().Answers(Situation{Decision: decision, Head: commit, Merged: true})
	c.Retry = retry
	for _, answer := range answers {
		c.Actions = append(c.Actions, answer)
	}
	// Each chart of a proposal has its own say, since only some may differ.
	status := Say{Topic: TopicStatus}
	if m.Pull.Ours && m.Pull.HeadRef != m.Branches.Chart(m.Chart) {
		if ReadMarker(m.Pull.Body).Base == "" {
			c.Actions = append(c.Actions, status)
		}
		status.Topic += forge.Topic(" " + m.Chart)
	}
	if m.Differs && !decision.Approved() {
		status.Text = m.Discussion.commands().MergedDiffers(commit)
		// No pulse shows the comments of a merged pull request.
		c.Hold = hold.Hold{Reason: hold.MergedDiffers, Detail: "the merged " + m.Version + " differs from what was approved", Until: m.Now}
	}
	c.Actions = append(c.Actions, status)
	return c
}
