package github

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v57/github"

	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/world/git"
)

// Checks reads both of GitHub's lists for a commit.
func (r *Repo) Checks(ctx context.Context, commit git.OID) (forge.Checks, error) {
	var checks forge.Checks
	for page, err := range pages[gh.ListCheckRunsResults](ctx, r.read, "list check runs", r.path("commits/%s/check-runs", commit), nil) {
		if err != nil {
			return forge.Checks{}, err
		}
		for _, run := range page.CheckRuns {
			switch {
			case run.GetStatus() != "completed":
				checks.Running = append(checks.Running, run.GetName())
			case !slices.Contains([]string{"success", "neutral", "skipped"}, run.GetConclusion()):
				checks.Failing = append(checks.Failing, run.GetName())
			}
		}
	}
	// The combined state says "pending" when there are no statuses at all, so each is read.
	for page, err := range pages[gh.CombinedStatus](ctx, r.read, "list commit statuses", r.path("commits/%s/status", commit), nil) {
		if err != nil {
			return forge.Checks{}, err
		}
		for _, status := range page.Statuses {
			switch status.GetState() {
			case "success":
			case "pending":
				checks.Running = append(checks.Running, status.GetContext())
			default:
				checks.Failing = append(checks.Failing, status.GetContext())
			}
		}
	}
	slices.Sort(checks.Running)
	slices.Sort(checks.Failing)
	return checks, nil
}

// Conclusion is a finished check run's verdict.
type Conclusion string

// The conclusions that the App gives.
const (
	Success Conclusion = "success"
	Neutral Conclusion = "neutral"
	Failure Conclusion = "failure"
)

// Report is the App's finished check run.
type Report struct {
	Conclusion     Conclusion
	Title, Summary string
	Annotations    []Annotation
	// Finished is set by LastReport.
	Finished time.Time
}

// Annotation marks a line as a cause of failure.
type Annotation struct {
	Path    string
	Line    int
	Message string
}

const maxAnnotations = 50

// LastReport returns the App's latest check run of a name on a commit, without
// its annotations, or the zero Report if there is none.
func (r *Repo) LastReport(ctx context.Context, commit git.OID, name string) (Report, error) {
	query := url.Values{"check_name": {name}, "app_id": {strconv.FormatInt(r.app.id, 10)}}
	var last *gh.CheckRun
	for page, err := range pages[gh.ListCheckRunsResults](ctx, r.read, "list check runs", r.path("commits/%s/check-runs", commit), query) {
		if err != nil {
			return Report{}, err
		}
		for _, run := range page.CheckRuns {
			if run.GetID() > last.GetID() {
				last = run
			}
		}
	}
	return Report{
		Conclusion: Conclusion(last.GetConclusion()), Finished: last.GetCompletedAt().Time,
		Title: last.GetOutput().GetTitle(), Summary: last.GetOutput().GetSummary(),
	}, nil
}

// SetReport makes report the App's latest check run of a name on a commit.
// It adds a run, since an update would keep the old annotations.
func (r *Repo) SetReport(ctx context.Context, commit git.OID, name string, report Report) error {
	last, err := r.LastReport(ctx, commit, name)
	if err != nil || last.Conclusion == report.Conclusion && last.Title == report.Title && forge.SameText(last.Summary, report.Summary) {
		return err
	}
	output := &gh.CheckRunOutput{Title: &report.Title, Summary: &report.Summary}
	for _, a := range report.Annotations[:min(len(report.Annotations), maxAnnotations)] {
		output.Annotations = append(output.Annotations, &gh.CheckRunAnnotation{
			Path: &a.Path, StartLine: &a.Line, EndLine: &a.Line, AnnotationLevel: gh.String("failure"), Message: &a.Message,
		})
	}
	_, _, err = r.write.Checks.CreateCheckRun(ctx, r.owner, r.name, gh.CreateCheckRunOptions{
		Name: name, HeadSHA: string(commit), Status: gh.String("completed"), Conclusion: gh.String(string(report.Conclusion)), Output: output,
	})
	return classify("create a check run", err)
}
