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
	last, err := r.lastRun(ctx, commit, url.Values{"check_name": {name}})
	return report(last), err
}

func (r *Repo) lastRun(ctx context.Context, commit git.OID, query url.Values) (last *gh.CheckRun, err error) {
	if r.app.id != 0 {
		query.Set("app_id", strconv.FormatInt(r.app.id, 10))
	}
	return r.newestRun(ctx, commit, query, r.isOwn)
}

// isOwn takes any App's run for a person's own, who can only be looking.
func (r *Repo) isOwn(run *gh.CheckRun) bool {
	return !r.Bot.IsApp() || run.GetApp().GetSlug()+botSuffix == r.Bot.Name
}

// AnyReport is LastReport for whichever App gave it.
func (r *Repo) AnyReport(ctx context.Context, commit git.OID, name string) (Report, error) {
	last, err := r.newestRun(ctx, commit, url.Values{"check_name": {name}}, func(*gh.CheckRun) bool { return true })
	return report(last), err
}

func (r *Repo) newestRun(ctx context.Context, commit git.OID, query url.Values, counts func(*gh.CheckRun) bool) (last *gh.CheckRun, err error) {
	for page, err := range pages[gh.ListCheckRunsResults](ctx, r.read, "list check runs", r.path("commits/%s/check-runs", commit), query) {
		if err != nil {
			return nil, err
		}
		for _, run := range page.CheckRuns {
			if run.GetID() > last.GetID() && counts(run) {
				last = run
			}
		}
	}
	return last, nil
}

func report(last *gh.CheckRun) Report {
	return Report{
		Conclusion: Conclusion(last.GetConclusion()), Finished: last.GetCompletedAt().Time,
		Title: last.GetOutput().GetTitle(), Summary: last.GetOutput().GetSummary(),
	}
}

// SetReport makes report the App's latest check run of a name on a commit.
// It adds a run, since an update would keep the old annotations.
func (r *Repo) SetReport(ctx context.Context, commit git.OID, name string, report Report) error {
	last, err := r.LastReport(ctx, commit, name)
	same := last.Conclusion == report.Conclusion && last.Title == report.Title && forge.SameText(last.Summary, report.Summary)
	if err != nil || same && !r.IsRerun(commit) {
		return err
	}
	return r.addRun(ctx, commit, name, report)
}

// Rerun notes that someone has asked for the App's checks on commits again. GitHub shows those as queued until the App adds a run.
func (r *Repo) Rerun(commits []git.OID) { r.reruns = slices.Clone(commits) }

// IsRerun reports whether a commit still waits for that run.
func (r *Repo) IsRerun(commit git.OID) bool { return slices.Contains(r.reruns, commit) }

// FinishReruns repeats the App's last word on each commit that still waits.
func (r *Repo) FinishReruns(ctx context.Context) error {
	for _, commit := range slices.Clone(r.reruns) {
		last, err := r.lastRun(ctx, commit, url.Values{})
		if last != nil {
			err = r.addRun(ctx, commit, last.GetName(), report(last))
		}
		if err := unlessLasting(err); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) addRun(ctx context.Context, commit git.OID, name string, report Report) error {
	r.reruns = slices.DeleteFunc(r.reruns, func(other git.OID) bool { return other == commit })
	output := &gh.CheckRunOutput{Title: &report.Title, Summary: &report.Summary}
	for _, a := range report.Annotations[:min(len(report.Annotations), maxAnnotations)] {
		output.Annotations = append(output.Annotations, &gh.CheckRunAnnotation{
			Path: &a.Path, StartLine: &a.Line, EndLine: &a.Line, AnnotationLevel: gh.String("failure"), Message: &a.Message,
		})
	}
	return r.Do(Deedf("report %s as %s on commit %s: %s", name, report.Conclusion, commit.Short(), report.Title), func() error {
		_, _, err := r.write.Checks.CreateCheckRun(ctx, r.owner, r.name, gh.CreateCheckRunOptions{
			Name: name, HeadSHA: string(commit), Status: gh.String("completed"), Conclusion: gh.String(string(report.Conclusion)), Output: output,
		})
		return classify("create a check run", err)
	})
}
