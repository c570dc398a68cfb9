package upstream

import (
	"context"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/plan"
)

// Versions returns the releases, or the tags if they are asked for or no release is a version.
func (p *Project) Versions(ctx context.Context, of plan.Feed) ([]bump.Release, error) {
	from, track := of.From, of.Track
	var versions []bump.Release
	if from != config.FromTags {
		if err := p.read(p.WatchNewest(ctx, "releases"), &p.releases, p.Releases); err != nil {
			return nil, err
		}
		versions = slices.Clone(p.releases)
	}
	if from == config.FromTags || from == "" && !slices.ContainsFunc(versions, func(r bump.Release) bool { return track.Reads(r.Tag) }) {
		tags, err := p.tagged(ctx, of)
		if err != nil {
			return nil, err
		}
		versions = append(versions, tags...)
		if len(p.releases) == 0 && from == "" {
			p.Unwatch(ctx, "releases") // a first release brings a tag
		}
	}
	for i := range versions {
		if !p.Quotable {
			versions[i].URL = ""
		}
	}
	return versions, nil
}

func (p *Project) read(ctx context.Context, into *[]bump.Release, list func(context.Context) ([]bump.Release, error)) error {
	if *into != nil {
		return nil
	}
	releases, err := list(ctx)
	if err == nil {
		*into = append([]bump.Release{}, releases...)
	}
	return err
}

// maxDated bounds the requests for tags' dates.
const maxDated = 20

// tagged returns the tags that are versions. A date costs a request, so tags get one only where a minimum
// age, a refusal or a look at the past asks for it, from the highest down to one that is followed.
func (p *Project) tagged(ctx context.Context, of plan.Feed) (tags []bump.Release, err error) {
	if err := p.read(p.Watch(ctx, "tags"), &p.tags, p.Tags); err != nil {
		return nil, err
	}
	track := of.Track
	tags = slices.DeleteFunc(slices.Clone(p.tags), func(r bump.Release) bool { return !track.Reads(r.Tag) })
	ageless := track
	ageless.MinAge = 0
	for rest, dated := slices.Clone(tags), 0; ; dated++ {
		highest, found := ageless.Select(of.Current, rest, nil).Target()
		follows := func(tag bump.Release) bool {
			return len(track.Select(of.Current, []bump.Release{tag}, of.Refusals).Range) > 0
		}
		if !found || track.MinAge == 0 && !track.Past && (follows(highest) || dated >= maxDated) {
			return tags, nil
		}
		isIt := func(r bump.Release) bool { return r.Tag == highest.Tag }
		tag := &tags[slices.IndexFunc(tags, isIt)]
		tag.Published = track.Now
		if track.Past {
			tag.Published = track.Now.Add(time.Second) // one that gets no date may have come later
		}
		if dated < maxDated {
			if tag.Published, err = p.TagDate(ctx, tag.Tag); err != nil || follows(*tag) {
				return tags, err
			}
		}
		rest = slices.DeleteFunc(rest, isIt)
	}
}
