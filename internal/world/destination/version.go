package destination

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// Version is one version of a chart, spelled as in its Chart.yaml.
type Version struct{ Chart, Version string }

// VersionOf returns the version that an archive holds.
func VersionOf(a *chart.Archive) Version { return Version{a.Metadata.Name, a.Metadata.Version} }

func (v Version) String() string { return v.Chart + " " + v.Version }

// YankedError is the refusal to publish the version again.
func (v Version) YankedError(record string) error {
	return fault.Fixable("%s was yanked %s, and is never published again; raise the version", v, index.YankNote(record))
}

func selecting(versions []Version) func(io.ReadSeeker) (*index.Listing, error) {
	names, numbers := make([]string, len(versions)), make([]string, len(versions))
	for i, v := range versions {
		names[i], numbers[i] = v.Chart, v.Version
	}
	return func(file io.ReadSeeker) (*index.Listing, error) { return index.Select(file, names, numbers) }
}

// Holds says what the index has of each version. It reads no archive.
func (r Repository) Holds(ctx context.Context, versions []Version) ([]shipment.Presence, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	file, listing, err := scan(ctx, r.Store, view, selecting(versions))
	if err != nil {
		return nil, err
	}
	if file != nil {
		defer file.Close()
	}
	presences := make([]shipment.Presence, len(versions))
	for i, v := range versions {
		h := &presences[i]
		h.Record, h.Yanked = listing.Yanked(v.Chart, v.Version)
		if !h.Yanked {
			listed, found := Find(listing, v.Chart, v.Version)
			h.Held, h.Digest = found, listed.Digest
		}
	}
	return presences, nil
}

// Yank takes a version out of the index and records that there. Its archive stays.
func (r Repository) Yank(ctx context.Context, v Version, reason string) (Outcome, error) {
	var outcome Outcome
	err := Retry(ctx, func() (err error) {
		outcome, err = r.yankOnce(ctx, v, reason)
		return err
	})
	return outcome, err
}

func (r Repository) yankOnce(ctx context.Context, v Version, reason string) (Outcome, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer view.Close()
	old, listing, err := scan(ctx, r.Store, view, selecting([]Version{v}))
	if err != nil {
		return Outcome{}, err
	}
	if old == nil {
		return Outcome{}, fault.Fixable("there is no %s, so %s is %w; check the place", r.Store, v, index.ErrNotListed)
	}
	defer old.Close()
	listed, found := listing.Find(v.Chart, v.Version)
	if !found {
		if _, yanked := listing.Yanked(v.Chart, v.Version); yanked {
			return Outcome{Chart: v.Chart, Version: v.Version, Status: Unchanged}, nil
		}
		return Outcome{}, fault.Fixable("%s: %s is %w; write the name and version exactly as they are listed", r.Store, v, index.ErrNotListed)
	}
	outcomes := []Outcome{{Chart: v.Chart, Version: v.Version, Status: Yanked, Digest: listed.Digest}}
	err = r.write(ctx, view, Change{
		Files:   map[string][]byte{},
		Index:   func(w io.Writer) error { return index.Yank(w, old, v.Chart, v.Version, reason, r.Now()) },
		Summary: fmt.Sprint("Yank ", v),
	}, outcomes)
	return outcomes[0], err
}

// KeepOne leaves a version that is listed several times only its first entry with a digest.
func (r Repository) KeepOne(ctx context.Context, v Version, digest string) (outcome Outcome, err error) {
	outcomes := []Outcome{{}}
	err = Retry(ctx, func() error {
		view, err := r.Store.Open(ctx)
		if err != nil {
			return err
		}
		defer view.Close()
		old, listing, err := scan(ctx, r.Store, view, func(src io.ReadSeeker) (*index.Listing, error) { return index.Scan(src, v.Chart) })
		if old == nil {
			return cmp.Or(err, fault.Fixable("%s is gone; verify again", r.Store))
		}
		defer old.Close()
		entries := slices.DeleteFunc(listing.Versions(v.Chart), func(l index.Listed) bool { return l.Version != v.Version })
		kept := slices.IndexFunc(entries, func(l index.Listed) bool { return strings.TrimPrefix(l.Digest, "sha256:") == digest })
		if outcomes[0].Status = Published; kept < 0 {
			return fault.Fixable("the entries of %s in %s have changed; verify again", v, r.Store)
		} else if len(entries) == 1 {
			return nil
		}
		return r.write(ctx, view, Change{
			Files:   map[string][]byte{},
			Index:   func(w io.Writer) error { return index.KeepOne(w, old, v.Chart, v.Version, kept, r.Now()) },
			Summary: fmt.Sprintf("List %s once", v),
		}, outcomes)
	})
	return outcomes[0], err
}

// Listed is what a destination has of a chart.
type Listed struct{ Versions, Yanked []string }

// ListedIn returns what an index has of a chart. The listing may be nil.
func ListedIn(listing *index.Listing, chart string) (listed Listed) {
	if listing == nil {
		return listed
	}
	listed.Yanked = listing.YankedVersions(chart)
	for _, entry := range listing.Versions(chart) {
		if !slices.Contains(listed.Yanked, entry.Version) {
			listed.Versions = append(listed.Versions, entry.Version)
		}
	}
	return listed
}

// Versions returns what the index has of each chart.
func (r Repository) Versions(ctx context.Context, charts []string) (map[string]Listed, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	file, listing, err := scan(ctx, r.Store, view, func(src io.ReadSeeker) (*index.Listing, error) { return index.Scan(src, charts...) })
	if file == nil || err != nil {
		return nil, err
	}
	defer file.Close()
	versions := map[string]Listed{}
	for _, name := range charts {
		versions[name] = ListedIn(listing, name)
	}
	return versions, nil
}
