// Package history says which of the versions that a branch has given a chart are its own, and which are due at a destination.
package history

import (
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/forge"
	"github.com/chartwright/chartwright/internal/decide/hold"
)

// Moment is a commit of a release branch.
type Moment struct {
	Commit forge.OID
	Time   time.Time
	// Age ranks the commits of one branch: a larger one is further from the tip.
	Age int
}

// VersionChange is a commit that changed a chart's version.
type VersionChange struct {
	Moment
	Version bump.Version
	// App is the app's version in that commit, which may be zero.
	App bump.Version
}

// Configuration is a valid configuration as one commit of the default branch left it.
type Configuration struct {
	Moment
	File *config.File
}

// Chart is a chart's past on one release branch.
type Chart struct {
	// Versions holds each commit that set the version, newest first. It is empty for a chart that no commit has.
	Versions []VersionChange
	// Dirs holds every directory that the chart has been in, the present one first.
	Dirs      []string
	Numbering bump.Numbering
	// Line is empty on the default branch. On any other, Main is the chart's past on the default one, if it has any.
	Line config.Branch
	Main *Chart
	// Lines holds the chart's maintenance branches.
	Lines []config.Line
	// Configurations holds the default branch's, newest first.
	Configurations []Configuration
}

// Last returns the commit that set the present version. It is zero for a chart that no commit has.
func (c Chart) Last() VersionChange {
	if len(c.Versions) == 0 {
		return VersionChange{}
	}
	return c.Versions[0]
}

// Floor returns the least that the next version must be above, and the branch's earlier versions that are higher
// still, highest first. The first of those that was ever released is the floor, so that a revert reuses no number.
// On a maintenance branch only its line counts, with what the default branch took of it.
func (c Chart) Floor() (least bump.Version, higher []VersionChange) {
	least, line := c.Last().Version, c.Numbering.Line
	if c.Main != nil {
		for _, change := range c.Main.Versions {
			if change.Version.Within(line) && change.Version.Above(least) {
				least = change.Version
			}
		}
	}
	for _, change := range c.standing() {
		if change.Version.Above(least) && (line == nil || change.Version.Within(line)) {
			higher = append(higher, change)
		}
	}
	slices.SortStableFunc(higher, func(a, b VersionChange) int { return b.Version.Compare(a.Version) })
	return least, higher
}

// standing leaves out the versions that people gave up before the chart was configured, by going on from a lower
// number that it had never had. If users have such a version, the destinations say so.
func (c Chart) standing() (standing []VersionChange) {
	var lowestNew bump.Version
	for i, change := range c.Versions {
		configured := slices.ContainsFunc(c.Configurations, func(past Configuration) bool {
			return c.Line == "" && past.Age >= change.Age || c.Line != "" && !past.Time.After(change.Time)
		})
		if configured || lowestNew.IsZero() || !change.Version.Core().Above(lowestNew.Core()) {
			standing = append(standing, change)
		}
		isNew := !slices.ContainsFunc(c.Versions[i+1:], func(earlier VersionChange) bool { return earlier.Version.Compare(change.Version) == 0 })
		if isNew && !change.Version.IsPlaceholder() && (lowestNew.IsZero() || lowestNew.Above(change.Version)) {
			lowestNew = change.Version
		}
	}
	return standing
}

// WrongLine returns the hold on a version that is not this branch's to release. The default branch keeps the versions
// that it took before the configuration gave them to a line. A version that no commit has yet has no such past.
func (c Chart) WrongLine(change VersionChange) hold.Hold {
	err := c.Numbering.Owns(change.Version)
	if err != nil && c.Line == "" && change.Commit != "" {
		err = c.numberingAt(change.Moment).Owns(change.Version)
	}
	if err == nil {
		return hold.Hold{}
	}
	return hold.Hold{Reason: hold.WrongLine, Detail: err.Error()}
}

func (c Chart) numberingAt(at Moment) bump.Numbering {
	i := slices.IndexFunc(c.Configurations, func(past Configuration) bool { return past.Age >= at.Age })
	if i < 0 {
		return bump.Numbering{}
	}
	for _, then := range c.Configurations[i].File.Charts {
		if slices.ContainsFunc(c.Dirs, then.Path.Matches) {
			then.Lines = slices.Clip(then.Lines)
			// A pattern gives a branch its versions from when that was cut.
			for _, line := range c.Lines {
				if on := line.Found; on != nil && on.Cut.Before(at.Time) && c.Configurations[i].File.Finds(on.Dir, on.Branch) {
					then.Lines = append(then.Lines, line)
				}
			}
			return then.Numbering("")
		}
	}
	return bump.Numbering{}
}

// Due is a version that a destination should have.
type Due struct {
	VersionChange
	// Adopted is the commit that configured the chart and the destination, if this version was set before it.
	Adopted *Moment
	// Repeated is set if the chart had this very version before.
	Repeated bool
	// Initial is set for the version that the chart had when it and the destination were configured.
	Initial bool
}

// Due returns the branch's own versions that a destination should have, oldest first:
// from the one that was current when the chart and the destination were configured.
func (c Chart) Due(destination config.Destination) []Due {
	since := c.configured(destination)
	var due []Due
	for i, change := range c.Versions {
		if c.isMains(change) {
			break
		}
		next := Due{VersionChange: change}
		next.Repeated = slices.ContainsFunc(c.Versions[i+1:], func(earlier VersionChange) bool { return earlier.Version.String() == change.Version.String() })
		before, together := change.Age > since.Age, change.Age == since.Age
		if c.Line != "" {
			// The configuration is on another branch, so only dates tell which versions came before it.
			before, together = change.Time.Before(since.Time), false
		}
		if before {
			next.Adopted = &change.Moment
			if c.Line == "" {
				next.Adopted = &since
			}
		}
		next.Initial = before || together
		if c.WrongLine(change).IsZero() {
			due = append(due, next)
		}
		if before || together {
			break
		}
	}
	slices.Reverse(due)
	return due
}

// configured returns the commit since which the configuration has sent the chart from this branch to a destination.
func (c Chart) configured(destination config.Destination) Moment {
	since := Moment{Age: -1}
	same := func(d config.Destination) bool { return d.Key() == destination.Key() }
	for _, past := range c.Configurations {
		onBranch := c.Line == "" || past.File.HasLine(c.Line)
		if !onBranch || !slices.ContainsFunc(c.Dirs, past.File.Covers) || !slices.ContainsFunc(past.File.Publish, same) {
			break
		}
		since = past.Moment
	}
	if since.Commit == "" {
		since.Commit = c.Last().Commit
	}
	return since
}

// isMains reports whether a line shares a version with the default branch, which releases it.
func (c Chart) isMains(change VersionChange) bool {
	return c.Main != nil && slices.ContainsFunc(c.Main.Versions, func(other VersionChange) bool {
		return other.Commit == change.Commit && c.Main.WrongLine(other).IsZero()
	})
}
