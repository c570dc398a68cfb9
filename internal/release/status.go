package release

import (
	"context"
	"errors"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/release/check"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

const statusCheck = "chartwright/status"

// errOurs stands for an error whose text may tell of the operator's machine.
var errOurs = errors.New("the job met an error of its own, and keeps trying; if this stays, ask the App's operator or see the workflow's run, whose log has the cause")

// showStatus puts what a maintainer can fix in a check on the release branch.
// A healthy repository gets no check, unless one has to be taken back.
func showStatus(ctx context.Context, hub *github.Repo, tip git.OID, r result.Result) error {
	var problems []error
	report := github.Report{Conclusion: github.Success, Title: "Nothing needs attention"}
	for _, err := range r.Errors {
		_, passing := fault.RetryAfter(err)
		switch {
		case fault.IsFixable(err):
			problems = append(problems, err)
			report.Annotations = append(report.Annotations, check.ConfigAnnotations(err)...)
		case !passing && !slices.Contains(problems, errOurs):
			problems = append(problems, errOurs)
		}
	}
	skipped, waits := r.Skipped(), r.Waits()
	switch {
	case len(problems) > 0:
		report.Conclusion, report.Title = github.Failure, "Releases need attention"
	case len(waits) > 0 && len(r.Errors) == 0:
		report.Conclusion, report.Title = github.Neutral, "Some releases are waiting"
	case len(r.Errors)+len(r.Retries()) > 0, r.Again:
		return nil // the look was cut short, so it cannot vouch for anything
	case len(skipped) > 0:
		report.Conclusion, report.Title = github.Neutral, "Some releases are not followed"
	default:
		if last, err := hub.LastReport(ctx, tip, statusCheck); err != nil || last.Conclusion == "" {
			return err
		}
	}
	report.Summary = notes.Status(problems, waits, skipped)
	return hub.SetReport(ctx, tip, statusCheck, report)
}
