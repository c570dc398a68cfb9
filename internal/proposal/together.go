package proposal

import (
	"context"
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/github"
)

// drafts plans every chart, and returns a draft for each set of charts that belong in one proposal.
func (p *Proposer) drafts(ctx context.Context, open map[string]github.Pull) []*draft {
	p.members, p.touched = map[string]*member{}, map[int]bool{}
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
		m.group = m.chart.Group
		if m.group != "" {
			var apart bool
			if apart, m.err = m.staysOutOf(ctx, p.groupBranch(m.group)); apart {
				m.group = ""
			}
		}
		if m.err == nil {
			m.err = m.makePlan(ctx)
		}
		if m.moves() || m.err != nil {
			together.join(m, m.group, m.after)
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
		if m.draft.members = append(m.draft.members, m); m.group != "" && m.draft.group == "" {
			m.draft.group, m.draft.lead, m.draft.branch = m.group, "", p.groupBranch(m.group)
		}
	}
	return drafts
}

// findProposals tells each member where its proposals may have been, and which open one has it.
func (p *Proposer) findProposals(members []*member, open map[string]github.Pull) {
	related := newParty()
	for _, m := range members {
		related.join(m, m.chart.Group, m.dependencies())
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

// staysOutOf reports whether the chart keeps the proposal that it is in, rather than move to
// another branch: that would lose what people have committed, chosen or objected to there.
func (m *member) staysOutOf(ctx context.Context, branch string) (bool, error) {
	if m.pull == nil || m.pull.HeadRef == branch {
		return false, nil
	}
	if touched, known := m.touched[m.pull.Number]; known {
		return touched, nil
	}
	h, err := m.hear(ctx, *m.pull)
	if err == nil {
		err = m.Repo.Git.FetchCommit(ctx, m.pull.Head)
	}
	if err != nil {
		return false, err
	}
	commits, err := m.Repo.Git.Log(ctx, m.Repo.Tip.Commit, m.pull.Head)
	if err != nil {
		return false, err
	}
	labels, err := m.labelChoices(ctx, *m.pull)
	if err != nil {
		return false, err
	}
	spoke := slices.Contains(slices.Collect(maps.Values(h.input.Allowed)), true)
	m.touched[m.pull.Number] = spoke || m.pull.Draft || len(labels) > 0 || !m.onlyOurs(commits)
	return m.touched[m.pull.Number], nil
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

func (p party) join(m *member, group config.Word, others []*member) {
	if p.groups[group] != nil {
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
