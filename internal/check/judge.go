package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/notes"
)

func (c *changed) judge(override *bump.Override, requireBump bool) notes.Verdict {
	v := notes.Verdict{
		Chart: cmp.Or(c.head.Name, c.match.Dir), Dir: c.match.Dir, From: c.floor.String(), To: c.head.Version.String(),
		Level: bump.Highest(c.evidence), Evidence: append([]bump.Evidence{}, c.evidence...), NotChecked: c.notChecked,
		File: chartFile(c.match), Line: max(c.head.VersionLine, 1),
	}
	slices.SortStableFunc(v.Evidence, func(a, b bump.Evidence) int { return int(b.Level - a.Level) })
	if override != nil && len(c.evidence) > 0 {
		v.Evidence = slices.Insert(v.Evidence, 0, override.Evidence(c.floor, v.Level))
		v.Level = override.Level
	}
	var needs bump.Version
	if !c.floor.IsZero() {
		needs = c.floor.Next(max(v.Level, bump.Patch))
		v.Needs = needs.String()
	}
	v.Outcome, v.Failed = c.outcome(v.Level, needs, requireBump)
	return v
}

func (c *changed) outcome(level bump.Level, needs bump.Version, requireBump bool) (outcome string, failed bool) {
	version := c.head.Version
	switch {
	case c.unusable != nil:
		return c.unusable.Error(), true
	case c.bumped && !version.Above(c.floor):
		return fmt.Sprintf("version %s is not above %s, which the chart has had already; set it to %s", version, c.floor, needs), true
	case c.publishedAt != "":
		return fmt.Sprintf("version %s is already published to %s, and a published version never changes; choose a higher one", version, c.publishedAt), true
	case c.base == nil:
		return fmt.Sprintf("a new chart, at version %s", version), false
	case c.change.Proposed == c.match.Dir:
		return fmt.Sprintf("version %s is proposed, for the reasons in the description", version), false
	case c.bumped && needs.Core().Above(version.Core()):
		return fmt.Sprintf("version %s is too small a bump from %s for a %s change; set it to %s", version, c.floor, level, needs), true
	case c.bumped:
		return fmt.Sprintf("%s to %s is enough for a %s change", c.floor, version, level), false
	case level == bump.None:
		return "the change needs no release", false
	case requireBump:
		return fmt.Sprintf("the chart has a %s change but no bump; set its version to %s", level, needs), true
	}
	return fmt.Sprintf("the chart has a %s change, which the next proposal releases as %s or higher", level, needs), false
}
