package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim"
)

// ci is how the chart's repository tests its pull requests.
type ci string

const (
	quickCI ci = "quick"
	// slowCI is between its two jobs when the next step of a story comes.
	slowCI ci = "slow"
	// flakyCI fails until it is run again, and gatedCI does not start until someone approves the run.
	flakyCI ci = "flaky"
	gatedCI ci = "gated"
)

// gates is what stands between an approval and a merge.
type gates struct {
	ci    ci
	queue bool
}

func newGates(seed int) gates {
	r := rand.New(rand.NewPCG(uint64(seed), 2))
	return gates{pick(r, quickCI, quickCI, quickCI, slowCI, flakyCI, gatedCI), r.IntN(8) == 0}
}

func (w *world) setGates() {
	w.tell("ci=%s queue=%t", w.ci, w.queue)
	workflow := githubsim.Workflow{Name: "CI", Stages: [][]string{{"lint"}, {"test"}}, Step: 10 * time.Second, CancelInProgress: true, NeedsApproval: w.ci == gatedCI}
	if w.ci == slowCI {
		workflow.Step = 50 * time.Second
	}
	workflow.Fails = func(run githubsim.RunInfo, job string) bool {
		return w.ci == flakyCI && job == "test" && run.Attempt == 1
	}
	if w.home.AddWorkflow(workflow); w.queue {
		w.home.Protect("main", githubsim.Protection{MergeQueue: true})
	}
}

func hasPassed(run *githubsim.WorkflowRun) bool { return run.Info().Conclusion == "success" }

// tend does what people and the queue do after the App's turn, and reports whether anything is still under way.
func (w *world) tend() (busy bool) {
	for _, pull := range w.openProposals() {
		if pull.Queued() {
			w.did(queueLanded, name(pull))
			must(w.press(pull, githubsim.QueueBot, ""))
			busy = true
			continue
		}
		runs := w.home.WorkflowRuns(pull.Info().HeadSHA)
		if len(runs) == 0 || hasPassed(runs[len(runs)-1]) {
			continue
		}
		run := runs[len(runs)-1]
		if busy = true; len(w.votes[pull]) > 0 {
			w.counts[heldByWorkflow]++
		}
		switch run.Info().Conclusion {
		case "action_required":
			run.Approve()
			w.did(runApproved, name(pull))
		case "failure", "cancelled":
			run.Rerun()
			w.did(runRepeated, name(pull))
		}
	}
	return busy
}

// press merges, by way of the queue if there is one.
func (w *world) press(pull *githubsim.Pull, who string, method githubsim.MergeMethod) (string, error) {
	if w.queue {
		if _, err := w.home.RequestMergeGroup(pull); err != nil {
			return "", err
		}
	}
	return pull.Merge(who, method)
}

// judgeWorkflows is called when the App has merged or queued a proposal.
func (w *world) judgeWorkflows(repo *githubsim.Repo, pull *githubsim.Pull) {
	runs := repo.WorkflowRuns(pull.Info().HeadSHA)
	unfinished := slices.ContainsFunc(runs, func(run *githubsim.WorkflowRun) bool { return run.Info().Status != "completed" })
	if unfinished || len(runs) > 0 && !hasPassed(runs[len(runs)-1]) {
		w.fail("P4", "the App merged %s, whose workflow had not passed", name(pull))
	}
}
