package target

import (
	"context"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
)

type registry struct {
	*oci.Registry
	settings config.Destination
	means    Means
}

func openRegistry(d config.Destination, m Means) Target {
	options := oci.Options{HTTP: m.HTTP, PlainHTTP: m.PlainHTTP}
	if m.RegistryLogin != nil {
		options.Login = func(ctx context.Context, _ string) (oci.Login, error) { return m.RegistryLogin(ctx, *d.OCI) }
	}
	return registry{oci.New(d.OCI.URL, options), d, m}
}

func (r registry) Publish(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error) {
	signer, err := r.means.signer(ctx, r.settings)
	if err != nil {
		return nil, err
	}
	return r.Registry.Publish(ctx, archives, signer)
}
