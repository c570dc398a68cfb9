// Package proposal keeps one release pull request open for each chart that
// needs one, answers the commands on it, and merges it once it is approved.
package proposal

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/inspect"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
)

// Destinations says beforehand whether a chart's destinations will take a version.
type Destinations interface {
	Preview(ctx context.Context, c *source.Chart, version string) ([]notes.Destination, error)
	// Holder names a destination that has the version already, or returns "".
	Holder(ctx context.Context, chart, version string) (string, error)
}

// Proposer does the proposing for one look at one repository.
type Proposer struct {
	Repo         *source.Repository
	GitHub       *github.App
	Inspector    *inspect.Inspector
	Destinations Destinations
	Checked      *Checked

	apps    map[string]*app
	allowed map[int64]bool
	pulls   []github.Pull
	// proposed holds the pull requests that Look has dealt with, checks included.
	proposed map[int]bool
}

// The topics of the App's comments on a proposal.
const (
	topicStatus  github.Topic = "status"
	topicProblem github.Topic = "problem"
)

const branchPrefix = "chartwright/"

var notInBranch = regexp.MustCompile(`[^\w-]`)

// branchFor returns the branch of a chart's proposal. No two names share one.
func branchFor(chart string) string {
	return branchPrefix + notInBranch.ReplaceAllStringFunc(chart, func(s string) string { return fmt.Sprintf("=%x", s) })
}

// Look brings every chart's proposal up to date. A chart's failure is recorded, and does not hold up the others.
func (p *Proposer) Look(ctx context.Context) {
	open, err := p.openPulls(ctx)
	if err != nil {
		p.Repo.Fail(err)
		return
	}
	open = slices.DeleteFunc(slices.Clone(open), func(pull github.Pull) bool { return !pull.Ours || !strings.HasPrefix(pull.HeadRef, branchPrefix) })
	p.proposed = map[int]bool{}
	for _, pull := range open {
		p.proposed[pull.Number] = true
	}
	for _, c := range p.Repo.Charts {
		d := &draft{Proposer: p, chart: c, branch: branchFor(c.Name)}
		if i := slices.IndexFunc(open, func(pull github.Pull) bool { return pull.HeadRef == d.branch }); i >= 0 {
			pull := open[i]
			d.pull, open = &pull, slices.Delete(open, i, i+1)
		}
		if c.Broken == nil {
			p.Repo.Fail(d.tell(ctx, d.reconcile(ctx)))
		}
	}
	if p.Repo.Complete {
		for _, orphan := range open {
			p.Repo.Fail(p.withdraw(ctx, orphan))
		}
	}
}

func (p *Proposer) openPulls(ctx context.Context) ([]github.Pull, error) {
	if p.pulls == nil {
		pulls, err := p.Repo.GitHub.OpenPulls(ctx)
		if err != nil {
			return nil, err
		}
		p.pulls = pulls
	}
	return p.pulls, nil
}

// draft is one chart's proposal during one look.
type draft struct {
	*Proposer
	chart  *source.Chart
	branch string
	plan   *plan.Plan
	// pull and hearing are nil while no proposal is open.
	pull    *github.Pull
	hearing *hearing
	marker  marker
	lapsed  *bump.Override
	// changes is the release notes, and notChecked what the upgrade analysis left out.
	changes    notes.Changes
	notChecked []string
	// past holds the closed proposals, newest first, once they are read.
	past []github.Pull
}

func (d *draft) reconcile(ctx context.Context) (err error) {
	if d.pull != nil {
		if err := d.readOpen(ctx); err != nil {
			return err
		}
	}
	if d.plan, err = plan.Make(ctx, d.Repo.Tip, d.request(), history{d}); err != nil {
		return err
	}
	d.noteSkipped()
	switch {
	case d.plan.Level == bump.None && d.pull == nil:
		return nil
	case d.plan.Level == bump.None:
		return d.withdraw(ctx, *d.pull)
	}
	if err := d.analyse(ctx); err != nil {
		return err
	}
	if d.pull == nil {
		return d.open(ctx)
	}
	if err := d.applyOverride(ctx); err != nil {
		return err
	}
	moved, err := d.updateBranch(ctx, false)
	if err != nil {
		return err
	}
	obstacle, err := d.describe(ctx)
	if err != nil {
		return err
	}
	if moved {
		// Commands are answered, and approvals judged, against the head as GitHub then reports it.
		return nil
	}
	if _, err := d.checkPull(ctx, *d.pull, check.Change{Proposed: d.chart.Dir}); err != nil {
		return err
	}
	return d.decide(ctx, obstacle)
}

// readOpen reads the open proposal afresh, since a list lacks its mergeability and may lag behind its branch.
func (d *draft) readOpen(ctx context.Context) error {
	pull, err := d.Repo.GitHub.Pull(ctx, d.pull.Number)
	if err != nil {
		return err
	}
	tip, err := d.Repo.GitHub.BranchTip(ctx, d.branch)
	if err != nil {
		return err
	}
	if !pull.Open || tip != pull.Head {
		return fault.Passing(fmt.Errorf("pull request %d is changing", pull.Number), 0)
	}
	d.pull, d.marker = &pull, readMarker(pull.Body)
	if d.hearing, err = d.hear(ctx, pull); err != nil {
		return err
	}
	if pull.BaseRef != d.Repo.Branch {
		return fault.Fixable("the base of pull request %d was changed to %s, where nothing is released; change it back to %s, or close it", pull.Number, pull.BaseRef, d.Repo.Branch)
	}
	return d.Repo.Git.FetchCommit(ctx, pull.Head)
}

func (d *draft) request() plan.Request {
	c := d.chart
	request := plan.Request{Dir: c.Dir, Pins: c.Pins, Labels: d.Repo.Config.Labels, WaitForApp: c.WaitsForApp(d.Repo.GitHub.Name)}
	if c.App != nil {
		request.Track, request.Steps = c.App.Track(), c.App.Steps.Levels()
	}
	return request
}

func (d *draft) noteSkipped() {
	outcome := &d.Repo.Outcome
	for _, skip := range d.skipped() {
		d.Repo.Log.WithField("chart", d.chart.Name).WithField("tag", skip.Tag).Debug("release not followed: ", skip.Reason)
		if skip.Surprising && !slices.Contains(outcome.Skipped, skip) {
			outcome.Skipped = append(outcome.Skipped, skip)
		}
	}
}

// skipped returns the releases that were passed over, if they may be named here.
func (d *draft) skipped() []bump.Skip {
	if d.chart.App == nil || !d.apps[d.chart.App.Repo.Key()].quotable {
		return nil
	}
	return d.plan.Selection.Skipped
}

// tell puts a fixable error on the open proposal, and takes it off once it is gone.
func (d *draft) tell(ctx context.Context, err error) error {
	var told error
	switch {
	case d.hearing == nil:
	case err == nil:
		told = d.hearing.Unsay(ctx, topicProblem)
	case fault.IsFixable(err):
		told = d.hearing.Say(ctx, topicProblem, notes.Problem("This proposal is on hold:", err))
	}
	d.Repo.Fail(told)
	if err != nil {
		return fmt.Errorf("chart %s: %w", d.chart.Name, err)
	}
	return nil
}

// withdraw closes a proposal, and marks it so that it does not count as declined.
func (p *Proposer) withdraw(ctx context.Context, pull github.Pull) error {
	p.Repo.Log.WithField("pull", pull.Number).Info("closing a proposal that has nothing left to release")
	return p.Repo.GitHub.ClosePull(ctx, pull.Number, marker{Withdrawn: true}.above(notes.Withdrawn))
}
