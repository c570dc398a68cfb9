// Package image reads the names of container images, and asks registries for their digests.
package image

import (
	"github.com/distribution/reference"
	"oras.land/oras-go/v2/registry"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// Ref names an image. Tag and Digest are empty if the name has none.
type Ref struct{ Registry, Repository, Tag, Digest string }

// Parse reads a name as Docker does: nginx is docker.io/library/nginx.
func Parse(name string) (Ref, error) {
	var r Ref
	named, err := reference.ParseNormalizedNamed(name)
	if err == nil {
		r.Registry, r.Repository = reference.Domain(named), reference.Path(named)
	}
	if tagged, ok := named.(reference.Tagged); ok {
		r.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		r.Digest = digested.Digest().String()
	}
	if err != nil || !r.valid() {
		return Ref{}, fault.Fixable("%q is not the name of an image; write it like ghcr.io/owner/app:1.2.3, with the path in lower case", name)
	}
	return r, nil
}

// valid reports whether the registry client can ask about the name.
func (r Ref) valid() bool {
	place := registry.Reference{Registry: r.Registry, Repository: r.Repository}
	return place.Validate() == nil &&
		(r.Tag == "" || registry.Reference{Reference: r.Tag}.ValidateReferenceAsTag() == nil) &&
		(r.Digest == "" || registry.Reference{Reference: r.Digest}.ValidateReferenceAsDigest() == nil)
}

// String returns the full name, with its registry.
func (r Ref) String() string {
	name := r.Registry + "/" + r.Repository
	if r.Tag != "" {
		name += ":" + r.Tag
	}
	if r.Digest != "" {
		name += "@" + r.Digest
	}
	return name
}
