package proposal

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/approval"
	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/decide/verdict"
)

// Merged is one chart's version as it has reached the release branch.
type Merged struct {
	// Pull is nil if it came without one, and there is then no discussion.
	Pull       *forge.Pull
	Discussion Discussion
	Chart      string
	Version    bump.Version
	// Commit is the one to package.
	Commit forge.OID
	// Out is set if some destination has it already, so that nothing is left to decide.
	Out bool
	// Differs is set if a proposal's merge gave another chart than its head had. Nothing pins the base during a merge.
	Differs bool
	// Plan weighs it as a proposal would. It is zero if the App has just done so, or if nothing is published.
	Plan plan.Plan
	// Checked is what the App's check said of the pull request before its merge.
	Checked Checked
	// Later is a higher version that is published, or zero.
	Later    bump.Version
	Branches Branches
	Now      time.Time
}

// Checked is the App's check on a pull request.
type Checked struct {
	Failed  bool
	Summary string
}

// wasQueued reports whether the App left the merge to a queue. Whom GitHub then names as the merger is not known.
func (m Merged) wasQueued() bool { return m.Discussion.Said.Has(topicQueued(m.Pull.Head)) }

// byBot reports whether no person pressed the button.
func (m Merged) byBot() bool { return m.Pull != nil && (m.Pull.MergedByBot || m.wasQueued()) }

// ByApp reports whether the App merged a proposal, or queued it.
func (m Merged) ByApp() bool {
	return m.Pull != nil && m.Pull.Ours && (m.Pull.MergedByApp || m.wasQueued())
}

// IsWeighed reports whether the App weighed this very chart right before it merged. The button and a queue may land a proposal that is out of date.
func (m Merged) IsWeighed() bool { return m.ByApp() && !m.wasQueued() && !m.Differs }

// Hidden returns the breaks that the version does not show.
func (m Merged) Hidden() []bump.Evidence { return m.Plan.Hidden(m.Version) }

// isChosen reports whether a person was shown every hidden break. A proposal that lists one has its number by an
// override. On any other pull request they must also have merged over the check, or have overruled it.
func (m Merged) isChosen() bool {
	shows := func(text string) bool {
		return !slices.ContainsFunc(m.Hidden(), func(e bump.Evidence) bool { return !notes.Shows(text, e) })
	}
	switch {
	case m.Pull == nil:
		return false
	case m.Pull.Ours:
		return shows(m.Pull.Body)
	}
	return shows(m.Checked.Summary) && (m.Checked.Failed && !m.Pull.MergedByBot || verdict.WasOverridden(m.Discussion.Said))
}

// needsWord says why a person must approve the merged commit. The reason is zero if nobody need.
func (m Merged) needsWord() (reason hold.Reason, detail string) {
	switch byBot := m.byBot(); {
	case m.Out:
	case len(m.Hidden()) > 0 && !m.isChosen():
		return hold.Understated, fmt.Sprintf("the merged %s hides a breaking change", m.Version)
	case m.Differs && byBot:
		return hold.MergedDiffers, fmt.Sprintf("the merged %s differs from what was approved", m.Version)
	case byBot && !m.Pull.Ours && len(m.Plan.Carried()) > 0:
		return hold.NeedsApproval, m.Plan.Carried()[0]
	}
	return 0, ""
}

// heard returns what has been said that can still stop the version. A person who merged has overruled what came before.
func (m Merged) heard() Discussion {
	if m.Pull.Ours && m.byBot() {
		return m.Discussion
	}
	return m.Discussion.Only(m.Pull.Closed)
}

// Open returns the part of the discussion that is to be answered here. What was said before the merge
// has had its answer. A comment that asks for a yank or a release is answered once that is done.
func (m Merged) Open() Discussion {
	d := m.Discussion.Only(m.Pull.Closed)
	d.Comments = slices.DeleteFunc(d.Comments, func(c approval.Comment) bool { return has(c, approval.Yank, approval.Release) })
	stops := slices.ContainsFunc(m.heard().Comments, func(c approval.Comment) bool { return has(c, approval.Hold, approval.Cancel) })
	if reason, _ := m.needsWord(); reason != 0 || stops && !m.Out {
		return d
	}
	return d.Only(m.Pull.Closed, approval.Retry)
}

// Clearance is whether a merged version may be published.
type Clearance struct {
	// Hold is zero if it may.
	Hold hold.Hold
	// Breaks holds those that it is published with, though its number does not show them.
	Breaks []bump.Evidence
	// Retry is set if someone has just asked for one.
	Retry bool
	// Actions are for the pull request. With none, Text is for the commit.
	Actions []Action
	Text    string
}

// Clear holds a version that nobody has knowingly released, or that someone has since said no to, until a person approves its commit.
func Clear(m Merged) (c Clearance) {
	reason, detail := m.needsWord()
	if m.Pull == nil {
		c.Hold, c.Text = m.understated(reason, detail)
		return c
	}
	commit, asked := string(m.Commit), m.topic("understated")
	log := Log{Heads: []approval.Head{{SHA: commit, Arrived: m.Pull.Closed, Update: true}}}
	situation := Situation{Head: commit, Merged: true}
	if reason == hold.Understated {
		// Only an approval that follows the App's account of the break is given knowingly.
		log.Raised, situation.Offered = m.Now, m.Plan.Needs
		if remark, said := m.Discussion.Said[asked]; said {
			log.Raised = remark.At
		}
	}
	situation.Decision = m.heard().Under(situation).Decide(log, false)
	answers, retry := m.Open().Answers(situation)
	c.Retry = retry
	for _, answer := range answers {
		c.Actions = append(c.Actions, answer)
	}
	status := Say{Topic: m.statusTopic()}
	// The status of a proposal of several charts is out of date once it is merged.
	if status.Topic != TopicStatus && m.Pull.Ours && ReadMarker(m.Pull.Body).Base == "" {
		c = c.with(Say{Topic: TopicStatus})
	}
	switch decision := situation.Decision; {
	case m.Out:
		return c.with(status)
	case reason == hold.Understated && (!decision.Approved() || !m.Later.IsZero()):
		h, text := m.understated(reason, detail)
		c.Hold = h
		return c.with(status, Say{asked, text})
	case decision.Stopped():
		c.Hold = hold.Hold{Reason: hold.Stopped, Detail: fmt.Sprintf("the merged %s is held by a maintainer", m.Version)}
		status.Text = notes.StoppedAfterMerge(m.Chart, m.Version.String(), m.Discussion.commands().Unapproved(decision, false, commit))
		return c.with(status)
	case len(m.blocking()) > 0:
		c.Hold = hold.Hold{Reason: hold.Stopped, Detail: fmt.Sprintf("the merged %s is held by a label", m.Version)}
		status.Text = notes.StoppedAfterMerge(m.Chart, m.Version.String(), "It waits while "+notes.Blocked(m.blocking())+".")
		return c.with(status)
	case reason != 0 && !decision.Approved():
		c.Hold, status.Text = hold.Hold{Reason: reason, Detail: detail}, m.Discussion.commands().MergedDiffers(commit)
		if reason != hold.MergedDiffers {
			status.Text = m.Discussion.commands().Unasked(m.Chart, m.Version.String(), commit, detail)
		}
		return c.with(status)
	}
	// The request stays where it was approved, since its time is what the approval rests on.
	c.Breaks = m.Hidden()
	breaks := Say{Topic: m.topic("breaks")}
	if reason == hold.Understated {
		breaks.Topic = asked
	} else {
		c = c.with(Say{Topic: asked})
	}
	if len(c.Breaks) > 0 {
		breaks.Text = notes.Breaks(m.Chart, m.Version.String(), c.Breaks)
	}
	return c.with(status, breaks)
}

func (c Clearance) with(says ...Say) Clearance {
	for _, say := range says {
		c.Actions = append(c.Actions, say)
	}
	return c
}

func (m Merged) topic(about string) forge.Topic {
	return forge.Topic(fmt.Sprintf("%s %s %s", about, m.Chart, m.Version))
}

// blocking returns the labels that were put on a proposal too late to stop the App's merge, as in a merge queue.
func (m Merged) blocking() []string {
	if !m.Pull.Ours || !m.byBot() {
		return nil
	}
	return m.Discussion.Policy.Blocking(m.Pull.Labels)
}

// statusTopic gives each chart of a pull request its own, since only some may be held.
func (m Merged) statusTopic() forge.Topic {
	if m.Pull.HeadRef == m.Branches.Chart(m.Chart) {
		return TopicStatus
	}
	return TopicStatus + forge.Topic(" "+m.Chart)
}

// DiffersNotice returns the comment on a chart that the App merged otherwise than it was approved, for as long as it has not been weighed.
func (m Merged) DiffersNotice() (say Say, ok bool) {
	if !m.Differs || !m.byBot() || m.Discussion.Said.Has(m.topic("understated")) {
		return say, false
	}
	return Say{m.statusTopic(), m.Discussion.commands().MergedDiffers(string(m.Commit))}, true
}

// understated returns the hold on a version that hides a break, with what people are told. Both are zero for any other reason.
func (m Merged) understated(reason hold.Reason, detail string) (hold.Hold, string) {
	switch {
	case reason != hold.Understated:
		return hold.Hold{}, ""
	case !m.Later.IsZero():
		return hold.Hold{Reason: hold.Replaced, Detail: detail}, notes.Replaced(m.Chart, m.Version.String(), m.Later.String())
	}
	u := notes.Understated{
		Chart: m.Chart, Version: m.Version.String(), From: m.Plan.From().String(), Right: m.Plan.Needs.String(),
		Breaks: m.Hidden(), Changes: m.Plan.Changes(), Differs: m.Differs,
	}
	if m.Pull != nil {
		u.Commit = string(m.Commit)
	}
	return hold.Hold{Reason: reason, Detail: detail}, m.Discussion.commands().Understated(u)
}
