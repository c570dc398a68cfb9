package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/catalogue"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/directory"
	"github.com/chartwright/chartwright/internal/world/destination/s3"
)

// files is a bucket or a directory.
type files struct {
	repository destination.Repository
	settings   config.Destination
	deps       Deps
	address    destination.Address
}

func openBucket(ctx context.Context, d config.Destination, deps Deps) (Target, error) {
	if deps.BucketAccess == nil {
		return nil, unavailable(d, "s3")
	}
	access, err := deps.BucketAccess(ctx, *d.S3)
	if err != nil {
		return nil, err
	}
	bucket, err := s3.New(*d.S3, access, deps.HTTP)
	if err != nil {
		return nil, err
	}
	repository := destination.Repository{Store: bucket, URL: string(d.S3.URL), HTTP: deps.HTTP, Now: deps.Now, Upkeep: deps.Upkeep}
	return files{repository, d, deps, destination.Address{Alias: d.S3.Alias()}}, nil
}

func openDirectory(d config.Destination, deps Deps) (Target, error) {
	if deps.Root == "" {
		return nil, unavailable(d, "directory")
	}
	settings := d.Directory
	root, err := os.OpenRoot(deps.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Stat(filepath.FromSlash(string(settings.Path))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Fixable("%s: directory: %w; name a directory inside the checkout", config.Path, err)
	}
	store := directory.Directory{IndexFile: filepath.Join(deps.Root, filepath.FromSlash(string(settings.Path)), "index.yaml")}
	f := files{
		repository: destination.Repository{Store: store, URL: string(settings.URL), HTTP: deps.HTTP, Now: deps.Now, Upkeep: deps.Upkeep},
		settings:   d, deps: deps, address: destination.Address{URL: string(settings.URL), Alias: "charts"},
	}
	if _, place, isServed := strings.Cut(f.address.URL, "://"); isServed {
		f.address.Alias = config.Alias(place)
	}
	if f.repository.Derive = catalogue.Follow; settings.Catalogue {
		f.repository.Derive = catalogue.Catalogue{Title: "Helm charts", Address: f.address}.Files
	}
	return f, nil
}

func (f files) Use(_ context.Context, use func(destination.Repository) error) error {
	return use(f.repository)
}

func (f files) Refresh(ctx context.Context) ([]string, error) {
	if f.settings.Directory == nil || !f.settings.Directory.Catalogue {
		return nil, nil
	}
	return f.repository.Refresh(ctx)
}

func (f files) Holds(ctx context.Context, versions []destination.Version) ([]shipment.Presence, error) {
	return f.repository.Holds(ctx, versions)
}

func (f files) Versions(ctx context.Context, charts []string) (map[string]destination.Listed, error) {
	return f.repository.Versions(ctx, charts)
}

func (f files) Publish(ctx context.Context, archives []*chart.Archive) (_ []destination.Outcome, err error) {
	if f.repository.Signer, err = f.deps.signer(ctx, f.settings); err != nil {
		return nil, err
	}
	return f.repository.Publish(ctx, destination.Items(archives...))
}

func (f files) Served(ctx context.Context, v destination.Version) (destination.Install, error) {
	if bucket, isBucket := f.repository.Store.(*s3.Bucket); isBucket {
		var err error
		if f.address.URL, err = bucket.URL(ctx); err != nil {
			return destination.Install{}, err
		}
	}
	if f.address.URL == "" {
		return destination.Install{}, fault.Fixable("%s does not say where %s is served; set its url", config.Path, f.settings)
	}
	return served(ctx, func(_ context.Context, use func(destination.Repository) error) error { return use(f.repository) }, f.address, v)
}

// served checks that the address gives the very archive that the store lists. The store is let go before the address is asked.
func served(ctx context.Context, read func(context.Context, func(destination.Repository) error) error, address destination.Address, v destination.Version) (destination.Install, error) {
	var (
		archive   *chart.Archive
		presences []shipment.Presence
		client    *http.Client
	)
	err := read(ctx, func(r destination.Repository) (err error) {
		if client = r.HTTP; address.Token {
			archive, err = r.Archive(ctx, v) // such an address reads the store itself
		} else if presences, err = r.Holds(ctx, []destination.Version{v}); err == nil && !presences[0].Held {
			err = fault.Passing(fmt.Errorf("%s is %w: %s does not list it", v, destination.ErrNotServed, r.Store), 0)
		}
		return err
	})
	if err == nil && !address.Token {
		archive, err = destination.Pull(ctx, client, address.URL, v, presences[0].Digest)
	}
	if err != nil {
		return destination.Install{}, err
	}
	return destination.Install{Address: address, Version: v, Library: archive.Metadata.Type == "library"}, nil
}
