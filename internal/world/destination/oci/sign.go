package oci

import (
	"bytes"
	"context"
	"errors"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"

	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination"
)

// signaturePrefix starts the tags that cosign keeps its signatures under.
const signaturePrefix = "sha256-"

// sign stores a manifest by its digest, and has it signed. Artifact Hub reads a tag only once, so that must come last.
func (r *Registry) sign(ctx context.Context, s slot, descriptor ocispec.Descriptor, text []byte) error {
	signer, err := r.options.Cosign()
	if err != nil {
		return err
	}
	manifest := r.manifest(s, descriptor)
	if r.options.Login != nil {
		if manifest.Login, err = r.options.Login(ctx, s.Reference.Host()); err != nil {
			return err
		}
	}
	if err := s.Manifests().Push(ctx, descriptor, bytes.NewReader(text)); err != nil {
		return s.explain(err)
	}
	return signer.Sign(ctx, manifest)
}

func (r *Registry) manifest(s slot, descriptor ocispec.Descriptor) cosign.Manifest {
	return cosign.Manifest{Reference: s.Reference.String() + "@" + descriptor.Digest.String(), PlainHTTP: r.options.PlainHTTP}
}

// verification is zero unless the version has a signature, which one from before the setting lacks.
func (r *Registry) verification(ctx context.Context, s slot) (v destination.Verification, err error) {
	if r.options.Cosign == nil {
		return v, nil
	}
	descriptor, err := s.Resolve(ctx, s.tag)
	if err == nil {
		_, err = s.Resolve(ctx, signaturePrefix+descriptor.Digest.Encoded()+".sig")
	}
	if errors.Is(err, errdef.ErrNotFound) {
		return v, nil
	} else if err != nil {
		return v, s.explain(err)
	}
	signer, err := r.options.Cosign()
	if err != nil {
		return v, err
	}
	return signer.Verification(r.manifest(s, descriptor)), nil
}
