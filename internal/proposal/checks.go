package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
)

const (
	checkName = "chartwright/check"
	// checkHorizon keeps a new installation from spending its rate limit on
	// abandoned pull requests. Any activity brings one back.
	checkHorizon = 30 * 24 * time.Hour
	// These leave time for releases when many pull requests need checking.
	checksPerLook = 25
	checkingTime  = time.Minute
)

// Checked remembers the states of pull requests whose check is up to date.
type Checked struct {
	states *lru.Cache[checkState, struct{}]
}

type checkState struct {
	repository int64
	head       git.OID
	// details is everything else that the verdict depends on.
	details string
}

// NewChecked returns an empty memory.
func NewChecked() *Checked {
	states, _ := lru.New[checkState, struct{}](16384)
	return &Checked{states}
}

// Check gives a check to every pull request that is not a proposal, and to every merge group.
func (p *Proposer) Check(ctx context.Context) {
	pulls, err := p.OpenPulls(ctx)
	if err != nil {
		p.Repo.Fail(err)
		return
	}
	p.Repo.Fail(p.checkGroups(ctx, pulls))
	budget, deadline := checksPerLook, time.Now().Add(checkingTime)
	for _, pull := range pulls {
		// A check belongs to a commit, so another base must not speak for the release branch.
		twin := slices.ContainsFunc(pulls, func(o github.Pull) bool { return o.Head == pull.Head && p.isReleaseBranch(o.BaseRef) })
		if !p.judges(pull) || pull.BaseRef != p.Repo.Branch && twin || p.Repo.Now().Sub(pull.Updated) > checkHorizon || p.proposed[pull.Number] {
			continue
		}
		if budget == 0 || time.Now().After(deadline) {
			p.Repo.Fail(fault.Passing(errors.New("more pull requests are to be checked"), 20*time.Second))
			return
		}
		worked, err := p.checkPull(ctx, pull, check.Change{})
		if p.Repo.Fail(err); worked {
			budget--
		}
	}
}

func (p *Proposer) isReleaseBranch(branch string) bool {
	return branch == p.Repo.Branch || slices.Contains(p.Repo.Config.Branches(), config.Branch(branch))
}

// judges reports whether a pull request's check is this branch's to give. The default branch speaks for those that release nothing.
func (p *Proposer) judges(pull github.Pull) bool {
	return pull.BaseRef == p.Repo.Branch || p.Repo.Main == nil && !p.isReleaseBranch(pull.BaseRef)
}

func (p *Proposer) checkGroups(ctx context.Context, pulls []github.Pull) error {
	if len(pulls) == 0 {
		return nil
	}
	groups, err := p.Repo.GitHub.MergeGroups(ctx, p.Repo.Branch)
	for _, group := range groups {
		i := slices.IndexFunc(pulls, func(pull github.Pull) bool { return pull.Number == group.Pull })
		if i < 0 {
			continue
		}
		pull, change := pulls[i], check.Change{Fork: group.Base, Proposed: p.owns(pulls[i])}
		pull.Head = group.Head
		_, err := p.checkPull(ctx, pull, change)
		p.Repo.Fail(err)
	}
	return err
}

// checkPull brings one commit's check up to date, and reports whether that took any work.
func (p *Proposer) checkPull(ctx context.Context, pull github.Pull, change check.Change) (worked bool, err error) {
	// A verdict on no chart holds whatever else happens.
	untouched := checkState{p.Repo.GitHub.ID, pull.Head, fmt.Sprint(pull.BaseRef, p.Repo.ConfigRevision())}
	exact := untouched
	exact.details += fmt.Sprint(p.Repo.Tip.Commit, pull.Updated, pull.Title, pull.Labels, change.Proposed)
	if p.Checked.states.Contains(untouched) || p.Checked.states.Contains(exact) {
		return false, nil
	}
	report, remember := github.Report{Conclusion: github.Success, Title: "Not a release branch", Summary: "Charts are released only from " + notes.Code(p.Repo.Branch) + ", and from the branches of their lines."}, &untouched
	if pull.BaseRef == p.Repo.Branch {
		result, err := p.runCheck(ctx, pull, change)
		if err != nil {
			return true, fmt.Errorf("check pull request %d: %w", pull.Number, err)
		}
		var override *bump.Override
		if result.Level() != bump.None && !change.Proposed {
			if override, err = p.checkOverride(ctx, pull, result.Level()); err != nil {
				return true, err
			}
		}
		verdicts, passed := result.Verdicts(override)
		report = p.checkReport(verdicts, result.Configuration, passed)
		if result.Provisional {
			remember = nil
		} else if len(verdicts) > 0 {
			remember = &exact
		}
	}
	if err = p.Repo.GitHub.SetReport(ctx, pull.Head, checkName, report); err == nil && remember != nil {
		p.Checked.states.Add(*remember, struct{}{})
	}
	return remember != nil, err
}

func (p *Proposer) runCheck(ctx context.Context, pull github.Pull, change check.Change) (_ *check.Result, err error) {
	repo := p.Repo.Git
	if err := repo.FetchCommit(ctx, pull.Head); err != nil {
		return nil, err
	}
	if change.Fork == "" {
		if change.Fork, err = repo.MergeBase(ctx, p.Repo.Tip.Commit, pull.Head); err != nil {
			return nil, err
		}
	}
	if change.Fork == "" {
		change.Fork = p.Repo.Tip.Commit
	}
	if change.Head, err = repo.Snapshot(ctx, pull.Head); err != nil {
		return nil, err
	}
	differences, err := repo.Diff(ctx, change.Fork, pull.Head)
	if err != nil {
		return nil, err
	}
	for _, difference := range differences {
		change.Paths = append(change.Paths, difference.Path)
	}
	change.Pull = pull.Change(fmt.Sprintf("#%d", pull.Number))
	return check.Checker{Base: p.Repo, Inspector: p.Inspector, RequireBump: p.Repo.Config.RequireBump, Published: p.Destinations.Holder}.Run(ctx, change)
}

func (p *Proposer) checkReport(verdicts []notes.Verdict, configuration []error, passed bool) github.Report {
	report := github.Report{Conclusion: github.Success, Title: "No chart has changed", Summary: p.Repo.Commands().Check(verdicts, configuration)}
	for _, problem := range configuration {
		report.Annotations = append(report.Annotations, ConfigAnnotations(problem)...)
	}
	for _, v := range verdicts {
		if v.Failed {
			report.Annotations = append(report.Annotations, github.Annotation{Path: v.File, Line: v.Line, Message: notes.Line(v.Outcome)})
		}
	}
	switch {
	case len(configuration) > 0:
		report.Conclusion, report.Title = github.Failure, "The configuration has mistakes"
	case !passed:
		report.Conclusion, report.Title = github.Failure, "A chart cannot be released like this"
	case len(verdicts) > 0:
		report.Title = "Each changed chart can be released"
	case p.Repo.Unconfigured:
		report.Conclusion, report.Title = github.Neutral, "Charts are not checked"
		report.Summary = fmt.Sprintf("`%s` on %s is invalid, so no chart is checked until that is fixed.", config.Path, notes.Code(p.Repo.Branch))
	}
	return report
}

// ConfigAnnotations returns the lines of the repository's own configuration that an error is about.
func ConfigAnnotations(err error) []github.Annotation {
	var invalid *config.InvalidError
	if !errors.As(err, &invalid) || err.Error() != invalid.Error() {
		return nil
	}
	marks := make([]github.Annotation, len(invalid.Problems))
	for i, problem := range invalid.Problems {
		marks[i] = github.Annotation{Path: invalid.File, Line: problem.Line, Message: notes.Line(problem.Message)}
	}
	return marks
}
