package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/chartwright/chartwright/internal/githubsim/gitdb"
)

const (
	maxCheckText         = 65_535
	maxAnnotations       = 50
	maxAnnotationMessage = 64 << 10
	maxAnnotationTitle   = 255
)

type checkRunJSON struct {
	identityJSON
	Name         string          `json:"name"`
	HeadSHA      string          `json:"head_sha"`
	Status       string          `json:"status"`
	Conclusion   *string         `json:"conclusion"`
	ExternalID   string          `json:"external_id"`
	StartedAt    time.Time       `json:"started_at"`
	CompletedAt  *time.Time      `json:"completed_at"`
	Output       checkOutputJSON `json:"output"`
	CheckSuite   checkSuiteJSON  `json:"check_suite"`
	App          *appJSON        `json:"app"`
	PullRequests []checkPullJSON `json:"pull_requests"`
	URL          string          `json:"url"`
	HTMLURL      string          `json:"html_url"`
	DetailsURL   *string         `json:"details_url"`
}

type checkOutputJSON struct {
	Title            *string `json:"title"`
	Summary          *string `json:"summary"`
	Text             *string `json:"text"`
	AnnotationsCount int     `json:"annotations_count"`
	AnnotationsURL   string  `json:"annotations_url"`
}

type checkPullJSON struct {
	ID     int64       `json:"id"`
	Number int         `json:"number"`
	URL    string      `json:"url"`
	Head   pullEndJSON `json:"head"`
	Base   pullEndJSON `json:"base"`
}

func (r *Repo) checkRunJSON(run *checkRun) checkRunJSON {
	api := fmt.Sprintf("%s/check-runs/%d", r.apiURL(), run.id)
	return checkRunJSON{
		identityJSON: identity(run.id), Name: run.Name, HeadSHA: run.sha, Status: run.Status, Conclusion: orNull(run.Conclusion),
		ExternalID: run.externalID, StartedAt: run.started, CompletedAt: orNull(run.completed),
		Output:     checkOutputJSON{orNull(run.Title), orNull(run.Summary), orNull(run.Text), len(run.Annotations), api + "/annotations"},
		CheckSuite: r.checkSuiteJSON(run.suite), App: r.s.appJSON(run.appID), PullRequests: r.checkPullsJSON(run.sha),
		URL: api, HTMLURL: fmt.Sprintf("%s/runs/%d", r.htmlURL(), run.id), DetailsURL: orNull(run.detailsURL),
	}
}

// checkPullsJSON never lists a fork's pull request.
func (r *Repo) checkPullsJSON(sha string) []checkPullJSON {
	return each(filter(r.pulls, func(p *Pull) bool { return p.isOpen() && p.source == r && p.head.SHA == sha }), func(p *Pull) checkPullJSON {
		return checkPullJSON{p.id, p.number, p.apiURL(), r.pullEnd(p.headRef, p.head), r.pullEnd(p.baseRef, p.shownBase)}
	})
}

type checkRunRequest struct {
	Name       string              `json:"name"`
	HeadSHA    string              `json:"head_sha"`
	Status     string              `json:"status"`
	Conclusion string              `json:"conclusion"`
	ExternalID *string             `json:"external_id"`
	DetailsURL *string             `json:"details_url"`
	Output     *checkOutputRequest `json:"output"`
}

type checkOutputRequest struct {
	Title       *string `json:"title"`
	Summary     *string `json:"summary"`
	Text        string  `json:"text"`
	Annotations []struct {
		Path      string `json:"path"`
		StartLine int    `json:"start_line"`
		EndLine   int    `json:"end_line"`
		Level     string `json:"annotation_level"`
		Title     string `json:"title"`
		Message   string `json:"message"`
	} `json:"annotations"`
}

func (out *checkOutputRequest) check() error {
	switch {
	case out == nil:
		return nil
	case out.Summary == nil:
		return errNotSupplied("summary")
	case len(out.Annotations) > maxAnnotations:
		return unprocessable("Invalid request.\n\nNo more than %d items are allowed; %d were supplied.", maxAnnotations, len(out.Annotations))
	}
	for _, a := range out.Annotations {
		if a.Path == "" || a.Level == "" || a.Message == "" || len(a.Message) > maxAnnotationMessage || a.EndLine < a.StartLine {
			return invalidField("CheckRun", "annotations", "invalid")
		}
		if err := cmp.Or(
			checkEnum("annotation_level", a.Level, "notice", "warning", "failure"),
			checkLength("CheckRun", "title", a.Title, maxAnnotationTitle),
		); err != nil {
			return err
		}
	}
	return cmp.Or(checkLength("CheckRun", "summary", *out.Summary, maxCheckText), checkLength("CheckRun", "text", out.Text, maxCheckText))
}

// applyTo changes nothing unless the whole request is valid.
func (in checkRunRequest) applyTo(run *checkRun) error {
	if err := cmp.Or(
		checkEnum("status", in.Status, "queued", "in_progress", statusCompleted),
		checkEnum("conclusion", in.Conclusion, "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"),
		in.Output.check(),
	); err != nil {
		return err
	}
	if in.Status == statusCompleted && in.Conclusion == "" {
		return errNotSupplied("conclusion")
	}
	run.Name = cmp.Or(in.Name, run.Name)
	if in.Status != "" || in.Conclusion != "" {
		run.Status, run.Conclusion = in.Status, in.Conclusion
	}
	assign(&run.externalID, in.ExternalID)
	assign(&run.detailsURL, in.DetailsURL)
	if out := in.Output; out != nil {
		assign(&run.Title, out.Title)
		run.Summary, run.Text = *out.Summary, out.Text
		for _, a := range out.Annotations {
			run.Annotations = append(run.Annotations, Annotation{Path: a.Path, Line: a.StartLine, Level: a.Level, Message: a.Message})
		}
	}
	return nil
}

func (c *call) createCheckRun() reply {
	var in checkRunRequest
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	switch {
	case in.Name == "":
		return failed(errNotSupplied("name"))
	case in.Output != nil && in.Output.Title == nil:
		return failed(errNotSupplied("title"))
	case !gitdb.IsSHA(in.HeadSHA) || c.repo.resolve(in.HeadSHA) == nil:
		return failed(unprocessable("No commit found for SHA: %s", in.HeadSHA))
	}
	run := &checkRun{appID: c.who.app(), sha: in.HeadSHA}
	if err := in.applyTo(run); err != nil {
		return failed(err)
	}
	c.repo.saveCheckRun(run)
	return created(c.repo.checkRunJSON(run))
}

func (c *call) updateCheckRun() reply {
	run := find(c.repo.checkRuns, func(run *checkRun) bool { return run.id == c.id() })
	if run == nil {
		return notFound()
	}
	if run.appID != c.who.app() {
		return failed(refuse(http.StatusForbidden, "Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", c.who.app()))
	}
	var in checkRunRequest
	if err := c.decode(&in); err != nil {
		return failed(err)
	}
	if err := in.applyTo(run); err != nil {
		return failed(err)
	}
	c.repo.saveCheckRun(run)
	return ok(c.repo.checkRunJSON(run))
}

func (c *call) listCheckRuns() reply {
	commit, err := c.commitArg()
	if err != nil {
		return failed(err)
	}
	// "latest" goes suite by suite, so a run stays beside the one that a later run of its workflow has made.
	runs := filter(c.repo.runsOn(commit.SHA), func(run *checkRun) bool {
		return c.query.Get("filter") == "all" || slices.Contains(c.repo.runsIn(run.suite), run)
	})
	wanted := func(param, value string) bool { return c.param(param, value) == value }
	runs = filter(reversed(runs), func(run *checkRun) bool {
		return wanted("check_name", run.Name) && wanted("status", run.Status) && wanted("app_id", strconv.FormatInt(run.appID, 10))
	})
	return ok(struct {
		TotalCount int            `json:"total_count"`
		CheckRuns  []checkRunJSON `json:"check_runs"`
	}{len(runs), each(page(c, runs), c.repo.checkRunJSON)})
}

type statusJSON struct {
	identityJSON
	Context     string    `json:"context"`
	State       string    `json:"state"`
	Description null      `json:"description"`
	TargetURL   null      `json:"target_url"`
	AvatarURL   null      `json:"avatar_url"`
	URL         string    `json:"url"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

func (r *Repo) statusJSON(st *commitStatus) statusJSON {
	return statusJSON{
		identityJSON: identity(st.id), Context: st.context, State: st.state,
		URL: r.apiURL() + "/statuses/" + st.sha, CreatedAt: st.created, UpdatedAt: st.created,
	}
}

func (c *call) getCombinedStatus() reply {
	r := c.repo
	commit := r.resolve(c.args[0])
	if commit == nil {
		return notFound()
	}
	statuses, worst := r.statusesOn(commit.SHA), expected
	for _, st := range statuses {
		worst = max(worst, st.outcome())
	}
	// With no statuses at all, the state is pending.
	state := cmp.Or(map[outcome]string{passing: "success", failing: "failure"}[worst], "pending")
	api := r.apiURL() + "/commits/" + commit.SHA
	return ok(struct {
		State      string       `json:"state"`
		SHA        string       `json:"sha"`
		TotalCount int          `json:"total_count"`
		Statuses   []statusJSON `json:"statuses"`
		Repository repoJSON     `json:"repository"`
		CommitURL  string       `json:"commit_url"`
		URL        string       `json:"url"`
	}{state, commit.SHA, len(statuses), each(page(c, statuses), r.statusJSON), r.json(), api, api + "/status"})
}
