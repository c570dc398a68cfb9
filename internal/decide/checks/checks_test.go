package checks

import (
	"fmt"
	"testing"
	"time"
)

func TestStanding(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	suite := func(id int64, seconds int, outcome Outcome, workflow string) Suite {
		s := Suite{ID: id, Created: start.Add(time.Duration(seconds) * time.Second), Outcome: outcome}
		if workflow != "" {
			s.Workflow = Workflow{workflow, workflow, "pull_request"}
		}
		return s
	}
	run := func(id, suite int64, name string, outcome Outcome) Run {
		return Run{Check{name, suite}, id, 1, outcome}
	}
	pushed := suite(2, 60, Passed, "CI")
	pushed.Workflow.Event = "push"
	for name, c := range map[string]struct {
		list List
		want string
	}{
		"nothing":                      {List{}, "[] [] []"},
		"another App's run, run again": {List{Runs: []Run{run(2, 9, "e2e", Passed), run(1, 9, "e2e", Failed)}}, "[] [] []"},
		"a later failure":              {List{Runs: []Run{run(1, 9, "e2e", Passed), run(2, 9, "e2e", Failed)}}, "[] [e2e] []"},
		"an older run that goes on":    {List{Runs: []Run{run(1, 9, "e2e", Running), run(2, 9, "e2e", Passed)}}, "[e2e] [] []"},
		"between two jobs":             {List{Runs: []Run{run(1, 1, "lint", Passed)}, Suites: []Suite{suite(1, 0, Running, "")}}, "[GitHub Actions] [] []"},
		"ended since the runs were listed": {
			List{Runs: []Run{run(1, 1, "lint", Passed)}, Suites: []Suite{suite(1, 0, Failed, "CI")}}, "[] [CI] []",
		},
		"a failure, while its workflow runs again": {
			List{Runs: []Run{run(1, 1, "lint", Failed)}, Suites: []Suite{suite(1, 0, Running, "CI")}}, "[CI] [lint] []",
		},
		"a pass for another event": {
			List{Runs: []Run{run(1, 1, "test", Failed), run(2, 2, "test", Passed)}, Suites: []Suite{suite(1, 0, Failed, "CI"), pushed}}, "[] [test] []",
		},
		"a pass of another workflow, much later": {
			List{Runs: []Run{run(1, 1, "test", Failed), run(2, 2, "test", Passed)}, Suites: []Suite{suite(1, 0, Failed, "CI"), suite(2, 60, Passed, "Docs")}}, "[] [test] []",
		},
		"a cancelled job that nothing repeats": {
			List{Runs: []Run{run(1, 1, "test", Cancelled), run(2, 2, "testimony", Passed)}, Suites: []Suite{suite(1, 0, Cancelled, ""), suite(2, 0, Passed, "")}}, "[] [test] []",
		},
		"a cancelled matrix under its bare name": {
			List{Runs: []Run{run(1, 1, "test", Cancelled), run(2, 2, "test (1.34)", Passed)}, Suites: []Suite{suite(1, 0, Cancelled, ""), suite(2, 0, Passed, "")}}, "[] [] []",
		},
		"Chartwright's own workflows, beside one that is not known": {
			List{
				Runs:      []Run{run(1, 1, "release", Running), run(2, 3, "lint", Failed)},
				Suites:    []Suite{suite(1, 0, Running, "Release"), suite(2, 0, Unapproved, "Wake"), suite(3, 0, Failed, "")},
				Workflows: Workflows{Own: []string{"Release", "Wake", ""}},
			}, "[] [lint] []",
		},
		"a run that awaits approval":  {List{Suites: []Suite{suite(1, 0, Unapproved, ""), suite(2, 60, Passed, "")}}, "[] [] [GitHub Actions]"},
		"one that a later run passed": {List{Suites: []Suite{suite(1, 0, Unapproved, "CI"), suite(2, 60, Passed, "CI")}}, "[] [] []"},
	} {
		if s := c.list.Standing(); fmt.Sprint(Names(s.Running), Names(s.Failing), Names(s.Unapproved)) != c.want {
			t.Errorf("%s: got %+v, want %s", name, s, c.want)
		}
	}
}
