package proposal

import (
	"context"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/chartwright/chartwright/internal/check"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
)

// draft is one proposal during one look.
type draft struct {
	*Proposer
	// The branch is named after a group, or else after the lead, a chart.
	branch, lead string
	group        config.Word
	// members has each chart after its dependencies. Those that fail are moved to leftOut.
	members, leftOut []*member
	// pull and hearing are nil while no proposal is open.
	pull    *github.Pull
	hearing *hearing
	marker  marker
	// commits holds the branch's own, newest first, and byHand the paths that people changed in them.
	commits []git.Revision
	byHand  map[string]bool
	trail   trail
}

func (d *draft) reconcile(ctx context.Context) (err error) {
	if d.pull != nil {
		if err := d.readOpen(ctx); err != nil {
			return err
		}
	}
	if err := d.settle(ctx); err != nil {
		return err
	}
	switch {
	case len(d.members) == 0 && d.pull == nil:
		return nil
	case len(d.members) == 0:
		return d.withdraw(ctx, *d.pull, notes.Withdrawn)
	case d.pull == nil:
		return d.open(ctx)
	}
	moved, err := d.updateBranch(ctx, false)
	if err != nil {
		return err
	}
	if err := d.mustHoldNoStrayBump(ctx); err != nil {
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
	if _, err := d.checkPull(ctx, *d.pull, check.Change{Proposed: true}); err != nil {
		return err
	}
	return d.decide(ctx, obstacle)
}

// settle gives each member its final version, which decides those of its dependants.
// One that a maintainer has to fix is left out, so that it does not hold up the others.
func (d *draft) settle(ctx context.Context) error {
	choices, err := d.choices(ctx)
	if err != nil {
		return err
	}
	all := d.members
	d.members = nil
	for _, m := range all {
		if m.err == nil && len(m.after) > 0 {
			m.err = m.makePlan(ctx)
		}
		if m.moves() {
			m.err = m.analyse(ctx, len(all) > 1 && m.chart.Name != d.lead)
		}
		if m.moves() {
			m.err = m.applyOverride(ctx, choices)
		}
		switch {
		case m.isUndecided():
			return m.err
		case m.err != nil:
			d.leftOut = append(d.leftOut, m)
		case m.moves():
			d.members = append(d.members, m)
		}
	}
	for i, m := range d.leftOut {
		if i > 0 || len(d.members) > 0 {
			d.Repo.Fail(fmt.Errorf("chart %s: %w", m.chart.Name, m.err))
		}
	}
	if len(d.members) == 0 && len(d.leftOut) > 0 {
		return d.leftOut[0].err
	}
	return nil
}

func (d *draft) plans() plan.Batch {
	batch := make(plan.Batch, len(d.members))
	for i, m := range d.members {
		batch[i] = m.plan
	}
	return batch
}

// subject names the proposal in the log and in errors.
func (d *draft) subject() string {
	if d.group != "" {
		return "group " + string(d.group)
	}
	return "chart " + d.lead
}

func (d *draft) log(event string, fields logrus.Fields) {
	for _, m := range d.members {
		d.Repo.Log.WithFields(fields).WithField("chart", m.chart.Name).WithField("pull", d.pull.Number).Info(event, " ", m.plan.Version.To)
	}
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
	if err := d.Repo.Git.FetchCommit(ctx, pull.Head); err != nil {
		return err
	}
	d.commits, err = d.Repo.Git.Log(ctx, d.Repo.Tip.Commit, pull.Head)
	d.byHand = map[string]bool{}
	for _, revision := range slices.DeleteFunc(slices.Clone(d.commits), d.isOurs) {
		for _, change := range revision.Changes {
			d.byHand[change.Path] = d.byHand[change.Path] || !revision.Merge
		}
	}
	return err
}

// isOurs goes by a commit's addresses. An amended commit keeps the App as its author, but is a person's work.
func (p *Proposer) isOurs(r git.Revision) bool { return p.Repo.GitHub.Bot.Made(r) }

// onlyOurs reports whether the commits hold nobody else's work.
func (p *Proposer) onlyOurs(commits []git.Revision) bool {
	return !slices.ContainsFunc(commits, func(r git.Revision) bool { return !p.isOurs(r) })
}

// sameCharts reports whether two commits would package the same files for every member.
func (d *draft) sameCharts(ctx context.Context, a, b git.OID) (bool, error) {
	for _, m := range d.members {
		if same, err := m.chart.Same(ctx, a, b); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

// tell puts a fixable error on the open proposal, and takes it off once it is gone.
func (d *draft) tell(ctx context.Context, err error) error {
	d.trail.err = err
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
		return fmt.Errorf("%s: %w", d.subject(), err)
	}
	return nil
}
