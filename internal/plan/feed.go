package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
)

// Feed is a project whose releases a chart follows, with those that a plan takes up or passes over.
type Feed struct {
	// Upstream is nil for the app of a chart that follows none.
	*config.Upstream
	IsApp bool
	Track bump.Track
	// Current is the version that the chart stands at, which may be zero.
	Current bump.Version
	bump.Selection
	Refusals []bump.Refusal

	releases []bump.Release
	pins     []*pin
}

func (p *Plan) appFeed() Feed {
	feed := Feed{Upstream: p.req.App, IsApp: true, Current: p.state.app}
	if feed.Upstream != nil {
		feed.Track = feed.Upstream.Track()
	}
	feed.Track.Now, feed.Track.Leaps = p.req.Now, p.req.Leaps
	feed.Track.Prereleases = feed.Track.Prereleases || p.req.Numbering.Channel != ""
	feed.pins = slices.DeleteFunc(slices.Clone(p.state.pins), func(pin *pin) bool { return !pin.FollowsApp() })
	return feed
}

// pinFeeds gives pins that follow the same versions one feed, which stands at the lowest of them.
func (p *Plan) pinFeeds() []*Feed {
	var feeds []*Feed
	for _, pin := range p.state.pins {
		if pin.Follows == nil || p.state.deprecated {
			continue
		}
		feed := &Feed{Upstream: pin.Follows, Track: pin.Follows.Track()}
		if i := slices.IndexFunc(feeds, func(other *Feed) bool { return other.isLike(feed) }); i >= 0 {
			feed = feeds[i]
		} else {
			feeds = append(feeds, feed)
		}
		feed.Track.Now, feed.pins, feed.Current = p.req.Now, append(feed.pins, pin), lower(feed.Current, pin.version())
	}
	return feeds
}

func (f *Feed) key() string {
	key := f.Repo.Key() + " " + f.Prefix
	if f.Track.Range != nil {
		key += " " + f.Track.Range.String()
	}
	if f.Track.Pattern != nil {
		key += " " + f.Track.Pattern.String()
	}
	return strings.TrimSpace(key)
}

func (f *Feed) isLike(other *Feed) bool {
	return f.key() == other.key() && f.From == other.From && f.Prereleases == other.Prereleases && f.Calendar == other.Calendar &&
		f.MinAge == other.MinAge && maps.Equal(f.Steps.Levels(), other.Steps.Levels())
}

// refuse selects again, without what people have turned down. Tags are read again, since only dates tell which came since.
func (f *Feed) refuse(ctx context.Context, releaser Releaser, refusals []bump.Refusal) error {
	f.Refusals = refusals
	if f.choose(); slices.ContainsFunc(f.releases, func(r bump.Release) bool { return r.Published.IsZero() }) {
		return f.read(ctx, releaser)
	}
	return nil
}

// reverted keeps the versions that were merged, and that no pin has any more.
func (f *Feed) reverted(merged []bump.Refusal) []bump.Refusal {
	return slices.DeleteFunc(slices.Clone(merged), func(r bump.Refusal) bool {
		return slices.ContainsFunc(f.pins, func(p *pin) bool { return p.version().CompareTags(r.UpTo) >= 0 })
	})
}

func (f *Feed) read(ctx context.Context, releaser Releaser) (err error) {
	if f.Upstream == nil {
		f.Preview = f.Current.IsPrerelease()
		return nil
	}
	f.releases, err = releaser.Releases(ctx, *f)
	f.choose()
	return err
}

// choose selects among the releases. One that would leave every pin as it is, is no news.
func (f *Feed) choose() {
	f.Selection = f.Track.Select(f.Current, f.releases, f.Refusals)
	target, moves := f.Target()
	if moves && !f.IsApp && !slices.ContainsFunc(f.pins, func(p *pin) bool {
		trial := *p
		trial.from, trial.to = f.Current, target.Version
		return trial.changes()
	}) {
		f.Selection.Range = nil
	}
}

// Moves reports whether a newer release is taken up.
func (f *Feed) Moves() bool { return len(f.Selection.Range) > 0 }

func (f *Feed) movePins(ctx context.Context, history History) (err error) {
	target, _ := f.Target()
	for _, pin := range f.pins {
		pin.from, pin.to = f.Current, target.Version
		if err := pin.objection(); err != nil {
			return err
		}
		if pin.DigestOf == "" {
			continue
		}
		if pin.digest, err = history.Digest(ctx, pin.DigestOf.At(target.Version)); err != nil {
			return fmt.Errorf("pin %s: %w", pin, err)
		}
	}
	return nil
}

// takeUpstreams weighs a pinned project's step and notes. Its major step breaks at most: it is not the chart's own.
func (p *Plan) takeUpstreams(ctx context.Context, history History) error {
	for _, feed := range p.Upstreams {
		target, moves := feed.Target()
		if !moves {
			continue
		}
		if err := feed.movePins(ctx, history); err != nil {
			return err
		}
		steps := feed.Steps.Levels()
		if _, mapped := steps[bump.Major]; !mapped {
			steps[bump.Major] = bump.Breaking
		}
		step := steps.StepEvidence(feed.Track, feed.Current, target)
		step.Source, step.Detail = bump.SourceUpstream, fmt.Sprintf("%s moves to %s", feed.Repo, target.Version)
		if !feed.Current.IsZero() {
			step.Detail = fmt.Sprintf("%s moves from %s to %s", feed.Repo, feed.Current, target.Version.StyledLike(feed.Current))
		}
		p.Evidence = append(p.Evidence, step)
		for _, release := range feed.Selection.Range {
			if e, ok := bump.NotesEvidence(release); ok {
				e.Source, e.Detail = bump.SourceUpstream, fmt.Sprintf("%s: %s", feed.Repo, e.Detail)
				p.Evidence = append(p.Evidence, e)
			}
		}
	}
	return nil
}

// Feeds returns the app's feed, if the chart follows one, and those of the pins.
func (p *Plan) Feeds() []*Feed {
	if p.App.Upstream == nil {
		return p.Upstreams
	}
	return append([]*Feed{&p.App}, p.Upstreams...)
}
