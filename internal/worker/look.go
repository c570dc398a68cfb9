package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/onboard"
	"github.com/chartwright/chartwright/internal/proposal"
	"github.com/chartwright/chartwright/internal/publish"
	"github.com/chartwright/chartwright/internal/source"
	"github.com/chartwright/chartwright/internal/upstream"
)

// Looker reconciles one repository at a time.
type Looker struct {
	publish.Means
	Checked *proposal.Checked
	Recall  *Recall
	// Onboarding is nil if no configuration is offered.
	Onboarding *onboard.Host
	Now        func() time.Time
}

// Look reads a repository's present state, works out what should be, and does the difference.
func (l Looker) Look(ctx context.Context, visit Visit) source.Outcome {
	if l.Recall.still(ctx, visit, l.Now()) {
		return source.Outcome{PassedOver: true}
	}
	ctx, pulse := github.WithPulse(ctx)
	outcome := l.look(ctx, visit)
	l.record(ctx, visit.Log, &outcome)
	l.Recall.note(visit.Repository, pulse, outcome, l.Now())
	return outcome
}

func (l Looker) look(ctx context.Context, visit Visit) source.Outcome {
	name, log := visit.Repository, visit.Log
	repo := &source.Repository{Log: log, Now: l.Now, Memory: l.Recall.charts}
	var err error
	repo.GitHub, err = l.GitHub.Open(ctx, name)
	if errors.Is(err, github.ErrNotInstalled) || err == nil && repo.GitHub.Archived {
		log.WithError(err).Debug("nothing to look at")
		if err == nil {
			repo.BeginReport() // of no charts
		}
		repo.Fail(l.Store.Watch(ctx, name, nil))
		return repo.Outcome
	}
	if err != nil {
		return source.Outcome{Errors: []error{err}}
	}
	repo.Branch = repo.GitHub.DefaultBranch
	tip, err := repo.GitHub.BranchTip(repo.GitHub.Watch(ctx, "tip"), repo.Branch)
	if tip == "" || err != nil {
		repo.Fail(err)
		return repo.Outcome
	}
	repo.Config, err = l.Recall.configAt(ctx, repo.GitHub, tip)
	switch {
	case fault.IsFixable(err):
		// Nothing is released, but the pull request that fixes the file must still get its check.
		repo.Fail(err)
		repo.Outcome.Progress.Invalid = err
		repo.Config, repo.Unconfigured, err = &config.File{}, true, nil
	case err == nil:
		err = l.Store.Watch(ctx, name, repo.Config.Others())
	}
	if err == nil {
		repo.BeginReport()
	}
	if err == nil && repo.Config == nil && l.Onboarding != nil {
		err = l.Onboarding.Offer(ctx, repo, tip)
	}
	if err != nil || repo.Config == nil {
		repo.Fail(err)
		return repo.Outcome
	}
	repo.Fail(l.reconcile(ctx, repo, tip))
	if len(repo.Config.Charts) == 0 {
		repo.GitHub.Unwatch(ctx, "pulls") // no release waits for them, and every publisher watches this repository already
	}
	repo.Fail(showStatus(ctx, repo, tip))
	return repo.Outcome
}

func (l Looker) reconcile(ctx context.Context, repo *source.Repository, tip git.OID) (err error) {
	if repo.Git, err = l.Mirrors.Open(ctx, source.MirrorKey(repo.GitHub), repo.GitHub.Remote()); err != nil {
		return err
	}
	defer repo.Git.Close()
	tips, err := otherTips(ctx, repo, tip)
	if err != nil {
		return err
	}
	upstreams := &upstream.Set{App: l.GitHub, Home: repo.GitHub}
	if err := l.reconcileBranch(ctx, repo, tip, upstreams); err != nil {
		return err
	}
	for _, branch := range repo.Config.Branches() {
		line := repo.Line(branch)
		if tip := tips[string(branch)]; tip == "" || line.Branch == repo.Branch {
			line.Fail(fault.Fixable("%s names it under lines, but it is missing or is the default branch; create it, or remove the line", config.Path))
		} else {
			line.Fail(l.reconcileBranch(ctx, line, tip, upstreams))
		}
		repo.Absorb(line)
	}
	return nil
}

// otherTips reads every branch in one request, if more than the default one matters.
func otherTips(ctx context.Context, repo *source.Repository, tip git.OID) (map[string]git.OID, error) {
	publishesHere := slices.ContainsFunc(repo.Config.Publish, func(d config.Destination) bool { return d.Pages != nil && d.Pages.Repo.Is(repo.GitHub.Name) })
	if !publishesHere && len(repo.Config.Branches()) == 0 {
		return nil, nil
	}
	tips, err := repo.GitHub.Branches(repo.GitHub.Watch(ctx, "branches"))
	if tips[repo.Branch] == tip {
		repo.GitHub.Unwatch(ctx, "tip")
	}
	return tips, err
}

func (l Looker) reconcileBranch(ctx context.Context, repo *source.Repository, tip git.OID, upstreams *upstream.Set) error {
	publisher := &publish.Publisher{Means: l.Means, Repo: repo}
	proposer := &proposal.Proposer{
		Repo: repo, Upstreams: upstreams, Inspector: l.Inspector, Destinations: publisher, Checked: l.Checked,
		Registries: l.HTTP, Credentials: l.Credentials,
	}
	publisher.Gate, repo.Addresses = proposer, publisher.Addresses
	if err := repo.Load(ctx, tip); err != nil {
		return err
	}
	if !repo.Unconfigured {
		publisher.Look(ctx)
		proposer.Look(ctx)
		proposer.Report(ctx)
		if err := publisher.Report(ctx); err != nil {
			repo.Log.WithError(err).Warn(notRecorded)
			repo.Outcome.WakeBy(l.Now())
		}
		repo.EndReport()
	}
	proposer.Check(ctx)
	open, err := proposer.OpenPulls(ctx)
	if err != nil || repo.Main != nil {
		return err
	}
	return onboard.Retire(ctx, repo.GitHub, open)
}

const statusCheck = "chartwright/status"

// errOurs stands for an error whose text may tell of the operator's machine.
var errOurs = errors.New("the App met an error of its own, and keeps trying; if this stays, ask its operator, whose log has the cause")

// showStatus puts what a maintainer can fix in a check on the release branch.
// A healthy repository gets no check, unless one has to be taken back.
func showStatus(ctx context.Context, repo *source.Repository, tip git.OID) error {
	var problems []error
	report := github.Report{Conclusion: github.Success, Title: "Nothing needs attention"}
	for _, err := range repo.Outcome.Errors {
		switch _, passing := fault.RetryAfter(err); {
		case fault.IsFixable(err):
			problems = append(problems, err)
			report.Annotations = append(report.Annotations, proposal.ConfigAnnotations(err)...)
		case !passing && !slices.Contains(problems, errOurs):
			problems = append(problems, errOurs)
		}
	}
	switch {
	case len(problems) > 0:
		report.Conclusion, report.Title = github.Failure, "Releases need attention"
	case len(repo.Outcome.Errors) > 0:
		return nil // the look was cut short, so it cannot vouch for anything
	case len(repo.Outcome.Skipped) > 0:
		report.Conclusion, report.Title = github.Neutral, "Some releases are not followed"
	default:
		if last, err := repo.GitHub.LastReport(ctx, tip, statusCheck); err != nil || last.Conclusion == "" {
			return err
		}
	}
	report.Summary = notes.Status(problems, repo.Outcome.Skipped)
	return repo.GitHub.SetReport(ctx, tip, statusCheck, report)
}
