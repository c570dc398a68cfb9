package oci

import (
	"bytes"
	"context"
	"encoding/json"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// Artifact Hub reads a repository's metadata from this tag, which is the only one that ever changes.
const (
	hubTag        = "artifacthub.io"
	hubConfigType = "application/vnd.cncf.artifacthub.config.v1+yaml"
	hubLayerType  = "application/vnd.cncf.artifacthub.repository-metadata.layer.v1.yaml"
)

// SetHubFile gives a chart's repository its metadata for Artifact Hub, unless it has that already.
func (r *Registry) SetHubFile(ctx context.Context, chart string, data []byte) error {
	s, err := r.slot(destination.Version{Chart: chart, Version: hubTag})
	if err != nil {
		return err
	}
	ctx = auth.AppendRepositoryScope(ctx, s.Reference, auth.ActionPull, auth.ActionPush)
	// Some registries take no blob of no bytes.
	empty := []byte("{}")
	settings, layer := content.NewDescriptorFromBytes(hubConfigType, empty), content.NewDescriptorFromBytes(hubLayerType, data)
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: config.HubFileName}
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Config: settings, Layers: []ocispec.Descriptor{layer}}
	manifest.SchemaVersion = 2
	text, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	wanted := content.NewDescriptorFromBytes(manifest.MediaType, text)
	if present, _ := s.Resolve(ctx, hubTag); present.Digest == wanted.Digest {
		return nil
	}
	err = r.options.Upkeep.Do(chart+"'s "+config.HubFileName, func() (err error) {
		if err = s.Blobs().Push(ctx, settings, bytes.NewReader(empty)); err == nil {
			err = s.Blobs().Push(ctx, layer, bytes.NewReader(data))
		}
		if err == nil {
			err = s.PushReference(ctx, wanted, bytes.NewReader(text), hubTag)
		}
		return err
	})
	if err != nil {
		return s.explain(err)
	}
	return nil
}
