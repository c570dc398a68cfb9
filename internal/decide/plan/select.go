// Package plan works out a chart's next release, in three stages. Each says what is worth reading for the next:
//
//	Select  what is new, and whether it calls for a release
//	Draft   the evidence, a provisional version and the edits
//	Decide  the version that the upgrade analysis and people's overrides leave
//
// A proposal commits the plan's edits, the command line writes them, and the check compares a change with them.
package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/hold"
)

// Facts is what decides whether a chart needs a release. Select takes what was not read for nothing new.
type Facts struct {
	Request
	// Chart is the files that the release is made from.
	Chart Chart
	// Last is the chart as its last version had it. It is zero if the chart is unchanged, or if there is no history.
	Last Chart
	// Listings holds what each feed has released.
	Listings map[FeedID]Listing
	// Touched is set if the chart's files may differ from those of its last version, and Changes says what changed them.
	Touched bool
	Changes []bump.Change
	// Pending is the change that has not landed: the pull request under a check, or uncommitted edits.
	Pending *bump.Change
	// Dependencies holds the repository's other charts that have moved on since the chart's last version, or are about to.
	Dependencies []Dependency
	Declined     Declined
	// Wanted is when someone asked for the chart's changes to be released without the app, or zero.
	Wanted time.Time
	// AppsFirst holds releases of the app that people want before any later one. The first that can be taken counts.
	AppsFirst []bump.Version
	// Understated is set if the branch's last version is held, because it hides a break.
	Understated bool
	// Unready holds the releases that cannot be taken up yet.
	Unready []PinnedImage
}

// Listing is a project's releases, in any order, with what may be told of them.
type Listing struct {
	Releases []bump.Release
	// Background holds releases that are evidence, but are not there to be taken up.
	Background []bump.Release
	// Secret is set if a proposal may not quote the project, and Unpublishable if the chart's own files may not.
	Secret, Unpublishable bool
}

// Declined is what must not be proposed again until something newer arrives.
type Declined struct {
	Releases []bump.Refusal
	// Others holds the refusals of other upstreams and of dependencies, by their keys in Plan.Taken.
	Others map[string][]bump.Refusal
	// Merged holds what merged proposals took up, likewise. It is new again only if someone has reverted it.
	Merged map[string][]bump.Refusal
	// Changes is set if the chart's present changes were turned down.
	Changes bool
	// Proposals holds those that were closed without a merge, and whose content may ride along in the next.
	Proposals []Closed
}

// Closed is a proposal that a person declined or, if Stopped is set, that a bot or the App closed while a person held it.
type Closed struct {
	Number  int
	At      time.Time
	Stopped bool
}

// Selection is what is new to a chart.
type Selection struct {
	// Facts lacks what a deprecated chart no longer follows.
	Facts
	// App is the app's feed, and Upstreams holds those of the pins that follow something else.
	App       Feed
	Upstreams []Feed
	// Due is set if a release is called for.
	Due bool
	// Holds says what would call for one later.
	Holds []hold.Hold
}

// Select finds what is new, and whether that calls for a release.
func Select(f Facts) Selection {
	resting := f.Chart.deprecated && f.RestIfDeprecated
	if resting {
		// Its last releases are those that people ask for by changing it.
		f.App, f.Dependencies, f.WaitForApp = nil, nil, false
	}
	if slices.ContainsFunc(f.Declined.Proposals, func(c Closed) bool { return !c.Stopped && c.At.After(f.Wanted) }) {
		f.Wanted = time.Time{}
	}
	if !f.Wanted.IsZero() {
		f.WaitForApp, f.Declined.Changes = false, false
	}
	s := Selection{Facts: f, App: f.appFeed()}
	if !resting {
		s.Upstreams = f.pinFeeds()
	}
	s.Due = s.isDue()
	for _, feed := range s.Feeds() {
		if !feed.EligibleAt.IsZero() {
			s.Holds = append(s.Holds, hold.Hold{Reason: hold.MinimumAge, Detail: string(feed.Repo), Until: feed.EligibleAt, Secret: feed.Secret})
		}
	}
	for _, image := range f.Unready {
		s.Holds = append(s.Holds, hold.Hold{Reason: hold.ImageMissing, Detail: NotInRegistry(image.Name), Retry: ImagePoll})
	}
	if s.WaitsForApp() && s.Touched && s.App.Upstream != nil {
		s.Holds = append(s.Holds, hold.Hold{Reason: hold.AppRelease})
	}
	return s
}

// WaitsForApp reports whether the chart's changes and its pins' upstreams are kept back, since the app does not move.
func (s Selection) WaitsForApp() bool {
	return s.WaitForApp && !s.App.Moves() && !s.App.rose() && !s.Understated
}

func (s Selection) isDue() bool {
	switch {
	case s.Asked, s.App.Moves(), s.graduates() && !s.Declined.Changes, s.Named && len(s.mendedPins()) > 0:
		return true
	case slices.ContainsFunc(s.Dependencies, func(d Dependency) bool { return d.isDue(s.WaitForApp, s.Declined) }):
		return true
	case s.WaitsForApp():
		return false
	}
	changed := len(s.Changes) > 0 || s.Pending != nil || s.Understated
	return changed && !s.Declined.Changes && !s.Named || slices.ContainsFunc(s.Upstreams, Feed.Moves)
}

// graduates reports whether the chart is a prerelease only for the sake of an app release that has since been promoted.
func (s Selection) graduates() bool {
	return s.Numbering.OnChannel(s.Chart.Version) && !s.App.Moves() && s.App.CurrentTag != "" && !s.App.Preview
}

// Feeds returns the app's feed, if the chart follows one, and those of the pins.
func (s Selection) Feeds() []Feed {
	if s.App.Upstream == nil {
		return s.Upstreams
	}
	return append([]Feed{s.App}, s.Upstreams...)
}

// Moving returns the feeds whose newer release the chart takes up.
func (s Selection) Moving() []Feed {
	if s.WaitsForApp() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Feeds()), func(feed Feed) bool { return !feed.Moves() })
}

// Skipped returns the releases that were passed over, if they may be named.
func (s Selection) Skipped() (skipped []bump.Skip) {
	for _, feed := range s.Feeds() {
		if feed.Secret {
			continue
		}
		for _, skip := range feed.Skipped {
			if !feed.IsApp() {
				skip.Tag = fmt.Sprintf("%s %s", feed.Repo, skip.Tag)
			}
			skipped = append(skipped, skip)
		}
	}
	return append(skipped, s.passedOver()...)
}

// disagrees reports whether a pin of the app's version holds another one than the chart names.
func (s Selection) disagrees(p pin) bool {
	p.from, p.to = p.version(s.App.Current), s.App.Current
	return p.FollowsApp() && s.App.Upstream != nil && !p.from.IsZero() && p.from.CompareTags(p.to) != 0 && p.changes()
}

func (s Selection) isStale(p pin) bool {
	return s.disagrees(p) && !s.App.Moves() && p.version(s.App.Current).CompareTags(s.App.Current) < 0
}

// mendedPins returns the positions of the stale pins that the release brings up to the app's version. A pin may have been taken
// back on purpose, so that needs a reason: a person named that very release, or appVersion moved since the last version.
func (s Selection) mendedPins() (positions []int) {
	if !s.App.rose() && (!s.Named || s.App.CurrentTag == "") {
		return nil
	}
	for i, pin := range s.Chart.pins {
		if s.isStale(pin) {
			positions = append(positions, i)
		}
	}
	return positions
}

// pins returns the chart's pins with the versions that they move between. That of the chart itself is not known yet.
func (s Selection) pins() []pin {
	pins := slices.Clone(s.Chart.pins)
	for _, feed := range s.Moving() {
		target, _ := feed.Target()
		for _, i := range feed.pins {
			pins[i].from, pins[i].to, pins[i].feed = feed.Current, target.Version, &feed.ID
		}
	}
	for _, i := range s.mendedPins() {
		pins[i].from, pins[i].to = pins[i].version(s.App.Current), s.App.Current
		if tagged, ok := s.App.Track.VersionOf(s.App.CurrentTag); ok {
			pins[i].to = tagged // an image's tag is spelled as the app's is
		}
	}
	return pins
}

// Digests returns the images whose digests the release writes. It fails for a pin that cannot move.
func (s Selection) Digests() (images []PinnedImage, err error) {
	for _, pin := range s.pins() {
		if pin.to.IsZero() {
			continue
		}
		if err := pin.refusal(); err != nil {
			return nil, err
		}
		if pin.DigestOf != "" {
			images = append(images, PinnedImage{pin.Pin, pin.image(), pin.to, pin.feed})
		}
	}
	return images, nil
}

// PinnedImage is an image whose digest a pin holds.
type PinnedImage struct {
	Pin  config.Pin
	Name string
	// Version is that of the release which brings it. Feed is nil if the chart stands there already.
	Version bump.Version
	Feed    *FeedID
}

// Taken returns the versions of other upstreams and of dependencies that are taken up, each under a key that is stored.
func (s Selection) Taken() map[string]bump.Version {
	taken := map[string]bump.Version{}
	for _, feed := range s.Moving() {
		if !feed.IsApp() {
			target, _ := feed.Target()
			taken[feed.key()] = target.Version
		}
	}
	for _, dependency := range s.Dependencies {
		taken[ChartKey(dependency.Name)] = dependency.To
	}
	return taken
}
