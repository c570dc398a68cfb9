package proposal

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
)

// checksStart is how long checks are given to show up on a new head.
const checksStart = time.Minute

// checksStarting returns the hold on a head that is too new, or the zero Hold.
func (s State) checksStarting() hold.Hold {
	// Without the activity log, the last change of any kind has to stand for the push.
	arrived := s.Pull.Updated
	if pushes := s.Log.Pushes; len(pushes) > 0 && pushes[0].After == string(s.Pull.Head) {
		arrived = slices.MaxFunc([]time.Time{pushes[0].At, s.Pull.Created}, time.Time.Compare)
	}
	if wait := arrived.Add(checksStart).Sub(s.Now); wait > 0 {
		return hold.Hold{Reason: hold.ChecksStarting, Detail: "waiting for the checks to start", Retry: wait}
	}
	return hold.Hold{}
}

// The comment on a head's failed checks ends with a list of them, since GitHub deletes checks in time. That is a stored format.
const (
	failuresStart = "\n<!-- chartwright:checks "
	maxFailures   = 50
)

func (s State) reportedFailures() (failures []checks.Check) {
	_, rest, _ := strings.Cut(s.Discussion.Said[topicFailed(s.Pull.Head)].Text, strings.TrimSpace(failuresStart))
	list, _, _ := strings.Cut(rest, markerEnd)
	_ = json.Unmarshal([]byte(list), &failures) // a list that cannot be read is none
	return failures
}

// awaited is the checks that hold the merge. gone holds those that had failed, and that GitHub no longer lists.
type awaited struct {
	checks.Standing
	gone []checks.Check
}

// awaited returns nothing if the checks were not read. A retry forgives those that are gone.
func (s State) awaited(retry bool) (a awaited) {
	if s.Checks == nil {
		return a
	}
	a.Standing = s.Checks.Standing()
	if !s.checksStarting().IsZero() {
		a.Unstarted = nil
	}
	if !retry {
		a.gone = slices.DeleteFunc(s.reportedFailures(), s.Checks.Lists)
	}
	for _, list := range []*[]checks.Check{&a.Running, &a.Failing, &a.Unapproved, &a.Unstarted, &a.gone} {
		*list = slices.DeleteFunc(*list, func(c checks.Check) bool { return s.Config.Approval.IsAdvisory(c.Name) })
	}
	return a
}

func (a awaited) hold() hold.Hold {
	for _, kind := range []struct {
		checks []checks.Check
		state  string
	}{{a.Failing, "failed"}, {a.gone, "failed, and expired since"}, {a.Unapproved, "waiting for someone to approve the run"}, {a.Unstarted, "not started"}, {a.Running, "running"}} {
		if len(kind.checks) > 0 {
			return hold.Hold{Reason: hold.Checks, Detail: kind.state + ": " + strings.Join(checks.Names(kind.checks), ", ")}
		}
	}
	return hold.Hold{}
}

func (a awaited) hasFailed() bool { return len(a.Failing)+len(a.gone) > 0 }

// status is empty if the comment on failures says it all.
func (a awaited) status() string {
	if a.hasFailed() {
		return ""
	}
	if len(a.Unstarted) > 0 && len(a.Unapproved) == 0 {
		return notes.NotStarted(checks.Names(a.Unstarted))
	}
	return notes.WaitingForChecks(checks.Names(a.Running), checks.Names(a.Unapproved))
}

// tellFailures keeps the comment on the head's failed checks true. It is one of its own, so that people are notified.
func (s State) tellFailures(a awaited) []Action {
	topic := topicFailed(s.Pull.Head)
	switch {
	case a.hasFailed():
		failures := slices.Concat(a.gone, a.Failing)
		list, _ := json.Marshal(failures[:min(len(failures), maxFailures)]) // it escapes ">", so the comment cannot end early
		return []Action{Say{topic, s.commands().FailedChecks(checks.Names(a.Failing), checks.Names(a.gone)) + failuresStart + string(list) + markerEnd}}
	case s.Checks != nil && s.Discussion.Said.Has(topic):
		return []Action{Say{Topic: topic}}
	}
	return nil
}
