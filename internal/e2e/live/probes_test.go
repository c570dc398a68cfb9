package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/world/github"
)

func (s *scratch) found(question string, answer ...any) {
	s.t.Log(append([]any{"FOUND:", question}, answer...)...)
}

// probe asks what the documents leave open. first is the repository's first commit.
func (s *scratch) probe(first string, direct, queued *gh.PullRequest) {
	ctx := s.t.Context()
	s.found("Who counts as the merger behind a queue?", queued.GetMergedBy().GetLogin())

	site := call(s.owner.Repositories.GetPagesInfo(ctx, s.org, s.name))
	s.found("What is a site's address, and is HTTPS enforced?", site.GetHTMLURL(), site.GetHTTPSEnforced())

	call(s.owner.Repositories.CreateRelease(ctx, s.org, s.name, &gh.RepositoryRelease{TagName: new("v9.0.0"), TargetCommitish: &first}))
	s.found("Which release is listed first, once v9.0.0 is made on an old commit?", call(s.owner.Repositories.ListReleases(ctx, s.org, s.name, nil))[0].GetTagName())

	s.probeWorkflowRun(direct.GetHead().GetSHA())
	s.probeCheckEvents()
	s.probeReaction(direct.GetNumber())
	s.probePull(queued.GetMergeCommitSHA())
}

func (s *scratch) probeWorkflowRun(commit string) {
	suites := call(s.owner.Checks.ListCheckSuitesForRef(s.t.Context(), s.org, s.name, commit, nil)).CheckSuites
	suite := suites[slices.IndexFunc(suites, func(suite *gh.CheckSuite) bool { return suite.GetApp().GetSlug() == "github-actions" })]
	endpoint := "graphql"
	if s.url != github.PublicURL {
		endpoint = "../graphql"
	}
	query := fmt.Sprintf(`{"query": "query($id: ID!) { node(id: $id) { ... on CheckSuite { workflowRun { event } } } }", "variables": {"id": %q}}`, suite.GetNodeID())
	answer, err := send[json.RawMessage](s, s.mint(&gh.InstallationPermissions{Checks: new("read")}), http.MethodPost, endpoint, query)
	s.found("What does a token without Actions get for a suite's workflow run?", string(answer), err)
}

func (s *scratch) probeCheckEvents() {
	const question = "Which events does the App subscribe to, and did it hear a check end?"
	events := call(s.app.Apps.Get(s.t.Context(), "")).Events
	deliveries, _, err := s.app.Apps.ListHookDeliveries(s.t.Context(), &gh.ListCursorOptions{PerPage: 100})
	if len(deliveries) == 0 {
		s.found(question, "not probed: it has had no delivery", err)
		return
	}
	s.found(question, events, slices.ContainsFunc(deliveries, func(d *gh.HookDelivery) bool { return d.GetEvent() == "check_suite" && d.GetAction() == "completed" }))
}

func (s *scratch) probeReaction(pull int) {
	ctx := s.t.Context()
	made := call(s.owner.Issues.CreateComment(ctx, s.org, s.name, pull, &gh.IssueComment{Body: new("A probe")}))
	s.await("the clock", func() bool { return s.now().Sub(made.GetCreatedAt().Time) > 2*time.Second })
	call(s.owner.Reactions.CreateIssueCommentReaction(ctx, s.org, s.name, made.GetID(), "eyes"))
	comments := call(s.owner.Issues.ListComments(ctx, s.org, s.name, pull, nil))
	s.found("Does a reaction move a comment's updated_at?", !comments[len(comments)-1].GetUpdatedAt().Equal(made.GetUpdatedAt()))
}

const pushToSite = `name: Push
on: pull_request
permissions: {contents: write}
jobs:
  push:
    runs-on: ubuntu-latest
    steps:
      - {uses: actions/checkout@v4, with: {ref: gh-pages}}
      - run: git -c user.name=Probe -c user.email=probe@example.com commit --allow-empty -m Probe && git push
`

// probePull opens a pull request whose workflow pushes to the site.
func (s *scratch) probePull(base string) {
	ctx := s.t.Context()
	siteTip := func() string {
		return call(s.owner.Git.GetRef(ctx, s.org, s.name, "heads/gh-pages")).GetObject().GetSHA()
	}
	before := siteTip()
	s.branch("probe", base)
	head := s.write("probe", ".github/workflows/push.yml", pushToSite)
	type entry struct{ After string }
	s.found("How late is the activity log?", s.await("the activity log", func() bool {
		return slices.Contains(must(send[[]entry](s, s.installed, http.MethodGet, "./activity?ref=refs/heads/probe", "")), entry{head})
	}))
	pull := call(s.owner.PullRequests.Create(ctx, s.org, s.name, &gh.NewPullRequest{Title: new("A probe"), Head: new("probe"), Base: new("main")}))
	s.await("its workflows", func() bool {
		runs := call(s.owner.Checks.ListCheckRunsForRef(ctx, s.org, s.name, head, nil)).CheckRuns
		return len(slices.DeleteFunc(runs, func(run *gh.CheckRun) bool { return run.GetStatus() != "completed" })) >= 3
	})

	const question = "Does a push with a workflow's token start a Pages build?"
	if pushed := siteTip(); pushed == before {
		s.found(question, "not probed: the workflow pushed nothing")
	} else {
		_, built := s.within(s.patience/5, func() bool {
			return call(s.owner.Repositories.GetLatestPagesBuild(ctx, s.org, s.name)).GetCommit() == pushed
		})
		s.found(question, built)
	}

	route := fmt.Sprintf("./pulls/%d/merge-async", pull.GetNumber())
	_, err := send[json.RawMessage](s, s.installed, http.MethodPut, route, `{"merge_action": "merge_queue"}`)
	merged := false
	if err == nil || errors.As(err, new(*gh.AcceptedError)) {
		_, merged = s.within(s.patience/3, func() bool { return call(s.owner.PullRequests.Get(ctx, s.org, s.name, pull.GetNumber())).GetMerged() })
	}
	s.found("Does merge-async queue a single pull request for an App?", merged, err)
}
