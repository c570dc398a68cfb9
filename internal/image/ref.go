// Package image reads the names of container images, and asks registries for their digests.
package image

import (
	"strings"

	"oras.land/oras-go/v2/registry"

	"github.com/chartwright/chartwright/internal/fault"
)

const dockerHub = "docker.io"

// Ref names an image. Tag and Digest are empty if the name has none.
type Ref struct{ Registry, Repository, Tag, Digest string }

// Parse reads a name as Docker does: nginx is docker.io/library/nginx.
func Parse(name string) (Ref, error) {
	rest, digest, hasDigest := strings.Cut(name, "@")
	r := Ref{Registry: dockerHub, Digest: digest}
	if host, path, ok := strings.Cut(rest, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost" || host != strings.ToLower(host)) {
		r.Registry, rest = host, path
	}
	var hasTag bool
	r.Repository, r.Tag, hasTag = strings.Cut(rest, ":")
	if r.Registry == "index.docker.io" {
		r.Registry = dockerHub
	}
	if r.Registry == dockerHub && !strings.Contains(r.Repository, "/") {
		r.Repository = "library/" + r.Repository
	}
	if !r.valid() || hasTag && r.Tag == "" || hasDigest && r.Digest == "" {
		return Ref{}, fault.Fixable("%q is not the name of an image; write it like ghcr.io/owner/app:1.2.3, with the path in lower case", name)
	}
	return r, nil
}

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
