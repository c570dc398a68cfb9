package destination

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/world/chart"
)

// Repository is a chart repository with an index.yaml.
type Repository struct {
	Store Store
	// URL makes new entries absolute. If it is empty they are relative.
	URL string
	// HTTP downloads a published archive that the store does not hold, to compare it.
	HTTP *http.Client
	Now  func() time.Time

	// The rest is optional.

	// ArchiveDir is where new archives are stored, as a path from the index.
	ArchiveDir string
	Signer     *chart.Signer
	// Host keeps the archives in the store's place or, with Mirror, as well.
	Host   Host
	Mirror bool
	Derive Deriver
	Upkeep Upkeep
}

// Deriver returns those of the files that follow from an index which are not as they should be. It opens the index only if there may be any.
type Deriver func(ctx context.Context, view View, index func() (io.ReadSeeker, error)) (files map[string][]byte, warnings []string, err error)

// Host keeps archives apart from the index.
type Host interface {
	// Put makes the archive downloadable. If the host has the same content
	// already, that archive is the one that stays and is returned.
	Put(ctx context.Context, archive *chart.Archive) (Hosted, error)
}

// Hosted is an archive that a Host serves.
type Hosted struct {
	*chart.Archive
	URL      string
	Warnings []string
}

// Item is an archive to publish.
type Item struct {
	*chart.Archive
	// Path is set for an archive that is only to be listed, at that path from
	// the index. Otherwise it is stored beside the index, under its proper name.
	Path string
	// URL is set instead for an archive that is only to be listed, and is kept elsewhere.
	URL string
	// Vet, if it is set, is asked before a version is added, and may refuse it.
	Vet func() error
}

func (i Item) toStore() bool { return i.Path == "" && i.URL == "" }

// Items returns archives as items to store.
func Items(archives ...*chart.Archive) []Item {
	items := make([]Item, len(archives))
	for i, archive := range archives {
		items[i] = Item{Archive: archive}
	}
	return items
}

// List returns what a view's index holds of the named charts, or nil if there is no index yet.
func List(ctx context.Context, store Store, view View, charts ...string) (*index.Listing, error) {
	file, listing, err := scan(ctx, store, view, func(file io.ReadSeeker) (*index.Listing, error) { return index.Scan(file, charts...) })
	if file != nil {
		_ = file.Close()
	}
	return listing, err
}

func scan(ctx context.Context, store Store, view View, list func(io.ReadSeeker) (*index.Listing, error)) (io.ReadSeekCloser, *index.Listing, error) {
	file, err := view.Index(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	listing, err := list(file)
	if err != nil {
		_ = file.Close()
		return nil, nil, fmt.Errorf("%s is left as it is: %w", store, err)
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

func (r Repository) attempt(ctx context.Context, items []Item) ([]Outcome, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	versions := make([]Version, len(items))
	for i, item := range items {
		versions[i] = VersionOf(item.Archive)
	}
	old, listing, err := scan(ctx, r.Store, view, selecting(versions))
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
		change.Index = func(w io.Writer) error { return listing.Add(w, old, u.entries, r.Now()) }
	}
	return outcomes, r.write(ctx, view, change, outcomes)
}

// write stores a change with what derives from it, and brings the outcomes that it causes up to date.
func (r Repository) write(ctx context.Context, view View, change Change, outcomes []Outcome) error {
	var warnings []string
	if r.Derive != nil && change.Index != nil {
		var patched io.ReadSeekCloser
		files, said, err := r.Derive(ctx, view, func() (_ io.ReadSeeker, err error) {
			patched, err = Spool(change.Index)
			return patched, err
		})
		if patched != nil {
			defer patched.Close()
			change.Index = func(w io.Writer) error {
				if _, err := patched.Seek(0, io.SeekStart); err != nil {
					return err
				}
				_, err := io.Copy(w, patched)
				return err
			}
		}
		if err != nil {
			return err
		}
		maps.Copy(change.Files, files)
		warnings = said
	}
	err := view.Write(ctx, change)
	proposed, isProposed := errors.AsType[*ProposedError](err)
	for i := range outcomes {
		if outcome := &outcomes[i]; outcome.Status == Published || outcome.Status == Yanked {
			outcome.Warnings, warnings = append(outcome.Warnings, warnings...), nil
			if isProposed {
				outcome.Status, outcome.PullRequest = Proposed, proposed.URL
			}
		}
	}
	if isProposed {
		return nil
	}
	return err
}

// Refresh writes what derives from the index as it is, if that has fallen behind.
func (r Repository) Refresh(ctx context.Context) (warnings []string, err error) {
	err = Retry(ctx, func() error {
		view, err := r.Store.Open(ctx)
		if err != nil {
			return err
		}
		defer view.Close()
		file, err := view.Index(ctx)
		if err != nil {
			return err
		}
		defer file.Close()
		change := Change{Summary: "Update the catalogue"}
		change.Files, warnings, err = r.Derive(ctx, view, func() (io.ReadSeeker, error) { return file, nil })
		if len(change.Files) == 0 || err != nil {
			return err
		}
		return r.Upkeep.Do("the catalogue", func() error { return view.Write(ctx, change) })
	})
	if errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*ProposedError)) {
		return warnings, nil
	}
	return warnings, err
}

// Archives returns the published archive of each chart at the version given.
func (r Repository) Archives(ctx context.Context, versions map[string]bump.Version) ([]*chart.Archive, error) {
	view, err := r.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	names := slices.Sorted(maps.Keys(versions))
	listing, err := List(ctx, r.Store, view, names...)
	if err != nil {
		return nil, err
	}
	archives := make([]*chart.Archive, len(names))
	for i, name := range names {
		listed, ok := Find(listing, name, versions[name].String())
		if !ok {
			return nil, fault.Passing(fmt.Errorf("%s no longer lists %s %s", r.Store, name, versions[name]), 0)
		}
		if archives[i], err = (&update{Repository: r, view: view}).published(ctx, listed); err != nil {
			return nil, err
		}
		if archives[i].Metadata.Name != name {
			return nil, fault.Fixable("in %s, the entry of %s %s names another chart's archive; correct it", r.Store, name, listed.Version)
		}
	}
	return archives, nil
}
