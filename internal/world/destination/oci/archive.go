package oci

import (
	"context"
	"fmt"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Archive downloads the version, with the publisher's own login. If it has no
// tag, the error is passing and wraps destination.ErrNotServed.
func (r *Registry) Archive(ctx context.Context, v destination.Version) (*chart.Archive, error) {
	s, err := r.slot(v)
	if err != nil {
		return nil, err
	}
	layer, found, err := s.layer(ctx)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fault.Passing(fmt.Errorf("%s is %w", s, destination.ErrNotServed), 0)
	}
	return s.download(ctx, layer)
}
