package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Retention is how long check runs, suites and statuses are kept.
const Retention = 90 * 24 * time.Hour

const statusQueued = "queued"

// checkSuite holds one App's runs on a commit or, for Actions, those of one run of a workflow.
type checkSuite struct {
	id, appID          int64
	sha, branch        string
	status, conclusion string
	// sender is who the suite's events name: whoever pushed the commit, and never the App that checks it.
	sender           *account
	created, expires time.Time
	// workflow is nil for any other App.
	workflow *WorkflowRun
}

func (r *Repo) newSuite(app int64, sha string) *checkSuite {
	now := r.s.stamp()
	suite := &checkSuite{id: r.s.nextID(), appID: app, sha: sha, status: statusQueued, sender: r.owner, created: now, expires: now.Add(Retention)}
	if push := find(r.activity, func(a *activity) bool { return a.change.to.SHA == sha }); push != nil {
		suite.sender, suite.branch = push.actor, strings.TrimPrefix(push.change.name, headsPrefix)
	}
	r.checkSuites = append(r.checkSuites, suite)
	return suite
}

func (r *Repo) suitesOn(sha string) []*checkSuite {
	return filter(r.checkSuites, func(suite *checkSuite) bool { return suite.sha == sha && r.s.Now().Before(suite.expires) })
}

// suiteOf returns the one suite that an App has on a commit. A run that a workflow's token adds goes into that of any workflow there.
func (r *Repo) suiteOf(app int64, sha string) *checkSuite {
	if suite := find(r.suitesOn(sha), func(suite *checkSuite) bool { return suite.appID == app }); suite != nil {
		return suite
	}
	return r.newSuite(app, sha)
}

// runsIn keeps the suite's newest run of each name, as the lists do.
func (r *Repo) runsIn(suite *checkSuite) []*checkRun {
	return newest(filter(r.runsOn(suite.sha), func(run *checkRun) bool { return run.suite == suite }))
}

// summarise gives an App's suite the state of its runs.
func (r *Repo) summarise(suite *checkSuite) {
	status, conclusion := statusCompleted, "success"
	for _, run := range r.runsIn(suite) {
		if run.outcome() == running {
			status = "in_progress"
		} else if run.outcome() == failing {
			conclusion = run.Conclusion
		}
	}
	if status != statusCompleted {
		conclusion = ""
	}
	r.setSuite(suite, status, conclusion)
}

func (r *Repo) setSuite(suite *checkSuite, status, conclusion string) {
	ends := status == statusCompleted && (suite.status != status || suite.conclusion != conclusion)
	suite.status, suite.conclusion = status, conclusion
	if ends {
		r.emitCheckSuite(suite.sender, statusCompleted, suite)
	}
	if ends && r.actions != nil && suite.workflow != nil && conclusion != "action_required" {
		r.workflowEvents = append(r.workflowEvents, WorkflowEvent{Name: "workflow_run", Action: statusCompleted, Sender: suite.sender.name(), Payload: []byte("{}")})
	}
}

// Rerun presses the button beside the App's check of a name. GitHub queues the suite again, and leaves the rest to the App.
func (r *Repo) Rerun(login, sha, name string) error {
	defer r.s.lock()()
	run := find(r.latestRunsOn(sha), func(run *checkRun) bool { return run.appID == appID && run.Name == name })
	if run == nil {
		return errNotFound()
	}
	r.rerequest(r.s.user(login), run)
	return nil
}

func (r *Repo) rerequest(by *account, run *checkRun) {
	run.suite.status, run.suite.conclusion = statusQueued, ""
	r.emitCheckRun(by, "rerequested", run)
}

type checkSuiteJSON struct {
	identityJSON
	HeadBranch   *string         `json:"head_branch"`
	HeadSHA      string          `json:"head_sha"`
	Status       string          `json:"status"`
	Conclusion   *string         `json:"conclusion"`
	URL          string          `json:"url"`
	Before       null            `json:"before"`
	After        string          `json:"after"`
	App          *appJSON        `json:"app"`
	PullRequests []checkPullJSON `json:"pull_requests"`
	CreatedAt    time.Time       `json:"created_at"`
	UpdatedAt    time.Time       `json:"updated_at"`
}

type fullCheckSuiteJSON struct {
	checkSuiteJSON
	RunsCount    int             `json:"latest_check_runs_count"`
	CheckRunsURL string          `json:"check_runs_url"`
	HeadCommit   eventCommitJSON `json:"head_commit"`
}

func (r *Repo) checkSuiteJSON(suite *checkSuite) checkSuiteJSON {
	return checkSuiteJSON{
		identityJSON: identity(suite.id), HeadBranch: orNull(suite.branch), HeadSHA: suite.sha, Status: suite.status, Conclusion: orNull(suite.conclusion),
		URL: fmt.Sprintf("%s/check-suites/%d", r.apiURL(), suite.id), After: suite.sha, App: r.s.appJSON(suite.appID),
		PullRequests: r.checkPullsJSON(suite.sha), CreatedAt: suite.created, UpdatedAt: suite.created,
	}
}

func (r *Repo) fullCheckSuiteJSON(suite *checkSuite) fullCheckSuiteJSON {
	out := fullCheckSuiteJSON{checkSuiteJSON: r.checkSuiteJSON(suite), RunsCount: len(r.runsIn(suite))}
	out.CheckRunsURL = out.URL + "/check-runs"
	if commit := r.resolve(suite.sha); commit != nil {
		out.HeadCommit = r.s.eventCommit(commit)
	}
	return out
}

func (r *Repo) emitCheckSuite(by *account, action string, suite *checkSuite) {
	r.emit("check_suite", action, by, func(e envelopeJSON) []byte {
		return encode(struct {
			envelopeJSON
			CheckSuite fullCheckSuiteJSON `json:"check_suite"`
		}{e, r.fullCheckSuiteJSON(suite)})
	})
}

func (c *call) listCheckSuites() reply {
	commit, err := c.commitArg()
	if err != nil {
		return failed(err)
	}
	// Every App that may write checks gets a suite, which stays queued for ever if it adds no run.
	c.repo.suiteOf(otherAppID, commit.SHA)
	c.repo.suiteOf(appID, commit.SHA)
	suites := filter(c.repo.suitesOn(commit.SHA), func(suite *checkSuite) bool {
		return cmp.Or(c.query.Get("app_id"), strconv.FormatInt(suite.appID, 10)) == strconv.FormatInt(suite.appID, 10)
	})
	type listedJSON struct {
		fullCheckSuiteJSON
		Repository repoJSON `json:"repository"`
	}
	slices.Reverse(suites)
	return ok(struct {
		TotalCount  int          `json:"total_count"`
		CheckSuites []listedJSON `json:"check_suites"`
	}{len(suites), each(page(c, suites), func(suite *checkSuite) listedJSON { return listedJSON{c.repo.fullCheckSuiteJSON(suite), c.repo.json()} })})
}

func (c *call) rerequestCheckRun() reply {
	run := find(c.repo.checkRuns, func(run *checkRun) bool { return run.id == c.id() && run.appID == appID })
	if run == nil {
		return notFound()
	}
	c.repo.rerequest(c.who.account, run)
	return created(struct{}{})
}
