package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwright/chartwright/internal/chart"
	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/credentials"
	"github.com/chartwright/chartwright/internal/destination"
	"github.com/chartwright/chartwright/internal/destination/oci"
	"github.com/chartwright/chartwright/internal/destination/s3"
	"github.com/chartwright/chartwright/internal/destination/target"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/notes"
	"github.com/chartwright/chartwright/internal/source"
)

// outlet is a destination during one look: its target, behind the consent of all whom it concerns.
type outlet struct {
	Means
	from     *source.Repository
	settings config.Destination

	opened bool
	// obstacle is why nothing at all can be published here. It is also passing if the destination is down.
	obstacle error
	hosts    []host
	// target is nil if no chart is accepted, and site unless the target is a branch.
	target target.Target
	site   *site
	// known holds the answers of a target that is not a branch.
	known map[destination.Version]destination.Holding
	// commits holds what each version on its way was packaged from.
	commits map[destination.Version]git.OID
	// due holds the versions that may need work.
	due []*shipment
}

func newOutlet(m Means, from *source.Repository, settings config.Destination) *outlet {
	return &outlet{
		Means: m, from: from, settings: settings,
		known: map[destination.Version]destination.Holding{}, commits: map[destination.Version]git.OID{},
	}
}

func (o *outlet) name() string { return o.settings.String() }

// open reads the consents, and a branch's index, once.
func (o *outlet) open(ctx context.Context) error {
	if o.opened {
		return nil
	}
	o.hosts = nil
	err := o.openTarget(ctx)
	if fault.IsFixable(err) {
		o.obstacle, err = err, nil
	}
	o.opened = err == nil
	return err
}

func (o *outlet) openTarget(ctx context.Context) error {
	if o.settings.Directory != nil {
		return fault.Fixable("%s: the App has no checkout, so it cannot publish to `directory: %s`; remove that destination, or publish to a branch with `pages`", config.Path, o.name())
	}
	if err := o.openHosts(ctx); err != nil {
		return err
	}
	accepted := o.acceptedNames()
	if len(accepted) == 0 {
		return nil
	}
	// The secrets are the same for each chart that may use them.
	loan, err := o.Credentials.Lend(o.from.GitHub.Party(), accepted[0], o.settings)
	if err != nil {
		return err
	}
	if o.target, err = target.Open(ctx, o.settings, o.targetMeans(loan)); err != nil {
		return err
	}
	pages, isBranch := o.target.(*target.Pages)
	if !isBranch {
		return nil
	}
	o.site = &site{outlet: o, pages: pages, repo: o.hosts[0].repo}
	if _, err := pages.Releases(ctx); err != nil {
		return err
	}
	return o.site.list(ctx)
}

func (o *outlet) targetMeans(loan credentials.Loan) target.Means {
	return target.Means{
		HTTP: o.HTTP, Now: o.from.Now, GitHub: o.hostNamed, Branch: o.branch, Commit: o.commitOf, PlainHTTP: loan.PlainHTTP(),
		Render: func(ctx context.Context, archive *chart.Archive) ([]byte, error) {
			return o.Sandbox.Manifests(ctx, archive.Data)
		},
		Signer:        func(context.Context, config.SecretName) (*chart.Signer, error) { return loan.Signer() },
		RegistryLogin: func(context.Context, config.OCI) (oci.Login, error) { return loan.RegistryLogin() },
		BucketAccess:  func(context.Context, config.S3) (s3.Access, error) { return loan.BucketAccess() },
	}
}

func (o *outlet) commitOf(repo config.RepoName, archive *chart.Archive) git.OID {
	if !repo.Is(o.from.GitHub.Name) {
		return ""
	}
	return o.commits[destination.VersionOf(archive)]
}

// learn finds out what the destination has of these versions. One that is
// down becomes an obstacle, so that a look waits for it only once.
func (o *outlet) learn(ctx context.Context, versions ...destination.Version) error {
	if err := o.open(ctx); err != nil || o.settings.Pages != nil {
		return err
	}
	versions = slices.DeleteFunc(slices.Clone(versions), func(v destination.Version) bool {
		_, known := o.known[v]
		return known || o.accepts(v.Chart) != nil || !slices.Contains(o.chartNames(), v.Chart)
	})
	if len(versions) == 0 {
		return nil
	}
	holdings, err := o.target.Holds(ctx, versions)
	if err = o.shown(ctx, err); fault.IsFixable(err) {
		o.obstacle = err
		return nil
	}
	if err != nil {
		return err
	}
	for i, v := range versions {
		o.known[v] = holdings[i]
	}
	return nil
}

// holding returns what was learnt of a version.
func (o *outlet) holding(v destination.Version) destination.Holding {
	if o.site != nil {
		return o.site.holding(v)
	}
	return o.known[v]
}

// shown puts the outage of a registry or a bucket on GitHub, in words that are
// the same on each attempt. The cause, which may name the operator's addresses, is only logged.
func (o *outlet) shown(ctx context.Context, err error) error {
	wait, passing := fault.RetryAfter(err)
	if !passing || fault.IsFixable(err) || o.settings.Pages != nil || ctx.Err() != nil {
		return err
	}
	o.from.Log.WithError(err).WithField("destination", o.name()).Info("a destination is down")
	return fault.Passing(fault.Fixable("%s does not answer. If that lasts, check its address in %s; the App's log has the cause", o.name(), config.Path), wait)
}

// publish returns an outcome for each archive.
func (o *outlet) publish(ctx context.Context, archives []*chart.Archive) ([]destination.Outcome, error) {
	outcomes, err := o.target.Publish(ctx, archives)
	if err != nil {
		return nil, o.shown(ctx, err)
	}
	if o.site != nil {
		o.site.dropAddressWarning(ctx, outcomes)
		return outcomes, o.site.list(ctx)
	}
	for i, outcome := range outcomes {
		if outcome.Err == nil {
			o.known[destination.VersionOf(archives[i])] = destination.Holding{Held: true, Digest: outcome.Digest}
		}
	}
	return outcomes, nil
}

func (o *outlet) preview(ctx context.Context, v destination.Version) (notes.Destination, error) {
	preview := notes.Destination{Name: o.name()}
	if err := o.learn(ctx, v); err != nil {
		return preview, err
	}
	refusal := o.accepts(v.Chart)
	_, down := fault.RetryAfter(refusal)
	switch holding := o.holding(v); {
	case down:
		preview.Warning = refusal.Error() // it holds up no other destination, and gets the version later
	case refusal != nil:
		preview.Obstacle = refusal.Error()
	case holding.Yanked:
		preview.Obstacle = v.YankedError(holding.Record).Error()
	case holding.Held:
		preview.Obstacle = fmt.Sprintf("it already has a version %s of %s, and a published version never changes; choose a higher one", v.Version, v.Chart)
	case o.site != nil:
		_, err := o.site.pages.Address(ctx)
		if !fault.IsFixable(err) {
			return preview, err
		}
		preview.Warning = err.Error()
	}
	return preview, nil
}
