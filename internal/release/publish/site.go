package publish

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/index"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/branch"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// site is what a destination on a branch has beyond the others: a commit, which tells that nothing has changed.
type site struct {
	*Destination
	pages *target.Pages
	repo  *github.Repo

	tip     git.OID
	listing *index.Listing
	// tipRead is set once the tip was read, which a write then outdates.
	tipRead bool
	// located is nil until GitHub has said where the site is, or why there is none.
	located *located
}

type located struct {
	address destination.Address
	err     error
}

// location asks once in a look how users reach the site, and puts that into its pulse.
func (s *site) location(ctx context.Context) (destination.Address, error) {
	if s.located == nil {
		address, err := s.pages.Address(s.repo.Watch(ctx, "site"))
		if err != nil && !fault.IsFixable(err) {
			return address, err
		}
		s.located = &located{address, err}
	}
	return s.located.address, s.located.err
}

// branch lends the mirror of a branch, which one look at a time may use.
func (d *Destination) branch(ctx context.Context, name config.RepoName, place config.Place) (branch.Branch, error) {
	repo, err := d.hostNamed(ctx, name)
	if err != nil {
		return branch.Branch{}, err
	}
	mirror, err := d.Mirrors.Open(ctx, fmt.Sprintf("destination-%d-%s", repo.ID, place.Branch), repo.Remote())
	var seen git.OID
	if pages := d.settings.Pages; d.site != nil && name.Is(pages.Repo) && place.Branch == pages.Branch {
		seen = d.site.tip
	}
	return branch.Branch{
		Seen: seen, Repo: mirror, Name: string(name), Place: place, Author: repo.Bot.Identity,
		SignOff: d.from.Config.Proposal.SignOff, Sender: fmt.Sprint(d.from.GitHub.ID),
	}, err
}

func (s *site) list(ctx context.Context) (err error) {
	settings, names := s.settings.Pages, s.acceptedNames()
	if s.repo == s.from.GitHub && s.from.Tips != nil && !s.tipRead {
		s.tip = s.from.Tips[string(settings.Branch)]
	} else {
		s.tip, err = s.repo.BranchTip(s.watch(ctx, settings.Branch), string(settings.Branch))
	}
	if s.tipRead = true; s.tip == "" || err != nil {
		s.listing = nil
		return err
	}
	key := func() string {
		return fmt.Sprintf("%d %s %s %s", s.repo.ID, s.tip, settings.Dir, strings.Join(names, " "))
	}
	var known bool
	s.listing, known = s.Cache.listings.Get(key())
	if known {
		return nil
	}
	b, err := s.branch(ctx, settings.Repo, settings.Place())
	if err != nil {
		return err
	}
	defer b.Repo.Close()
	if s.listing, s.tip, err = b.Listing(ctx, names...); err == nil {
		s.Cache.listings.Add(key(), s.listing)
	}
	return err
}

// watch puts a branch into the look's pulse. The charts' own repository has all of its branches there already.
func (s *site) watch(ctx context.Context, branch config.Branch) context.Context {
	if s.repo == s.from.GitHub {
		return ctx
	}
	return s.repo.Watch(ctx, "branch "+string(branch))
}

func (s *site) presence(v destination.Version) (h shipment.Presence) {
	h.Record, h.Yanked = s.listing.Yanked(v.Chart, v.Version)
	if !h.Yanked {
		listed, found := destination.Find(s.listing, v.Chart, v.Version)
		h.Held, h.Digest = found, listed.Digest
	}
	return h
}

// dropAddressWarning leaves out that nothing serves the branch: waiting for the site says so, until it is put right.
func (s *site) dropAddressWarning(ctx context.Context, outcomes []destination.Outcome) {
	for i := range outcomes {
		outcomes[i].Warnings = slices.DeleteFunc(outcomes[i].Warnings, func(warning string) bool {
			_, err := s.location(ctx)
			return err != nil && err.Error() == warning
		})
	}
}

func (s *site) offerKey(p *inTransit) string {
	return fmt.Sprintf("%d %s %s %s", s.from.GitHub.ID, s.tip, p.subject(), p.release.Commit)
}

// offered returns the URL of the one open pull request, made from the branch as it is, that holds all these versions, or "".
func (s *site) offered(ctx context.Context, shipments []*inTransit) (string, error) {
	var urls []string
	for _, p := range shipments {
		url, _ := s.Cache.offered.Get(s.offerKey(p))
		urls = append(urls, url)
	}
	urls = slices.Compact(urls)
	if len(urls) != 1 || urls[0] == "" {
		return "", nil
	}
	open, err := s.repo.OpenPulls(ctx)
	if !slices.ContainsFunc(open, func(pull github.Pull) bool { return pull.URL == urls[0] }) {
		return "", err
	}
	return urls[0], nil
}

// syncSources keeps the files of each chart's highest published version on the sources branch.
func (s *site) syncSources(ctx context.Context) error {
	sources := s.settings.Pages.Sources
	if sources == nil {
		return nil
	}
	var published []destination.Version
	for _, c := range s.from.Charts {
		for _, due := range c.History.Due(s.settings) {
			if v := versionOf(c, due); s.presence(v).Held {
				published = append(published, v)
			}
		}
	}
	if len(published) == 0 {
		return nil
	}
	tip, err := s.repo.BranchTip(s.watch(ctx, sources.Branch), string(sources.Branch))
	key := fmt.Sprintf("%d %d %s %s %x", s.from.GitHub.ID, s.repo.ID, tip, sources.Place(), sha256.Sum256(fmt.Append(nil, published)))
	if err == nil && !s.Cache.current.Contains(key) {
		err = s.pages.SyncSources(ctx, published)
	}
	if err != nil {
		return fmt.Errorf("push the released sources to %s: %w", s.settings.Pages.Repo, err)
	}
	return s.noteCurrent(ctx, key, sources.Branch, tip)
}

// refresh keeps the catalogue true to the index and the site's address, whoever has changed either.
func (s *site) refresh(ctx context.Context) error {
	if !s.settings.Pages.Catalogue || s.listing == nil {
		return nil
	}
	address, err := s.location(ctx)
	if err != nil && !fault.IsFixable(err) {
		return err
	}
	key := fmt.Sprint("catalogue ", s.from.GitHub.ID, s.repo.ID, s.tip, s.settings.Pages.Dir, address)
	if s.Cache.current.Contains(key) {
		return nil
	}
	// What keeps the catalogue out is said with each release.
	if _, err := s.pages.Refresh(ctx); fault.IsLasting(err) {
		s.from.Log.WithError(err).Warn("could not update the catalogue")
	} else if err != nil {
		return fmt.Errorf("update the catalogue of %s: %w", s.name(), err)
	}
	return s.noteCurrent(ctx, key, s.settings.Pages.Branch, s.tip)
}

// noteCurrent remembers that a branch needed nothing. After a push the key is of no use: a branch that is put back to that commit needs the files again.
func (s *site) noteCurrent(ctx context.Context, key string, branch config.Branch, tip git.OID) error {
	after, err := s.repo.BranchTip(ctx, string(branch))
	if err == nil && after == tip {
		s.Cache.current.Add(key, struct{}{})
	}
	return err
}
