package destination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// update is one attempt's reading of the store, and what it means to add.
type update struct {
	Repository
	view    View
	listing *index.Listing
	files   map[string][]byte
	entries []index.Entry
}

// addOnce treats a version that an earlier item brought as published.
func (u *update) addOnce(ctx context.Context, earlier []Item, outcomes []Outcome, item Item) (Outcome, error) {
	for i, twin := range earlier {
		if twin.Metadata.Name == item.Metadata.Name && twin.Metadata.Version == item.Metadata.Version && outcomes[i].Status != Refused {
			return Outcome{Status: Unchanged, Digest: outcomes[i].Digest, URL: outcomes[i].URL}, MustMatch(twin.Archive, item.Archive)
		}
	}
	if record, yanked := u.listing.Yanked(item.Metadata.Name, item.Metadata.Version); yanked {
		return Outcome{}, VersionOf(item.Archive).YankedError(record)
	}
	if listed, ok := Find(u.listing, item.Metadata.Name, item.Metadata.Version); ok {
		return u.confirm(ctx, listed, item)
	}
	if item.Vet != nil {
		if err := item.Vet(); err != nil {
			return Outcome{}, err
		}
	}
	return u.add(ctx, item)
}

// add lists an item, having first put its archive where the entry will point.
func (u *update) add(ctx context.Context, item Item) (Outcome, error) {
	place := Hosted{Archive: item.Archive, URL: cmp.Or(item.URL, ArchiveURL(u.URL, item.Path))}
	var err error
	switch {
	case !item.toStore():
	case u.Host != nil && !u.Mirror:
		place, err = u.Host.Put(ctx, item.Archive)
	default:
		place, err = u.store(ctx, item.Archive)
	}
	if err != nil {
		return Outcome{}, err
	}
	u.entries = append(u.entries, index.Entry{Metadata: place.Metadata, URLs: []string{place.URL}, Digest: place.Digest, Created: u.Now()})
	return Outcome{Status: Published, Digest: place.Digest, URL: place.URL, Warnings: append(place.Warnings, u.otherBuilds(item.Metadata)...)}, nil
}

// store puts an archive among the files. One that is already in its place is
// never replaced: users may have it, so it is kept if the content is the same.
func (u *update) store(ctx context.Context, archive *chart.Archive) (Hosted, error) {
	file := path.Join(u.ArchiveDir, archive.FileName())
	if _, clash := u.files[file]; clash {
		return Hosted{}, fault.Fixable("another chart of this run is also stored as %s; give one of them another version", file)
	}
	place := Hosted{Archive: archive}
	existing, err := u.stored(ctx, file)
	if existing != nil {
		place.Archive, err = existing, MustMatch(existing, archive)
	}
	if err == nil && u.Host != nil {
		place, err = u.Host.Put(ctx, place.Archive)
	}
	if err != nil {
		return Hosted{}, err
	}
	place.Archive, place.URL = cmp.Or(existing, place.Archive), ArchiveURL(u.URL, file)
	if err := u.sign(ctx, file, place.Archive, existing == nil); err != nil {
		return Hosted{}, err
	}
	if existing == nil {
		u.files[file] = place.Data
	}
	return place, nil
}

// sign adds an archive's provenance file, unless it has one that was made for these bytes.
func (u *update) sign(ctx context.Context, file string, archive *chart.Archive, isNew bool) error {
	if u.Signer == nil {
		return nil
	}
	file += chart.ProvenanceSuffix
	if !isNew {
		if has, err := u.view.Has(ctx, file); has || err != nil {
			return err
		}
	}
	provenance, err := u.Signer.Sign(archive)
	if err == nil {
		u.files[file] = provenance
	}
	return err
}

// otherBuilds warns of a listed version that differs from the new one only after the plus.
func (u *update) otherBuilds(m *chart.Metadata) []string {
	if u.listing == nil {
		return nil
	}
	release, _, _ := strings.Cut(m.Version, "+")
	for _, listed := range u.listing.Versions(m.Name) {
		if other, _, _ := strings.Cut(listed.Version, "+"); other == release {
			return []string{fmt.Sprintf("%s %s and %s differ only in their build, so Helm cannot tell which is newer; raise the version itself", m.Name, m.Version, listed.Version)}
		}
	}
	return nil
}

// ArchiveURL returns the URL of a file at a path from the index, which is relative if base is empty.
func ArchiveURL(base, file string) string {
	parts := strings.Split(file, "/")
	for i, part := range parts {
		parts[i] = index.ArchiveURL("", part)
	}
	if base == "" {
		return strings.Join(parts, "/")
	}
	return strings.TrimRight(base, "/") + "/" + strings.Join(parts, "/")
}

// confirm checks an item against the entry that its version has already.
func (u *update) confirm(ctx context.Context, listed index.Listed, item Item) (Outcome, error) {
	outcome := Outcome{Status: Unchanged, Digest: listed.Digest}
	if len(listed.URLs) > 0 {
		outcome.URL = listed.URLs[0]
	}
	if listed.Digest != item.Digest {
		published, err := u.published(ctx, listed)
		if err != nil {
			return outcome, err
		}
		return outcome, MustMatch(published, item.Archive)
	}
	// These are the very bytes that the entry names, so they can stand in for a file that went missing.
	if file := path.Join(u.ArchiveDir, item.FileName()); item.toStore() && outcome.URL == ArchiveURL(u.URL, file) {
		if has, err := u.view.Has(ctx, file); has || err != nil {
			return outcome, err
		}
		u.files[file], outcome.Status = item.Data, Published
	}
	return outcome, nil
}

// stored returns the archive at a path, or nil if there is no such file.
func (u *update) stored(ctx context.Context, file string) (*chart.Archive, error) {
	if has, err := u.view.Has(ctx, file); !has || err != nil {
		return nil, err
	}
	data, err := u.view.Read(ctx, file)
	if err != nil {
		return nil, err
	}
	archive, err := chart.Open(data)
	if err != nil {
		return nil, fault.Fixable("%s, beside %s, is not a chart archive; remove it, or raise the version: %w", file, u.Store, err)
	}
	return archive, nil
}

// published returns the archive that an entry names, to compare a new one with.
func (u *update) published(ctx context.Context, listed index.Listed) (*chart.Archive, error) {
	archive, err := u.locate(ctx, listed)
	if lost, ok := errors.AsType[lostError](err); ok {
		return nil, fault.Fixable("%s %s is already listed in %s with another digest, and the two cannot be compared (%w); raise the version", listed.Name, listed.Version, u.Store, lost.error)
	}
	return archive, err
}

// lostError says why none of an entry's URLs gives its archive.
type lostError struct{ error }

// locate finds the archive that an entry names, in the store if it is there.
func (u *update) locate(ctx context.Context, listed index.Listed) (*chart.Archive, error) {
	matches := func(archive *chart.Archive) bool {
		return archive != nil && (listed.Digest == "" || strings.TrimPrefix(listed.Digest, "sha256:") == archive.Digest)
	}
	reason := errors.New("no archive has the digest that the index gives")
	for _, address := range listed.URLs {
		parsed, err := url.Parse(address)
		if err != nil {
			continue
		}
		for _, file := range slices.Compact([]string{path.Clean(parsed.Path), path.Join(u.ArchiveDir, path.Base(parsed.Path)), path.Base(parsed.Path)}) {
			if !fs.ValidPath(file) || file == "." {
				continue
			}
			archive, err := u.stored(ctx, file)
			if matches(archive) || err != nil && !fault.IsFixable(err) {
				return archive, err
			}
		}
		if !parsed.IsAbs() {
			continue
		}
		archive, err := DownloadArchive(ctx, u.HTTP, address)
		if matches(archive) {
			return archive, nil
		}
		if err != nil {
			reason = err
		}
	}
	return nil, lostError{reason}
}
