package destination

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/index"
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
	if listed, ok := Find(u.listing, item.Metadata.Name, item.Metadata.Version); ok {
		return u.confirm(ctx, listed, item)
	}
	return u.add(ctx, item)
}

// add lists an item. A file that is already in its place is never replaced:
// users may have it, so its lost entry is restored if the content is the same.
func (u *update) add(ctx context.Context, item Item) (Outcome, error) {
	archive, file := item.Archive, item.Path
	if file == "" {
		file = item.FileName()
		if _, clash := u.files[file]; clash {
			return Outcome{}, fault.Fixable("another chart of this run is also stored as %s; give one of them another version", file)
		}
		existing, err := u.stored(ctx, file)
		switch {
		case err != nil:
			return Outcome{}, err
		case existing == nil:
			u.files[file] = item.Data
		default:
			if err := MustMatch(existing, item.Archive); err != nil {
				return Outcome{}, err
			}
			archive = existing
		}
	}
	address := ArchiveURL(u.URL, file)
	u.entries = append(u.entries, index.Entry{Metadata: archive.Metadata, URLs: []string{address}, Digest: archive.Digest, Created: u.Now()})
	return Outcome{Status: Published, Digest: archive.Digest, URL: address}, nil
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
	if file := item.FileName(); item.Path == "" && outcome.URL == ArchiveURL(u.URL, file) {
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

// published finds the archive that an entry names, in the store if it is there.
func (u *update) published(ctx context.Context, listed index.Listed) (*chart.Archive, error) {
	matches := func(archive *chart.Archive) bool {
		return archive != nil && (listed.Digest == "" || strings.TrimPrefix(listed.Digest, "sha256:") == archive.Digest)
	}
	reason := errors.New("no archive has the digest that the index gives")
	for _, address := range listed.URLs {
		parsed, err := url.Parse(address)
		if err != nil {
			continue
		}
		for _, file := range slices.Compact([]string{path.Clean(parsed.Path), path.Base(parsed.Path)}) {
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
	return nil, fault.Fixable("%s %s is already listed in %s with another digest, and the two cannot be compared (%w); raise the version", listed.Name, listed.Version, u.Store, reason)
}
