package publish

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Destinations is a release branch's destinations during one look. Each is asked a thing once, whichever step wants to know.
type Destinations []*Destination

// NewDestinations makes no request.
func NewDestinations(deps Deps, from *source.Repository) Destinations {
	all := make(Destinations, len(from.Config.Publish))
	fates := map[destination.Version]history.Fate{}
	for i, settings := range from.Config.Publish {
		all[i] = &Destination{
			Deps: deps, answers: newAnswers(), from: from, settings: settings, commits: map[destination.Version]history.Moment{},
			breaks: map[destination.Version][]bump.Evidence{}, fates: fates,
		}
	}
	return all
}

// Addresses returns where they are served, as far as that can be told.
func (all Destinations) Addresses(ctx context.Context) (addresses []string, err error) {
	for _, d := range all {
		address, err := d.address(ctx)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// Preview says whether each would take a new version of a chart.
func (all Destinations) Preview(ctx context.Context, v destination.Version) (previews []notes.Destination, err error) {
	for _, d := range all {
		preview, err := d.preview(ctx, v)
		if err != nil {
			return nil, err
		}
		previews = append(previews, preview)
	}
	return previews, nil
}

// PublishedAt names one that has a version already or has yanked it, or returns "".
func (all Destinations) PublishedAt(ctx context.Context, v destination.Version) (string, error) {
	for _, d := range all {
		if err := d.learn(ctx, v); err != nil {
			return "", err
		}
		if d.presence(v).IsTaken() {
			return d.name(), nil
		}
	}
	return "", nil
}
