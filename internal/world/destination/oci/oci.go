// Package oci publishes charts to an OCI registry, in the form that `helm push` does.
package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/wire"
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
	// Date returns when an archive's commit was made. If it is nil or gives zero, the manifest has no date.
	Date func(*chart.Archive) time.Time
	// Cosign is nil unless manifests are signed.
	Cosign func() (cosign.Signer, error)
	// Upkeep may be nil.
	Upkeep destination.Upkeep
}

// Registry is a path in a registry, below which each chart has a repository.
type Registry struct {
	url     config.RegistryURL
	options Options
	client  *auth.Client
	// layers holds the archive of each manifest that was seen, by its digest.
	layers sync.Map
}

// New makes no request.
func New(url config.RegistryURL, o Options) *Registry {
	web := *o.HTTP
	web.Transport = wire.API{Kind: "a registry", Next: cmp.Or(web.Transport, http.DefaultTransport)}
	client := &auth.Client{Client: &web, Cache: auth.NewCache(), Credential: o.Login}
	client.SetUserAgent("chartwright")
	return &Registry{url: url, options: o, client: client}
}

func (r *Registry) String() string { return string(r.url) }

// slot is the tag of one version.
type slot struct {
	*remote.Repository
	tag    string
	layers *sync.Map
}

func (s slot) String() string { return "oci://" + s.Reference.String() + ":" + s.tag }

func (r *Registry) slot(v destination.Version) (slot, error) {
	repo, err := remote.NewRepository(strings.TrimPrefix(string(r.url), "oci://") + "/" + v.Chart)
	if err != nil || repo.Reference.Reference != "" {
		return slot{}, fault.Fixable("a registry cannot hold a chart named %q; use lower-case letters, digits and single separators", v.Chart)
	}
	repo.Client, repo.PlainHTTP = r.client, r.options.PlainHTTP
	// A tag cannot hold a plus, and Helm reads an underscore as one.
	s := slot{repo, strings.ReplaceAll(v.Version, "+", "_"), &r.layers}
	tagged := repo.Reference
	tagged.Reference = s.tag
	if tagged.ValidateReferenceAsTag() != nil {
		return slot{}, fault.Fixable("%s makes no valid tag; keep the version within 128 characters", v)
	}
	return s, nil
}

func (s slot) download(ctx context.Context, layer ocispec.Descriptor) (*chart.Archive, error) {
	data, err := content.FetchAll(ctx, s.Blobs(), layer)
	if err != nil {
		return nil, s.explain(err)
	}
	return chart.Open(data)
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
			if fault.IsLasting(err) {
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
		if err != nil && !fault.IsLasting(err) {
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
	// Quay creates a repository when a token for pushing is asked for, and refuses any question about it before.
	ctx = auth.AppendRepositoryScope(ctx, s.Reference, auth.ActionPull, auth.ActionPush)
	var manifest []byte
	layer, found, err := s.layer(ctx)
	// Artifactory refuses until it has a blob. The second lookup then decides, so no tag is set after a refused one.
	if err == nil && !found || errors.Is(err, errRefused) {
		if manifest, err = s.upload(ctx, archive, signer, r.date(archive)); err == nil {
			layer, found, err = s.layer(ctx)
		}
	}
	descriptor := content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, manifest)
	if err == nil && !found && r.options.Cosign != nil {
		if err = r.sign(ctx, s, descriptor, manifest); err == nil {
			layer, found, err = s.layer(ctx)
		}
	}
	if err == nil && !found {
		outcome.Status = destination.Published
		if warning := Unlisted(archive.Metadata.Version); warning != "" {
			outcome.Warnings = []string{warning}
		}
		if err := s.PushReference(ctx, descriptor, bytes.NewReader(manifest), s.tag); err != nil {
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

func (r *Registry) date(archive *chart.Archive) time.Time {
	if r.options.Date == nil {
		return time.Time{}
	}
	return r.options.Date(archive)
}

// upload stores the blobs and returns their manifest. Its date is not the clock's, so that an unsigned one is reproducible.
func (s slot) upload(ctx context.Context, archive *chart.Archive, signer *chart.Signer, date time.Time) ([]byte, error) {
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
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Config: descriptors[0], Layers: descriptors[1:], Annotations: annotations(archive.Metadata, date)}
	manifest.SchemaVersion = 2
	text, err := json.Marshal(manifest)
	s.layers.Store(content.NewDescriptorFromBytes(manifest.MediaType, text).Digest, manifest.Layers[0])
	return text, err
}

// Served downloads the version with the publisher's own login, and finds out whether others need one.
func (r *Registry) Served(ctx context.Context, v destination.Version) (destination.Install, error) {
	archive, err := r.Archive(ctx, v)
	if err != nil {
		return destination.Install{}, err
	}
	address := destination.Address{URL: string(r.url), PlainHTTP: r.options.PlainHTTP}
	public, _ := New(r.url, Options{HTTP: r.options.HTTP, PlainHTTP: r.options.PlainHTTP}).slot(v) // Archive has made the same
	if _, err := public.Resolve(ctx, public.tag); err != nil {
		address.Private = errors.Is(err, errdef.ErrNotFound) || errors.Is(public.explain(err), errRefused)
	}
	install := destination.Install{Address: address, Version: v, Library: archive.Metadata.Type == "library"}
	own, _ := r.slot(v)
	install.Verification, err = r.verification(ctx, own)
	return install, err
}
