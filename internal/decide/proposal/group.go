package proposal

import (
	"maps"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
)

// Member is a chart with what ties it to others.
type Member struct {
	Name  string
	Group config.Word
	// After names the charts that it follows.
	After []string
}

// Group is the charts of one proposal, each after its dependencies.
type Group struct {
	// The branch is named after the configured group, or else after the lead, a chart.
	Branch string
	Name   config.Word
	Lead   string
	Charts []string
}

// String names the proposal in the log and in errors.
func (g Group) String() string {
	if g.Name != "" {
		return "group " + string(g.Name)
	}
	return "chart " + g.Lead
}

// Groups puts the charts that need a release into proposals: together, if they share a group or one follows another.
func Groups(b Branches, members []Member) []Group {
	var groups []Group
	leaderOf, positions := leaders(members), map[string]int{}
	for _, m := range members {
		leader := leaderOf(m.Name)
		if _, known := positions[leader]; !known {
			positions[leader], groups = len(groups), append(groups, Group{Lead: leader, Branch: b.Chart(leader)})
		}
		g := &groups[positions[leader]]
		g.Charts = append(g.Charts, m.Name)
		if m.Group != "" && g.Name == "" {
			g.Name, g.Lead, g.Branch = m.Group, "", b.Group(m.Group)
		}
	}
	return groups
}

// Place is where a chart's proposals are.
type Place struct {
	// Branches holds those that they may have been on.
	Branches []string
	// Open is the proposal that has the chart now, or nil.
	Open *forge.Pull
}

// Places returns the place of each of a branch's charts. open holds the open proposals by their branches.
func Places(b Branches, charts []Member, open map[string]forge.Pull) map[string]Place {
	leaderOf, shared := leaders(charts), map[string]map[string]bool{}
	for _, m := range charts {
		leader := leaderOf(m.Name)
		if shared[leader] == nil {
			shared[leader] = map[string]bool{}
		}
		for _, followed := range m.After {
			shared[leader][b.Chart(followed)] = true
		}
		if m.Group != "" {
			shared[leader][b.Group(m.Group)] = true
		}
	}
	markers := map[string]Marker{}
	for branch, pull := range open {
		markers[branch] = ReadMarker(pull.Body)
	}
	places := map[string]Place{}
	for _, m := range charts {
		own := b.Chart(m.Name)
		branches := slices.AppendSeq([]string{own}, maps.Keys(shared[leaderOf(m.Name)]))
		slices.Sort(branches)
		place := Place{Branches: slices.Compact(branches)}
		for _, branch := range place.Branches {
			_, listed := markers[branch].Charts[m.Name]
			if pull, isOpen := open[branch]; isOpen && (branch == own || place.Open == nil && (listed || markers[branch].IsLost())) {
				place.Open = &pull
			}
		}
		places[m.Name] = place
	}
	return places
}

// leaders returns, for any chart, the first that was named of those that it is tied to.
func leaders(members []Member) func(name string) string {
	follows, rank, groups := map[string]string{}, map[string]int{}, map[config.Word]string{}
	leader := func(name string) string {
		if _, ranked := rank[name]; !ranked {
			rank[name] = len(rank)
		}
		for follows[name] != "" {
			name = follows[name]
		}
		return name
	}
	for _, m := range members {
		others := m.After
		if first := groups[m.Group]; first != "" {
			others = append(slices.Clip(others), first)
		} else if m.Group != "" {
			groups[m.Group] = m.Name
		}
		for _, other := range others {
			first, second := leader(other), leader(m.Name)
			if rank[second] < rank[first] {
				first, second = second, first
			}
			if first != second {
				follows[second] = first
			}
		}
		leader(m.Name)
	}
	return leader
}

// Numbers returns the number of each chart's open proposal.
func Numbers(b Branches, open []forge.Pull, charts []string) map[string]int {
	numbers := map[string]int{}
	for _, pull := range open {
		if !b.Owns(pull) {
			continue
		}
		marker := ReadMarker(pull.Body)
		for _, chart := range charts {
			if _, listed := marker.Charts[chart]; listed || pull.HeadRef == b.Chart(chart) {
				numbers[chart] = pull.Number
			}
		}
	}
	return numbers
}
