package target

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
)

type registry struct {
	*oci.Registry
	settings config.Destination
	deps     Deps
}

func openRegistry(d config.Destination, deps Deps) Target {
	options := oci.Options{HTTP: deps.HTTP, PlainHTTP: deps.PlainHTTP, Date: deps.Date, Upkeep: deps.Upkeep}
	if deps.RegistryLogin != nil {
		options.Login = func(ctx context.Context, _ string) (oci.Login, error) { return deps.RegistryLogin(ctx, *d.OCI) }
	}
	if d.OCI.Cosign != nil {
		options.Cosign = func() (cosign.Signer, error) { return deps.Cosign(*d.OCI.Cosign) }
	}
	return registry{oci.New(d.OCI.URL, options), d, deps}
}

func (r registry) Publish(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error) {
	signer, err := r.deps.signer(ctx, r.settings)
	if err != nil {
		return nil, err
	}
	return r.Registry.Publish(ctx, archives, signer)
}
