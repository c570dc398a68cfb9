package proposal

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/depgraph"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/plan"
	"github.com/chartwright/chartwright/internal/source"
)

// member is one chart during one look.
type member struct {
	*Proposer
	chart *source.Chart
	// plan is nil if the chart certainly needs no release, or if err says why that cannot be told.
	plan *plan.Plan
	err  error
	// pull is the open proposal that has the chart now, and draft the one that is to have it.
	pull  *github.Pull
	draft *draft
	// after holds the charts that it follows into a proposal, and group the group that it joins.
	group config.Word
	after []*member
	// branches holds those that its proposals may have been on.
	branches []string

	// evidence is the level before any override, and lapsed an override that has ended.
	evidence bump.Level
	lapsed   *bump.Override
	// changes is the release notes, and notChecked what the upgrade analysis left out.
	changes    notes.Changes
	notChecked []string
	unanalysed bool
	images     imageReport
	// embeds names the charts whose unreleased changes this one would package.
	embeds []string

	// These spare a second plan from asking again.
	ownChanges  []bump.Change
	changesRead bool
	appEvidence []bump.Evidence
}

func (m *member) moves() bool { return m.err == nil && m.plan != nil && m.plan.Level != bump.None }

// isUndecided reports whether a failure says nothing of the chart, so that nothing may be concluded from it.
func (m *member) isUndecided() bool { return m.err != nil && !fault.IsFixable(m.err) }

// leads reports whether the chart moves for reasons of its own, and not in the wake of another.
func (m *member) leads() bool { return !slices.ContainsFunc(m.after, (*member).moves) }

func (m *member) dependencies() []*member {
	var others []*member
	for _, edge := range m.chart.Follows() {
		if other := m.members[edge.Name]; other != nil {
			others = append(others, other)
		}
	}
	return others
}

// makePlan plans the chart's release, after those of its dependencies.
func (m *member) makePlan(ctx context.Context) error {
	m.plan, m.after = nil, nil
	if err := m.Repo.Graph.Circle(m.chart.Name); err != nil {
		return err
	}
	request := m.chart.Request(m.Repo.GitHub.Name)
	for _, edge := range m.chart.Follows() {
		dependency, moved, err := m.dependency(ctx, edge)
		if err != nil {
			return err
		}
		if moved {
			request.Dependencies = append(request.Dependencies, dependency)
		}
	}
	if untouched, err := m.chart.Untouched(ctx); err != nil || untouched && len(m.chart.Upstreams())+len(request.Dependencies) == 0 {
		return err
	}
	made, err := plan.Make(ctx, m.Repo.Tip, request, history{m})
	if err != nil {
		return err
	}
	m.plan = made
	outcome := &m.Repo.Outcome
	for _, feed := range made.Feeds() {
		outcome.WakeBy(feed.Ripens)
	}
	for _, skip := range m.skipped() {
		m.Repo.Log.WithField("chart", m.chart.Name).WithField("tag", skip.Tag).Debug("release not followed: ", skip.Reason)
		if skip.Surprising && !slices.Contains(outcome.Skipped, skip) {
			outcome.Skipped = append(outcome.Skipped, skip)
		}
	}
	return nil
}

// dependency returns where a dependency has moved to, or is about to, and joins its proposal.
func (m *member) dependency(ctx context.Context, edge depgraph.Edge) (dependency plan.Dependency, moved bool, err error) {
	other := m.members[edge.Name]
	if other == nil {
		return dependency, false, nil
	}
	var apart bool
	if other.pull == nil || m.pull == nil || other.pull.Number != m.pull.Number {
		if apart, err = m.staysOutOf(ctx, m.chartBranch(edge.Name)); err != nil {
			return dependency, false, err
		}
	}
	switch {
	case other.isUndecided():
		moved, err = true, other.err
	case other.moves() && !apart:
		dependency, moved = other.plan.AsDependency(m.Repo.Graph, m.chart.Name, edge)
	default:
		dependency, moved, err = m.chart.Overtaken(ctx, edge)
	}
	if moved && !apart {
		m.after = append(m.after, other)
	}
	return dependency, moved, err
}

// skipped returns the releases that were passed over, if they may be named here.
func (m *member) skipped() []bump.Skip {
	var skipped []bump.Skip
	for _, feed := range m.plan.Feeds() {
		if !m.Upstreams.Opened(feed.Repo).Quotable {
			continue
		}
		for _, skip := range feed.Skipped {
			if !feed.IsApp {
				skip.Tag = fmt.Sprintf("%s %s", feed.Repo, skip.Tag)
			}
			skipped = append(skipped, skip)
		}
	}
	return skipped
}
