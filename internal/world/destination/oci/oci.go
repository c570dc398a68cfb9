// Package oci publishes charts to an OCI registry, in the form that `helm push` does.
package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
)

const (
	configType      = "application/vnd.cncf.helm.config.v1+json"
	chartType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartType = "application/tar+gzip"
	provenanceType  = "application/vnd.cncf.helm.chart.provenance.v1.prov"

	maxManifestBytes = 4 << 20
	lookupsAtOnce    = 8
)

// Login is a registry's user with a password, or a token.
type Login = auth.Credential

// Options are what a Registry needs besides its URL.
type Options struct {
	HTTP *http.Client
	// Login is asked when the registry wants one. If it is nil, requests are anonymous.
	Login     func(ctx context.Context, host string) (Login, error)
	PlainHTTP bool
}

// Registry is a path in a registry, below which each chart has a repository.
type Registry struct {
	url     config.RegistryURL
	options Options
	client  *auth.Client
}

// New makes no request.
func New(url config.RegistryURL, o Options) *Registry {
	client := &auth.Client{Client: o.HTTP, Cache: auth.NewCache(), Credential: o.Login}
	client.SetUserAgent("chartwright")
	return &Registry{url, o, client}
}

func (r *Registry) String() string { return string(r.url) }

// slot is the tag of one version.
type slot struct {
	*remote.Repository
	tag string
}

func (s slot) String() string { return "oci://" + s.Reference.String() + ":" + s.tag }

func (r *Registry) slot(v destination.Version) (slot, error) {
	repo, err := remote.NewRepository(strings.TrimPrefix(string(r.url), "oci://") + "/" + v.Chart)
	if err != nil || repo.Reference.Reference != "" {
		return slot{}, fault.Fixable("a registry cannot hold a chart named %q; use lower-case letters, digits and single separators", v.Chart)
	}
	repo.Client, repo.PlainHTTP = r.client, r.options.PlainHTTP
	// A tag cannot hold a plus, and Helm reads an underscore as one.
	s := slot{repo, strings.ReplaceAll(v.Version, "+", "_")}
	tagged := repo.Reference
	tagged.Reference = s.tag
	if tagged.ValidateReferenceAsTag() != nil {
		return slot{}, fault.Fixable("%s makes no valid tag; keep the version within 128 characters", v)
	}
	return s, nil
}

// layer returns the archive that the tag holds, if there is such a tag.
func (s slot) layer(ctx context.Context) (layer ocispec.Descriptor, found bool, err error) {
	descriptor, body, err := s.FetchReference(ctx, s.tag)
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
	return manifest.Layers[i], true, nil
}

func (s slot) download(ctx context.Context, layer ocispec.Descriptor) (*chart.Archive, error) {
	data, err := content.FetchAll(ctx, s.Blobs(), layer)
	if err != nil {
		return nil, s.explain(err)
	}
	return chart.Open(data)
}

// explain decides whose an error is. It leaves out the registry's URLs, which can hold an upload's secret state.
func (s slot) explain(err error) error {
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case fault.IsFixable(err):
		return err
	case errors.Is(err, auth.ErrBasicCredentialNotFound), answered && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden):
		return fault.Fixable("%s refuses the login; give the destination a credential that may pull and push, or on the command line run `helm registry login %s`", s, s.Reference.Registry)
	case answered && answer.StatusCode < http.StatusInternalServerError && answer.StatusCode != http.StatusTooManyRequests:
		return fault.Fixable("%s answered %d (%.300s); check that the path exists and takes Helm charts", s, answer.StatusCode, answer.Errors.Error())
	case answered:
		return fault.Passing(fmt.Errorf("%s answered %d", s, answer.StatusCode), 0)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Fixable("%s does not speak TLS; allow that with plain-http in the operator's credential, or on the command line with --plain-http", s)
	}
	return fault.Passing(fmt.Errorf("%s: %w", s, destination.WithoutURL(err)), 0)
}

// Holds says which versions have a tag. One that cannot be held counts as absent, for Publish to explain.
func (r *Registry) Holds(ctx context.Context, versions []destination.Version) ([]shipment.Presence, error) {
	presences := make([]shipment.Presence, len(versions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lookupsAtOnce)
	for i, v := range versions {
		group.Go(func() error {
			s, err := r.slot(v)
			var layer ocispec.Descriptor
			if err == nil {
				layer, presences[i].Held, err = s.layer(ctx)
			}
			if presences[i].Held {
				presences[i].Digest = layer.Digest.Encoded()
			}
			if fault.IsFixable(err) {
				return nil
			}
			return err
		})
	}
	return presences, group.Wait()
}

// Publish pushes each archive whose tag is free, and compares the others. signer may be nil.
func (r *Registry) Publish(ctx context.Context, archives []*chart.Archive, signer *chart.Signer) ([]destination.Outcome, error) {
	outcomes := make([]destination.Outcome, len(archives))
	for i, archive := range archives {
		outcome, err := r.publish(ctx, archive, signer)
		if err != nil && !fault.IsFixable(err) {
			return nil, err
		}
		outcome.Chart, outcome.Version = archive.Metadata.Name, archive.Metadata.Version
		if err != nil {
			outcome.Status, outcome.Err = destination.Refused, err
		}
		outcomes[i] = outcome
	}
	return outcomes, nil
}

// publish looks at the tag before the upload, again just before setting it, and
// afterwards. Registries have no conditional write, so that is as close as it gets.
func (r *Registry) publish(ctx context.Context, archive *chart.Archive, signer *chart.Signer) (destination.Outcome, error) {
	s, err := r.slot(destination.VersionOf(archive))
	if err != nil {
		return destination.Outcome{}, err
	}
	outcome := destination.Outcome{Status: destination.Unchanged, URL: s.String()}
	var manifest []byte
	layer, found, err := s.layer(ctx)
	if err == nil && !found {
		if manifest, err = s.upload(ctx, archive, signer); err == nil {
			layer, found, err = s.layer(ctx)
		}
	}
	if err == nil && !found {
		outcome.Status = destination.Published
		if err := s.PushReference(ctx, content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, manifest), bytes.NewReader(manifest), s.tag); err != nil {
			return outcome, s.explain(err)
		}
		if layer, found, err = s.layer(ctx); err == nil && !found {
			err = fault.Passing(fmt.Errorf("%s is pushed, but %w yet", s, destination.ErrNotServed), 0)
		}
	}
	if err != nil {
		return outcome, err
	}
	outcome.Digest = layer.Digest.Encoded()
	if outcome.Digest == archive.Digest {
		return outcome, nil
	}
	published, err := s.download(ctx, layer)
	if err != nil {
		return outcome, err
	}
	return outcome, destination.MustMatch(published, archive)
}

// upload stores the blobs and returns their manifest. It has no date, so that an unsigned one is reproducible.
func (s slot) upload(ctx context.Context, archive *chart.Archive, signer *chart.Signer) ([]byte, error) {
	metadata, err := json.Marshal(archive.Metadata)
	if err != nil {
		return nil, err
	}
	types, blobs := []string{configType, chartType}, [][]byte{metadata, archive.Data}
	if signer != nil {
		provenance, err := signer.Sign(archive)
		if err != nil {
			return nil, err
		}
		types, blobs = append(types, provenanceType), append(blobs, provenance)
	}
	descriptors := make([]ocispec.Descriptor, len(blobs))
	for i, blob := range blobs {
		descriptors[i] = content.NewDescriptorFromBytes(types[i], blob)
		if err := s.Blobs().Push(ctx, descriptors[i], bytes.NewReader(blob)); err != nil {
			return nil, s.explain(err)
		}
	}
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Config: descriptors[0], Layers: descriptors[1:], Annotations: annotations(archive.Metadata)}
	manifest.SchemaVersion = 2
	return json.Marshal(manifest)
}

// annotations are those that registries show, and that link a package to its source.
func annotations(m *chart.Metadata) map[string]string {
	all := map[string]string{ocispec.AnnotationDescription: m.Description, ocispec.AnnotationURL: m.Home}
	if len(m.Sources) > 0 {
		all[ocispec.AnnotationSource] = m.Sources[0]
	}
	maps.Copy(all, m.Annotations)
	all[ocispec.AnnotationTitle], all[ocispec.AnnotationVersion] = m.Name, m.Version
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// Served downloads the version, with the publisher's own login.
func (r *Registry) Served(ctx context.Context, v destination.Version) (destination.Install, error) {
	archive, err := r.Archive(ctx, v)
	if err != nil {
		return destination.Install{}, err
	}
	return destination.Install{Address: destination.Address{URL: string(r.url), PlainHTTP: r.options.PlainHTTP}, Version: v, Library: archive.Metadata.Type == "library"}, nil
}
