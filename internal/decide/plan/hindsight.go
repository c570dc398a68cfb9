package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/history"
)

// hindsight is how long a version's pull request is told of news about its app.
const hindsight = 30 * 24 * time.Hour

// News is what the app's releases now say against a version that the chart has had.
type News struct {
	history.VersionChange
	// Breaks holds those that its number does not show. They may have been known at the time.
	Breaks []bump.Evidence
	// Withdrawn is set if the app has no release of the version that it carries.
	Withdrawn bool
}

// News returns what there is to say of the chart's recent versions.
func (s Selection) News() (news []News) {
	for i := 0; i+1 < len(s.History) && len(s.App.Releases) > 0 && s.Now.Sub(s.History[i].Time) < hindsight; i++ {
		change, before := s.History[i], s.History[i+1]
		if before.App.IsZero() || change.App.CompareTags(before.App) <= 0 || !change.Version.Above(before.Version) {
			continue
		}
		n := News{VersionChange: change, Withdrawn: s.App.release(change.App).Tag == ""}
		if bump.Understates(before.Version, change.Version, bump.Breaking) {
			breaks := s.App.unquoted(s.App.notes(s.App.between(before.App, change.App)))
			n.Breaks = slices.DeleteFunc(breaks, func(e bump.Evidence) bool { return e.Level < bump.Breaking })
		}
		if n.Withdrawn || len(n.Breaks) > 0 {
			news = append(news, n)
		}
	}
	return news
}

// passedOver returns the stable release that came out below the chart's app while that is a prerelease or has no release. Unlike any other backport, it
// is the newest that the app's users have.
func (s Selection) passedOver() (skips []bump.Skip) {
	app := s.App
	if app.Upstream == nil || app.Secret || app.Moves() || s.Numbering.Line != nil || len(s.History) == 0 || app.Current.IsZero() {
		return nil
	}
	current := app.release(app.Current)
	since, gone := current.Published, current.Tag == ""
	if gone {
		since = s.History[0].Time
	} else if !app.Preview {
		return nil
	}
	stable := s.History[max(0, slices.IndexFunc(s.History, func(c history.VersionChange) bool { return !c.Version.IsCandidate() }))]
	for _, release := range slices.Backward(app.between(bump.Version{}, app.Current)) {
		if release.Prerelease || release.Version.IsPrerelease() || app.Track.Range != nil && !release.Version.Within(app.Track.Range) {
			continue
		}
		onLine := slices.ContainsFunc(s.Lines, func(line config.Line) bool { return line.App != nil && release.Version.Within(line.App.Constraints) })
		if onLine || !release.Published.After(since) {
			return nil
		}
		reason := fmt.Sprintf("the chart is at the app's prerelease %s; to release it, branch off at chart %s and add lines: [{branch: release-%s, versions: %[3]s.x, app: %s.x}]",
			app.Current, stable.Version, stable.Version.Series(), release.Version.Series())
		if gone {
			reason = fmt.Sprintf("it is below the chart's appVersion %s, which has no release; to release it, take appVersion and its pins back", app.Current)
		}
		return []bump.Skip{{Tag: release.Tag, Reason: reason, Surprising: true}}
	}
	return nil
}
