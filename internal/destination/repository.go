package destination

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/index"
)

// Repository is a chart repository with an index.yaml.
type Repository struct {
	Store Store
	// URL makes new entries absolute. If it is empty they are relative.
	URL string
	// HTTP downloads a published archive that the store does not hold, to compare it.
	HTTP *http.Client
	Now  func() time.Time
}

// Item is an archive to publish.
type Item struct {
	*chart.Archive
	// Path is set for an archive that is only to be listed, at that path from
	// the index. Otherwise it is stored beside the index, under its proper name.
	Path string
}

// Items returns archives as items to store.
func Items(archives ...*chart.Archive) []Item {
	items := make([]Item, len(archives))
	for i, archive := range archives {
		items[i] = Item{Archive: archive}
	}
	return items
}

// Listing returns what the index holds of the named charts, or nil if there is no index yet.
func (r Repository) Listing(ctx context.Context, charts ...string) (*index.Listing, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	file, listing, err := r.scan(ctx, view, charts)
	if file != nil {
		_ = file.Close()
	}
	return listing, err
}

func (r Repository) scan(ctx context.Context, view View, charts []string) (io.ReadSeekCloser, *index.Listing, error) {
	file, err := view.Index(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	listing, err := index.Scan(file, charts...)
	if err != nil {
		_ = file.Close()
		return nil, nil, fmt.Errorf("%s is left as it is: %w", r.Store, err)
	}
	return file, listing, nil
}

// Find returns the entry for exactly this version from a listing that may be nil.
func Find(listing *index.Listing, name, version string) (index.Listed, bool) {
	if listing == nil {
		return index.Listed{}, false
	}
	return listing.Find(name, version)
}

// Every round of a race has a winner, so this many writers can all succeed.
const maxAttempts = 100

// Publish adds the items in one write, reading again whenever another writer
// gets in first. An item that is refused does not hold up the others.
func (r Repository) Publish(ctx context.Context, items []Item) ([]Outcome, error) {
	var outcomes []Outcome
	err := Retry(ctx, func() (err error) {
		outcomes, err = r.attempt(ctx, items)
		return err
	})
	return outcomes, err
}

// Retry repeats write for as long as it loses races, with a random pause that spreads the writers out.
func Retry(ctx context.Context, write func() error) error {
	for attempt := 1; ; attempt++ {
		err := write()
		if !errors.Is(err, ErrLostRace) {
			return err
		}
		if attempt == maxAttempts {
			return fault.Passing(fmt.Errorf("gave up after %d attempts: %w", attempt, err), 0)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(min(20*time.Millisecond<<min(attempt, 10), 3*time.Second))):
		}
	}
}

// update is one attempt's reading of the store, and what it means to add.
type update struct {
	Repository
	view    View
	listing *index.Listing
	files   map[string][]byte
	entries []index.Entry
}

func (r Repository) attempt(ctx context.Context, items []Item) ([]Outcome, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Metadata.Name
	}
	old, listing, err := r.scan(ctx, view, names)
	if err != nil {
		return nil, err
	}
	if old != nil {
		defer old.Close()
	}
	u := &update{Repository: r, view: view, listing: listing, files: map[string][]byte{}}
	outcomes := make([]Outcome, len(items))
	var added []string
	for i, item := range items {
		outcome, err := u.addOnce(ctx, items[:i], outcomes, item)
		outcome.Chart, outcome.Version = item.Metadata.Name, item.Metadata.Version
		switch {
		case fault.IsFixable(err):
			outcome.Status, outcome.Err = Refused, err
		case err != nil:
			return nil, err
		case outcome.Status == Published:
			added = append(added, outcome.Chart+" "+outcome.Version)
		}
		outcomes[i] = outcome
	}
	if len(added) == 0 {
		return outcomes, nil
	}
	change := Change{Files: u.files, Summary: "Publish " + strings.Join(added, ", ")}
	if len(u.entries) > 0 {
		change.Index = func(w io.Writer) error {
			if old == nil {
				return index.Add(w, nil, u.entries, r.Now())
			}
			if _, err := old.Seek(0, io.SeekStart); err != nil {
				return err
			}
			return index.Add(w, old, u.entries, r.Now())
		}
	}
	return outcomes, view.Write(ctx, change)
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
	err := fmt.Errorf("%s %s is already listed in %s with another digest, and the two cannot be compared (%w); raise the version", listed.Name, listed.Version, u.Store, reason)
	return nil, fault.Fixable("%s", err.Error())
}
