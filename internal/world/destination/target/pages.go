package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/world/catalogue"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/branch"
	"github.com/chartwright/chartwright/internal/world/destination/releases"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
)

// Pages is the Target for a branch of a GitHub repository.
type Pages struct {
	destination config.Destination
	settings    *config.Pages
	deps        Deps
	repos       map[string]*github.Repo
	shown       github.Site
	// large holds the warnings about the files of the last write.
	large []string
	// secured holds the form with https:// of each plain address that was tried, or the address itself.
	secured map[string]string
	// askedForBuild keeps one run from asking for several builds, and Rebuilds is set if GitHub agreed.
	askedForBuild, Rebuilds bool
}

func openPages(d config.Destination, deps Deps) (Target, error) {
	if deps.Branch == nil {
		return nil, unavailable(d, "pages")
	}
	if d.Pages.Releases != nil && d.Pages.Releases.Manifests && deps.Render == nil {
		return nil, unavailable(d, "releases.manifests")
	}
	return &Pages{destination: d, settings: d.Pages, deps: deps, repos: map[string]*github.Repo{}, secured: map[string]string{}}, nil
}

func (p *Pages) github(ctx context.Context, name config.RepoName) (repo *github.Repo, err error) {
	if p.deps.GitHub == nil {
		return nil, fault.Fixable("%s: %w", name, ErrNoAPI)
	}
	repo = p.repos[name.Key()]
	if repo == nil {
		if repo, err = p.deps.GitHub(ctx, name); err == nil {
			p.repos[name.Key()] = repo
		}
	}
	return repo, err
}

func (p *Pages) withBranch(ctx context.Context, place config.Place, use func(branch.Branch) error) error {
	b, err := p.deps.Branch(ctx, p.settings.Repo, place)
	if err != nil {
		return err
	}
	defer b.Repo.Close()
	b.API = func(ctx context.Context) (branch.API, error) { return p.github(ctx, p.settings.Repo) }
	return use(b)
}

func (p *Pages) repository(b branch.Branch) destination.Repository {
	return destination.Repository{Store: b, URL: string(p.settings.URL), ArchiveDir: string(p.settings.Archives), HTTP: p.deps.HTTP, Now: p.deps.Now, Upkeep: p.deps.Upkeep}
}

// read lends the repository without what only writing needs.
func (p *Pages) read(ctx context.Context, use func(destination.Repository) error) error {
	return p.withBranch(ctx, p.settings.Place(), func(b branch.Branch) error { return use(p.repository(b.AsSeen())) })
}

// Use implements Indexed.
func (p *Pages) Use(ctx context.Context, use func(destination.Repository) error) error {
	return p.withBranch(ctx, p.settings.Place(), func(b branch.Branch) (err error) {
		b.Check = p.checkFile
		if p.settings.PullRequest {
			if b.Pulls, err = p.github(ctx, p.settings.Repo); err != nil {
				return err
			}
		}
		r := p.repository(b)
		if r.Derive = catalogue.Follow; p.settings.Catalogue {
			address, err := p.Address(ctx)
			if err != nil && !fault.IsFixable(err) {
				return err
			}
			r.Derive = catalogue.Catalogue{Title: string(p.settings.Repo), Address: address, Sender: p.deps.Sender}.Files
		}
		return use(r)
	})
}

// Refresh implements Indexed.
func (p *Pages) Refresh(ctx context.Context) (warnings []string, err error) {
	if !p.settings.Catalogue {
		return nil, nil
	}
	err = p.Use(ctx, func(r destination.Repository) error {
		warnings, err = r.Refresh(ctx)
		return err
	})
	return warnings, err
}

// Holds implements Target.
func (p *Pages) Holds(ctx context.Context, versions []destination.Version) (presences []shipment.Presence, err error) {
	err = p.read(ctx, func(r destination.Repository) error {
		presences, err = r.Holds(ctx, versions)
		return err
	})
	return presences, err
}

// Versions implements Target.
func (p *Pages) Versions(ctx context.Context, charts []string) (versions map[string]destination.Listed, err error) {
	err = p.read(ctx, func(r destination.Repository) error {
		versions, err = r.Versions(ctx, charts)
		return err
	})
	return versions, err
}

// Releases returns where the archives are kept, or nil if only the branch has them.
func (p *Pages) Releases(ctx context.Context) (*releases.Store, error) {
	name := p.settings.ReleasesRepo()
	if name == "" {
		return nil, nil
	}
	repo, err := p.github(ctx, name)
	if err != nil {
		return nil, err
	}
	if repo.Private && !p.settings.KeepsArchives() {
		return nil, fault.Fixable("%s is private, so Helm could not download the assets of its releases; in %s, set releases.mirror to keep the archives beside the index too", name, config.Path)
	}
	store := &releases.Store{Repo: repo, Settings: *p.settings.Releases, Render: p.deps.Render, Breaks: p.deps.Breaks}
	store.Install = func(archive *chart.Archive) string {
		address, _ := p.Address(ctx) // what is wrong with the site is said when the version is awaited
		if address.URL == "" {
			return ""
		}
		return notes.Block(destination.Install{Address: address, Version: destination.VersionOf(archive), Library: archive.Metadata.Type == "library"}.Lines())
	}
	if p.deps.Commit != nil {
		store.Commit = func(archive *chart.Archive) git.OID { return p.deps.Commit(name, archive) }
	}
	return store, nil
}

// Publish implements Target.
func (p *Pages) Publish(ctx context.Context, archives []*chart.Archive) (outcomes []destination.Outcome, err error) {
	signer, err := p.deps.signer(ctx, p.destination)
	if err != nil {
		return nil, err
	}
	store, err := p.Releases(ctx)
	if err != nil {
		return nil, err
	}
	p.large = nil
	err = p.Use(ctx, func(r destination.Repository) error {
		r.Signer = signer
		if store != nil {
			store.Signer = signer
			r.Host, r.Mirror = store, p.settings.KeepsArchives()
		}
		outcomes, err = r.Publish(ctx, destination.Items(archives...))
		return err
	})
	if refused := errors.As(err, new(branch.RefusedError)); refused && strings.Contains(err.Error(), "verified signatures") {
		err = fmt.Errorf("%w\nGitHub signs only an App's or a workflow's commits; publish with such a token, or let this publisher bypass the rule", err)
	} else if refused && strings.Contains(err.Error(), "denied to "+github.ActionsBot) {
		err = fmt.Errorf("%w\nTo allow it, %s", err, github.Grant("contents: write"))
	} else if refused && !p.settings.PullRequest {
		err = fmt.Errorf("%w\nIf the branch takes only pull requests, set pull-request: true on the destination", err)
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outcomes, func(o destination.Outcome) bool {
		return o.Status == destination.Published || o.Status == destination.Proposed
	}) {
		warn(outcomes, append(p.large, p.siteWarnings(ctx)...)...)
	}
	return outcomes, nil
}

// SyncSources brings the sources branch, if there is one, up to these published versions.
func (p *Pages) SyncSources(ctx context.Context, published []destination.Version) error {
	if p.settings.Sources == nil || len(published) == 0 {
		return nil
	}
	newest := map[string]bump.Version{}
	for _, v := range published {
		if version, _ := bump.ParseVersion(v.Version); version.Above(newest[v.Chart]) {
			newest[v.Chart] = version
		}
	}
	place := p.settings.Sources.Place()
	err := p.withBranch(ctx, place, func(b branch.Branch) (err error) {
		newest, err = b.Behind(ctx, newest)
		return err
	})
	if err != nil || len(newest) == 0 {
		return err
	}
	var archives []*chart.Archive
	err = p.read(ctx, func(r destination.Repository) (err error) {
		archives, err = r.Archives(ctx, newest)
		return err
	})
	if err != nil {
		return err
	}
	return p.deps.Upkeep.Do("the released sources", func() error {
		return p.withBranch(ctx, place, func(b branch.Branch) error { return b.Unpack(ctx, archives) })
	})
}

// Served implements Target.
func (p *Pages) Served(ctx context.Context, v destination.Version) (install destination.Install, err error) {
	address, err := p.Address(ctx)
	if err != nil {
		return install, err
	}
	return served(ctx, p.read, address, v)
}
