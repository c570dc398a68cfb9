package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/decide/bump"
	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/notes"
	"github.com/chartwright/chartwright/internal/decide/shipment"
	"github.com/chartwright/chartwright/internal/release/source"
	"github.com/chartwright/chartwright/internal/world/chart"
	"github.com/chartwright/chartwright/internal/world/cosign"
	"github.com/chartwright/chartwright/internal/world/credentials"
	"github.com/chartwright/chartwright/internal/world/destination"
	"github.com/chartwright/chartwright/internal/world/destination/oci"
	"github.com/chartwright/chartwright/internal/world/destination/target"
	"github.com/chartwright/chartwright/internal/world/git"
	"github.com/chartwright/chartwright/internal/world/github"
	"github.com/chartwright/chartwright/internal/world/render"
	"github.com/chartwright/chartwright/internal/world/upstream"
	"github.com/chartwright/chartwright/internal/world/wire"
)

// Deps is what destinations use across looks.
type Deps struct {
	// Repos opens the repositories that destinations write to.
	Repos   upstream.Opener
	Mirrors *git.Cache
	Sandbox render.Sandbox
	// HTTP reaches sites, registries and buckets. A repository chooses the addresses, so it must be guarded.
	HTTP        *http.Client
	Credentials credentials.Set
	Cache       *Cache
}

// Destination is a configured destination during one look: its target, behind the consent of all whom it concerns.
type Destination struct {
	Deps
	// answers has no target if no chart is accepted. What a branch has is in site instead, which is nil for any other kind.
	answers
	from     *source.Repository
	settings config.Destination

	opened bool
	// unusable is why nothing at all can be published here. It is also passing if the destination is down.
	unusable error
	// unanswered is why the look could not learn what it has.
	unanswered error
	hosts      []host
	secrets    credentials.Own
	site       *site
	// commits holds what each version on its way was packaged from, with the time at which it was set.
	commits map[destination.Version]history.Moment
	// breaks holds what each is published with, though its number does not show it.
	breaks map[destination.Version][]bump.Evidence
	// unlisted is why a registry or a bucket would not give its versions.
	unlisted error
	// fates is shared by all destinations.
	fates map[destination.Version]history.Fate
}

func (d *Destination) name() string { return d.settings.String() }

// open reads the consents, and a branch's index, once.
func (d *Destination) open(ctx context.Context) error {
	if d.opened {
		return nil
	}
	d.hosts = nil
	err := d.openTarget(ctx)
	if fault.IsFixable(err) {
		d.unusable, err = err, nil
	}
	d.opened = err == nil
	return err
}

func (d *Destination) openTarget(ctx context.Context) error {
	if d.settings.Directory != nil {
		return fault.Fixable("%s: neither the App nor a run has a checkout, so they cannot publish to `directory: %s`; remove that destination, or publish to a branch with `pages`", config.Path, d.name())
	}
	if err := d.openHosts(ctx); err != nil {
		return err
	}
	accepted := d.acceptedNames()
	if len(accepted) == 0 {
		return nil
	}
	// The secrets are the same for each chart that may use them.
	loan, err := d.Credentials.Lend(d.from.GitHub.Identity(), accepted[0], d.settings)
	if err != nil {
		return err
	}
	d.secrets = loan.Secrets()
	if d.target, err = target.Open(ctx, d.settings, d.targetDeps()); err != nil {
		return err
	}
	pages, isBranch := d.target.(*target.Pages)
	if !isBranch {
		return nil
	}
	d.site = &site{Destination: d, pages: pages, repo: d.hosts[0].repo}
	if _, err := pages.Releases(ctx); err != nil {
		return err
	}
	return d.site.list(ctx)
}

func (d *Destination) targetDeps() target.Deps {
	return target.Deps{
		HTTP: d.HTTP, Now: d.from.Now, GitHub: d.hostNamed, Branch: d.branch, Commit: d.commitOf, Breaks: d.breaksOf, PlainHTTP: d.secrets.PlainHTTP,
		Sender: fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, d.from.GitHub.ID))),
		Upkeep: func(what string, write func() error) error {
			return d.from.GitHub.Do(github.Deedf("update %s at %s", what, d.name()), write)
		},
		Render: func(ctx context.Context, archive *chart.Archive) ([]byte, error) {
			return d.Sandbox.Manifests(ctx, archive.Data)
		},
		Date:   func(archive *chart.Archive) time.Time { return d.commits[destination.VersionOf(archive)].Time },
		Signer: d.secrets.Signer, Cosign: d.secrets.Cosign, RegistryLogin: d.secrets.RegistryLogin, BucketAccess: d.secrets.BucketAccess,
	}
}

func (d *Destination) commitOf(repo config.RepoName, archive *chart.Archive) git.OID {
	if !repo.Is(d.from.GitHub.Name) {
		return ""
	}
	return d.commits[destination.VersionOf(archive)].Commit
}

// breaksOf quotes nothing of a private repository, since a release may be public.
func (d *Destination) breaksOf(archive *chart.Archive) (breaks []string) {
	for _, e := range d.breaks[destination.VersionOf(archive)] {
		if d.from.GitHub.Private {
			return []string{"this version has breaking changes that its number does not show"}
		}
		breaks = append(breaks, e.Detail)
	}
	return breaks
}

// learn finds out what the destination has of these versions. One that is
// down becomes unusable, so that a look waits for it only once.
func (d *Destination) learn(ctx context.Context, versions ...destination.Version) error {
	if err := d.open(ctx); err != nil || d.settings.Pages != nil {
		return err
	}
	err := d.shown(ctx, d.ask(ctx, slices.DeleteFunc(slices.Clone(versions), func(v destination.Version) bool {
		return d.accepts(v.Chart) != nil || d.from.Chart(v.Chart) == nil
	})...))
	if fault.IsFixable(err) {
		d.unusable, err = err, nil
	}
	return err
}

// presence returns what was learnt of a version.
func (d *Destination) presence(v destination.Version) shipment.Presence {
	if d.site != nil {
		return d.site.presence(v)
	}
	return d.known[v]
}

// shown puts the outage of a registry or a bucket on GitHub, in words that are the same on each attempt.
// The whole error, which may name the operator's addresses, is only logged. One that hangs is not asked again in this look.
func (d *Destination) shown(ctx context.Context, err error) error {
	wait, passing := fault.RetryAfter(err)
	if !passing || fault.IsFixable(err) || d.settings.Pages != nil || ctx.Err() != nil {
		return err
	}
	d.from.Log.WithError(err).WithField("destination", d.name()).Info("a destination is down")
	shown := fault.Fixable("%s does not answer. If that lasts, check its address in %s; Chartwright's log has the cause", d.name(), config.Path)
	if failed, ok := errors.AsType[*wire.Error](err); ok {
		shown = fault.Fixable("%s does not answer: it %s", d.name(), failed.Cause)
	}
	if shown = fault.Passing(shown, wait); wire.Hangs(err) {
		d.unusable = shown
	}
	return shown
}

// publish returns an outcome for each archive.
func (d *Destination) publish(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error) {
	outcomes, err := d.send(ctx, archives)
	if err != nil || d.site == nil {
		return outcomes, d.shown(ctx, err)
	}
	d.site.dropAddressWarning(ctx, outcomes)
	return outcomes, d.site.list(ctx)
}

func (d *Destination) preview(ctx context.Context, v destination.Version) (notes.Destination, error) {
	preview := notes.Destination{Name: d.name()}
	if err := d.learn(ctx, v); err != nil {
		return preview, err
	}
	refusal := d.accepts(v.Chart)
	if refusal == nil && d.Credentials.IsOwn() {
		refusal = d.cannotSign(ctx)
	}
	_, down := fault.RetryAfter(refusal)
	presence := d.presence(v)
	switch {
	case down:
		preview.Down = refusal.Error()
	case refusal != nil:
		preview.Refusal = refusal.Error()
	case d.isDown():
		preview.Down = d.unlisted.Error()
	case presence.Yanked:
		preview.Refusal = v.YankedError(presence.Record).Error()
	case presence.Held:
		preview.Refusal = fmt.Sprintf("it already has a version %s of %s, and a published version never changes; choose a higher one", v.Version, v.Chart)
	case d.settings.OCI != nil:
		preview.Warning = oci.Unlisted(v.Version)
	case d.site != nil:
		_, err := d.site.location(ctx)
		if !fault.IsFixable(err) {
			return preview, err
		}
		preview.Warning = err.Error()
	}
	return preview, nil
}

// cannotSign finds a run's missing key before the merge. An operator's keys were tried when the service started.
func (d *Destination) cannotSign(ctx context.Context) (err error) {
	if name := d.settings.SigningKey(); name != "" {
		_, err = d.secrets.Signer(ctx, name)
	}
	if registry := d.settings.OCI; err == nil && registry != nil && registry.Cosign != nil {
		_, err = d.secrets.Cosign(*registry.Cosign)
		err = cmp.Or(err, cosign.Ready())
	}
	return err
}

// address returns where the destination is served, as far as that can be told.
func (d *Destination) address(ctx context.Context) (string, error) {
	if d.slow {
		return d.settings.Address(), nil
	}
	if err := d.open(ctx); err != nil || d.site == nil {
		return d.settings.Address(), err
	}
	address, err := d.site.location(ctx)
	if fault.IsFixable(err) {
		return d.settings.Address(), nil
	}
	return address.URL, err
}
