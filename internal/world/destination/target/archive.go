package target

import (
	"context"

	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
)

func (f files) Archive(ctx context.Context, v destination.Version) (*chart.Archive, error) {
	return f.repository.Archive(ctx, v)
}

// Archive implements Target. An archive that the branch lacks, such as a
// release's asset, is downloaded from where its entry points.
func (p *Pages) Archive(ctx context.Context, v destination.Version) (archive *chart.Archive, err error) {
	err = p.read(ctx, func(r destination.Repository) error {
		archive, err = r.Archive(ctx, v)
		return err
	})
	return archive, err
}
