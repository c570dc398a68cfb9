package upstream

import (
	"context"
	"slices"

	"github.com/chartwright/chartwright/internal/bump"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/plan"
)

// Releases implements plan.Releaser.
func (s *Set) Releases(ctx context.Context, of plan.Feed) ([]bump.Release, error) {
	project, err := s.Open(ctx, of.Repo)
	if err != nil {
		return nil, err
	}
	return project.Versions(ctx, of.From, of.Track, of.Current)
}

// Versions returns the releases, or the tags if they are asked for or no release is a version.
func (p *Project) Versions(ctx context.Context, from config.Feed, track bump.Track, current bump.Version) ([]bump.Release, error) {
	var versions []bump.Release
	if from != config.FromTags {
		if err := p.read(p.WatchNewest(ctx, "releases"), &p.releases, p.Releases); err != nil {
			return nil, err
		}
		versions = slices.Clone(p.releases)
	}
	if from == config.FromTags || from == "" && !slices.ContainsFunc(versions, func(r bump.Release) bool { return track.Reads(r.Tag) }) {
		tags, err := p.tagged(ctx, track, current)
		if err != nil {
			return nil, err
		}
		if versions = append(versions, tags...); len(p.releases) == 0 && from == "" {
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

// tagged returns the tags that are versions. A date costs a request, so tags get
// one only under a minimum age, from the highest down to one that is old enough.
func (p *Project) tagged(ctx context.Context, track bump.Track, current bump.Version) (tags []bump.Release, err error) {
	if err := p.read(p.Watch(ctx, "tags"), &p.tags, p.Tags); err != nil {
		return nil, err
	}
	tags = slices.DeleteFunc(slices.Clone(p.tags), func(r bump.Release) bool { return !track.Reads(r.Tag) })
	for dated := 0; track.MinAge > 0; dated++ {
		target, found := track.Select(current, tags, nil).Target()
		if !found || !target.Published.IsZero() {
			break
		}
		tag := &tags[slices.IndexFunc(tags, func(r bump.Release) bool { return r.Tag == target.Tag })]
		if tag.Published = track.Now; dated < maxDated {
			if tag.Published, err = p.TagDate(ctx, tag.Tag); err != nil || tag.Published.IsZero() {
				return tags, err
			}
		}
	}
	return tags, nil
}
