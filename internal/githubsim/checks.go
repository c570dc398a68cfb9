package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const statusCompleted = "completed"

// CheckRun is a check run on a commit.
type CheckRun struct {
	Name, Status, Conclusion, Title, Summary, Text string
	Annotations                                    []Annotation
}

// Annotation points a check run at a line.
type Annotation struct {
	Path           string
	Line           int
	Level, Message string
}

type checkRun struct {
	CheckRun
	id, appID              int64
	sha                    string
	externalID, detailsURL string
	started, completed     time.Time
	suite                  *checkSuite
}

type commitStatus struct {
	id                  int64
	sha, context, state string
	created             time.Time
}

// SetCheck reports a check run by another App. It updates that App's unfinished
// run of the same name, if there is one; otherwise it is a new run.
func (r *Repo) SetCheck(sha, name, status, conclusion string) {
	defer r.s.lock()()
	run := find(r.checkRuns, func(run *checkRun) bool {
		return run.appID == otherAppID && run.sha == sha && run.Name == name && run.Status != statusCompleted
	})
	if run == nil {
		run = &checkRun{CheckRun: CheckRun{Name: name}, appID: otherAppID, sha: sha}
	}
	run.Status, run.Conclusion = status, conclusion
	r.saveCheckRun(run)
}

// SetStatus reports a commit status: pending, success, failure or error.
func (r *Repo) SetStatus(sha, context, state string) {
	defer r.s.lock()()
	st := &commitStatus{id: r.s.nextID(), sha: sha, context: context, state: state, created: r.s.stamp()}
	r.statuses = append(filter(r.statuses, func(o *commitStatus) bool { return o.sha != sha || o.context != context }), st)
	r.emitStatus(r.s.user(otherAppSlug+"[bot]"), st)
}

// CheckRuns returns every App's runs on a commit, oldest first, superseded ones too.
func (r *Repo) CheckRuns(sha string) []CheckRun {
	defer r.s.lock()()
	var runs []CheckRun
	for _, run := range r.runsOn(sha) {
		out := run.CheckRun
		out.Annotations = slices.Clone(out.Annotations)
		runs = append(runs, out)
	}
	return runs
}

func (r *Repo) saveCheckRun(run *checkRun) {
	if run.suite == nil {
		run.suite = r.suiteOf(run.appID, run.sha)
	}
	by := run.suite.sender
	isNew, wasRunning := run.id == 0, run.completed.IsZero()
	if run.Conclusion != "" {
		run.Status = statusCompleted
	}
	run.Status = cmp.Or(run.Status, statusQueued)
	if run.Status == statusCompleted {
		run.completed = cmp.Or(run.completed, r.s.stamp())
	} else {
		run.completed = time.Time{}
	}
	if isNew {
		run.id, run.started = r.s.nextID(), r.s.stamp()
		r.checkRuns = append(r.checkRuns, run)
		r.emitCheckRun(by, "created", run)
	}
	if wasRunning && run.Status == statusCompleted {
		r.emitCheckRun(by, "completed", run)
	}
	if run.suite.workflow == nil {
		r.summarise(run.suite)
	}
}

func (r *Repo) runsOn(sha string) []*checkRun {
	return filter(r.checkRuns, func(run *checkRun) bool { return run.sha == sha && r.s.Now().Before(run.suite.expires) })
}

// latestRunsOn returns the runs that branch protection goes by.
func (r *Repo) latestRunsOn(sha string) []*checkRun { return newest(r.runsOn(sha)) }

// newest keeps each App's newest run of each name.
func newest(runs []*checkRun) []*checkRun {
	return filter(runs, func(run *checkRun) bool {
		return !slices.ContainsFunc(runs, func(o *checkRun) bool { return o.appID == run.appID && o.Name == run.Name && o.id > run.id })
	})
}

func (r *Repo) statusesOn(sha string) []*commitStatus {
	return filter(r.statuses, func(st *commitStatus) bool { return st.sha == sha && r.s.Now().Before(st.created.Add(Retention)) })
}

// outcome is how a check or status bears on a merge. Of two with one name, the greater counts.
type outcome int

const (
	expected outcome = iota
	passing
	running
	failing
)

func (o outcome) violation(name string) string {
	word := map[outcome]string{expected: "expected", running: "in progress", failing: "failing"}[o]
	return fmt.Sprintf("Required status check %q is %s.", name, word)
}

func (run *checkRun) outcome() outcome {
	switch {
	case run.Status != statusCompleted:
		return running
	case slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion):
		return passing
	default:
		return failing
	}
}

func (st *commitStatus) outcome() outcome {
	switch st.state {
	case "success":
		return passing
	case "pending":
		return running
	default:
		return failing
	}
}

func (r *Repo) outcomes(sha string) map[string]outcome {
	outcomes := map[string]outcome{}
	for _, run := range r.latestRunsOn(sha) {
		outcomes[run.Name] = max(outcomes[run.Name], run.outcome())
	}
	for _, st := range r.statusesOn(sha) {
		outcomes[st.context] = max(outcomes[st.context], st.outcome())
	}
	return outcomes
}
