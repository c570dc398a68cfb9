package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/branch"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/github"
	"github.com/chartwright/chartwright/internal/index"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/source"
)

// Listings remembers what indexes held at a commit, so that a look which finds
// a destination unchanged downloads nothing.
type Listings struct {
	cache *lru.Cache[string, *index.Listing]
}

// NewListings returns an empty memory.
func NewListings() *Listings {
	cache, _ := lru.New[string, *index.Listing](2048)
	return &Listings{cache}
}

// target is a branch of a charts repository during one look.
type target struct {
	Means
	from     *source.Repository
	settings config.Destination
	pages    *config.Pages

	opened bool
	repo   *github.Repo
	// consent is the charts repository's configuration. It is nil for the charts' own repository.
	consent *config.File
	// obstacle is why nothing at all can be published here.
	obstacle error
	tip      git.OID
	listing  *index.Listing
	site     siteView
}

func (t *target) name() string {
	if place := t.pages.Place(); place != (config.Place{Branch: config.DefaultPagesBranch, Dir: config.Root}) {
		return fmt.Sprintf("%s (%s)", t.pages.Repo, place)
	}
	return string(t.pages.Repo)
}

// open reads the destination's consent and its index, once.
func (t *target) open(ctx context.Context) error {
	if t.opened {
		return nil
	}
	err := t.openRepository(ctx)
	if err == nil {
		err = t.list(ctx)
	}
	if fault.IsFixable(err) {
		t.obstacle, err = err, nil
	}
	t.opened = err == nil
	return err
}

func (t *target) openRepository(ctx context.Context) (err error) {
	if t.pages.Repo.Is(t.from.GitHub.Name) {
		t.repo = t.from.GitHub
		if sources := t.pages.Sources; sources != nil && string(sources.Branch) == t.from.Branch {
			return fault.Fixable("%s: sources would be pushed to the release branch itself; remove that setting, or name another branch", config.Path)
		}
		return nil
	}
	if t.repo, err = t.GitHub.Open(ctx, t.pages.Repo); errors.Is(err, github.ErrNotInstalled) {
		return t.refusal(t.allChartNames()...)
	} else if err != nil {
		return err
	}
	t.consent, err = t.repo.Config(ctx)
	switch {
	case fault.IsFixable(err) && !t.repo.Private:
		return fmt.Errorf("the configuration of %s is invalid, so it accepts nothing: %w", t.pages.Repo, err)
	case fault.IsFixable(err), err == nil && (t.consent == nil || len(t.chartNames()) == 0):
		t.consent = &config.File{}
		return t.refusal(t.allChartNames()...)
	case err == nil && t.repo.Archived:
		return fault.Fixable("%s is archived; unarchive it, or publish elsewhere", t.pages.Repo)
	}
	return err
}

func (t *target) places() []config.Place {
	if t.pages.Sources == nil {
		return []config.Place{t.pages.Place()}
	}
	return []config.Place{t.pages.Place(), t.pages.Sources.Place()}
}

// refusal reads the same whatever the cause, so that it tells nothing of a private repository.
func (t *target) refusal(charts ...string) error {
	return fault.Fixable("%s does not accept this. Check that this is its present name and that the App is installed on it, and put this in its %s:\n%s",
		t.pages.Repo, config.Path, config.AcceptEntry(t.from.GitHub.Party(), charts, t.places()))
}

func (t *target) consents(chart string) bool {
	for _, place := range t.places() {
		if t.consent != nil && !t.consent.Accepts(t.from.GitHub.Party(), chart, place) {
			return false
		}
	}
	return true
}

// accepts returns why a chart cannot be published here. Every place must
// consent before any is written, so that no release is left half done.
func (t *target) accepts(chart string) error {
	if t.obstacle == nil && !t.consents(chart) {
		return t.refusal(chart)
	}
	return t.obstacle
}

func (t *target) allChartNames() []string {
	var names []string
	for _, c := range t.from.Charts {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// chartNames returns the charts that are accepted. No other chart's entries are read.
func (t *target) chartNames() []string {
	var names []string
	for _, name := range t.allChartNames() {
		if t.consents(name) {
			names = append(names, name)
		}
	}
	return names
}

// withBranch lends the mirror of a branch, which one look at a time may use.
func (t *target) withBranch(ctx context.Context, place config.Place, use func(branch.Branch) error) error {
	mirror, err := t.Mirrors.Open(ctx, fmt.Sprintf("destination-%d-%s", t.repo.ID, place.Branch), t.repo.Remote())
	if err != nil {
		return err
	}
	defer mirror.Close()
	return use(branch.Branch{Repo: mirror, Name: string(t.pages.Repo), Place: place, Author: t.repo.Bot.Identity, SignOff: t.from.Config.Proposal.SignOff})
}

func (t *target) repository(b branch.Branch) destination.Repository {
	return destination.Repository{Store: b, URL: string(t.pages.URL), HTTP: t.HTTP, Now: t.from.Now}
}

func (t *target) list(ctx context.Context) (err error) {
	names := t.chartNames()
	if t.tip, err = t.repo.BranchTip(ctx, string(t.pages.Branch)); t.tip == "" || len(names) == 0 || err != nil {
		t.listing = nil
		return err
	}
	key := func() string {
		return fmt.Sprintf("%d %s %s %s", t.repo.ID, t.tip, t.pages.Dir, strings.Join(names, " "))
	}
	var known bool
	if t.listing, known = t.Listings.cache.Get(key()); known {
		return nil
	}
	return t.withBranch(ctx, t.pages.Place(), func(b branch.Branch) error {
		if t.listing, t.tip, err = b.Listing(ctx, names...); err == nil {
			t.Listings.cache.Add(key(), t.listing)
		}
		return err
	})
}

func (t *target) publish(ctx context.Context, archives []*chart.Archive) (outcomes []destination.Outcome, err error) {
	err = t.withBranch(ctx, t.pages.Place(), func(b branch.Branch) error {
		outcomes, err = t.repository(b).Publish(ctx, destination.Items(archives...))
		return err
	})
	if err != nil {
		return nil, err
	}
	return outcomes, t.list(ctx)
}

func (t *target) preview(ctx context.Context, chart, version string) (notes.Destination, error) {
	preview := notes.Destination{Name: t.name()}
	if err := t.open(ctx); err != nil {
		return preview, err
	}
	if err := t.accepts(chart); err != nil {
		preview.Obstacle = err.Error()
		return preview, nil //nolint:nilerr // the obstacle is the answer
	}
	if _, taken := destination.Find(t.listing, chart, version); taken {
		preview.Obstacle = fmt.Sprintf("it already has a version %s of %s, and a published version never changes; choose a higher one", version, chart)
		return preview, nil
	}
	_, err := t.siteURL(ctx)
	if fault.IsFixable(err) {
		preview.Warning, err = err.Error(), nil
	}
	return preview, err
}
