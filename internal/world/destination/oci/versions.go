package oci

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/world/destination"
)

// Versions returns each chart's tags, as versions.
func (r *Registry) Versions(ctx context.Context, charts []string) (map[string]destination.Listed, error) {
	versions := map[string]destination.Listed{}
	for _, name := range charts {
		s, err := r.slot(destination.Version{Chart: name, Version: "0.0.0"})
		if err != nil {
			return nil, err
		}
		err = s.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				versions[name] = destination.Listed{Versions: append(versions[name].Versions, strings.ReplaceAll(tag, "_", "+"))}
			}
			return nil
		})
		if reply, ok := errors.AsType[*errcode.ErrorResponse](err); err != nil && (!ok || reply.StatusCode != http.StatusNotFound) {
			return nil, s.explain(err)
		}
	}
	return versions, nil
}
