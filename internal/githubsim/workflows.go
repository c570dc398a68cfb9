package githubsim

import (
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

// Workflow is a GitHub Actions workflow that runs for pull requests and merge groups.
type Workflow struct {
	Name string
	// Stages holds the jobs. Each stage needs the one before, so its jobs have no check run until that has ended.
	Stages [][]string
	// Also names actions that start it beside opened, synchronize and reopened, such as labeled.
	Also []string
	// Dir, if set, limits it to pull requests that change something below that directory.
	Dir string
	// CancelInProgress has a run cancel the unfinished ones of the same pull request.
	CancelInProgress bool
	// NeedsApproval keeps each run from starting until Approve.
	NeedsApproval bool
	// Step, if positive, moves a run on as Advance does the clock: starting a stage takes that long, and so does running it.
	Step time.Duration
	// Fails, if set, says whether a job fails. Its attempts count from 1.
	Fails func(run RunInfo, job string) bool
}

// RunInfo is a workflow run's state at one moment.
type RunInfo struct {
	Workflow, SHA      string
	Number, Attempt    int
	Status, Conclusion string
}

// WorkflowRun is one run of a workflow, with a check suite of its own.
type WorkflowRun struct {
	repo     *Repo
	workflow *workflow
	pull     *Pull
	suite    *checkSuite
	event    string

	number, attempt int
	// stage is the next to end, and jobs holds its check runs once it has started.
	stage int
	jobs  []*checkRun
	moved time.Time
}

type workflow struct {
	Workflow
	id   int64
	runs []*WorkflowRun
}

// AddWorkflow applies to what happens from now on.
func (r *Repo) AddWorkflow(w Workflow) {
	defer r.s.lock()()
	r.workflows = append(r.workflows, &workflow{Workflow: w, id: r.s.nextID()})
}

// WorkflowRuns returns those on a commit, oldest first.
func (r *Repo) WorkflowRuns(sha string) (runs []*WorkflowRun) {
	defer r.s.lock()()
	for _, suite := range r.checkSuites {
		if suite.sha == sha && suite.workflow != nil {
			runs = append(runs, suite.workflow)
		}
	}
	return runs
}

// startWorkflows starts those that listen for an action on a pull request, or for its merge group.
func (p *Pull) startWorkflows(by *account, event, action string, head *gitdb.Commit) {
	starts, awaitsApproval := p.repo.startsFor(by, event, action)
	for _, w := range p.repo.workflows {
		listens := event == "merge_group" || p.isOpen() && slices.Contains(append([]string{"opened", "synchronize", "reopened"}, w.Also...), action)
		if !starts || !listens || w.Dir != "" && !slices.ContainsFunc(p.changes(), func(c gitdb.Change) bool { return strings.HasPrefix(c.Path, w.Dir+"/") }) {
			continue
		}
		for _, earlier := range w.runs {
			if w.CancelInProgress && earlier.pull == p && earlier.event == event && earlier.suite.status != statusCompleted {
				earlier.end("cancelled")
			}
		}
		run := &WorkflowRun{repo: p.repo, workflow: w, pull: p, event: event, number: len(w.runs) + 1, attempt: 1, moved: p.s.Now()}
		run.suite = p.repo.newSuite(actionsAppID, head.SHA)
		run.suite.workflow, run.suite.sender, w.runs = run, by, append(w.runs, run)
		if w.NeedsApproval || awaitsApproval {
			p.repo.setSuite(run.suite, statusCompleted, "action_required")
		}
	}
}

// Info returns the present state.
func (run *WorkflowRun) Info() RunInfo {
	defer run.repo.s.lock()()
	return run.info()
}

func (run *WorkflowRun) info() RunInfo {
	return RunInfo{run.workflow.Name, run.suite.sha, run.number, run.attempt, run.suite.status, run.suite.conclusion}
}

// Approve lets a run start that waits for that.
func (run *WorkflowRun) Approve() {
	defer run.repo.s.lock()()
	if run.suite.conclusion == "action_required" {
		run.queue()
	}
}

// Rerun runs all the jobs of a finished run again, in the same suite.
func (run *WorkflowRun) Rerun() {
	defer run.repo.s.lock()()
	if run.suite.status == statusCompleted {
		run.attempt++
		run.queue()
	}
}

func (run *WorkflowRun) queue() {
	run.stage, run.jobs, run.moved = 0, nil, run.repo.s.Now()
	run.repo.setSuite(run.suite, statusQueued, "")
}

// FailToStart ends a run as a workflow file with a mistake does, without any check run.
func (run *WorkflowRun) FailToStart() {
	defer run.repo.s.lock()()
	run.repo.setSuite(run.suite, statusCompleted, "startup_failure")
}

// Step starts the next stage, or ends the one that is running.
func (run *WorkflowRun) Step() {
	defer run.repo.s.lock()()
	run.step()
}

// Finish takes every step that is left.
func (run *WorkflowRun) Finish() {
	defer run.repo.s.lock()()
	for run.suite.status != statusCompleted {
		run.step()
	}
}

func (run *WorkflowRun) step() {
	r, w := run.repo, run.workflow
	if run.suite.status == statusCompleted {
		return
	}
	if run.jobs == nil {
		r.setSuite(run.suite, "in_progress", "")
		run.jobs = each(w.Stages[run.stage], func(job string) *checkRun { return run.addJob(job, "in_progress", "") })
		return
	}
	conclusion := "success"
	for _, job := range run.jobs {
		job.Conclusion = "success"
		if w.Fails != nil && w.Fails(run.info(), job.Name) {
			job.Conclusion, conclusion = "failure", "failure"
		}
		r.saveCheckRun(job)
	}
	run.stage, run.jobs = run.stage+1, nil
	if conclusion != "success" || run.stage == len(w.Stages) {
		run.end(conclusion)
	}
}

func (run *WorkflowRun) addJob(name, status, conclusion string) *checkRun {
	job := &checkRun{CheckRun: CheckRun{Name: name, Status: status, Conclusion: conclusion}, appID: actionsAppID, sha: run.suite.sha, suite: run.suite}
	run.repo.saveCheckRun(job)
	return job
}

// end gives the jobs that are left their conclusion. A matrix that never started keeps its name unexpanded.
func (run *WorkflowRun) end(conclusion string) {
	left, stages := "skipped", run.workflow.Stages[run.stage:]
	if conclusion == "cancelled" {
		left = conclusion
	}
	for _, job := range run.jobs {
		job.Conclusion = left
		run.repo.saveCheckRun(job)
	}
	if run.jobs != nil {
		stages = stages[1:]
	}
	names := each(slices.Concat(stages...), func(name string) string {
		if stem, _, isMatrix := strings.Cut(name, " ("); isMatrix {
			return stem + " (${{ matrix.value }})"
		}
		return name
	})
	for _, name := range slices.Compact(names) {
		run.addJob(name, statusCompleted, left)
	}
	run.repo.setSuite(run.suite, statusCompleted, conclusion)
}

// runWorkflows takes the steps whose time has come.
func (s *Server) runWorkflows() {
	for _, r := range s.repos {
		for _, w := range r.workflows {
			for _, run := range w.runs {
				for w.Step > 0 && run.suite.status != statusCompleted && s.Now().Sub(run.moved) >= w.Step {
					run.moved = run.moved.Add(w.Step)
					run.step()
				}
			}
		}
	}
}
