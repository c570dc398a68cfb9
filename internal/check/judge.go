package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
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
		needs = c.needs(max(v.Level, bump.Patch))
		v.Needs = needs.String()
	}
	v.Outcome, v.Failed = c.outcome(v.Level, needs, requireBump)
	return v
}

func (c *changed) numbering() bump.Numbering { return c.match.Numbering(config.Branch(c.Base.Branch)) }

// needs returns the lowest version that the chart's numbering gives a level.
func (c *changed) needs(level bump.Level) bump.Version {
	step := bump.Step{Level: level}
	step.App, _ = bump.ParseVersion(c.head.AppVersion)
	step.Preview = step.App.IsPrerelease()
	// Beside a move of the app, that the files changed is no news.
	moves := slices.ContainsFunc(c.evidence, func(e bump.Evidence) bool { return e.Source == bump.SourceApp })
	for _, e := range c.evidence {
		if e.Source != bump.SourceApp && (!moves || e.Level > bump.Patch) {
			step.Own = max(step.Own, min(e.Level, level))
		}
	}
	return c.numbering().Next(c.floor, step)
}

func (c *changed) outcome(level bump.Level, needs bump.Version, requireBump bool) (outcome string, failed bool) {
	version := c.head.Version
	var trespass error
	if c.bumped {
		trespass = c.numbering().Owns(version)
	}
	switch {
	case c.unusable != nil:
		return c.unusable.Error(), true
	case c.bumped && !version.Above(c.floor):
		return fmt.Sprintf("version %s is not above %s, which the chart has had already; set it to %s", version, c.floor, needs), true
	case c.bumped && trespass != nil:
		return fmt.Sprintf("%v; choose another", trespass), true
	case c.publishedAt != "":
		return fmt.Sprintf("version %s is already published to %s, and a published version never changes; choose a higher one", version, c.publishedAt), true
	case c.base == nil:
		return fmt.Sprintf("a new chart, at version %s", version), false
	case c.isProposed():
		return fmt.Sprintf("version %s is proposed, for the reasons in the description", version), false
	case c.bumped && c.numbering().Line != nil && level >= bump.Breaking && bump.Understates(c.floor, version, level):
		return fmt.Sprintf("a %s change has no room in the line %s; take it back", level, c.numbering().Line), true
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
