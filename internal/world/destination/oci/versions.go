package oci

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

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
				if tag == hubTag || strings.HasPrefix(tag, signaturePrefix) {
					continue
				}
				versions[name] = destination.Listed{Versions: append(versions[name].Versions, strings.ReplaceAll(tag, "_", "+"))}
			}
			return nil
		})
		if reply, ok := errors.AsType[*errcode.ErrorResponse](err); err == nil || ok && reply.StatusCode == http.StatusNotFound {
			continue
		}
		// Quay says of a repository that it lacks what it says to a wrong password.
		if err = s.explain(err); !errors.Is(err, errRefused) || !r.takesLogin(ctx, s) {
			return nil, err
		}
	}
	return versions, nil
}

// takesLogin reports whether there is a login, and the registry as a whole accepts it.
func (r *Registry) takesLogin(ctx context.Context, s slot) bool {
	if r.options.Login == nil {
		return false
	}
	if login, err := r.options.Login(ctx, s.Reference.Host()); err != nil || login == auth.EmptyCredential {
		return false
	}
	whole := remote.Registry{RepositoryOptions: remote.RepositoryOptions{Client: r.client, Reference: s.Reference, PlainHTTP: s.PlainHTTP}}
	return whole.Ping(ctx) == nil
}
