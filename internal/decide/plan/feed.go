package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
)

// FeedID tells a chart's feeds apart.
type FeedID int

// AppFeed is the app's. Those of pins are numbered from one.
const AppFeed FeedID = 0

// Feed is a project whose releases a chart follows, with those that a plan takes up or passes over.
type Feed struct {
	ID FeedID
	// Upstream is nil for the app of a chart that follows none.
	*config.Upstream
	Track bump.Track
	// Current is the version that the chart stands at, and last the app's at the chart's last version. Either may be zero.
	Current, last bump.Version
	bump.Selection
	Listing
	Refusals []bump.Refusal

	// pins holds the positions of the chart's pins that follow it.
	pins []int
}

// IsApp reports whether the feed is the app's.
func (f Feed) IsApp() bool { return f.ID == AppFeed }

func (f Facts) appFeed() Feed {
	feed := Feed{Upstream: f.App, Current: f.Chart.App(f.Numbering), Refusals: f.Declined.Releases}
	if !f.Last.Version.IsZero() {
		feed.last = f.Last.App(f.Numbering)
	}
	if f.App != nil {
		feed.Track, feed.Listing = f.App.Track(), f.Listings[AppFeed]
	}
	feed.Current = feed.Current.Reading(feed.Track.Suffixes)
	feed.Track.Now, feed.Track.Past, feed.Track.Leaps = f.Now, f.Past, f.Leaps
	feed.Track.Prereleases = feed.Track.Prereleases || f.Numbering.Channel != ""
	for i, pin := range f.Chart.pins {
		if pin.FollowsApp() {
			feed.pins = append(feed.pins, i)
		}
	}
	feed.Track.Unready = f.unready(AppFeed)
	for _, first := range slices.Backward(f.AppsFirst) {
		if slices.ContainsFunc(feed.Choices(), func(v bump.Version) bool { return v.CompareTags(first) == 0 }) {
			feed.Track.UpTo = first
		}
	}
	feed.Selection = feed.Track.Select(feed.Current, feed.Releases, feed.Refusals)
	return feed
}

func (f Facts) unready(id FeedID) (versions []bump.Version) {
	for _, image := range f.Unready {
		if *image.Feed == id {
			versions = append(versions, image.Version)
		}
	}
	return versions
}

// Choices returns the versions that the chart could move to, lowest first.
func (f Feed) Choices() (versions []bump.Version) {
	track := f.Track
	track.UpTo = bump.Version{}
	for _, release := range f.Releases {
		if target, follows := track.Select(f.Current, []bump.Release{release}, f.Refusals).Target(); follows {
			versions = append(versions, target.Version)
		}
	}
	slices.SortFunc(versions, bump.Version.CompareTags)
	return versions
}

// pinFeeds gives pins that follow the same versions one feed, which stands at the lowest of them.
func (f Facts) pinFeeds() []Feed {
	var feeds []Feed
	for position, pin := range f.Chart.pins {
		if pin.Follows == nil {
			continue
		}
		feed := Feed{ID: FeedID(len(feeds) + 1), Upstream: pin.Follows, Track: pin.Follows.Track()}
		feed.Track.Now, feed.Track.Past = f.Now, f.Past
		i := slices.IndexFunc(feeds, feed.isLike)
		if i < 0 {
			i, feeds = len(feeds), append(feeds, feed)
		}
		feeds[i].pins = append(feeds[i].pins, position)
	}
	for i := range feeds {
		feeds[i] = f.choose(feeds[i])
	}
	return feeds
}

// choose selects among the releases of a project that pins follow.
func (f Facts) choose(feed Feed) Feed {
	anyPin := func(is func(pin) bool) bool {
		return slices.ContainsFunc(feed.pins, func(i int) bool { return is(f.Chart.pins[i]) })
	}
	feed.Listing, feed.Track.Unready = f.Listings[feed.ID], f.unready(feed.ID)
	for _, i := range feed.pins {
		feed.Current = lower(feed.Current, f.Chart.pins[i].versionAmong(feed.Track.Read(feed.Releases))).Reading(feed.Track.Suffixes)
	}
	// A version that was merged, and that no pin has any more, was reverted.
	for _, merged := range f.Declined.Merged[feed.key()] {
		if !anyPin(func(p pin) bool { return p.version(merged.UpTo).CompareTags(merged.UpTo) >= 0 }) {
			feed.Refusals = append(feed.Refusals, merged)
		}
	}
	feed.Refusals = append(feed.Refusals, f.Declined.Others[feed.key()]...)
	feed.Selection = feed.Track.Select(feed.Current, feed.Releases, feed.Refusals)
	// A release that would leave every pin as it is, is no news.
	target, moves := feed.Target()
	if moves && !anyPin(func(p pin) bool {
		p.from, p.to = feed.Current, target.Version
		return p.changes()
	}) {
		feed.Selection.Range = nil
	}
	return feed
}

func (f Feed) key() string {
	key := f.Repo.Key() + " " + f.Prefix
	if f.Track.Range != nil {
		key += " " + f.Track.Range.String()
	}
	if f.Track.Pattern != nil {
		key += " " + f.Track.Pattern.String()
	}
	return strings.TrimSpace(key)
}

func (f Feed) isLike(other Feed) bool {
	return f.key() == other.key() && f.From == other.From && f.Prereleases == other.Prereleases && f.Calendar == other.Calendar && f.Suffixes == other.Suffixes &&
		f.MinAge == other.MinAge && maps.Equal(f.Steps.Levels(), other.Steps.Levels()) && reflect.DeepEqual(f.Notes, other.Notes)
}

// Moves reports whether a newer release is taken up.
func (f Feed) Moves() bool { return len(f.Selection.Range) > 0 }

// rose reports whether someone has raised the version by hand since the chart's last one.
func (f Feed) rose() bool { return !f.last.IsZero() && f.Current.CompareTags(f.last) > 0 }

// Arriving returns the release that the chart's next version is the first to run: the one that is taken up, or that
// someone has moved it to by hand. It has no tag if there is none.
func (f Feed) Arriving() bump.Release {
	if target, moves := f.Target(); moves || !f.rose() {
		return target
	}
	return f.release(f.Current)
}

// Undated reports whether a release has no date. Tags get one only once a refusal asks which of them came since.
func (f Feed) Undated() bool {
	return slices.ContainsFunc(f.Releases, func(r bump.Release) bool { return r.Published.IsZero() })
}

// Newest returns the tag of the highest release that the chart could stand at, declined or not.
func (f Feed) Newest() string {
	selection := f.Track.Select(f.Current, f.Releases, nil)
	target, _ := selection.Target()
	return cmp.Or(target.Tag, selection.CurrentTag)
}

// Ahead returns the followed releases above the current one, lowest first, even those too young or declined.
func (f Feed) Ahead() []bump.Release {
	track := f.Track
	track.MinAge = 0
	ahead := slices.DeleteFunc(track.Select(f.Current, f.Releases, nil).Range, func(r bump.Release) bool {
		return !track.Prereleases && (r.Prerelease || r.Version.IsPrerelease())
	})
	return slices.CompactFunc(ahead, func(a, b bump.Release) bool { return a.Version.CompareTags(b.Version) == 0 })
}
