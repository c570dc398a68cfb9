package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/proposal"
	"github.com/chartwright/chartwright/internal/decide/result"
	"github.com/chartwright/chartwright/internal/decide/verdict"
	"github.com/chartwright/chartwright/internal/release/discuss"
	"github.com/chartwright/chartwright/internal/world/github"
)

const (
	// Name is that of the check.
	Name = "chartwright/check"
	// horizon keeps a new installation from spending its rate limit on
	// abandoned pull requests. Any activity brings one back.
	horizon = 30 * 24 * time.Hour
	// These leave time for releases when many pull requests need checking.
	checksPerLook = 25
	checkingTime  = time.Minute
)

// Pulls gives the pull requests of one release branch their check, during one look.
type Pulls struct {
	Checker
	People *discuss.People
	Cache  *Cache
	// Invalid is set if the branch's configuration is invalid, and an empty one stands in its place.
	Invalid bool
	// SkipForks keeps the charts of forks from being read.
	SkipForks bool

	out result.Result
}

// Run checks every merge group, and every open pull request that is not a proposal. The result has the verdicts of Proposal too.
func (p *Pulls) Run(ctx context.Context, open []github.Pull) result.Result {
	branches := proposal.NewBranches(p.Base.Config, p.Base.Line())
	p.out.Fail(p.checkGroups(ctx, open, branches))
	proposals := proposal.Numbers(branches, open, p.Base.Names())
	budget, deadline := checksPerLook, time.Now().Add(checkingTime)
	for _, pull := range open {
		if !p.judges(pull, open) || branches.Owns(pull) && !p.Invalid {
			continue
		}
		if budget == 0 || time.Now().After(deadline) {
			p.out.Holds = append(p.out.Holds, hold.Hold{Reason: hold.Backlog, Detail: "more pull requests are to be checked", Retry: 20 * time.Second})
			break
		}
		worked, err := p.check(ctx, pull, Change{Proposals: proposals})
		p.out.Fail(err)
		if worked {
			budget--
		}
	}
	return p.out
}

// Proposal brings the check of one of the App's own pull requests up to date.
func (p *Pulls) Proposal(ctx context.Context, pull github.Pull) error {
	_, err := p.check(ctx, pull, Change{Proposed: true})
	return err
}

// judges reports whether a pull request's check is this branch's to give. The default branch speaks for those that release nothing.
func (p *Pulls) judges(pull github.Pull, open []github.Pull) bool {
	repo := p.Base
	releases := func(branch string) bool {
		return branch == repo.Branch || slices.Contains(repo.Config.Branches(), config.Branch(branch))
	}
	switch {
	case repo.Now().Sub(pull.Updated) > horizon && !repo.GitHub.IsRerun(pull.Head):
		return false
	case pull.BaseRef == repo.Branch:
		return true
	}
	// A check belongs to a commit, so another base must not speak for a release branch.
	return repo.Main == nil && !slices.ContainsFunc(open, func(other github.Pull) bool { return other.Head == pull.Head && releases(other.BaseRef) })
}

func (p *Pulls) checkGroups(ctx context.Context, open []github.Pull, branches proposal.Branches) error {
	if len(open) == 0 {
		return nil
	}
	groups, err := p.Base.GitHub.MergeGroups(ctx, p.Base.Branch, p.Base.Tips)
	for _, group := range groups {
		i := slices.IndexFunc(open, func(pull github.Pull) bool { return pull.Number == group.Pull })
		if i < 0 {
			continue
		}
		pull := open[i]
		pull.Head = group.Head
		_, err := p.check(ctx, pull, Change{Fork: group.Base, Proposed: branches.Owns(pull)})
		p.out.Fail(err)
	}
	return err
}

// check brings one commit's check up to date, and reports whether that took any work.
func (p *Pulls) check(ctx context.Context, pull github.Pull, change Change) (worked bool, err error) {
	repo := p.Base
	// A verdict on no chart holds whatever else happens.
	untouched := newState(repo.GitHub, pull.Head, pull.BaseRef, repo.ConfigRevision())
	exact := newState(repo.GitHub, untouched, repo.Tip.Commit, pull.Updated, pull.Title, pull.Labels, change.Proposed, change.Proposals)
	if (p.Cache.has(untouched) || p.Cache.has(exact)) && !repo.GitHub.IsRerun(pull.Head) {
		return false, nil
	}
	report, remember := github.Report{Conclusion: github.Success, Title: "Not a release branch", Summary: "Charts are released only from " + notes.Code(repo.Branch) + ", and from the branches of their lines."}, &untouched
	if pull.BaseRef == repo.Branch && pull.FromFork && p.SkipForks {
		report = github.Report{Conclusion: github.Neutral, Title: "A fork is not checked here", Summary: notes.ForkNotChecked}
	} else if pull.BaseRef == repo.Branch {
		review, err := p.review(ctx, pull, change)
		if err != nil {
			return true, fmt.Errorf("check pull request %d: %w", pull.Number, err)
		}
		var chosen Choices
		if bump.Highest(review.Evidence(nil)) != bump.None && !change.Proposed {
			if chosen, err = p.choices(ctx, pull, review); err != nil {
				return true, err
			}
		}
		verdicts, passed := review.Verdicts(chosen)
		p.out.Checks = append(p.out.Checks, result.Check{Pull: pull.Number, Verdicts: verdicts, Passed: passed})
		report = p.report(verdicts, review.Configuration, passed)
		if review.Provisional {
			remember = nil
		} else if len(verdicts) > 0 {
			remember = &exact
		}
	}
	if err = repo.GitHub.SetReport(ctx, pull.Head, Name, report); err == nil && remember != nil {
		p.Cache.states.Add(*remember, struct{}{})
	}
	return remember != nil, err
}

func (p *Pulls) review(ctx context.Context, pull github.Pull, change Change) (_ *Review, err error) {
	repo := p.Base.Git
	if err := repo.FetchCommit(ctx, pull.Head); err != nil {
		return nil, err
	}
	if change.Fork == "" {
		if change.Fork, err = repo.MergeBase(ctx, p.Base.Tip.Commit, pull.Head); err != nil {
			return nil, err
		}
	}
	change.Fork = cmp.Or(change.Fork, p.Base.Tip.Commit)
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
	return p.Review(ctx, change)
}

func (p *Pulls) report(verdicts []verdict.Verdict, configuration []error, passed bool) github.Report {
	report := github.Report{Conclusion: github.Success, Title: "No chart has changed", Summary: p.Base.Commands().Check(verdicts, configuration)}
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
		report.Conclusion, report.Title = github.Failure, notes.CheckTitle(verdicts)
	case len(verdicts) > 0:
		report.Title = notes.CheckTitle(verdicts)
	case p.Invalid:
		report.Conclusion, report.Title = github.Neutral, "Charts are not checked"
		report.Summary = fmt.Sprintf("`%s` on %s is invalid, so no chart is checked until that is fixed.", config.Path, notes.Code(p.Base.Branch))
	}
	return report
}
