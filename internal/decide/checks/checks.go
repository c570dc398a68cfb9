// Package checks says what a commit's checks amount to. GitHub lists the runs of every attempt side by side, and no job that has not started.
package checks

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Outcome is how far a run or a suite has come.
type Outcome int

// The outcomes.
const (
	Running Outcome = iota
	Passed
	Failed
	Cancelled
	// Unapproved is a workflow that starts only once someone allows it.
	Unapproved
)

// Check names a run by what lasts when it is run again. A commit status has no suite.
type Check struct {
	Name  string `json:"name"`
	Suite int64  `json:"suite,omitempty"`
}

// Run is a check run or a commit status.
type Run struct {
	Check
	ID, App int64
	Outcome Outcome
}

// Suite is one run of an Actions workflow. Other Apps' suites say nothing that their runs do not.
type Suite struct {
	ID      int64
	Created time.Time
	Outcome Outcome
	// Workflow is zero if GitHub does not tell.
	Workflow Workflow
}

// Workflow is a workflow with the event that started it.
type Workflow struct{ ID, Name, Event string }

// List is all that a commit has.
type List struct {
	Runs   []Run
	Suites []Suite
	Workflows
}

// Workflows is what is known of a commit's workflows without asking for its checks. Each is given by its name.
type Workflows struct {
	// Expected holds those that test the commit, if it was pushed in a way that may start none.
	Expected []string
	// Own holds those that run Chartwright, which nobody need start and no merge waits for.
	Own []string
}

// IsChartwrights reports whether a check has a name that Chartwright gives.
func IsChartwrights(name string) bool { return strings.HasPrefix(name, "chartwright/") }

// withoutOwn leaves out Chartwright's workflows with their jobs.
func (l List) withoutOwn() List {
	isOwn := func(name string) bool { return name != "" && slices.Contains(l.Own, name) }
	l.Runs = slices.DeleteFunc(slices.Clone(l.Runs), func(run Run) bool { return isOwn(l.suite(run.Suite).Workflow.Name) })
	l.Suites = slices.DeleteFunc(slices.Clone(l.Suites), func(suite Suite) bool { return isOwn(suite.Workflow.Name) })
	l.Expected = slices.DeleteFunc(slices.Clone(l.Expected), isOwn)
	return l
}

// Standing is what keeps a commit from being merged, each in the order of its names.
type Standing struct{ Running, Failing, Unapproved, Unstarted []Check }

// unnamed stands for a workflow whose name is not known.
const unnamed = "GitHub Actions"

// Standing leaves out what has passed, and what a later run has taken the place of. Whatever is unfinished counts.
func (l List) Standing() (s Standing) {
	l = l.withoutOwn()
	for _, run := range l.Runs {
		switch {
		case run.Outcome == Running:
			s.Running = append(s.Running, run.Check)
		case run.Outcome != Passed && !l.isSuperseded(run):
			s.Failing = append(s.Failing, run.Check)
		}
	}
	for _, suite := range l.Suites {
		check := Check{cmp.Or(suite.Workflow.Name, unnamed), suite.ID}
		switch {
		case l.runsExplain(suite):
		case suite.Outcome == Running:
			s.Running = append(s.Running, check)
		case l.isReplaced(suite):
		case suite.Outcome == Unapproved:
			s.Unapproved = append(s.Unapproved, check)
		default:
			s.Failing = append(s.Failing, check)
		}
	}
	for _, name := range l.Expected {
		if !slices.ContainsFunc(l.Suites, func(suite Suite) bool { return suite.Workflow.Name == name || suite.Workflow.Name == "" }) {
			s.Unstarted = append(s.Unstarted, Check{Name: name})
		}
	}
	for _, list := range [][]Check{s.Running, s.Failing, s.Unapproved, s.Unstarted} {
		slices.SortStableFunc(list, func(a, b Check) int { return strings.Compare(a.Name, b.Name) })
	}
	return s
}

// NeedsWorkflows reports whether knowing each suite's workflow could change the standing.
func (l List) NeedsWorkflows() bool {
	return len(l.Expected)+len(l.Own) > 0 || slices.ContainsFunc(l.Suites, func(suite Suite) bool {
		return !l.runsExplain(suite) || slices.ContainsFunc(l.Runs, func(run Run) bool { return run.Suite == suite.ID && run.Outcome > Passed })
	})
}

// runsExplain reports whether a suite tells no more than its runs. Between two jobs it does, and when it has ended since they were listed.
func (l List) runsExplain(suite Suite) bool {
	return suite.Outcome == Passed || slices.ContainsFunc(l.Runs, func(run Run) bool {
		return run.Suite == suite.ID && (run.Outcome == Running || run.Outcome != Passed && suite.Outcome != Running)
	})
}

func (l List) suite(id int64) Suite {
	if i := slices.IndexFunc(l.Suites, func(suite Suite) bool { return suite.ID == id }); i >= 0 {
		return l.Suites[i]
	}
	return Suite{}
}

// isReplaced reports whether the same workflow has run again for the same event. Of an unknown one, only a cancellation suggests that.
func (l List) isReplaced(suite Suite) bool {
	return slices.ContainsFunc(l.Suites, func(later Suite) bool {
		return later.ID > suite.ID && later.Workflow == suite.Workflow && (suite.Workflow.ID != "" || suite.Outcome == Cancelled)
	})
}

// together is how far apart the suites of the workflows that one event starts are made.
const together = 5 * time.Second

func (l List) isSuperseded(run Run) bool {
	suite := l.suite(run.Suite)
	if suite.Workflow.ID != "" && l.isReplaced(suite) {
		return true
	}
	// A matrix that is cancelled before it starts keeps a name that no later run has.
	stem, _, _ := strings.Cut(run.Name, "${{")
	return slices.ContainsFunc(l.Runs, func(later Run) bool {
		switch {
		case later.App != run.App || later.ID <= run.ID:
			return false
		case later.Suite == run.Suite, suite.ID == 0:
			return later.Name == run.Name
		case suite.Workflow.ID != "":
			return false
		case run.Outcome == Cancelled:
			return later.Name == run.Name || strings.HasPrefix(later.Name, strings.TrimSuffix(stem, " (")+" (") || stem != run.Name && strings.HasPrefix(later.Name, stem)
		}
		// Two workflows may each have a job of one name, and a pass must not hide the other's failure.
		return later.Name == run.Name && l.suite(later.Suite).Created.Sub(suite.Created) > together
	})
}

// Lists reports whether GitHub still has a check. It deletes old ones, however they ended.
func (l List) Lists(check Check) bool {
	return l.suite(check.Suite).ID != 0 || slices.ContainsFunc(l.Runs, func(run Run) bool {
		return run.Suite == check.Suite && (check.Suite != 0 || run.Name == check.Name)
	})
}

// Names returns the names of checks that are in order, each once.
func Names(checks []Check) (names []string) {
	for _, check := range checks {
		names = append(names, check.Name)
	}
	return slices.Compact(names)
}
