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
	// after holds the charts that it follows into a proposal.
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

	// These spare a second plan from asking again.
	ownChanges  []bump.Change
	changesRead bool
	appEvidence []bump.Evidence
}

func (m *member) moves() bool { return m.err == nil && m.plan != nil && m.plan.Level != bump.None }

// isUndecided reports whether a failure may pass, so that nothing may be concluded from it yet.
func (m *member) isUndecided() bool { return m.err != nil && !fault.IsLasting(m.err) }

// leads reports whether the chart moves for reasons of its own, and not in the wake of another.
func (m *member) leads() bool { return !slices.ContainsFunc(m.after, (*member).moves) }

// drafts plans every chart, and returns a draft for each set of charts that belong in one proposal.
func (p *Proposer) drafts(ctx context.Context, open map[string]github.Pull) []*draft {
	p.members = map[string]*member{}
	var members []*member
	for _, c := range p.Repo.Charts {
		if c.Broken == nil {
			m := &member{Proposer: p, chart: c}
			members, p.members[c.Name] = append(members, m), m
		}
	}
	p.findProposals(members, open)
	together := newParty()
	for _, m := range members {
		if m.err = m.makePlan(ctx); m.moves() || m.err != nil {
			together.join(m, m.after)
		}
	}
	var drafts []*draft
	byLeader := map[*member]*draft{}
	for _, m := range members {
		if !m.moves() && m.err == nil {
			continue
		}
		leader := together.leader(m)
		if byLeader[leader] == nil {
			byLeader[leader] = &draft{Proposer: p, lead: leader.chart.Name, branch: p.chartBranch(leader.chart.Name)}
			drafts = append(drafts, byLeader[leader])
		}
		m.draft = byLeader[leader]
		if m.draft.members = append(m.draft.members, m); m.chart.Group != "" && m.draft.group == "" {
			m.draft.group, m.draft.lead, m.draft.branch = m.chart.Group, "", p.groupBranch(m.chart.Group)
		}
	}
	return drafts
}

// findProposals tells each member where its proposals may have been, and which open one has it.
func (p *Proposer) findProposals(members []*member, open map[string]github.Pull) {
	related := newParty()
	for _, m := range members {
		related.join(m, m.dependencies())
	}
	shared := map[*member][]string{}
	for _, m := range members {
		leader := related.leader(m)
		if p.Repo.Graph.Needed(m.chart.Name) {
			shared[leader] = append(shared[leader], p.chartBranch(m.chart.Name))
		}
		if branch := p.groupBranch(m.chart.Group); m.chart.Group != "" && !slices.Contains(shared[leader], branch) {
			shared[leader] = append(shared[leader], branch)
		}
	}
	markers := map[string]marker{}
	for branch, pull := range open {
		markers[branch] = readMarker(pull.Body)
	}
	for _, m := range members {
		own := p.chartBranch(m.chart.Name)
		m.branches = slices.Compact(slices.Sorted(slices.Values(append([]string{own}, shared[related.leader(m)]...))))
		for _, branch := range m.branches {
			_, listed := markers[branch].Charts[m.chart.Name]
			if pull, isOpen := open[branch]; isOpen && (branch == own || m.pull == nil && (listed || markers[branch].isLost())) {
				m.pull = &pull
			}
		}
	}
}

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
		if moved {
			request.Dependencies, m.after = append(request.Dependencies, dependency), append(m.after, m.members[edge.Name])
		}
		if err != nil {
			return err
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

func (m *member) dependency(ctx context.Context, edge depgraph.Edge) (dependency plan.Dependency, moved bool, err error) {
	switch other := m.members[edge.Name]; {
	case other == nil:
		return dependency, false, nil
	case other.isUndecided():
		return dependency, true, other.err
	case other.moves():
		dependency, moved = other.plan.AsDependency(m.Repo.Graph, m.chart.Name, edge)
		return dependency, moved, nil
	}
	return m.chart.Overtaken(ctx, edge)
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

// party puts members that share a group or a dependency together, under the one that was first to join.
type party struct {
	follows map[*member]*member
	rank    map[*member]int
	groups  map[config.Word]*member
}

func newParty() party {
	return party{map[*member]*member{}, map[*member]int{}, map[config.Word]*member{}}
}

func (p party) leader(m *member) *member {
	if _, ranked := p.rank[m]; !ranked {
		p.rank[m] = len(p.rank)
	}
	for p.follows[m] != nil {
		m = p.follows[m]
	}
	return m
}

func (p party) join(m *member, others []*member) {
	if group := m.chart.Group; p.groups[group] != nil {
		others = append(slices.Clip(others), p.groups[group])
	} else if group != "" {
		p.groups[group] = m
	}
	for _, other := range others {
		first, second := p.leader(other), p.leader(m)
		if p.rank[second] < p.rank[first] {
			first, second = second, first
		}
		if first != second {
			p.follows[second] = first
		}
	}
	p.leader(m)
}
