package oci

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// layer returns the archive that the tag holds, if there is such a tag. It begins with HEAD, since Docker Hub counts each GET as a pull.
func (s slot) layer(ctx context.Context) (layer ocispec.Descriptor, found bool, err error) {
	descriptor, err := s.Resolve(ctx, s.tag)
	if known, seen := s.layers.Load(descriptor.Digest); seen {
		return known.(ocispec.Descriptor), true, nil
	}
	// Some registries leave the digest out of that answer.
	if errors.As(err, new(*errcode.ErrorResponse)) || errors.As(err, new(*url.Error)) || errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return layer, false, s.explain(err)
	}
	var body io.ReadCloser
	if !errors.Is(err, errdef.ErrNotFound) {
		descriptor, body, err = s.FetchReference(ctx, s.tag)
	}
	if errors.Is(err, errdef.ErrNotFound) {
		return layer, false, nil
	}
	if err != nil {
		return layer, false, s.explain(err)
	}
	defer body.Close()
	var manifest ocispec.Manifest
	if descriptor.Size <= maxManifestBytes {
		text, err := content.ReadAll(body, descriptor)
		if err != nil {
			return layer, false, s.explain(err)
		}
		_ = json.Unmarshal(text, &manifest) // what is unreadable has no chart layer
	}
	i := slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool {
		return (l.MediaType == chartType || l.MediaType == legacyChartType) && l.Digest.Validate() == nil && l.Size <= destination.MaxFileBytes
	})
	if i < 0 {
		return layer, false, fault.Fixable("%s holds something other than a chart, such as an image, and a tag is never overwritten; publish charts under a path of their own", s)
	}
	s.layers.Store(descriptor.Digest, manifest.Layers[i])
	return manifest.Layers[i], true, nil
}
