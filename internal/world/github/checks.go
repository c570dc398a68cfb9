package github

import (
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/checks"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/git"
)

const actionsApp = "github-actions"

// Checks reads GitHub's three lists for a commit. To the workflows that are known, it adds the one that this runs in.
func (r *Repo) Checks(ctx context.Context, commit git.OID, known checks.Workflows) (list checks.List, err error) {
	if list.Workflows = known; r.app.workflow != "" {
		list.Own = append(slices.Clip(list.Own), r.app.workflow)
	}
	hosts := map[int64]bool{}
	for page, err := range pages[gh.ListCheckRunsResults](ctx, r.read, "list check runs", r.path("commits/%s/check-runs", commit), nil) {
		if err != nil {
			return list, err
		}
		for _, run := range page.CheckRuns {
			check := checks.Check{Name: run.GetName(), Suite: run.GetCheckSuite().GetID()}
			if checks.IsChartwrights(check.Name) {
				// What a workflow's token reports is shown in the suite of any workflow, or in one of its own.
				if hosts[check.Suite] = true; !r.isOwn(run) {
					continue
				} else if r.Bot.Shared {
					check.Suite = 0
				}
			}
			list.Runs = append(list.Runs, checks.Run{Check: check, ID: run.GetID(), App: run.GetApp().GetID(), Outcome: outcome(run.GetStatus(), run.GetConclusion())})
		}
	}
	// The combined state says "pending" when there are no statuses at all, so each is read.
	for page, err := range pages[gh.CombinedStatus](ctx, r.read, "list commit statuses", r.path("commits/%s/status", commit), nil) {
		if err != nil {
			return list, err
		}
		for _, status := range page.Statuses {
			run := checks.Run{Check: checks.Check{Name: status.GetContext()}, Outcome: outcome("completed", status.GetState())}
			list.Runs = append(list.Runs, run)
		}
	}
	// The suites come last, so that a job which starts meanwhile shows in its suite.
	var nodes []string
	for page, err := range pages[gh.ListCheckSuiteResults](ctx, r.read, "list check suites", r.path("commits/%s/check-suites", commit), nil) {
		if err != nil {
			return list, err
		}
		for _, suite := range page.CheckSuites {
			if suite.GetApp().GetSlug() == actionsApp {
				list.Suites = append(list.Suites, checks.Suite{ID: suite.GetID(), Created: suite.GetCreatedAt().Time, Outcome: outcome(suite.GetStatus(), suite.GetConclusion())})
				nodes = append(nodes, suite.GetNodeID())
			}
		}
	}
	if !list.NeedsWorkflows() {
		return list, nil
	}
	err = r.nameWorkflows(ctx, list.Suites, nodes)
	list.Suites = slices.DeleteFunc(list.Suites, func(suite checks.Suite) bool {
		hasJobs := slices.ContainsFunc(list.Runs, func(run checks.Run) bool { return run.Suite == suite.ID })
		return hosts[suite.ID] && !hasJobs && suite.Workflow.ID == "" && (suite.Outcome == checks.Passed || suite.Outcome == checks.Failed)
	})
	return list, err
}

func outcome(status, conclusion string) checks.Outcome {
	switch {
	case conclusion == "action_required", status == "action_required":
		return checks.Unapproved
	case status != "completed", conclusion == "pending":
		return checks.Running
	case conclusion == "success", conclusion == "neutral", conclusion == "skipped":
		return checks.Passed
	case conclusion == "cancelled":
		return checks.Cancelled
	}
	return checks.Failed
}

// nameWorkflows leaves them unknown if the App may not read Actions. A workflow must know them, to tell its own jobs from the others.
func (r *Repo) nameWorkflows(ctx context.Context, suites []checks.Suite, nodes []string) error {
	const query = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on CheckSuite { workflowRun { event workflow { id name } } } } }`
	type node struct {
		WorkflowRun struct {
			Event    string
			Workflow struct{ ID, Name string }
		}
	}
	for ids := range slices.Chunk(nodes, pageSize) {
		data, err := graph[struct{ Nodes []node }](ctx, r.read, "read the workflows", query, variables{IDs: ids})
		if fault.IsLasting(err) && r.Bot.Shared {
			return fmt.Errorf("%w; %s", err, Grant("actions: read"))
		} else if err := unlessLasting(err); err != nil {
			return err
		}
		for i, n := range data.Nodes[:min(len(data.Nodes), len(ids))] {
			suites[i].Workflow = checks.Workflow{ID: n.WorkflowRun.Workflow.ID, Name: n.WorkflowRun.Workflow.Name, Event: n.WorkflowRun.Event}
		}
		suites = suites[len(ids):]
	}
	return nil
}
