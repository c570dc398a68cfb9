package chart

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/chartlock"
	"github.com/chartwright/chartwright/internal/decide/fault"
)

const (
	chartLayerType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayerType = "application/tar+gzip"
	maxManifestSize      = 4 << 20
	maxTags              = 100_000
	maxTagPages          = 2_000
)

// fromRegistry downloads a dependency from an OCI registry.
func (b *build) fromRegistry(ctx context.Context, repository string, dep *helmchart.Dependency) (data []byte, version string, err error) {
	reference := strings.TrimRight(strings.TrimPrefix(repository, "oci://"), "/") + "/" + dep.Name
	version = strings.TrimLeft(dep.Version, "= ")
	if !chartlock.IsExact(version) {
		versions, err := b.tags(ctx, reference)
		if err != nil {
			return nil, "", err
		}
		version = chartlock.BestVersion(versions, dep.Version)
		if version == "" {
			return nil, "", noVersion("oci://"+reference, dep, versions)
		}
	}
	data, err = b.pull(ctx, reference, version)
	return data, version, err
}

func (b *build) connect(reference string) (*remote.Repository, error) {
	repo, err := remote.NewRepository(reference)
	if err != nil {
		return nil, fault.Fixable("the repository and the name make no valid OCI reference; write oci://HOST/PATH, in lower case")
	}
	repo.PlainHTTP = b.PlainHTTP
	repo.Client = &auth.Client{Client: b.HTTP, Cache: auth.NewCache(), Credential: b.Credentials.RegistryLogin}
	return repo, nil
}

// tags returns the versions that Helm sees among the tags. It writes _ for +, which a tag cannot hold.
func (b *build) tags(ctx context.Context, reference string) ([]string, error) {
	repo, err := b.connect(reference)
	if err != nil {
		return nil, err
	}
	var versions []string
	pages, seen := 0, 0
	err = repo.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			if version := strings.ReplaceAll(tag, "_", "+"); chartlock.IsStrict(version) {
				versions = append(versions, version)
			}
		}
		pages, seen = pages+1, seen+len(tags)
		if seen > maxTags || pages > maxTagPages {
			return fault.Fixable("it has too many tags to search; name an exact version")
		}
		return nil
	})
	if err != nil {
		return nil, registryError("oci://"+reference, err)
	}
	return versions, nil
}

// pull downloads the archive tagged with version, unless the reference has a tag of its own.
func (b *build) pull(ctx context.Context, reference, version string) ([]byte, error) {
	repo, err := b.connect(reference)
	if err != nil {
		return nil, err
	}
	if repo.Reference.Reference == "" {
		repo.Reference.Reference = strings.ReplaceAll(version, "+", "_")
	}
	place := "oci://" + repo.Reference.String()
	descriptor, body, err := repo.FetchReference(ctx, repo.Reference.Reference)
	if err != nil {
		return nil, registryError(place, err)
	}
	defer body.Close()
	if descriptor.Size > maxManifestSize {
		return nil, downloadTooLarge(place, maxManifestSize)
	}
	text, err := content.ReadAll(body, descriptor)
	if err != nil {
		return nil, registryError(place, err)
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fault.Fixable("%s has an unreadable manifest; tell its owner, or use another version", place)
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType != chartLayerType && layer.MediaType != legacyChartLayerType || layer.Digest.Validate() != nil {
			continue
		}
		if layer.Size > maxChartSize {
			return nil, downloadTooLarge(place, maxChartSize)
		}
		data, err := content.FetchAll(ctx, repo.Blobs(), layer)
		if err != nil {
			return nil, registryError(place, err)
		}
		return data, nil
	}
	return nil, fault.Fixable("%s is not a Helm chart; correct the repository or the name", place)
}

func registryError(place string, err error) error {
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError(place, answer.StatusCode, 0)
	}
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return statusError(place, http.StatusNotFound, 0)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return statusError(place, http.StatusUnauthorized, 0)
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, errdef.ErrInvalidReference):
		return fault.Fixable("%s: %v; tell the registry's owner, or use another version", place, err)
	default:
		return networkError(place, err)
	}
}
