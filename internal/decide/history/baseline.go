package history

import (
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

// Published is what the destinations have of a chart.
type Published struct {
	Lists []List
	// Unread names the destinations that could not be asked. None of them is taken for empty.
	Unread []string
}

// List is what one destination has of a chart.
type List struct {
	Destination      string
	Versions, Yanked []bump.Version
}

func holds(versions []bump.Version, v bump.Version) bool {
	return slices.ContainsFunc(versions, func(other bump.Version) bool { return other.String() == v.String() })
}

// Has reports whether users can install a version from some destination.
func (p Published) Has(v bump.Version) bool {
	return slices.ContainsFunc(p.Lists, func(l List) bool { return holds(l.Versions, v) })
}

func (p Published) isYanked(v bump.Version) bool {
	return slices.ContainsFunc(p.Lists, func(l List) bool { return holds(l.Yanked, v) })
}

// Fate is what is becoming of a version that a branch has set and no destination has.
type Fate int

// The fates.
const (
	// OnItsWay: it is published as soon as that works.
	OnItsWay Fate = iota
	// Dropped: it is never published.
	Dropped
	// Unapproved: it waits for a person, who may still have it published.
	Unapproved
	// Understated: it waits for a person because it hides a break, and gives way to the next version.
	Understated
	// Unknown: the look could not find out.
	Unknown
)

// Baseline is a version that users upgrade from.
type Baseline struct {
	Version bump.Version
	// Destination has it. It is empty for a version that only the branch has.
	Destination string
	// Set is the first commit that set it. Its Commit is empty if none did.
	Set VersionChange
}

// Next describes the version that a baseline is wanted for.
type Next struct {
	// Below is zero for a version that will be above all others.
	Below  bump.Version
	Stable bool
}

// isOwn reports whether a version is on this branch's line, or is one that the branch has grown from.
func (c Chart) isOwn(v bump.Version) bool {
	return c.Numbering.Owns(v) == nil || slices.ContainsFunc(c.Versions, func(change VersionChange) bool {
		return change.Version.String() == v.String() && (c.isMains(change) || c.Line == "" && c.WrongLine(change).IsZero())
	})
}

func (c Chart) first(v bump.Version) VersionChange {
	for _, change := range slices.Backward(c.Versions) {
		if change.Version.String() == v.String() {
			return change
		}
	}
	return VersionChange{}
}

// descending returns the branch's own among the versions that next may follow, best first: the highest, and stable before any candidate.
func (c Chart) descending(versions []bump.Version, next Next) []bump.Version {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v bump.Version) bool {
		return !c.isOwn(v) || !next.Below.IsZero() && !next.Below.Above(v)
	})
	slices.SortStableFunc(versions, func(a, b bump.Version) int {
		switch {
		case !next.Stable || a.IsCandidate() == b.IsCandidate():
			return b.Compare(a)
		case a.IsCandidate():
			return 1
		}
		return -1
	})
	return versions
}

func (c Chart) unyanked(p Published) (versions []bump.Version) {
	for _, change := range c.standing() {
		if !p.isYanked(change.Version) {
			versions = append(versions, change.Version)
		}
	}
	return versions
}

// Baselines returns what users upgrade from, lowest first: each destination's highest version below the next, and a
// higher one that is about to reach them. The next version must be right for each. It is empty if nothing is published.
func (c Chart) Baselines(p Published, next Next, fate func(bump.Version) Fate) (baselines []Baseline) {
	for _, list := range p.Lists {
		best := c.descending(list.Versions, next)
		if len(best) > 0 && !slices.ContainsFunc(baselines, func(b Baseline) bool { return b.Version.String() == best[0].String() }) {
			baselines = append(baselines, Baseline{best[0], list.Destination, c.first(best[0])})
		}
	}
	if len(baselines) == 0 {
		return nil
	}
	slices.SortStableFunc(baselines, func(a, b Baseline) int { return a.Version.Compare(b.Version) })
	highest := baselines[len(baselines)-1].Version
	for _, v := range c.descending(c.unyanked(p), next) {
		coming := fate(v) != Dropped && fate(v) != Understated
		if coming && v.Above(highest) && (!next.Stable || !v.IsCandidate() || highest.IsCandidate()) {
			return append(baselines, Baseline{Version: v, Set: c.first(v)})
		}
	}
	return baselines
}

// Fallbacks returns the branch's versions that can stand in for a baseline, best first.
func (c Chart) Fallbacks(p Published, next Next) (baselines []Baseline) {
	for _, v := range c.descending(c.unyanked(p), next) {
		baselines = append(baselines, Baseline{Version: v, Set: c.first(v)})
	}
	return baselines
}

// HighestTaken returns the highest version on the branch's line that is published or was yanked, or zero.
func (c Chart) HighestTaken(p Published) (highest bump.Version) {
	for _, list := range p.Lists {
		for _, v := range slices.Concat(list.Versions, list.Yanked) {
			if c.Numbering.Owns(v) == nil && v.Above(highest) {
				highest = v
			}
		}
	}
	return highest
}

// Above returns the highest published version on the branch's line if that is above v, and else zero.
func (c Chart) Above(p Published, v bump.Version) Baseline {
	if all := c.Baselines(p, Next{}, func(bump.Version) Fate { return Dropped }); len(all) > 0 && all[len(all)-1].Version.Above(v) {
		return all[len(all)-1]
	}
	return Baseline{}
}

// Skipped returns the versions between from and next that users did not get: those that wait for a person, and those that were yanked.
func (c Chart) Skipped(p Published, from bump.Version, next Next, fate func(bump.Version) Fate) (held, yanked []bump.Version) {
	var all []bump.Version
	for _, change := range c.Versions {
		all = append(all, change.Version)
	}
	for _, list := range p.Lists {
		all = append(all, list.Yanked...)
	}
	for _, v := range c.descending(all, Next{Below: next.Below}) {
		switch {
		case !v.Above(from), holds(held, v), holds(yanked, v):
		case p.isYanked(v):
			yanked = append(yanked, v)
		case fate(v) == Unapproved, fate(v) == Understated:
			held = append(held, v)
		}
	}
	return held, yanked
}

// Unfit says why the version that a chart had when it was configured is not to be published, or returns "".
func (c Chart) Unfit(p Published, due Due) string {
	switch above := c.Above(p, due.Version); {
	case !due.Initial || p.Has(due.Version):
	case due.Version.IsPlaceholder():
		return "it only stands in for a version; set a real one, or let the first proposal do that"
	case above.Destination != "" && above.Set.Commit == "":
		return fmt.Sprintf("%s has %s already, which no commit of this branch has set; the next version is above that", above.Destination, above.Version)
	}
	return ""
}
